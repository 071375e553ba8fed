package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
)

// refuseOverwrite fails if the output is one of the inputs, under any name.
func refuseOverwrite(output string, inputs ...string) error {
	out, err := os.Stat(output)
	for _, path := range inputs {
		if in, inErr := os.Stat(path); err == nil && inErr == nil && out.Mode().IsRegular() && os.SameFile(in, out) {
			return usagef("%s is an input and would be replaced; choose another name for the output", path)
		}
	}
	return nil
}

// checkOutput is refuseOverwrite, and also fails before any work is done if the output has nowhere to go.
func checkOutput(output string, inputs ...string) error {
	if output == "" || output == "-" {
		return nil
	}
	if info, err := os.Stat(output); err == nil && info.IsDir() {
		return usagef("%s is a folder; name a file in it", output)
	}
	if _, err := os.Stat(filepath.Dir(output)); err != nil {
		return fmt.Errorf("cannot write %s: there is no folder %s", output, filepath.Dir(output))
	}
	return refuseOverwrite(output, inputs...)
}

// savedName returns the checked name of a binary output, which is by default the data's with another extension.
func savedName(output, data, extension string, inputs []string) (string, error) {
	if output == "-" || output == "" && data == "-" {
		return "", usagef("name a file for the result with -o")
	}
	if output == "" {
		output = strings.TrimSuffix(strings.TrimSuffix(data, ".gz"), ".zst")
		output = strings.TrimSuffix(output, filepath.Ext(output)) + extension
	}
	return output, checkOutput(output, inputs...)
}

func (f *common) saveModel(c *cobra.Command, model *mercer.Model, path string) error {
	if err := model.Save(c.Context(), path); err != nil {
		return err
	}
	if err := f.print(c.OutOrStdout(), model.Summary()); err != nil || f.quiet || f.json {
		return err
	}
	_, err := fmt.Fprintln(c.OutOrStdout(), "Saved", path)
	return err
}
