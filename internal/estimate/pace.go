package estimate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/table"
)

// How long a row stands for. All were set by judgement.
const (
	// paceRows is how many gaps in a row make a new pace, and are no mere absences.
	paceRows = 12
	// jitter is the factor by which a gap may exceed the pace. Nearer to 2, a row is missing.
	jitter = 1.5
	// outage is how many times the gaps around it a gap of an irregular log must be to count as absent.
	outage = 10
	// alike is the share by which two gaps of a steady log may differ.
	alike = 0.25
)

// isSteady reports a log in which most gaps between a series' rows are like the one before.
func (r *Run) isSteady(data table.Source) (bool, error) {
	type last struct{ time, gap float64 }
	var steady, all int64
	series := map[int]last{}
	err := data.Scan(r.job.Context(), func(b *table.Batch) error {
		seriesOf := r.Decoder.Grouping(b)
		for i, instant := range b.Time {
			k, now := seriesOf(i), r.Model.Plan.Steps(instant)
			before, known := series[k]
			if !known {
				series[k] = last{time: now}
			}
			if gap := now - before.time; known && gap > 0 {
				series[k] = last{now, gap}
				all++
				if before.gap == 0 || math.Abs(gap-before.gap) <= alike*gap {
					steady++
				}
			}
		}
		return nil
	})
	return 2*steady >= all, err
}

// standsFor returns the time for which a row counts, given the gaps between its series' rows, of which
// that at own follows it. That is the whole gap, unless rows are absent from it, and then the usual one.
func standsFor(gaps []float64, own int, steady bool) float64 {
	gap := gaps[own]
	if len(gaps) == 1 {
		return gap
	}
	if !steady {
		others := (stat.Mean(gaps, nil)*float64(len(gaps)) - gap) / float64(len(gaps)-1)
		if gap > outage*others {
			return others
		}
		return gap
	}
	// The pace is the slowest that is kept up through paceRows gaps, this one among them.
	var pace float64
	count := min(paceRows, len(gaps))
	for first := max(0, own-count+1); first <= min(own, len(gaps)-count); first++ {
		if pace = max(pace, slices.Min(gaps[first:first+count])); gap <= jitter*pace {
			return gap
		}
	}
	return pace
}
