package labels

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
)

// A Range is the values from Low to High.
type Range struct{ Low, High float64 }

// Holds reports whether a value is in the range.
func (r Range) Holds(v float64) bool { return r.Low <= v && v <= r.High }

// Unlimited holds every number.
var Unlimited = Range{math.Inf(-1), math.Inf(1)}

// computable holds the standardised labels whose squares can be summed.
var computable = Range{-1e100, 1e100}

// A label is wild if it lies beyond the others by several times their range. These were set by judgement.
const (
	leastToScreen = 20 // labels, for their range to mean something
	firstReach    = 5  // ranges, among the labels of a first fit
	laterReach    = 20 // for a later label, which may be the first of a new level
	// So many wild labels are an event, and no slips, if the logarithms of their distances differ by less than alikeWithin.
	leastAlike, alikeWithin = 3, 1.5
	labelsPerSlip           = 100
)

// Events lists the labels that differ from a value that most have, such as the positives of a 0/1
// target or the wet days among dry ones. It returns nil if no value is so common.
func Events(y []float64) (events []int) {
	if len(y) == 0 {
		return nil
	}
	usual := slices.Sorted(slices.Values(y))[len(y)/2]
	for i, v := range y {
		if v != usual {
			events = append(events, i)
		}
	}
	if 2*len(events) >= len(y) {
		return nil
	}
	return events
}

// plausibleAmong returns the range of those labels that are no slips. Events are judged among themselves.
func plausibleAmong(y []float64) Range {
	sorted := slices.Sorted(slices.Values(y))
	if events := Events(y); events != nil {
		y = append(linalg.Pick(y, events), linalg.Filled(len(events), sorted[len(y)/2])...)
		sorted = slices.Sorted(slices.Values(y))
	}
	last := len(y) - 1
	lo := 1 + len(y)/labelsPerSlip
	hi := last - lo
	if len(y) < leastToScreen || sorted[lo] == sorted[hi] {
		return Unlimited
	}
	for grown := true; grown; {
		reach := firstReach * (sorted[hi] - sorted[lo])
		grown = false
		if hi < last && sorted[hi+1]-sorted[hi] < reach {
			hi++
			grown = true
		}
		if lo > 0 && sorted[lo]-sorted[lo-1] < reach {
			lo--
			grown = true
		}
	}
	if alike(sorted[hi+1:], sorted[hi]) {
		hi = last
	}
	if alike(sorted[:lo], sorted[lo]) {
		lo = 0
	}
	return Range{sorted[lo], sorted[hi]}
}

// alike reports sorted values that lie about as far from another, and are not one repeated code.
func alike(far []float64, from float64) bool {
	if len(far) < leastAlike {
		return false
	}
	first, last := far[0], far[len(far)-1]
	return first != last && math.Abs(math.Log((first-from)/(last-from))) < alikeWithin
}

// Plausible returns the standardised values that a label may have, to be added to a set.
func (p Policy) Plausible(s *Set) Range {
	if !p.Screens || s.Len() < leastToScreen {
		return computable
	}
	low, high := slices.Min(s.Y.Row(0)), slices.Max(s.Y.Row(0))
	if low == high {
		return computable
	}
	reach := laterReach * (high - low)
	return Range{low - reach, high + reach}
}
