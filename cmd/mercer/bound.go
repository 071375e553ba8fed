package main

import (
	"fmt"
	"io"
	"math"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer/theory"
)

func init() { commands = append(commands, boundCommand) }

type boundFlags struct {
	query                          theory.Query
	mixing                         string
	unlabelled, confidence, target float64
	json                           bool
}

func boundCommand() *cobra.Command {
	var f boundFlags
	c := &cobra.Command{
		Use:   "bound THEOREM",
		Short: "Compute a paper's error bound, or the labels that it needs",
		Long: `Compute a paper's bound on the error for --labels, or the labels that it needs for --error.

  sw-alpha    Sun and Wu, Theorem 2.2: ridge under α-mixing
  sw-phi      Sun and Wu, Theorem 2.3: ridge under φ-mixing
  sw-iid      Sun and Wu, Corollary 2.4: ridge on independent rows
  tn          Tong and Ng, Theorem 3.1: semi-supervised, under geometric α-mixing
  tn-general  Tong and Ng, Proposition 3.1: any λ, unlabelled rows and α-mixing

The bounds lie far above the true error, and most are vacuous: predicting 0 does as well.
Never use one as an error bar.`,
		Example: `  mercer bound tn --labels 1000 --smoothness 0.25 --capacity 0.5 --mixing geometric:0.25,0.2,1
  mercer bound sw-iid --error 0.1 --smoothness 1`,
		ValidArgs: theoremNames,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usagef("name one theorem: sw-alpha, sw-phi, sw-iid, tn or tn-general")
			}
			return nil
		},
		RunE: func(c *cobra.Command, args []string) error {
			f.query.Theorem = theory.Theorem(args[0])
			bound, err := f.evaluate(c)
			if err != nil {
				return usageError{err} // everything comes from the call
			}
			if f.json {
				return f.printJSON(c.OutOrStdout(), bound)
			}
			return f.print(c.OutOrStdout(), bound)
		},
	}
	q := &f.query
	flags := c.Flags()
	flags.SortFlags = false
	flags.Float64Var(&q.Labels, "labels", 0, "the number of labelled rows, m")
	flags.Float64Var(&f.target, "error", 0, "find the labels for which the bound falls to this")
	flags.Float64Var(&f.unlabelled, "unlabelled", 0, "the number of unlabelled rows, l (default: the schedule's)")
	flags.Float64Var(&q.Smoothness, "smoothness", 0.5, "r in (0, 1]: the target is Lʳg")
	flags.Float64Var(&q.Capacity, "capacity", 1, "β in (0, 1]: the effective dimension is at most C₀/λ^β")
	flags.StringVar(&f.mixing, "mixing", "iid", "iid, geometric:a,b,t, polynomial:a,t or list:v1,v2,…; φ for sw-phi, otherwise α")
	flags.Float64Var(&f.confidence, "confidence", 0.9, "the probability that the bound holds, 1 − η")
	flags.Float64Var(&q.Lambda, "lambda", 0, "the penalty λ (default: the schedule's)")
	flags.Float64Var(&q.LabelBound, "label-bound", 1, "M, the largest size of a label")
	flags.Float64Var(&q.SourceNorm, "source-norm", 1, "G, the norm of g")
	flags.Float64Var(&q.Kappa, "kappa", 1, "κ, the square root of the kernel's largest value")
	flags.Float64Var(&q.CapacityConstant, "capacity-constant", 0, "C₀ (default: κ², which always holds for β = 1)")
	flags.Float64Var(&q.Dimension, "dimension", 0, "the effective dimension N(λ), in place of its bound from the capacity")
	flags.Float64Var(&q.Exponent, "exponent", 0, "the free exponent p in (0, 1] (default: the best)")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	c.MarkFlagsOneRequired("labels", "error")
	c.MarkFlagsMutuallyExclusive("labels", "error")
	c.MarkFlagsMutuallyExclusive("dimension", "error")
	c.MarkFlagsMutuallyExclusive("dimension", "capacity-constant")
	return c
}

var theoremNames = []string{
	string(theory.SunWuAlpha), string(theory.SunWuPhi), string(theory.SunWuIID),
	string(theory.TongNg), string(theory.TongNgGeneral),
}

func (f *boundFlags) evaluate(c *cobra.Command) (bound theory.Bound, err error) {
	q := &f.query
	given := c.Flags().Changed
	if q.Mixing, err = theory.ParseMixing(f.mixing); err != nil {
		return bound, err
	}
	for _, name := range []string{"lambda", "dimension", "exponent"} {
		if value, _ := c.Flags().GetFloat64(name); given(name) && value == 0 {
			return bound, fmt.Errorf("--%s must be above 0", name)
		}
	}
	if q.Labels != math.Trunc(q.Labels) || f.unlabelled != math.Trunc(f.unlabelled) {
		return bound, fmt.Errorf("--labels and --unlabelled take whole numbers")
	}
	if given("unlabelled") {
		q.Unlabelled = &f.unlabelled
	}
	if !given("capacity-constant") {
		q.CapacityConstant = q.Kappa * q.Kappa
	}
	q.Eta = 1 - f.confidence
	if given("error") {
		bound, err = q.LabelsFor(f.target)
	} else {
		bound, err = q.Bound()
	}
	if err == nil && !q.Theorem.UsesCapacity() {
		err = refuseFlags(c, string(q.Theorem), "capacity", "capacity-constant")
	}
	return bound, err
}

func (f *boundFlags) printJSON(w io.Writer, b theory.Bound) error {
	parts := map[string]float64{"approximation": b.Approximation}
	for _, part := range b.Parts {
		parts[part.Symbol] = part.Value
	}
	if b.Exponent != 0 {
		parts["p"] = b.Exponent
	}
	fields := map[string]any{
		"theorem": f.query.Theorem, "labels": b.Labels, "confidence": f.confidence, "lambda": b.Lambda,
		"bound": b.Value, "vacuous": b.Vacuous, "parts": parts, "rate": nil, "unlabelled": nil,
	}
	if s := b.Schedule; s != nil {
		fields["rate"] = s.Rate
		fields["log_power"] = s.LogPower
		fields["log10_rows"] = s.Log10Rows
		if !s.Overflow {
			fields["unlabelled"] = s.Unlabelled
		}
	}
	return writeIndented(w, fields)
}

func (f *boundFlags) print(w io.Writer, b theory.Bound) error {
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	labels := fmt.Sprintf("%.10g", b.Labels)
	if f.target > 0 {
		fmt.Fprintf(t, "%s needs %s labels to promise an error of %g.\n", f.query.Theorem, labels, f.target)
	}
	fmt.Fprintf(t, "With %s labels the error is at most %.4g, with probability %g.\n", labels, b.Value, f.confidence)
	verdict := "not vacuous"
	if b.Vacuous {
		verdict = "vacuous"
	}
	fmt.Fprintf(t, "The bound is %s: predicting 0 has an error of at most %g.\n\n", verdict, f.query.LabelBound)

	if s := b.Schedule; s == nil {
		fmt.Fprintf(t, "lambda\t%.4g\tas given, so no rate applies\n", b.Lambda)
	} else {
		order := fmt.Sprintf("m^-%.4g", s.Rate)
		if s.LogPower > 0 {
			order += fmt.Sprintf(" (ln m)^%.4g", s.LogPower)
		}
		unlabelled := fmt.Sprint(s.Unlabelled)
		if s.Overflow {
			unlabelled = fmt.Sprintf("10^%.4g", s.Log10Rows)
		}
		fmt.Fprintf(t, "lambda\t%.4g\tm^-%.4g\n", b.Lambda, s.Theta)
		fmt.Fprintf(t, "rate\t%.4g\ton the schedule, the error falls as %s\n", s.Rate, order)
		fmt.Fprintf(t, "unlabelled\t%s\trows that the schedule asks for\n", unlabelled)
	}
	fmt.Fprintf(t, "bound\t%.4g\tthe sum of the next two\n", b.Value)
	fmt.Fprintf(t, "  approximation\t%.4g\tfrom the penalty\n", b.Approximation)
	fmt.Fprintf(t, "  sampling\t%.4g\tfrom having finitely many rows\n", b.Value-b.Approximation)
	if b.Exponent != 0 {
		fmt.Fprintf(t, "p\t%.4g\tfree exponent of the covariance inequality\n", b.Exponent)
	}
	for _, part := range b.Parts {
		fmt.Fprintf(t, "%s\t%.4g\t%s\n", part.Symbol, part.Value, part.Meaning)
	}
	return t.Flush()
}
