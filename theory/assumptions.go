// Package theory computes the error bounds and penalty schedules of two papers on kernel
// ridge regression with dependent rows:
//
//   - H. Sun and Q. Wu (2010), Regularized least square regression with dependent samples.
//   - H. Tong and M. Ng (2018), Regularized semi-supervised least squares regression with
//     dependent samples.
//
// There are m labelled rows and l unlabelled ones, and the penalty λ is that of the mean
// loss. An error is the norm ‖f̂ − f‖ in L2 under the law of the inputs. Counts of rows are
// float64, since the bounds call for more rows than an int holds.
//
// The bounds lie far above the true error. They are never error bars.
package theory

import (
	"cmp"
	"fmt"
	"math"

	"github.com/mercer/mercer/note"
)

// Assumptions are what the theorems take as known about a problem.
// L is the kernel's integral operator and N(λ) = tr L(L+λ)⁻¹.
type Assumptions struct {
	Smoothness       float64 // r in (0, 1]: the target is f = Lʳg
	SourceNorm       float64 // G = ‖g‖
	Capacity         float64 // β in (0, 1]: N(λ) ≤ C₀·λ^(−β); Tong and Ng only
	CapacityConstant float64 // C₀; Tong and Ng only
	Kappa            float64 // κ: the kernel is at most κ²
	LabelBound       float64 // M: no label exceeds it in size
	Eta              float64 // η in (0, 1): the chance that the bound fails
	Mixing           Mixing  // of the pairs (x, y): φ for SunWuPhi, α otherwise
}

func (a Assumptions) check() error {
	return cmp.Or(
		checkSmoothness(a.Smoothness),
		atLeast("the source norm G", a.SourceNorm, 0),
		positive("κ", a.Kappa),
		positive("the label bound M", a.LabelBound),
		require("η, which is 1 − confidence,", a.Eta, a.Eta > 0 && a.Eta < 1, "above 0 and below 1"),
		a.Mixing.check(),
	)
}

// approximation returns λʳG, which bounds ‖f_λ − f‖ for the fit f_λ to infinite data.
func (a Assumptions) approximation(lambda float64) float64 {
	return math.Pow(lambda, a.Smoothness) * a.SourceNorm
}

// sourceConstant returns D = G·κ^max(2r−1, 0).
func (a Assumptions) sourceConstant() float64 {
	return a.SourceNorm * math.Pow(a.Kappa, max(2*a.Smoothness-1, 0))
}

// fitNorm returns F = D·λ^min(r−½, 0), which bounds the kernel norm of f_λ.
func (a Assumptions) fitNorm(lambda float64) float64 {
	return a.sourceConstant() * math.Pow(lambda, min(a.Smoothness-0.5, 0))
}

func require(name string, value float64, holds bool, want string) error {
	if !holds || !finite(value) {
		return note.Fail(note.BadOption, "{name} is {value}; it must be a number {want}", name, value, want)
	}
	return nil
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

func positive(name string, value float64) error {
	return require(name, value, value > 0, "above 0")
}

func atLeast(name string, value, least float64) error {
	return require(name, value, value >= least, fmt.Sprintf("of at least %g", least))
}

func exponent(name string, value float64) error {
	return require(name, value, value > 0 && value <= 1, "above 0 and at most 1")
}

func checkSmoothness(r float64) error { return exponent("the smoothness r", r) }

func checkLabels(m float64) error { return atLeast("the number of labels", m, 1) }

// fewestLabels is the least whole m for which p = 1/ln m does not exceed 1.
const fewestLabels = 3

// checkLogLabels guards the formulas that use that p.
func checkLogLabels(m float64) error {
	return require("the number of labels", m, m >= fewestLabels, "of at least 3, since this result uses 1/ln m")
}

// rounding is the relative difference below which two numbers are taken for the same.
const rounding = 1e-12

// ceil is ⌈v⌉, but for a v within rounding of an integer, so that 100^1.5 is 1000 everywhere.
func ceil(v float64) float64 {
	if nearest := math.Round(v); math.Abs(v-nearest) <= rounding*v {
		return nearest
	}
	return math.Ceil(v)
}
