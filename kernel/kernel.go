// Package kernel describes kernels as expressions that a model can save.
//
// Below, r is the Euclidean distance after each column has been divided by its lengthscale ℓ.
// A constructor takes one lengthscale for all columns, or one for each. Where it gets none, or 0,
// the fit chooses it.
package kernel

import (
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/bernoulli"
	"github.com/mercer/mercer/note"
)

// A Kind names a kernel's formula.
type Kind string

// The kinds, each built by the function of its name.
const (
	KindGaussian   Kind = "gaussian"
	KindLaplacian  Kind = "laplacian"
	KindMatern32   Kind = "matern32"
	KindMatern52   Kind = "matern52"
	KindLinear     Kind = "linear"
	KindPolynomial Kind = "polynomial"
	KindPeriodic   Kind = "periodic"
	KindCircle     Kind = "circle"
	KindConstant   Kind = "constant"
	KindNamed      Kind = "named"
	KindSum        Kind = "sum"
	KindProduct    Kind = "product"
)

// A Kernel is a positive definite function of two rows. Methods return changed copies.
type Kernel struct {
	Kind         Kind      `json:"kind"`
	Variance     float64   `json:"variance,omitempty"` // a factor; 0 stands for 1
	Columns      []string  `json:"columns,omitempty"`  // none for all inputs
	Lengthscales []float64 `json:"lengthscales,omitempty"`
	Degree       int       `json:"degree,omitempty"`
	Period       float64   `json:"period,omitempty"`
	Name         string    `json:"name,omitempty"`
	Parts        []Kernel  `json:"parts,omitempty"`
}

// Gaussian is exp(−r²/2).
func Gaussian(lengthscales ...float64) Kernel {
	return Kernel{Kind: KindGaussian, Lengthscales: lengthscales}
}

// Laplacian is exp(−r).
func Laplacian(lengthscales ...float64) Kernel {
	return Kernel{Kind: KindLaplacian, Lengthscales: lengthscales}
}

// Matern32 is (1 + √3r)·exp(−√3r).
func Matern32(lengthscales ...float64) Kernel {
	return Kernel{Kind: KindMatern32, Lengthscales: lengthscales}
}

// Matern52 is (1 + √5r + 5r²/3)·exp(−√5r).
func Matern52(lengthscales ...float64) Kernel {
	return Kernel{Kind: KindMatern52, Lengthscales: lengthscales}
}

// Linear is x·x′/ℓ². Without a lengthscale, ℓ is 1.
func Linear(lengthscales ...float64) Kernel {
	return Kernel{Kind: KindLinear, Lengthscales: lengthscales}
}

// Polynomial is (1 + x·x′/ℓ²)^degree.
func Polynomial(degree int, lengthscales ...float64) Kernel {
	return Kernel{Kind: KindPolynomial, Degree: degree, Lengthscales: lengthscales}
}

// Periodic is exp(−2·Σⱼ sin²(π(xⱼ − x′ⱼ)/period)/ℓⱼ²), which is positive definite in any number of columns.
func Periodic(period float64, lengthscales ...float64) Kernel {
	return Kernel{Kind: KindPeriodic, Period: period, Lengthscales: lengthscales}
}

// Circle is the product over the columns of 1 + 2·Σ k^(−s)·cos 2πk(x − x′), for an even s up to 12.
func Circle(s int) Kernel { return Kernel{Kind: KindCircle, Degree: s} }

// Constant is 1. It gives a fit an intercept.
func Constant() Kernel { return Kernel{Kind: KindConstant} }

// Sum adds kernels.
func Sum(parts ...Kernel) Kernel { return Kernel{Kind: KindSum, Parts: parts} }

// Product multiplies kernels.
func Product(parts ...Kernel) Kernel { return Kernel{Kind: KindProduct, Parts: parts} }

// Scaled returns variance·k.
func (k Kernel) Scaled(variance float64) Kernel {
	k.Variance = variance * k.Factor()
	return k
}

// Factor is the Variance, or 1 if that is unset.
func (k Kernel) Factor() float64 {
	if k.Variance == 0 {
		return 1
	}
	return k.Variance
}

// On makes k read only the named columns. Parts that name their own keep them.
func (k Kernel) On(columns ...string) Kernel {
	return k.Map(func(leaf Kernel) Kernel {
		if len(leaf.Columns) == 0 && leaf.Kind != KindConstant {
			leaf.Columns = columns
		}
		return leaf
	})
}

// Map returns k with each kernel that is no sum or product replaced by what change makes of it.
func (k Kernel) Map(change func(leaf Kernel) Kernel) Kernel {
	if !k.combines() {
		return change(k)
	}
	k.Parts = slices.Clone(k.Parts)
	for i, part := range k.Parts {
		k.Parts[i] = part.Map(change)
	}
	return k
}

func (k Kernel) combines() bool { return k.Kind == KindSum || k.Kind == KindProduct }

// NeedsLengthscale reports whether a lengthscale is still to be chosen.
func (k Kernel) NeedsLengthscale() bool {
	switch k.Kind {
	case KindSum, KindProduct:
		return slices.ContainsFunc(k.Parts, Kernel.NeedsLengthscale)
	case KindLinear, KindCircle, KindConstant, KindNamed:
		return slices.Contains(k.Lengthscales, 0)
	}
	return len(k.Lengthscales) == 0 || slices.Contains(k.Lengthscales, 0)
}

// WithLengthscale sets every lengthscale that is still to be chosen.
func (k Kernel) WithLengthscale(lengthscale float64) Kernel {
	return k.Map(func(leaf Kernel) Kernel {
		if leaf.NeedsLengthscale() {
			given := leaf.Lengthscales
			leaf.Lengthscales = make([]float64, max(1, len(given)))
			copy(leaf.Lengthscales, given)
			for i, l := range leaf.Lengthscales {
				if l == 0 {
					leaf.Lengthscales[i] = lengthscale
				}
			}
		}
		return leaf
	})
}

// maxDegree was set by judgement: higher powers overflow on ordinary inputs.
const maxDegree = 20

// leafKinds are those that are no sum or product.
var leafKinds = []Kind{
	KindGaussian, KindLaplacian, KindMatern32, KindMatern52, KindLinear, KindPolynomial, KindPeriodic, KindCircle, KindConstant, KindNamed,
}

// Check reports the first parameter that is out of range, as an error of the kind [note.BadOption].
// A name that is not registered is a [note.Mismatch], since it may have come from a model's file.
func (k Kernel) Check() error {
	invalid := func(x float64) bool { return !(x >= 0) || math.IsInf(x, 0) }
	switch {
	case invalid(k.Variance):
		return note.Fail(note.BadOption, "a kernel's variance must be positive, not {variance}", k.Variance)
	case slices.ContainsFunc(k.Lengthscales, invalid):
		return note.Fail(note.BadOption, "lengthscales must be positive, not {lengthscales}", k.Lengthscales)
	case len(k.Lengthscales) > 1 && len(k.Columns) > 0 && len(k.Lengthscales) != len(k.Columns):
		return note.Fail(note.BadOption, "the {kernel} kernel has {lengthscales} lengthscales for {columns} columns", k.Kind, len(k.Lengthscales), len(k.Columns))
	case k.Kind == KindPolynomial && (k.Degree < 1 || k.Degree > maxDegree):
		return note.Fail(note.BadOption, "the polynomial kernel's degree must be from 1 to {most}, not {degree}", maxDegree, k.Degree)
	case k.Kind == KindPeriodic && (k.Period == 0 || invalid(k.Period)):
		return note.Fail(note.BadOption, "the periodic kernel needs a positive period")
	case k.Kind == KindCircle && (k.Degree < 2 || k.Degree%2 == 1 || k.Degree > bernoulli.MaxOrder):
		return note.Fail(note.BadOption, "the circle kernel's degree must be even and at most {most}, not {degree}", bernoulli.MaxOrder, k.Degree)
	case k.Kind == KindNamed && k.Func() == nil:
		return note.Fail(note.Mismatch, "no kernel is registered as {name:quoted}; the program must call kernel.Register first", k.Name)
	case k.combines() && len(k.Parts) == 0:
		return note.Fail(note.BadOption, "a {kernel} of kernels needs at least one", k.Kind)
	case !k.combines() && !slices.Contains(leafKinds, k.Kind):
		return note.Fail(note.BadOption, "no kernel {kernel:quoted}; choose gaussian, laplacian, matern32, matern52, linear, polynomial, periodic or circle", k.Kind)
	}
	for _, part := range k.Parts {
		if err := part.Check(); err != nil {
			return err
		}
	}
	return nil
}

// String gives the expression's outline, such as "matern32 + linear".
func (k Kernel) String() string {
	if k.Kind == KindNamed {
		return k.Name
	}
	if !k.combines() {
		return string(k.Kind)
	}
	parts := make([]string, len(k.Parts))
	for i, part := range k.Parts {
		parts[i] = part.String()
		if part.Kind == KindSum {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	return strings.Join(parts, map[Kind]string{KindSum: " + ", KindProduct: " × "}[k.Kind])
}
