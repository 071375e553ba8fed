package main

import (
	"cmp"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/report"
	"github.com/mercer/mercer/table"
)

func init() { commands = append(commands, trackCommand) }

type trackFlags struct {
	common
	options      mercer.TrackOptions
	turnaround   mercer.Turnaround
	output, save string
	follow       bool
	page         reportFlag
}

func trackCommand() *cobra.Command {
	var f trackFlags
	c := &cobra.Command{
		Use:   "track MODEL DATA…",
		Short: "Predict every row, and learn from each lab value: as a backtest, or live",
		Example: `  mercer track plant.mercer april.csv --labels lab.xlsx --turnaround 2h --report backtest.html -o purity.csv
  mercer track plant.mercer sensors.csv --labels lab.csv --follow --save plant.mercer -o purity.csv`,
		Args: cobra.MinimumNArgs(2),
		RunE: f.run,
	}
	flags := c.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "the file to write, whose extension picks the format; --follow adds to it (default: stdout)")
	flags.StringVar(&f.save, "save", "", "save the model with all that it has learned; this may be MODEL")
	flags.BoolVar(&f.follow, "follow", false, "go on reading the log and the lab's file as they grow")
	f.page.register(c)
	f.registerLabels(c)
	registerTurnaround(c, &f.turnaround)
	registerSpec(c, &f.options.Spec)
	flags.Float64Var(&f.options.Level, "level", 0, "the share of true values that intervals cover (default: the fit's)")
	flags.BoolVar(&f.options.Continues, "continues", false, "rows without times follow the training log directly")
	flags.StringArrayVar(&f.options.Exclude, "exclude", nil, "more rows to keep out of training and memory")
	f.register(c)
	return c
}

// check fails, before any work is done, on flags that do not go together or on a file that cannot be written.
func (f *trackFlags) check(c *cobra.Command, modelPath string, paths []string) error {
	if err := f.prepare(c); err != nil {
		return err
	}
	switch {
	case f.save == "-":
		return usagef("--save needs a file")
	case f.follow && (len(paths) > 1 || paths[0] == "-"):
		return usagef("--follow takes one file as DATA")
	case f.isLive(paths) && f.labels == "-":
		return usagef("a live run needs --labels in a file, which it reads again when it changes")
	case f.isLive(paths) && c.Flags().Changed("turnaround"):
		return usagef("--turnaround does not apply to a live run, in which a label is known when it arrives")
	}
	inputs := append(slices.Clip(paths), f.labels)
	return cmp.Or(
		checkOutput(f.output, append(inputs, modelPath, f.save)...),
		checkOutput(f.save, inputs...),
		f.page.check(append(inputs, modelPath, f.output, f.save)...),
	)
}

func (f *trackFlags) isLive(paths []string) bool {
	return f.follow || slices.Equal(paths, []string{"-"})
}

func (f *trackFlags) run(c *cobra.Command, args []string) error {
	paths, reading := args[1:], c.Context()
	if err := f.check(c, args[0], paths); err != nil {
		return err
	}
	defer f.progress.clear()
	unlock, err := f.lock(c, f.save)
	if err != nil {
		return err
	}
	defer unlock()
	model, err := mercer.Load(args[0])
	if err != nil {
		return err
	}
	f.options.Resources = f.resources
	if c.Flags().Changed("turnaround") {
		f.options.Turnaround = &f.turnaround
	}
	run := f.backtest
	if f.isLive(paths) {
		// Ctrl-C is how a live run ends: the rows that have come are answered, and the model is saved.
		ctx, cancel := outlasting(reading, timeToStop*3/4)
		defer cancel()
		c.SetContext(ctx)
		run = func(c *cobra.Command, model *mercer.Model, paths []string) (*mercer.Tracking, *mercer.Model, error) {
			return f.live(reading, c, model, paths[0])
		}
	}
	result, learned, err := run(c, model, paths)
	if err != nil {
		return err
	}
	if f.save != "" {
		if err := learned.Save(c.Context(), f.save); err != nil {
			return err
		}
	}
	reported, err := f.page.write(c, append(paths, f.labels), func(w io.Writer, options report.Options) error {
		return report.Track(w, model, result, options)
	})
	result.Warnings = result.Notes.Spell(asFlag)
	return cmp.Or(err, f.print(aside(c, f.output), result, f.save, reported), reading.Err())
}

func (f *trackFlags) backtest(c *cobra.Command, model *mercer.Model, paths []string) (*mercer.Tracking, *mercer.Model, error) {
	in, err := f.openLabelled(c, model, paths, true)
	if err != nil {
		return nil, nil, err
	}
	defer in.file.Close()
	f.options.Late = in.unmatched()
	return model.Track(c.Context(), in.Source, table.Destination{Path: f.output, Writer: c.Root().OutOrStdout()}, f.options)
}

// unmatched returns the lab values that found no row, or nil.
func (in *input) unmatched() table.Source {
	if in.joined == nil || in.joined.Unmatched == nil || in.joined.Unmatched.All().Len == 0 {
		return nil
	}
	return in.joined.Unmatched
}
