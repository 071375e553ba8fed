package main

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/table"
	"github.com/mercer/mercer/theory"
)

// fitFlags are those of every command that fits a model.
type fitFlags struct {
	common
	options                                                   mercer.Options
	method, solver, kernel, lengthscale, lambda, mixing, span string
	limit                                                     float64
}

func (f *fitFlags) register(c *cobra.Command) {
	o := &f.options
	flags := c.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&o.Targets, "target", nil, "the column to learn; repeat it for several")
	flags.StringArrayVar(&o.Features, "features", nil, "the inputs, separated by commas (default: all that can serve)")
	flags.StringArrayVar(&o.Ignore, "ignore", nil, "columns to leave out, separated by commas")
	flags.StringVar(&o.Group, "group", "", "a column that marks separate series")
	flags.StringVar(&o.Weight, "weight", "", "a column of weights for the rows")
	flags.StringArrayVar(&o.Exclude, "exclude", nil, "rows to keep out of training and memory, such as 2024-03-01..2024-03-05 or 'flow<5'")
	flags.StringVar(&f.span, "range", "", "the target's physical limits, as LOW,HIGH; either may be blank")
	flags.Float64Var(&f.limit, "detection-limit", 0, "what the target's ND and <LOD lie below (default: its least number)")
	flags.BoolVar(&o.Independent, "independent", false, "the rows have no order")
	f.registerLabels(c)
	registerTurnaround(c, &o.Turnaround)
	flags.StringVar(&f.method, "method", "", "auto, ridge or semi (default: auto, or ridge with a flag from --kernel to --raw)")
	flags.StringVar(&f.kernel, "kernel", "", "gaussian (the default), laplacian, matern32, matern52, linear, polynomial, periodic or circle")
	flags.StringVar(&f.lengthscale, "lengthscale", "", "a number, a list to search, or COL=NUMBER,…")
	flags.StringVar(&f.lambda, "lambda", "", "the penalty on the mean loss: a number, or a list to search")
	flags.IntVar(&o.Kernel.Degree, "degree", 0, "of the polynomial kernel (default 3) or the circle kernel (default 2)")
	flags.Float64Var(&o.Kernel.Period, "period", 0, "of the periodic kernel, in standard deviations unless --raw")
	flags.Float64Var(&o.Smoothness, "smoothness", 0, "take λ from a paper's schedule for this r, in (0, 1]")
	flags.Float64Var(&o.Capacity, "capacity", 0, "β, for Tong and Ng's schedule")
	flags.StringVar(&f.mixing, "mixing", "", "iid, geometric:a,b,t or polynomial:a,t, for Sun and Wu's schedule")
	flags.BoolVar(&o.Raw, "raw", false, "neither scale the inputs nor centre the target")
	flags.IntVar(&o.Folds, "folds", 0, "how many validation folds (default 5)")
	flags.BoolVar(&o.NoValidate, "no-validate", false, "give no errors, intervals or statuses")
	flags.Float64Var(&o.Level, "level", 0, "the share of true values that intervals cover (default 0.9)")
	flags.StringVar(&f.solver, "solver", "", "auto, exact, iterative or nystrom")
	flags.IntVar(&o.Centres, "centers", 0, "how many the Nyström solver takes (default: as many as gain)")
	flags.Uint64Var(&o.Seed, "seed", 0, "for the solvers' random choices")
	f.common.register(c)
	_ = c.MarkFlagRequired("target") // it exists
}

// parse completes the options, as far as that needs no data.
func (f *fitFlags) parse(c *cobra.Command) (err error) {
	if err := f.prepare(c); err != nil {
		return err
	}
	o := &f.options
	o.Method = mercer.Method(strings.ToLower(f.method))
	o.Solver = mercer.Solver(strings.ToLower(f.solver))
	o.Resources = f.resources
	if c.Flags().Changed("detection-limit") {
		o.DetectionLimit = &f.limit
	}
	o.Kernel.Kind = kernel.Kind(strings.ToLower(f.kernel))
	for _, name := range []string{"smoothness", "capacity", "folds", "level", "centers", "degree", "period"} {
		if flag := c.Flags().Lookup(name); flag.Changed && flag.Value.String() == "0" {
			return usagef("--%s must be positive", name)
		}
	}
	if o.Lambdas, err = parseNumbers("lambda", f.lambda); err != nil {
		return err
	}
	if f.mixing != "" {
		if o.Mixing, err = theory.ParseMixing(f.mixing); err != nil {
			return usageError{err}
		}
		if o.Smoothness == 0 {
			return usagef("--mixing needs --smoothness")
		}
	}
	if err := f.parseLengthscale(); err != nil {
		return err
	}
	return f.parseRange()
}

func (f *fitFlags) parseLengthscale() (err error) {
	if !strings.Contains(f.lengthscale, "=") {
		f.options.Lengthscales, err = parseNumbers("lengthscale", f.lengthscale)
		return err
	}
	f.options.ColumnLengthscales = map[string]float64{}
	for item := range strings.SplitSeq(f.lengthscale, ",") {
		at := strings.LastIndex(item, "=")
		value, err := strconv.ParseFloat(strings.TrimSpace(item[at+1:]), 64)
		if at < 0 || err != nil {
			return usagef("--lengthscale %q: give COL=NUMBER for each, as in temp=2,flow=0.5", item)
		}
		f.options.ColumnLengthscales[item[:at]] = value
	}
	return nil
}

func (f *fitFlags) parseRange() error {
	if f.span == "" {
		return nil
	}
	low, high, ok := parseEnds(f.span)
	if !ok {
		return usagef("--range %q: give LOW,HIGH, as in 0,100 or 0,", f.span)
	}
	limits := [2]float64{*cmp.Or(low, new(math.Inf(-1))), *cmp.Or(high, new(math.Inf(1)))}
	f.options.Range = &limits
	return nil
}

func parseNumbers(flag, text string) (values []float64, err error) {
	if text == "" {
		return nil, nil
	}
	for item := range strings.SplitSeq(text, ",") {
		value, err := strconv.ParseFloat(strings.TrimSpace(item), 64)
		if err != nil {
			return nil, usagef("--%s %q: give numbers, separated by commas", flag, text)
		}
		values = append(values, value)
	}
	return values, nil
}

// load reads the data, and completes the options. The caller must close the input's file.
func (f *fitFlags) load(ctx context.Context, paths []string) (*input, error) {
	o := &f.options
	f.read.Group = o.Group
	in, err := f.open(ctx, paths, nil, table.LabelOptions{Columns: o.Targets, Group: o.Group})
	if err != nil {
		return nil, err
	}
	// A comma separates names, unless a column's name has it.
	for _, names := range []*[]string{&o.Targets, &o.Features, &o.Ignore} {
		var split []string
		for _, name := range *names {
			if _, err := in.Schema().Find(name); err == nil {
				split = append(split, name)
			} else {
				split = append(split, strings.Split(name, ",")...)
			}
		}
		*names = split
	}
	return in, nil
}
