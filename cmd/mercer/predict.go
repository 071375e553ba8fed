package main

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer/table"
)

func init() { commands = append(commands, predictCommand, scoreCommand) }

func predictCommand() *cobra.Command {
	var f runFlags
	var output string
	c := &cobra.Command{
		Use:   "predict MODEL DATA…",
		Short: "Predict every row, with an interval and a status",
		Example: `  mercer predict plant.mercer today.csv -o purity.csv
  tail -n 0 -f plant.csv | mercer predict plant.mercer - >> purity.csv`,
		Args: cobra.MinimumNArgs(2),
	}
	c.Flags().StringVarP(&output, "output", "o", "", "the file to write, whose extension picks the format (default: stdout)")
	c.Flags().Float64Var(&f.options.Level, "level", 0, "the share of true values that intervals cover (default: the fit's)")
	registerSpec(c, &f.options.Spec)
	f.register(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		model, err := f.load(c, args, output)
		if err != nil {
			return err
		}
		defer f.progress.clear()
		var data interface {
			table.Source
			Close() error
		}
		reading := c.Context()
		f.read.Like = model.Like(false)
		live := len(args) == 2 && args[1] == "-"
		if live {
			data, err = table.NewStream(reading, f.read)
		} else {
			data, err = table.Open(reading, args[1:], f.read)
		}
		if err != nil {
			return err
		}
		defer data.Close()
		if live && isStandard(output) {
			// Ctrl-C is how live input ends: the rows that have come are answered, and the state is saved.
			ctx, cancel := outlasting(reading, timeToStop/2)
			defer cancel()
			c.SetContext(ctx)
		}
		remarks, err := model.Write(c.Context(), data, table.Destination{Path: output, Writer: c.OutOrStdout()}, f.options)
		if err != nil {
			return err
		}
		if err := f.saveState(c); err != nil {
			return err
		}
		to := c.ErrOrStderr()
		if f.json {
			to = aside(c, output)
		}
		warnings := append(notesOf(data), remarks.Spell(asFlag)...)
		return cmp.Or(f.print(to, notes{warnings}), reading.Err())
	}
	return c
}

// outlasting returns a context that ends a while after its parent.
func outlasting(parent context.Context, while time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	context.AfterFunc(parent, func() { time.AfterFunc(while, cancel) })
	return ctx, cancel
}

func scoreCommand() *cobra.Command {
	var f runFlags
	var per string
	c := &cobra.Command{
		Use:     "score MODEL DATA…",
		Short:   "Compare a model's predictions with labels",
		Example: "  mercer score plant.mercer april.csv --labels lab-april.xlsx",
		Args:    cobra.MinimumNArgs(2),
	}
	c.Flags().Float64Var(&f.options.Level, "level", 0, "the share of true values that intervals cover (default: the fit's)")
	c.Flags().StringVar(&per, "per", "", "also compare the means over each period: "+perHelp)
	f.registerLabels(c)
	f.register(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		model, err := f.load(c, args, "")
		if err != nil {
			return err
		}
		defer f.progress.clear()
		in, err := f.openLabelled(c, model, args[1:], false)
		if err != nil {
			return err
		}
		defer in.file.Close()
		scores, err := model.ScorePer(c.Context(), in.Source, per, f.options)
		if err != nil {
			return err
		}
		scores.Warnings = scores.Notes.Spell(asFlag)
		// The state moves on only once the result is out, so that a failed run can be repeated.
		if err := f.print(c.OutOrStdout(), scores); err != nil {
			return err
		}
		return f.saveState(c)
	}
	return c
}
