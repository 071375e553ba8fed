package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/atomicfile"
	"github.com/mercer/mercer/report"
)

// A reportFlag is --report.
type reportFlag struct{ path string }

func (r *reportFlag) register(c *cobra.Command) {
	c.Flags().StringVar(&r.path, "report", "", "also write a report to this HTML file")
}

// check fails, before any work is done, if the report has nowhere to go or would replace another file of the run.
func (r *reportFlag) check(others ...string) error {
	if r.path == "" {
		return nil
	}
	if !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(r.path))) {
		return usagef("--report writes HTML; end the name in .html")
	}
	if slices.ContainsFunc(others, func(other string) bool { return filepath.Clean(other) == filepath.Clean(r.path) }) {
		return usagef("--report names %s, which the run also reads or writes; choose another name", r.path)
	}
	return checkOutput(r.path, others...)
}

// write saves the report on some data, if one was asked for.
func (r *reportFlag) write(c *cobra.Command, data []string, render func(io.Writer, report.Options) error) error {
	if r.path == "" {
		return nil
	}
	var names []string
	for _, path := range data {
		if path == "-" {
			names = append(names, "standard input")
		} else if path != "" {
			names = append(names, filepath.Base(path))
		}
	}
	options := report.Options{Source: strings.Join(names, ", "), Command: commandLine(os.Args[1:])}
	return atomicfile.Write(c.Context(), r.path, func(w io.Writer) error { return render(w, options) })
}

func (r *reportFlag) writeFit(c *cobra.Command, f *fitFlags, paths []string, model *mercer.Model, in *input) error {
	return r.write(c, append(paths, f.labels), func(w io.Writer, options report.Options) error {
		return report.Fit(c.Context(), w, model, in.Source, mercer.RunOptions{Exclude: f.options.Exclude, Resources: f.resources}, options)
	})
}

// announce follows a summary in words with the name of the report.
func (r *reportFlag) announce(w io.Writer, f *common) (err error) {
	if r.path != "" && !f.quiet && !f.json {
		_, err = fmt.Fprintln(w, "Saved", r.path)
	}
	return err
}

// commandLine quotes arguments as a POSIX shell reads them.
func commandLine(args []string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"
	line := "mercer"
	for _, arg := range args {
		if arg == "" || strings.Trim(arg, plain) != "" {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		line += " " + arg
	}
	return line
}
