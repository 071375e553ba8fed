package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/atomicfile"
)

// checkOutput fails, before any work is done, if the output cannot be written or would replace
// another file of the run.
func checkOutput(output string, others ...string) error {
	if isStandard(output) {
		return nil
	}
	info, err := os.Stat(output)
	switch {
	case err == nil && info.IsDir():
		return usagef("%s is a folder; name a file in it", output)
	case err == nil && !info.Mode().IsRegular(): // a device or a pipe is not replaced
		return nil
	case slices.ContainsFunc(others, func(other string) bool { return isSameFile(output, other) }):
		return usagef("%s is an input or another output of this run; choose another name", output)
	}
	if _, err := os.Stat(filepath.Dir(output)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: there is no folder %s", output, filepath.Dir(output))
	}
	abandoned := errors.New("only a trial")
	if err := atomicfile.Write(context.Background(), output, func(io.Writer) error { return abandoned }); !errors.Is(err, abandoned) {
		return err
	}
	return nil
}

func isStandard(output string) bool { return output == "" || output == "-" }

// keepSummaryApart sends a command's summary to stderr if one of its files goes to stdout by name.
func keepSummaryApart(c *cobra.Command) {
	for _, name := range []string{"output", "report"} {
		if flag := c.Flags().Lookup(name); flag != nil && atomicfile.IsStdout(flag.Value.String()) {
			c.SetOut(c.ErrOrStderr())
		}
	}
}

// isSameFile sees through links and a redirected standard input. The files need not exist yet.
func isSameFile(output, other string) bool {
	in, inErr := os.Stat(other)
	if other == "-" {
		in, inErr = os.Stdin.Stat()
	}
	if out, err := os.Stat(output); err == nil {
		return inErr == nil && os.SameFile(in, out)
	}
	folder := filepath.Dir(output)
	return folder != output && filepath.Base(output) == filepath.Base(other) && isSameFile(folder, filepath.Dir(other))
}

// savedName returns the checked name of a binary output, which is by default the data's with another extension.
func savedName(output, data, extension string, inputs []string) (string, error) {
	if output == "-" || output == "" && data == "-" {
		return "", usagef("name a file for the result with -o")
	}
	if output == "" {
		output = strings.TrimSuffix(strings.TrimSuffix(filepath.Clean(data), ".gz"), ".zst")
		output = strings.TrimSuffix(output, filepath.Ext(output)) + extension
	}
	return output, checkOutput(output, inputs...)
}

func (f *common) saveModel(c *cobra.Command, model *mercer.Model, path string) error {
	if err := model.Save(c.Context(), path); err != nil {
		return err
	}
	return f.print(c.OutOrStdout(), model.Summary().Spelled(asFlag), path)
}
