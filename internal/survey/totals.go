package survey

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
)

// accumulates reports a column that rises by varying amounts, and falls only now and then, to start again.
// A clock rises evenly.
func (t *tally) accumulates() bool {
	const (
		leastRises, risesPerRestart = 30, 6
		risesPerUneven, even        = 4, 0.01 // at least one rise in four differs from the last by over 1%
		risesPerSlip                = 200     // falls that are no restart, such as corrections
	)
	var rises, uneven, restarts, slips int
	var last float64
	eachChange(t.head, func(_ int, from, to float64) {
		switch rise := to - from; {
		case rise > 0:
			rises++
			if math.Abs(rise-last) > even*rise {
				uneven++
			}
			last = rise
		case to-t.low < -rise:
			restarts++
		default:
			slips++
		}
	})
	slips -= len(t.latest) - 1 // where one series follows another
	return rises >= leastRises && risesPerRestart*restarts <= rises && risesPerUneven*uneven >= rises && risesPerSlip*slips <= rises
}

// findTotals marks the running totals whose rates say more of the labels than they do themselves. Where
// neither says anything, a total in a dated log is still read as its rate, which may act with a delay.
func (s *Survey) findTotals(j *job.Job) (found bool, err error) {
	if s.Roles.Independent {
		return false, nil
	}
	numeric := s.numeric()
	var suspects []int
	var rates []features.Input
	for k, t := range numeric {
		if t.accumulates() {
			suspects = append(suspects, k)
			rates = append(rates, features.Input{Name: t.Name, Repair: features.Repair{Total: true}})
		}
	}
	if suspects == nil {
		return false, nil
	}
	d, err := s.repairing(rates...)
	if err != nil {
		return false, err
	}
	w, err := s.hear(j, d, nil)
	if err != nil {
		return false, err
	}
	for i, k := range suspects {
		t, without := numeric[k], w.besides(k, len(numeric))
		byTotal := without.loss() - without.withCurve(w.column(k)).loss()
		byRate := without.loss() - without.withCurve(w.column(len(numeric)+i)).loss()
		presumed := s.plan.Calendar && !t.isCounter() && byTotal < decisive
		if presumed || byRate > max(decisive, byTotal) {
			t.repair.Total = true
			t.repair.Running = false // it stands still in a shutdown
		}
	}
	return slices.ContainsFunc(numeric, func(t *tally) bool { return t.repair.Total }), nil
}
