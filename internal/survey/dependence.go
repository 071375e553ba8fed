package survey

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Dependence is the one judgement of whether rows depend on each other: they do if they have an
// order, and an input, a target or a fit's noise resembles its earlier values.
type Dependence struct {
	Ordered bool // the user has not called the rows independent
	Timed   bool
	Inputs  bool // some input resembles its earlier values, so that a memory of it can help
	Labels  bool // a series that was passed to Given does
}

// dependentLength is the correlation length from which a column counts as dependent: ρ₁ is then 0.2.
const dependentLength = 0.62

func (s *Survey) dependence() Dependence {
	inputs := slices.ContainsFunc(s.candidates, func(t *tally) bool { return t.correlationLength > dependentLength })
	return Dependence{Ordered: !s.Roles.Independent, Timed: s.plan.Timed, Inputs: inputs}
}

// Rows reports whether the rows depend on each other.
func (d Dependence) Rows() bool { return d.Inputs || d.Labels }

// Given returns the judgement once a series of labels, or of what a fit leaves of them, is also known.
func (d Dependence) Given(series []float64) Dependence {
	d.Labels = d.Labels || d.Ordered && serial(series)
	return d
}

// carriesBlanks reports whether the order of the rows says something about a blank input.
func (d Dependence) carriesBlanks() bool { return d.Ordered && (d.Timed || d.Inputs) }

// serial reports whether ρ₁ > 3/√(n + 16): three standard errors, and a little less in a short series.
func serial(values []float64) bool {
	const leastValues, standardErrors, allowance = 8, 3, 16
	n := len(values)
	return n >= leastValues && stat.Correlation(values[1:], values[:n-1], nil) > standardErrors/math.Sqrt(float64(n+allowance))
}
