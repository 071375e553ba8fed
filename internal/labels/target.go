package labels

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A Target has the standardised value (y − Centre)/Scale.
type Target struct {
	Name          string
	Centre, Scale float64
	// Floor and Ceiling, in the target's own units, bound predictions.
	Floor, Ceiling float64
	// Beyond the Knees, standardised values past which only a label or two lie, predictions count half.
	Knees [2]float64
	Piled bool // the bounds are where labels pile up, and move with new ones
	// Tied is the share of the labels that equal the floor or the ceiling. It is 1 for a target with
	// two values, such as 0 and 1, and for a constant one, whose floor is its ceiling.
	Tied float64
	// Span is the number of rows that a label is the mean of, on average, or 0 if none is a composite.
	Span float64
}

// Names lists the targets' names.
func Names(targets []Target) (names []string) {
	for _, t := range targets {
		names = append(names, t.Name)
	}
	return names
}

// Standard standardises a value.
func (t *Target) Standard(y float64) float64 { return (y - t.Centre) / t.Scale }

// Original is the inverse of Standard.
func (t *Target) Original(z float64) float64 { return t.Centre + t.Scale*z }

// Value returns a standardised value in the target's units, within its bounds.
func (t *Target) Value(z float64) float64 { return min(max(t.Original(z), t.Floor), t.Ceiling) }

// Held keeps a standardised value within the target's bounds.
func (t *Target) Held(z float64) float64 {
	return min(max(z, t.Standard(t.Floor)), t.Standard(t.Ceiling))
}

// IsBeyond reports a standardised label that lies outside the bounds, by more than rounding.
func (t *Target) IsBeyond(z float64) bool { return math.Abs(t.Held(z)-z) > 1e-9 }

// Holding returns the target with bounds that hold a standardised label, if they are where labels pile up.
func (t Target) Holding(z float64) Target {
	if t.Piled && t.IsBeyond(z) {
		t.Floor = min(t.Floor, t.Original(z))
		t.Ceiling = max(t.Ceiling, t.Original(z))
	}
	return t
}

// Tempered halves how far a standardised prediction goes beyond the knees. A knee of 0 is none.
func (t *Target) Tempered(z float64) float64 {
	if low := t.Knees[0]; low < 0 && z < low {
		return (z + low) / 2
	}
	if high := t.Knees[1]; high > 0 && z > high {
		return (z + high) / 2
	}
	return z
}

// Scaling says how a target is standardised and bounded.
type Scaling struct {
	Raw   bool        // it is not centred, and scaled only by a power of two
	Range *[2]float64 // the user's bounds
}

func newTarget(name string, given []float64, sides []Side, weights []float64, scaling Scaling, policy Policy) Target {
	const leastNormal = 1e-300
	t, y := Target{Name: name}, firstGuesses(given, sides)
	// A power of two scales exactly, and keeps squares from overflowing.
	_, exponent := math.Frexp(max(slices.Max(y), -slices.Min(y), leastNormal))
	t.Scale = math.Ldexp(0.5, exponent)
	if !scaling.Raw {
		t.Centre, t.Scale = moments(y, weights, t.Scale)
	}
	bounds := Unlimited
	if scaling.Range != nil {
		bounds = Range{scaling.Range[0], scaling.Range[1]}
	} else if policy.Screens {
		bounds = opened(piles(y), y, sides)
		if isAmount(given, sides) {
			bounds.Low = max(bounds.Low, 0)
		}
		t.Piled = true
	}
	t.Floor = max(bounds.Low, -math.MaxFloat64)
	t.Ceiling = min(bounds.High, math.MaxFloat64)
	t.Tied = shareAtEnds(y, bounds)
	return t
}

func shareAtEnds(y []float64, ends Range) float64 {
	tied := 0
	for _, v := range y {
		if v == ends.Low || v == ends.High {
			tied++
		}
	}
	return float64(tied) / float64(len(y))
}

// moments returns the weighted mean and spread of y, which it takes in a unit near their size. The
// spread of a constant is that unit.
func moments(y, weights []float64, unit float64) (mean, spread float64) {
	z := make([]float64, len(y))
	for i, v := range y {
		z[i] = v/unit - y[0]/unit
	}
	mean, spread = stat.PopMeanStdDev(z, weights)
	mean = (y[0]/unit + mean) * unit
	if !(spread > 0) {
		return mean, unit
	}
	return mean, max(unit*spread, math.SmallestNonzeroFloat64)
}

// piles returns a floor and a ceiling at which the labels pile up, or infinities.
//
// Labels pile up at an end if many equal it, or if they are denser near it than anywhere else,
// as counts and concentrations are near zero. Two values are both ends, however rare one is.
func piles(y []float64) Range {
	const labelsPerTie = 33
	// An end's tenth of the labels is dense or sparse by its width over the middle half's. A normal's is about 1.
	const dense, sparse = 0.25, 0.7
	bounds, n := Unlimited, len(y)
	if n < leastToScreen {
		return bounds
	}
	sorted := slices.Sorted(slices.Values(y))
	lowest, highest := sorted[0], sorted[n-1]
	if ends := (Range{lowest, highest}); shareAtEnds(y, ends) == 1 {
		return ends
	}
	middle := sorted[n*3/4] - sorted[n/4]
	bottom, top := sorted[n/10]-lowest, highest-sorted[n-1-n/10]
	tied := max(2, n/labelsPerTie)
	if sorted[tied] == lowest || bottom < dense*middle && top > sparse*middle {
		bounds.Low = lowest
	}
	if sorted[n-1-tied] == highest || top < dense*middle && bottom > sparse*middle {
		bounds.High = highest
	}
	return bounds
}

// knees returns the third lowest and the third highest of the standardised labels, where the two
// beyond reach far. Those could be freaks, so a fit should not build on them.
func knees(z []float64) (found [2]float64) {
	const leastLabels, freaks, far = 50, 2, 2 // far is in spreads
	if len(z) < leastLabels {
		return found
	}
	sorted, last := slices.Sorted(slices.Values(z)), len(z)-1
	if sorted[freaks]-sorted[0] > far {
		found[0] = sorted[freaks]
	}
	if sorted[last]-sorted[last-freaks] > far {
		found[1] = sorted[last-freaks]
	}
	return found
}
