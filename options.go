package mercer

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/internal/train"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/theory"
)

// A Method is an estimator.
type Method = summary.Method

// The methods. With n rows, m of them labelled, λ is that of the mean loss.
const (
	// Auto is ridge with kernels built for logs, on several views of the inputs and their past.
	Auto Method = "auto"
	// Ridge solves (K + mλI)c = y on the labelled rows (Sun and Wu 2010).
	Ridge Method = "ridge"
	// Semi solves (K + nλI)c = y′ on all rows, where y′ is (n/m)·y, or 0 without a label (Tong and Ng 2018).
	Semi Method = "semi"
)

// A Solver is a way to find the coefficients.
type Solver = summary.Solver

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
	// DetectionLimit is what the target's ND and <LOD lie below. The default is its least number.
	DetectionLimit *float64
	// Turnaround is how long a lab result takes. The model remembers it for [Model.Track].
	Turnaround Turnaround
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
	// Spec is for [Fill] alone, which then adds the chance of being outside the limits.
	Spec []Limits

	Solver Solver
	// Centres implies Nystrom. By default their number grows until it gains no more.
	Centres int
	Seed    uint64

	// Notes go into the summary, for what was done to the data beforehand.
	Notes []string
	Resources
}

// An OptionError is an option that is out of range or cannot apply, as opposed to bad data.
type OptionError = note.OptionError

const (
	defaultLevel = 0.9
	mostFolds    = 50
)

// usualDegrees has the kinds of kernel that take one.
var usualDegrees = map[kernel.Kind]int{kernel.KindPolynomial: 3, kernel.KindCircle: 2}

// settled returns the options with their defaults filled in, if they are sound.
func (o Options) settled() (Options, error) {
	o.Lengthscales = append([]float64(nil), o.Lengthscales...) // nil if empty
	o.Lambdas = append([]float64(nil), o.Lambdas...)
	textbook := o.Kernel.Kind != "" || o.Lengthscales != nil || o.ColumnLengthscales != nil || o.Lambdas != nil || o.isScheduled() || o.Raw
	if textbook && o.Method == Auto {
		return o, note.Fail(note.BadOption, "{@Method=auto} builds its own kernels; {@Kernel}, {@Lengthscales}, {@Lambdas}, {@Smoothness} and {@Raw} need ridge or semi")
	}
	if textbook {
		o.Method = cmp.Or(o.Method, Ridge)
	}
	if o.Centres > 0 {
		o.Solver = cmp.Or(o.Solver, Nystrom)
	}
	if o.Targets == nil {
		o.Targets = []string{"y"}
	}
	o.Method = cmp.Or(o.Method, Auto)
	o.Solver = cmp.Or(o.Solver, AutoSolver)
	o.Kernel.Kind = cmp.Or(o.Kernel.Kind, kernel.KindGaussian)
	o.Kernel.Degree = cmp.Or(o.Kernel.Degree, usualDegrees[o.Kernel.Kind])
	if err := o.check(); err != nil {
		return o, err
	}
	var err error
	if !o.NoValidate {
		o.Level, err = estimate.Level(o.Level, defaultLevel)
	}
	return o, err
}

func (o Options) isScheduled() bool {
	return o.Smoothness != 0 || o.Capacity != 0 || o.Mixing.Law != theory.IID
}

// isFixed reports whether nothing is left to tune.
func (o Options) isFixed() bool {
	return o.Method != Auto && (len(o.Lambdas) == 1 || o.Smoothness != 0) && (len(o.Lengthscales) == 1 || !o.Kernel.NeedsLengthscale())
}

func (o Options) check() error {
	wrong := func(template string, values ...any) error { return note.Fail(note.BadOption, template, values...) }
	notPositive := func(v float64) bool { return !(v > 0) || math.IsInf(v, 0) }
	lengthscales := slices.AppendSeq(slices.Clone(o.Lengthscales), maps.Values(o.ColumnLengthscales))
	_, isMethod := model.EstimatorNamed(string(o.Method))
	switch {
	case !isMethod:
		return wrong("{@Method} {method:quoted}: choose auto, ridge or semi", o.Method)
	case !slices.Contains(solve.Names(), string(o.Solver)):
		return wrong("{@Solver} {solver:quoted}: choose auto, exact, iterative or nystrom", o.Solver)
	case o.Kernel.Degree != 0 && usualDegrees[o.Kernel.Kind] == 0:
		return wrong("{@Degree} applies only to the polynomial and circle kernels")
	case (o.Kernel.Period != 0) != (o.Kernel.Kind == kernel.KindPeriodic):
		return wrong("{@Period} and the periodic kernel need each other")
	case slices.ContainsFunc(lengthscales, notPositive):
		return wrong("{@Lengthscales} must be positive")
	case slices.ContainsFunc(o.Lambdas, func(v float64) bool { return v != 0 && notPositive(v) }):
		return wrong("{@Lambdas} must be 0 or more")
	case o.ColumnLengthscales != nil && (o.Kernel.Parts != nil || o.Kernel.Lengthscales != nil):
		return wrong("{@ColumnLengthscales} needs a single kernel without lengthscales")
	case (o.Lengthscales != nil || o.ColumnLengthscales != nil) && !o.Kernel.NeedsLengthscale():
		return wrong("{@Lengthscales}: the {kernel} kernel takes none", o.Kernel)
	case o.isScheduled() && o.Lambdas != nil:
		return wrong("{@Smoothness} sets λ, so {@Lambdas} cannot apply")
	case o.isScheduled() && o.Smoothness == 0:
		return wrong("{@Capacity} and {@Mixing} need {@Smoothness}")
	case o.Mixing.Law != theory.IID && o.Mixing.Law != theory.Geometric && (o.Method == Semi || o.Capacity != 0):
		return wrong("{@Mixing}: Tong and Ng's schedule, which semi and {@Capacity} use, holds only for iid or geometric mixing")
	case o.Range != nil && !(o.Range[0] < o.Range[1]):
		return wrong("{@Range} must be LOW,HIGH with LOW below HIGH")
	case o.DetectionLimit != nil && !(math.Abs(*o.DetectionLimit) <= math.MaxFloat64):
		return wrong("{@DetectionLimit} must be a finite number")
	case o.Folds != 0 && (o.Folds < 2 || o.Folds > mostFolds):
		return wrong("{@Folds} must be from 2 to {most}", mostFolds)
	case o.NoValidate && o.Level != 0:
		return wrong("{@NoValidate} gives no intervals, so {@Level} cannot apply")
	case o.NoValidate && o.Folds != 0 && o.isFixed():
		return wrong("{@NoValidate} with nothing to tune uses no folds, so {@Folds} cannot apply")
	case len(o.Spec) > 0:
		return wrong("{@Spec} applies to filling and predicting, not to a fit")
	case o.Centres < 0:
		return wrong("{@Centres} must be positive")
	case o.Centres > 0 && o.Solver != Nystrom:
		return wrong("{@Centres} applies only to {@Solver=nystrom}")
	}
	err := o.Kernel.Check()
	if err == nil && o.isScheduled() {
		const someLabels = 3 // the schedule's parameters are checked for any number
		_, err = o.training().Schedule(someLabels)
	}
	if err != nil {
		return wrong("{cause}", err)
	}
	return nil
}

func (o Options) roles() survey.Roles {
	return survey.Roles{
		Targets: o.Targets, Features: o.Features, Ignore: o.Ignore, Group: o.Group, Weight: o.Weight, Exclude: o.Exclude, Independent: o.Independent,
		Mends: o.training().Estimator.Lenient,
	}
}

func (o Options) training() train.Options {
	estimator, _ := model.EstimatorNamed(string(o.Method)) // check has found it
	return train.Options{
		Estimator: estimator, Scaling: labels.Scaling{Raw: o.Raw, Range: o.Range},
		Kernel: o.Kernel, Lengthscales: o.Lengthscales, Lambdas: o.Lambdas, ColumnLengthscales: o.ColumnLengthscales,
		Smoothness: o.Smoothness, Capacity: o.Capacity, Mixing: o.Mixing,
		Folds: o.Folds, Level: o.Level, Solver: string(o.Solver), Centres: o.Centres, Seed: o.Seed,
	}
}
