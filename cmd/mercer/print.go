package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// print writes a summary, as the flags ask.
func (f *common) print(w io.Writer, summary fmt.Stringer) error {
	switch f.progress.clear(); {
	case f.quiet:
		return nil
	case f.json:
		return writeIndented(w, summary)
	}
	_, err := fmt.Fprintln(w, summary)
	return err
}

// aside is where a summary goes when a table is written to the given output.
func aside(c *cobra.Command, output string) io.Writer {
	if output == "" || output == "-" {
		return c.ErrOrStderr()
	}
	return c.OutOrStdout()
}

func writeIndented(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// notes are the warnings of a run that has no other summary.
type notes struct {
	Warnings []string `json:"warnings"`
}

func (n notes) String() string { return "Note: " + strings.Join(n.Warnings, "\nNote: ") }
