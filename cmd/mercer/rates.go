package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer/lab"
	"github.com/mercer/mercer/report"
	"github.com/mercer/mercer/theory"
)

func init() { commands = append(commands, ratesCommand) }

const contestName = "contest"

type ratesFlags struct {
	problem             problemFlags
	page                reportFlag
	method, unlabelled  string
	labels              []int
	replicates, threads int
	seed                uint64
	tuned, json, quiet  bool
}

func ratesCommand() *cobra.Command {
	var f ratesFlags
	c := &cobra.Command{
		Use:   "rates [THEOREM…]",
		Short: "Measure how fast the estimators learn, beside what the papers prove",
		Long: `Measure how fast the error falls with the labels, on simulated problems whose truth is known.

With no arguments it reproduces every theorem and corollary of both papers in each regime,
which takes some minutes. The arguments sw-iid, sw-phi, sw-alpha, tn and tn-general pick
theorems; "contest" sets the semi-supervised estimators against ridge, each at its best λ.
A flag that describes a problem, such as --process, runs that one problem instead.

"risk" is the error with the exact mean over the noise, and is blank where that costs too much.
"limit" is the exact error from endless unlabelled rows.`,
		Example: `  mercer rates sw-iid --report rates.html
  mercer rates sw-phi --process sticky --q 0.9 --smoothness 1 --labels 100,1000,10000`,
		ValidArgs: append([]string{contestName}, theoremNames...),
		Args:      cobra.OnlyValidArgs,
		RunE: func(c *cobra.Command, args []string) error {
			experiments, err := f.experiments(c, args)
			if err != nil {
				return usageError{err}
			}
			if err := f.page.check(); err != nil {
				return err
			}
			results, err := f.run(c, experiments)
			if err != nil {
				return err
			}
			return cmp.Or(f.save(c, results), f.print(c.OutOrStdout(), results))
		},
	}
	f.problem.register(c, string(lab.IID), "iid, sticky, ar1, renewal or window")
	flags := c.Flags()
	flags.StringVar(&f.method, "method", "", "ridge, semi or residual (default: the theorem's)")
	flags.StringVar(&f.unlabelled, "unlabelled", "", "unlabelled rows, such as 0, 500, 9m or m^1.25 (default: the schedule's)")
	flags.BoolVar(&f.tuned, "tuned", false, "use the λ with the least measured error, not the schedule's")
	flags.IntSliceVar(&f.labels, "labels", nil, "three or more numbers of labels (default: 128, 256, … 131072)")
	flags.IntVar(&f.replicates, "replicates", 0, "paths drawn for each number of labels (default: 32)")
	flags.Uint64Var(&f.seed, "seed", 0, "the seed of the random numbers")
	flags.IntVar(&f.threads, "threads", 0, "the number of threads (default: one for each processor)")
	f.page.register(c)
	flags.BoolVar(&f.json, "json", false, "print JSON")
	flags.BoolVar(&f.quiet, "quiet", false, "print only the table of slopes, and no progress")
	return c
}

func (f *ratesFlags) experiments(c *cobra.Command, names []string) ([]lab.Experiment, error) {
	switch {
	case f.threads < 0:
		return nil, fmt.Errorf("--threads must not be negative")
	case c.Flags().Changed("replicates") && f.replicates == 0:
		return nil, fmt.Errorf("--replicates must be at least 2")
	}
	experiments, err := f.choose(c, names)
	if err != nil {
		return nil, err
	}
	for i := range experiments {
		e := &experiments[i]
		e.Seed = f.seed
		e.Replicates = cmp.Or(f.replicates, e.Replicates)
		if f.labels != nil {
			e.Labels = f.labels
		}
		if err := e.Check(); err != nil {
			return nil, fmt.Errorf("%v: %w", e, err)
		}
	}
	return experiments, nil
}

func (f *ratesFlags) choose(c *cobra.Command, names []string) ([]lab.Experiment, error) {
	own := append([]string{"process", "method", "unlabelled", "tuned"}, problemFlagNames...)
	if !slices.ContainsFunc(own, c.Flags().Changed) {
		experiments := slices.DeleteFunc(lab.Theorems(), func(e lab.Experiment) bool {
			return len(names) > 0 && !slices.Contains(names, string(e.Theorem))
		})
		if slices.Contains(names, contestName) {
			experiments = append(experiments, lab.Contest()...)
		}
		return experiments, nil
	}
	if slices.Contains(names, contestName) {
		return nil, refuseFlags(c, contestName, own...)
	}
	e := lab.Experiment{Method: lab.Method(f.method), Tuned: f.tuned, Theorem: theory.TongNgGeneral}
	var err error
	if e.Problem, err = f.problem.problem(c); err != nil {
		return nil, err
	}
	if c.Flags().Changed("unlabelled") {
		pool, err := lab.ParsePool(f.unlabelled)
		if err != nil {
			return nil, err
		}
		e.Unlabelled = &pool
	} else if e.Method == "" || e.Method == lab.Ridge {
		e.Theorem = theory.SunWuAlpha
	}
	if len(names) == 0 {
		return []lab.Experiment{e}, nil
	}
	var experiments []lab.Experiment
	for _, name := range names {
		e.Theorem = theory.Theorem(name)
		experiments = append(experiments, e)
	}
	return experiments, nil
}

func (f *ratesFlags) run(c *cobra.Command, experiments []lab.Experiment) ([]*lab.Result, error) {
	var results []*lab.Result
	for i, e := range experiments {
		if f.json && !f.quiet && len(experiments) > 1 {
			fmt.Fprintf(c.ErrOrStderr(), "%d of %d: %v\n", i+1, len(experiments), e)
		}
		result, err := e.Run(c.Context(), f.threads)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", e, err)
		}
		results = append(results, result)
		if !f.json && !f.quiet {
			if err := printCurve(c.OutOrStdout(), result); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

func (f *ratesFlags) save(c *cobra.Command, results []*lab.Result) error {
	_, err := f.page.write(c, nil, func(w io.Writer, o report.Options) error { return report.Rates(w, results, o) })
	return err
}

func (f *ratesFlags) print(w io.Writer, results []*lab.Result) error {
	if f.json {
		return writeIndented(w, map[string]any{"simulated": true, "experiments": results})
	}
	return printSlopes(w, results)
}

// figure formats a measurement, of which 0 means that there is none.
func figure(value float64) string {
	if value == 0 {
		return "-"
	}
	return fmt.Sprintf("%.3g", value)
}

func printCurve(w io.Writer, r *lab.Result) error {
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(t, "%s\nlabels\tunlabelled\tlambda\terror\t±\trisk\tlimit\tridge\tbound\t\n", r.Name)
	for _, p := range r.Points {
		fmt.Fprintf(t, "%d\t%d\t", p.Labels, p.Unlabelled)
		for _, value := range []float64{p.Lambda, p.Error, p.StandardError, p.Risk, p.Limit, p.RidgeError, p.Bound} {
			fmt.Fprintf(t, "%s\t", figure(value))
		}
		if p.Vacuous {
			fmt.Fprint(t, " vacuous")
		}
		fmt.Fprintln(t)
	}
	fmt.Fprintln(t)
	return t.Flush()
}

func printSlopes(w io.Writer, results []*lab.Result) error {
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(t, "Slopes of the error on simulated data. The ratios are at the most labels.")
	fmt.Fprintln(t, "experiment\tlabels\tslope\texponent\tbound/error\terror/ridge")
	for _, r := range results {
		last := r.Points[len(r.Points)-1]
		exponent := fmt.Sprintf("%.3f", -r.Rate)
		if !r.Proved {
			exponent += " (unproved)"
		}
		overRidge := "-"
		if last.RidgeError > 0 {
			overRidge = fmt.Sprintf("%.3f", last.Error/last.RidgeError)
		}
		fmt.Fprintf(t, "%s\t%d\t%.3f ± %.3f\t%s\t%s\t%s\n",
			r.Name, last.Labels, r.Slope, r.SlopeError, exponent, figure(last.Bound/last.Error), overRidge)
	}
	return t.Flush()
}
