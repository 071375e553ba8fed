package main

import (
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
	return checkOutput(r.path, others...)
}

// write saves the report on some data, if one was asked for, and then returns its name.
// Commands print after it, whether or not it fails: a closed pipe ends the process.
func (r *reportFlag) write(c *cobra.Command, data []string, render func(io.Writer, report.Options) error) (string, error) {
	if r.path == "" {
		return "", nil
	}
	var names []string
	for _, path := range data {
		if path == "-" {
			names = append(names, "standard input")
		} else if path != "" {
			names = append(names, filepath.Base(path))
		}
	}
	options := report.Options{Source: strings.Join(names, ", "), Command: commandLine(os.Args[1:]), Spelling: asFlag}
	if err := atomicfile.Write(c.Context(), r.path, func(w io.Writer) error { return render(w, options) }); err != nil {
		return "", err
	}
	return r.path, nil
}

func (r *reportFlag) writeFit(c *cobra.Command, f *fitFlags, paths []string, model *mercer.Model, in *input) (string, error) {
	return r.write(c, append(paths, f.labels), func(w io.Writer, options report.Options) error {
		return report.Fit(c.Context(), w, model, in.Source, mercer.RunOptions{Exclude: f.options.Exclude, Resources: f.resources}, options)
	})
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
