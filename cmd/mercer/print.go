package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// print writes a summary, as the flags ask, and the names of the files that were saved.
func (f *common) print(w io.Writer, summary fmt.Stringer, saved ...string) error {
	f.progress.clear()
	switch {
	case f.quiet:
		return nil
	case f.json:
		return writeIndented(w, summary)
	}
	text := summary.String()
	for _, path := range saved {
		if path != "" {
			text += "\nSaved " + path
		}
	}
	if text == "" {
		return nil
	}
	_, err := fmt.Fprintln(w, strings.TrimPrefix(text, "\n"))
	return err
}

// aside is where a summary goes when a table is written to the given output.
func aside(c *cobra.Command, output string) io.Writer {
	if isStandard(output) {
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

func (n notes) String() string {
	if len(n.Warnings) == 0 {
		return ""
	}
	return "Note: " + strings.Join(n.Warnings, "\nNote: ")
}
