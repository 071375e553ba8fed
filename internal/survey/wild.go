package survey

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
)

// A bulk is the range of a sensor's readings, but for zeros and those that a wide gap sets apart.
type bulk struct {
	low, high float64
	tails     float64 // its width over that of the middle four fifths
}

// Set by judgement.
const (
	// A bulk needs leastBulk readings, with leastDistinct values. Fewer are a switch's or a count's.
	leastBulk, leastDistinct = 50, 20
	// A reading is wild from wildSpans widths of the bulk beyond it, and further out where its tails are over usualTails.
	wildSpans, usualTails = 2, 3
	// clearance is the share of its width by which a running sensor's bulk keeps from 0, and wideClearance that if it often reads 0.
	clearance, wideClearance = 0.1, 0.5
)

func (t *tally) bulk() (b bulk, known bool) {
	values := slices.DeleteFunc(t.sorted(), func(v float64) bool { return v == 0 })
	if len(values) < leastBulk {
		return b, false
	}
	lo, hi := len(values)/10, len(values)-1-len(values)/10
	middle := values[hi] - values[lo]
	for grown := true; grown; {
		reach := wildSpans * (values[hi] - values[lo])
		down, up := lo > 0 && values[lo]-values[lo-1] <= reach, hi+1 < len(values) && values[hi+1]-values[hi] <= reach
		if down {
			lo--
		}
		if up {
			hi++
		}
		grown = down || up
	}
	b = bulk{values[lo], values[hi], (values[hi] - values[lo]) / middle}
	return b, middle > 0 && len(slices.Compact(values[lo:hi+1])) >= leastDistinct
}

// keepsClearOfZero reports a sensor for which 0 is no ordinary reading, as it is for an anemometer below its least speed.
func (t *tally) keepsClearOfZero(b bulk) bool {
	const often = 20
	visits := 0
	eachChange(t.head, func(_ int, _, to float64) {
		if to == 0 {
			visits++
		}
	})
	gap := max(b.low, -b.high) / (b.high - b.low)
	return gap > wideClearance || gap > clearance && visits < often
}

// limits returns those beyond which a reading is wild.
func (b bulk) limits() (floor, ceiling float64) {
	heavy := max(1, b.tails/usualTails)
	margin := wildSpans * (b.high - b.low) * heavy * heavy
	return features.Bounded(b.low - margin), features.Bounded(b.high + margin)
}

func (t *tally) spansZero() bool { return t.low <= 0 && 0 <= t.high }

// findShutdowns marks the sensors that would show one. Rows on which they read 0 while the labels go on varying are no shutdown.
func (s *Survey) findShutdowns(j *job.Job) (found bool, err error) {
	stopped := 0
	for _, t := range s.numeric() {
		b, known := t.bulk()
		t.repair.Running = known && t.keepsClearOfZero(b)
		if t.repair.Running && t.spansZero() {
			stopped++
		}
	}
	if stopped < features.LeastStopped {
		return false, nil
	}
	d, err := s.repairing()
	if err != nil {
		return false, err
	}
	var during []float64
	var passed int64
	w, err := s.hear(j, d, func(row sighting) {
		if d.Shutdown > passed && !math.IsNaN(row.label) && len(during) < mostWitnesses {
			during = append(during, row.label)
		}
		passed = d.Shutdown
	})
	if err != nil || len(w.labels) > 0 && !goOnVarying(during, w.labels) {
		return d.Shutdown > 0, err
	}
	for _, t := range s.candidates {
		t.repair.Running = false
	}
	return false, nil
}

// goOnVarying reports whether the middle half of some labels is spread about as widely as that of the usual ones.
func goOnVarying(some, usual []float64) bool {
	const leastLabels, leastShare = 5, 0.25
	spread := func(labels []float64) float64 {
		sorted := slices.Sorted(slices.Values(labels))
		return stat.Quantile(0.75, stat.Empirical, sorted, nil) - stat.Quantile(0.25, stat.Empirical, sorted, nil)
	}
	return len(some) >= leastLabels && spread(some) > leastShare*spread(usual)
}

// findWild gives each sensor its limits, unless the labels follow it beyond them.
func (s *Survey) findWild(j *job.Job) (found bool, err error) {
	d, err := s.repairing() // as yet without any
	if err != nil {
		return false, err
	}
	var w *testimony
	for k, t := range s.numeric() {
		b, known := t.bulk()
		if !known {
			continue
		}
		floor, ceiling := b.limits()
		zeroFails := t.keepsClearOfZero(b)
		isWild := func(x float64) bool { return x < floor || x > ceiling || x == 0 && zeroFails }
		if isWild(t.low) || isWild(t.high) {
			if w == nil {
				w, err = s.hear(j, d, nil)
			}
			if err != nil {
				return false, err
			}
			if w.follows(k, isWild) || w.isUsual(k, func(x float64) bool { return x != 0 && isWild(x) }) {
				continue
			}
			found = true
		}
		t.repair.Floor, t.repair.Ceiling = floor, ceiling
		t.repair.ZeroFails = zeroFails
	}
	return found, nil
}
