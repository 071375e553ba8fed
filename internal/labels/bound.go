package labels

import (
	"math"
	"slices"

	"github.com/mercer/mercer/table"
)

// A Side says where a true value lies from its label.
type Side int8

// The sides.
const (
	Below Side = iota - 1
	At
	Above
)

func sideOf(q table.Qualifier) Side {
	switch {
	case q&table.Below != 0:
		return Below
	case q&table.Above != 0:
		return Above
	}
	return At
}

// Nearest returns the value that a label on this side allows, and that is nearest to a prediction.
func (s Side) Nearest(label, prediction float64) float64 {
	switch s {
	case Below:
		return min(label, prediction)
	case Above:
		return max(label, prediction)
	}
	return label
}

// A Bound is a label as it was given, where that was only a limit. Its set has a value and a weight in its stead.
type Bound struct {
	Side          Side // At for a label that is a value
	Limit, Weight float64
	// Telling says that the other labels would not have put it well on its side.
	Telling bool
}

// IsBound reports whether a row's label is a bound.
func (s *Set) IsBound(i int) bool { return s.Bounds != nil && s.Bounds[i].Side != At }

// Valued lists the rows whose labels are values, or all labelled rows if hardly any is.
func (s *Set) Valued() []int {
	if valued := slices.DeleteFunc(s.Labelled(), s.IsBound); len(valued) >= LeastValues {
		return valued
	}
	return s.Labelled()
}

// BoundCount is the number of rows whose labels are bounds.
func (s *Set) BoundCount() (count int) {
	for _, b := range s.Bounds {
		if b.Side != At {
			count++
		}
	}
	return count
}

// withoutBounds returns the set with its bounds' values and weights as if they had been given.
func (s Set) withoutBounds() *Set {
	s.Bounds = nil
	return &s
}

// boundsOf returns the bounds among some labels, or nil if all are values.
func boundsOf(sides []Side, limits, weights []float64) []Bound {
	if !slices.ContainsFunc(sides, func(s Side) bool { return s != At }) {
		return nil
	}
	bounds := make([]Bound, len(weights))
	for i, side := range sides {
		if side != At {
			bounds[i] = Bound{Side: side, Limit: limits[i], Weight: weights[i]}
		}
	}
	return bounds
}

// valuesAmong returns the labels that are values, or all if none is.
func valuesAmong(y []float64, sides []Side) (values []float64) {
	for i, side := range sides {
		if side == At {
			values = append(values, y[i])
		}
	}
	if values == nil {
		return y
	}
	return values
}

// firstGuesses returns the labels with each bound at its limit, or at the last value that it allows:
// "<1000" among values near 1 says nothing of 1000.
func firstGuesses(y []float64, sides []Side) []float64 {
	values := valuesAmong(y, sides)
	if len(values) == len(y) {
		return y
	}
	y, low, high := slices.Clone(y), slices.Min(values), slices.Max(values)
	for i, side := range sides {
		switch side {
		case Below:
			y[i] = min(y[i], high)
		case Above:
			y[i] = max(y[i], low)
		}
	}
	return y
}

// opened returns the ends at which labels pile up, but for any that a bound lies beyond.
func opened(piled Range, y []float64, sides []Side) Range {
	for i, side := range sides {
		if side == Below && y[i] <= piled.Low {
			piled.Low = math.Inf(-1)
		}
		if side == Above && y[i] >= piled.High {
			piled.High = math.Inf(1)
		}
	}
	return piled
}

// isAmount reports labels that have a detection limit above 0, and of which none is negative.
// What a lab cannot detect is small, and never less than nothing.
func isAmount(y []float64, sides []Side) bool {
	for i, side := range sides {
		if side == Below && y[i] <= 0 {
			return false
		}
	}
	return slices.Contains(sides, Below) && slices.Min(y) >= 0
}

// A Settler returns a set with the value and the weight that best stand for each of its bounds.
type Settler func(*Set) (*Set, error)

// settled returns the rows with values in the stead of bounds, as sums need them.
func (c Chunk) settled(settle Settler) (Chunk, error) {
	if c.Sides == nil {
		return c, nil
	}
	set, err := settle(c.set(c.sorted(byTime)))
	if err != nil {
		return c, err
	}
	return Chunk{X: set.X, Y: set.Y.Transposed(), Weights: set.Weights}, nil
}
