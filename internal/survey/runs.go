package survey

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/table"
)

// A run is one value, and how often it was repeated.
type run struct {
	value   float64
	repeats int
}

// mostRuns is how many of a column's longest runs are kept, and so how often it can be found stuck.
const mostRuns = 64

// longest holds runs, the longest first.
type longest []run

func (l *longest) add(r run) {
	if len(*l) == mostRuns && r.repeats <= (*l)[mostRuns-1].repeats {
		return
	}
	at, _ := slices.BinarySearchFunc(*l, r, func(a, b run) int { return cmp.Compare(b.repeats, a.repeats) })
	*l = slices.Insert(*l, at, r)
	*l = (*l)[:min(len(*l), mostRuns)]
}

// Set by judgement.
const (
	leastKnown = 200 // values, for the longest run to say something
	resting    = 20  // an input with a longer ordinary run is known to rest
	// A sensor is stuck from stuckRatio times its longest ordinary run, and leastStuck repeats.
	stuckRatio, leastStuck = 5, 10
	// A run of the log itself is no ordinary one if it is faultRatio times any of those, and has leastFault repeats.
	faultRatio, leastFault = 10, 30
	// leastRests is the long runs at one value that show it to be a place of rest.
	leastRests = 3
)

// stuckAfter is the repeats from which the input counts as stuck, or 0 if it never does. found says whether it was so in the log.
func (t *tally) stuckAfter() (limit int, found bool) {
	if t.Type != table.Number {
		return 0, false
	}
	runs := slices.Clone(t.runs)
	for _, open := range t.latest {
		runs.add(open.run)
	}
	if len(runs) < mostRuns {
		runs = append(runs, run{})
	}
	faults, known := t.faultsAmong(runs), t.count
	for _, fault := range runs[:faults] {
		known -= int64(fault.repeats)
	}
	if ordinary := runs[faults].repeats; known >= leastKnown && ordinary <= resting {
		return max(leastStuck, stuckRatio*(ordinary+1)), faults > 0
	}
	return 0, false
}

// faultsAmong returns how many of the longest runs stand apart from all the others.
func (t *tally) faultsAmong(runs longest) (faults int) {
	for k := 1; k < len(runs) && runs[k-1].repeats >= leastFault; k++ {
		if t.restsAt(runs[k-1].value, runs) {
			break
		}
		if runs[k-1].repeats >= faultRatio*(runs[k].repeats+1) {
			faults = k
		}
	}
	if faults > 0 && !t.wanders() {
		return 0
	}
	return faults
}

// restsAt reports a value to which the input keeps coming back, or a limit that it runs into, as a valve does.
func (t *tally) restsAt(value float64, runs longest) bool {
	const nearby = 0.25 // of the range
	returns := 0
	for _, r := range runs {
		if r.value == value && r.repeats >= leastStuck {
			returns++
		}
	}
	approached := slices.ContainsFunc(t.sample, func(v float64) bool { return v != value && math.Abs(v-value) < nearby*(t.high-t.low) })
	return returns >= leastRests || (value == t.low || value == t.high) && (approached || value == 0)
}

// wanders reports an input that often turns round, as a measurement does and a set point's ramps do not.
func (t *tally) wanders() bool {
	const movesPerTurn = 8
	var moves, turns int
	var last float64
	eachChange(t.head, func(_ int, from, to float64) {
		moves++
		if (to-from)*last < 0 {
			turns++
		}
		last = math.Copysign(1, to-from)
	})
	return movesPerTurn*turns >= moves
}

// eachChange visits the values of a series that differ from the last one before them.
func eachChange(series []float64, visit func(i int, from, to float64)) {
	last := math.NaN()
	for i, v := range series {
		if math.IsNaN(v) || v == last {
			continue
		}
		if !math.IsNaN(last) {
			visit(i, last, v)
		}
		last = v
	}
}
