package mercer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/validate"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/theory"
)

// A Method is an estimator.
type Method string

// The methods. With n rows, m of them labelled, λ is that of the mean loss.
const (
	// Auto is ridge with kernels built for logs, on several views of the inputs and their past.
	Auto Method = ensemble.Auto
	// Ridge solves (K + mλI)c = y on the labelled rows (Sun and Wu 2010).
	Ridge Method = ensemble.Ridge
	// Semi solves (K + nλI)c = y′ on all rows, where y′ is (n/m)·y, or 0 without a label (Tong and Ng 2018).
	Semi Method = ensemble.Semi
)

// A Solver is a way to find the coefficients.
type Solver string

// The solvers.
const (
	AutoSolver Solver = solve.Auto      // the fastest that keeps the answer
	Exact      Solver = solve.Exact     // a Cholesky factorisation
	Iterative  Solver = solve.Iterative // conjugate gradients, without storing K
	Nystrom    Solver = solve.Nystrom   // a fit on some of the rows as centres
)

// Options say what [Fit] learns and how. The zero value of each is its default.
type Options struct {
	// Targets names the columns to learn. The default is the one named "y".
	Targets []string
	// Features names the inputs. The default is every column that can serve, but for those in Ignore.
	Features, Ignore []string
	// Group names a column that marks separate series, and Weight one of weights for the rows.
	Group, Weight string
	// Exclude lists conditions on rows to keep out of training and memory, such as
	// "2024-03-01..2024-03-05" or "mode=off and flow<5". The manual's page on files has them all.
	Exclude []string
	// Range holds the target's physical limits, which may be infinite.
	Range *[2]float64
	// Independent says that the rows have no order: no memory, no drift, and folds without a buffer.
	Independent bool

	// Method is Auto by default, or Ridge if any option from Kernel to Raw is set.
	Method Method
	// Kernel is Gaussian by default. It reads every input unless it names some. A degree of 0 is 3
	// for a polynomial kernel, and 2 for a circle.
	Kernel kernel.Kernel
	// Lengthscales and Lambdas are the values to search, by held-out error. The lengthscale goes
	// wherever Kernel lacks one. The defaults span all plausible values.
	Lengthscales, Lambdas []float64
	// ColumnLengthscales fixes the lengthscales of some inputs, for a Kernel that is no sum or product.
	ColumnLengthscales map[string]float64
	// Smoothness r, in (0, 1], takes λ from a paper's schedule: Tong and Ng's for Semi or with a
	// Capacity β, and otherwise Sun and Wu's for the Mixing.
	Smoothness, Capacity float64
	Mixing               theory.Mixing
	// Raw leaves the inputs unscaled and the target uncentred.
	Raw bool

	// Folds is the number of validation folds, from 2 to 50. The default suits the number of labels.
	Folds int
	// NoValidate gives a model without errors, intervals or statuses.
	NoValidate bool
	// Level is the share of true values that intervals are to cover, 0.9 by default.
	Level float64

	Solver Solver
	// Centres implies Nystrom. By default their number grows until it gains no more.
	Centres int
	Seed    uint64

	// Notes go into the summary, for what was done to the data beforehand.
	Notes []string
	Resources
}

// An OptionError is an option that is out of range or cannot apply, as opposed to bad data.
// Its message spells options as the command line does.
type OptionError struct{ error }

func optionErrorf(format string, args ...any) error { return OptionError{fmt.Errorf(format, args...)} }

const (
	defaultLevel = 0.9
	mostFolds    = 50
)

// settled returns the options with their defaults filled in.
func (o Options) settled() (Options, error) {
	scheduled := o.Smoothness != 0 || o.Capacity != 0 || o.Mixing.Law != theory.IID
	textbook := o.Kernel.Kind != "" || o.Lengthscales != nil || o.ColumnLengthscales != nil || o.Lambdas != nil || scheduled || o.Raw
	if o.Targets == nil {
		o.Targets = []string{"y"}
	}
	if o.Method == "" {
		if o.Method = Auto; textbook {
			o.Method = Ridge
		}
	}
	if o.Kernel.Kind == "" {
		o.Kernel.Kind = kernel.KindGaussian
	}
	usualDegree, takesDegree := map[kernel.Kind]int{kernel.KindPolynomial: 3, kernel.KindCircle: 2}[o.Kernel.Kind]
	o.Kernel.Degree = cmp.Or(o.Kernel.Degree, usualDegree)
	if o.Solver == "" {
		if o.Solver = AutoSolver; o.Centres > 0 {
			o.Solver = Nystrom
		}
	}
	notPositive := func(v float64) bool { return !(v > 0) || math.IsInf(v, 0) }
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{!slices.Contains([]Method{Auto, Ridge, Semi}, o.Method), fmt.Sprintf("--method %q: choose auto, ridge or semi", o.Method)},
		{!slices.Contains([]Solver{AutoSolver, Exact, Iterative, Nystrom}, o.Solver), fmt.Sprintf("--solver %q: choose auto, exact, iterative or nystrom", o.Solver)},
		{o.Method == Auto && textbook, "--method auto builds its own kernels; --kernel, --lengthscale, --lambda, --smoothness and --raw need ridge or semi"},
		{o.Kernel.Degree != 0 && !takesDegree, "--degree applies only to the polynomial and circle kernels"},
		{(o.Kernel.Period != 0) != (o.Kernel.Kind == kernel.KindPeriodic), "--period and the periodic kernel need each other"},
		{slices.ContainsFunc(slices.AppendSeq(slices.Clone(o.Lengthscales), maps.Values(o.ColumnLengthscales)), notPositive), "--lengthscale must be positive"},
		{slices.ContainsFunc(o.Lambdas, func(v float64) bool { return v != 0 && notPositive(v) }), "--lambda must be 0 or more"},
		{o.ColumnLengthscales != nil && (o.Kernel.Parts != nil || o.Kernel.Lengthscales != nil), "ColumnLengthscales needs a single kernel without lengthscales"},
		{(o.Lengthscales != nil || o.ColumnLengthscales != nil) && !o.Kernel.NeedsLengthscale(), fmt.Sprintf("--lengthscale: the %s kernel takes none", o.Kernel)},
		{scheduled && o.Lambdas != nil, "--smoothness sets λ, so --lambda cannot apply"},
		{scheduled && o.Smoothness == 0, "--capacity and --mixing need --smoothness"},
		{o.Mixing.Law != theory.IID && o.Mixing.Law != theory.Geometric && (o.Method == Semi || o.Capacity != 0),
			"--mixing: Tong and Ng's schedule, which semi and --capacity use, holds only for iid or geometric mixing"},
		{o.Range != nil && !(o.Range[0] < o.Range[1]), "--range must be LOW,HIGH with LOW below HIGH"},
		{o.Folds != 0 && (o.Folds < 2 || o.Folds > mostFolds), fmt.Sprintf("--folds must be from 2 to %d", mostFolds)},
		{o.NoValidate && o.Level != 0, "--no-validate gives no intervals, so --level cannot apply"},
		{o.NoValidate && o.Folds != 0 && o.Method != Auto && o.isFixed(), "--no-validate with nothing to tune uses no folds, so --folds cannot apply"},
		{o.Centres < 0, "--centers must be positive"},
		{o.Centres > 0 && o.Solver != Nystrom, "--centers applies only to --solver nystrom"},
	} {
		if rule.broken {
			return o, OptionError{errors.New(rule.message)}
		}
	}
	if err := o.Kernel.Check(); err != nil {
		return o, OptionError{err}
	}
	if scheduled {
		if _, err := o.schedule(3); err != nil {
			return o, OptionError{err}
		}
	}
	var err error
	o.Level, err = settledLevel(o.Level, defaultLevel)
	return o, err
}

func settledLevel(level, otherwise float64) (float64, error) {
	if level == 0 {
		return otherwise, nil
	}
	if !(level > 0 && level <= validate.MaxLevel) {
		return 0, optionErrorf("--level must be above 0 and at most %g, such as 0.9", validate.MaxLevel)
	}
	return level, nil
}

// isFixed reports whether nothing is left to tune.
func (o Options) isFixed() bool {
	return (len(o.Lambdas) == 1 || o.Smoothness != 0) && (len(o.Lengthscales) == 1 || !o.Kernel.NeedsLengthscale())
}

func (o Options) schedule(labels int64) (theory.Schedule, error) {
	switch {
	case o.Capacity != 0:
		return theory.TongNgSchedule(float64(labels), o.Smoothness, o.Capacity)
	case o.Method == Semi:
		return theory.TongNgSchedule(float64(labels), o.Smoothness, 1)
	}
	return theory.SunWuSchedule(float64(labels), o.Smoothness, o.Mixing)
}
