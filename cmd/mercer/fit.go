package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

func init() { commands = append(commands, fitCommand, fillCommand) }

func fitCommand() *cobra.Command {
	var f fitFlags
	var output string
	var page reportFlag
	c := &cobra.Command{
		Use:   "fit DATA… --target COL",
		Short: "Learn a column from the others, and save the model",
		Example: `  mercer fit plant.csv --target purity
  mercer fit sensors.csv --labels lab.xlsx --target purity -o purity.mercer --report purity.html
  mercer fit table.csv --target y --independent --kernel matern52`,
		Args: cobra.MinimumNArgs(1),
	}
	c.Flags().StringVarP(&output, "output", "o", "", "the model's file (default: DATA's name with .mercer)")
	page.register(c)
	f.register(c)
	c.RunE = func(c *cobra.Command, paths []string) (err error) {
		if err := f.parse(c); err != nil {
			return err
		}
		defer f.progress.clear()
		if output, err = savedName(output, paths[0], ".mercer", append(paths, f.labels)); err != nil {
			return err
		}
		if err := page.check(append(paths, f.labels, output)...); err != nil {
			return err
		}
		in, err := f.load(c.Context(), paths)
		if err != nil {
			return err
		}
		defer in.file.Close()
		model, err := mercer.Fit(c.Context(), in.Source, f.options)
		if err != nil {
			return err
		}
		if err := model.Save(c.Context(), output); err != nil {
			return err
		}
		reported, err := page.writeFit(c, &f, paths, model, in)
		return cmp.Or(err, f.print(c.OutOrStdout(), model.Summary().Spelled(asFlag), output, reported))
	}
	return c
}

func fillCommand() *cobra.Command {
	var f fillFlags
	c := &cobra.Command{
		Use:   "fill DATA… --target COL",
		Short: "Write the data with a column's blanks filled",
		Example: `  mercer fill plant.csv --target purity -o filled.csv
  mercer fill sensors.csv --labels lab.xlsx --target purity --regular -o filled.xlsx`,
		Args: cobra.MinimumNArgs(1),
	}
	registerSpec(c, &f.options.Spec)
	f.register(c)
	c.RunE = func(c *cobra.Command, paths []string) error {
		return f.run(c, paths, func(data table.Source, to table.Destination) (*mercer.Model, error) {
			return mercer.Fill(c.Context(), data, to, f.options)
		})
	}
	return c
}

// fillFlags are those of every command that fits a log and writes a table about it.
type fillFlags struct {
	fitFlags
	output  string
	regular bool
	page    reportFlag
}

func (f *fillFlags) register(c *cobra.Command) {
	c.Flags().StringVarP(&f.output, "output", "o", "", "the file to write, whose extension picks the format (default: stdout)")
	c.Flags().BoolVar(&f.regular, "regular", false, "also insert and fill absent time steps")
	f.page.register(c)
	f.fitFlags.register(c)
}

func (f *fillFlags) run(c *cobra.Command, paths []string, write func(table.Source, table.Destination) (*mercer.Model, error)) error {
	if err := f.parse(c); err != nil {
		return err
	}
	defer f.progress.clear()
	if err := cmp.Or(checkOutput(f.output, append(paths, f.labels)...), f.page.check(append(paths, f.labels, f.output)...)); err != nil {
		return err
	}
	in, err := f.load(c.Context(), paths)
	if err != nil {
		return err
	}
	defer in.file.Close()
	if f.regular {
		if in.Source, err = table.Regular(c.Context(), in.Source, f.options.Group); err != nil {
			return err
		}
	}
	model, err := write(in.Source, table.Destination{Path: f.output, Writer: c.Root().OutOrStdout()})
	if err != nil {
		return err
	}
	reported, err := f.page.writeFit(c, &f.fitFlags, paths, model, in)
	return cmp.Or(err, f.print(aside(c, f.output), model.Summary().Spelled(asFlag), reported))
}
