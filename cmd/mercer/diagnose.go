package main

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer/diagnose"
	"github.com/mercer/mercer/report"
)

func init() { commands = append(commands, diagnoseCommand) }

func diagnoseCommand() *cobra.Command {
	var f fitFlags
	var page reportFlag
	c := &cobra.Command{
		Use:   "diagnose DATA… --target COL",
		Short: "Say how dependent the rows are, what the labels are worth, and what more would buy",
		Long: `Say how dependent the rows are, what the labels are worth, and what more would buy.

It fits the data as fit does, with the same flags, and again on halves, quarters and eighths
of the labels, and runs backtests. The correlation lengths, the capacity β and the forecast are those of that model.`,
		Example: `  mercer diagnose plant.csv --target purity --report diagnosis.html
  mercer simulate --process sticky --rows 20000 --labels 400 | mercer diagnose - --target y --kernel circle`,
		Args: cobra.MinimumNArgs(1),
	}
	page.register(c)
	f.register(c)
	c.RunE = func(c *cobra.Command, paths []string) error {
		if err := f.parse(c); err != nil {
			return err
		}
		defer f.progress.clear()
		if err := refuseFlags(c, "diagnose", "no-validate", "level"); err != nil {
			return err
		}
		if err := page.check(append(paths, f.labels)...); err != nil {
			return err
		}
		in, err := f.load(c.Context(), paths)
		if err != nil {
			return err
		}
		defer in.file.Close()
		diagnosis, err := diagnose.Run(c.Context(), in.Source, f.options)
		if err != nil {
			return err
		}
		diagnosis.Warnings = diagnosis.Notes.Spell(asFlag)
		reported, err := page.write(c, append(paths, f.labels), func(w io.Writer, o report.Options) error { return report.Diagnosis(w, diagnosis, o) })
		return cmp.Or(err, f.print(c.OutOrStdout(), diagnosis, reported))
	}
	return c
}
