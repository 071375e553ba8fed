package mixing

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A ChangeKind is a way in which a series fails to be stationary.
type ChangeKind string

// The kinds of change, each with the meaning of its size.
const (
	Level  ChangeKind = "level"  // the mean moves, by so many standard deviations
	Spread ChangeKind = "spread" // the mean deviation is multiplied by so much
	Wander ChangeKind = "wander" // the correlation length is this share of the series: a trend, or too short a log
)

// A Change is a sign that a series is not stationary.
type Change struct {
	Kind ChangeKind `json:"kind"`
	Size float64    `json:"size"`
	Row  int        `json:"-"` // the first after the change; 0 for Wander
}

// What counts as a change. All were set by judgement.
const (
	fewestValues = 30
	leastShift   = 0.5 // in standard deviations
	leastFactor  = 1.5
	// A series wanders if its correlation length is above both so many rows and this share of them all.
	leastWander, wanderShare = 5, 0.05
	// leastSpread, in standard deviations, keeps the factor finite beside a constant stretch.
	leastSpread = 0.01
)

// Changes returns the signs that a series is not stationary. A change counts only if it is large
// as well as beyond chance, since in a long log every small one is beyond chance.
func Changes(series []float64) (changes []Change) {
	values := observed(series)
	if len(values) < fewestValues {
		return nil
	}
	c := centre(values)
	if !(c.variance > 0) {
		return nil
	}
	deviation := math.Sqrt(c.variance)
	level := findStep(c.values)
	shift := (level.after - level.before) / deviation
	if level.real && math.Abs(shift) > leastShift {
		changes = append(changes, Change{Level, shift, observedRow(series, level.at)})
	} else if length := CorrelationLength(values); length > max(leastWander, wanderShare*float64(len(values))) {
		return []Change{{Kind: Wander, Size: length / float64(len(values))}}
	}
	for i, v := range level.rest {
		level.rest[i] = math.Abs(v)
	}
	spread := findStep(level.rest)
	least := leastSpread * deviation
	factor := max(spread.after, least) / max(spread.before, least)
	if spread.real && max(factor, 1/factor) > leastFactor {
		changes = append(changes, Change{Spread, factor, observedRow(series, spread.at)})
	}
	return changes
}

// A step is the split of a series into two means at the peak of its cumulative sum.
type step struct {
	at            int
	before, after float64
	rest          []float64 // the series less the step
	real          bool
}

func findStep(values []float64) step {
	// A Brownian bridge passes 1.95 once in a thousand; the rest allows for estimating its variance.
	const critical = 2.2
	s := step{at: 1, rest: slices.Clone(values)}
	floats.AddConst(-stat.Mean(values, nil), s.rest)
	var sum, peak float64
	for i, v := range s.rest[:len(values)-1] {
		sum += v
		if math.Abs(sum) > peak {
			s.at, peak = i+1, math.Abs(sum)
		}
	}
	s.before, s.after = stat.Mean(values[:s.at], nil), stat.Mean(values[s.at:], nil)
	copy(s.rest, values)
	floats.AddConst(-s.before, s.rest[:s.at])
	floats.AddConst(-s.after, s.rest[s.at:])
	s.real = peak > critical*math.Sqrt(floats.Dot(s.rest, s.rest)*(1+2*CorrelationLength(s.rest)))
	return s
}

func observed(series []float64) (values []float64) {
	for _, v := range series {
		if isObserved(v) {
			values = append(values, v)
		}
	}
	return values
}

// observedRow returns the row of the observed value with the given index.
func observedRow(series []float64, index int) (row int) {
	for ; index > 0 || !isObserved(series[row]); row++ {
		if isObserved(series[row]) {
			index--
		}
	}
	return row
}
