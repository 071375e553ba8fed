package labels

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
)

// Afresh returns the target that a first fit would make of a set's labels, and the set in its units.
// The user's bounds stay.
func (t Target) Afresh(set *Set, policy Policy) (Target, *Set) {
	var scaling Scaling
	if !t.Piled {
		scaling.Range = &[2]float64{t.Floor, t.Ceiling}
	}
	y, given := make([]float64, set.Len()), set.chunk()
	for i := range y {
		y[i] = t.given(given.Y.Row(i)[0])
	}
	fresh := newTarget(t.Name, y, given.Sides, set.Weights, scaling, policy)
	fresh.Span = t.Span
	set = set.InUnits(t, fresh)
	fresh.Knees = knees(set.Y.Row(0))
	return fresh, set
}

// Bounded returns the target with the bounds that a first fit would find in a set's labels, in its own units.
func (t Target) Bounded(set *Set, policy Policy) Target {
	fresh, _ := t.Afresh(set, policy)
	fresh.Centre, fresh.Scale = t.Centre, t.Scale
	fresh.Knees = knees(set.Y.Row(0))
	return fresh
}

// given is Original, but exact for a label that was 0 or at a bound.
func (t Target) given(z float64) float64 {
	const rounding = 1e-14
	y := t.Original(z)
	for _, exact := range []float64{t.Floor, t.Ceiling, 0} {
		if math.Abs(y-exact) <= rounding*max(math.Abs(t.Centre), math.Abs(y)) {
			return exact
		}
	}
	return y
}

// GivenWeights returns the labels' weights, before any was doubted or settled.
func (s *Set) GivenWeights() []float64 { return s.chunk().Weights }

// InUnits returns the set of one target's labels under another standardisation, none being doubted.
func (s *Set) InUnits(from, to Target) *Set {
	moved := &Set{X: s.X, Y: linalg.NewRows[float64](1, s.Len()), Weights: s.doubting(nil).Weights}
	for i, z := range s.Y.Row(0) {
		moved.Y.Row(0)[i] = to.Standard(from.given(z))
	}
	moved.Bounds = slices.Clone(s.Bounds)
	for i, b := range moved.Bounds {
		moved.Bounds[i].Limit = to.Standard(from.given(b.Limit))
	}
	return moved
}
