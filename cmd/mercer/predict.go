package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

func init() { commands = append(commands, predictCommand, scoreCommand) }

// runFlags are those of every command that applies a model to rows.
type runFlags struct {
	common
	options mercer.RunOptions
	state   string
}

func (f *runFlags) register(c *cobra.Command) {
	flags := c.Flags()
	flags.BoolVar(&f.options.Continues, "continues", false, "rows without times follow the training log directly")
	flags.StringVar(&f.state, "state", "", "a file that carries the memory from one run to the next")
	flags.StringArrayVar(&f.options.Exclude, "exclude", nil, "more rows to keep out of the memory")
	f.common.register(c)
}

// load reads the model, which is the first argument, and the state if there is one yet.
func (f *runFlags) load(c *cobra.Command, args []string, output string) (model *mercer.Model, err error) {
	if err := f.prepare(c); err != nil {
		return nil, err
	}
	inputs := append(slices.Clip(args), f.labels)
	if err := errors.Join(checkOutput(output, append(inputs, f.state)...), checkOutput(f.state, inputs...)); err != nil {
		return nil, err
	}
	if f.options.Resources = f.resources; f.state != "" {
		if f.state == output {
			return nil, usagef("--state and -o name the same file")
		}
		if f.options.State, err = mercer.LoadState(f.state); errors.Is(err, fs.ErrNotExist) {
			f.options.State = new(mercer.State)
		} else if err != nil {
			return nil, err
		}
	}
	return mercer.Load(args[0])
}

func (f *runFlags) saveState(c *cobra.Command) error {
	if f.state == "" {
		return nil
	}
	return f.options.State.Save(c.Context(), f.state)
}

// openLabelled reads data for a model, with its targets.
func (f *common) openLabelled(c *cobra.Command, model *mercer.Model, paths []string, allowNone bool) (*input, error) {
	return f.open(c.Context(), paths, model.Like(true), table.LabelOptions{Columns: model.Targets(), Group: model.Summary().Group, AllowNone: allowNone})
}

// notes are the warnings of a run that has no other summary.
type notes struct {
	Warnings []string `json:"warnings"`
}

func (n notes) String() string { return "Note: " + strings.Join(n.Warnings, "\nNote: ") }

func predictCommand() *cobra.Command {
	var f runFlags
	var output string
	c := &cobra.Command{
		Use:   "predict MODEL DATA…",
		Short: "Predict every row, with an interval and a status",
		Example: `  mercer predict plant.mercer today.csv -o purity.csv
  tail -f plant.csv | mercer predict plant.mercer - >> purity.csv`,
		Args: cobra.MinimumNArgs(2),
	}
	c.Flags().StringVarP(&output, "output", "o", "", "the file to write, whose extension picks the format (default: stdout)")
	c.Flags().Float64Var(&f.options.Level, "level", 0, "the share of true values that intervals cover (default: the fit's)")
	f.register(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		model, err := f.load(c, args, output)
		if err != nil {
			return err
		}
		defer f.progress.clear()
		var data interface {
			table.Source
			Profile() *table.Profile
			Close() error
		}
		reading, live := c.Context(), len(args) == 2 && args[1] == "-"
		if f.read.Like = model.Like(false); live {
			data, err = table.NewStream(reading, f.read)
		} else {
			data, err = table.Open(reading, args[1:], f.read)
		}
		if err != nil {
			return err
		}
		defer data.Close()
		if live && (output == "" || output == "-") {
			// Ctrl-C is how live input ends: the rows that have come are answered, and the state is saved.
			ctx, cancel := outlasting(reading, 2*time.Second)
			defer cancel()
			c.SetContext(ctx)
		}
		warnings, err := model.Write(c.Context(), data, table.Destination{Path: output, Writer: c.OutOrStdout()}, f.options)
		if err != nil {
			return err
		}
		if err := f.saveState(c); err != nil {
			return err
		}
		if warnings = append(append([]string{}, data.Profile().Notes...), warnings...); f.json {
			err = f.print(aside(c, output), notes{warnings})
		} else if len(warnings) > 0 {
			err = f.print(c.ErrOrStderr(), notes{warnings})
		}
		return cmp.Or(err, reading.Err())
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
	c := &cobra.Command{
		Use:     "score MODEL DATA…",
		Short:   "Compare a model's predictions with labels",
		Example: "  mercer score plant.mercer april.csv --labels lab-april.xlsx",
		Args:    cobra.MinimumNArgs(2),
	}
	c.Flags().Float64Var(&f.options.Level, "level", 0, "the share of true values that intervals cover (default: the fit's)")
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
		scores, err := model.Score(c.Context(), in.Source, f.options)
		if err != nil {
			return err
		}
		in.wrap(nil)
		scores.Warnings = append(scores.Warnings, in.notes...)
		return errors.Join(f.saveState(c), f.print(c.OutOrStdout(), scores))
	}
	return c
}
