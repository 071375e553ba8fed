package views

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
)

// TuneAgain takes every view a few steps further, for labels whose values follow the tuning.
func (s *Study) TuneAgain(team parallel.Team, set *labels.Set) error {
	return s.tune(team, set, s.candidates, secondSteps)
}

// warpFor is [unskew] for labels of which some may be bounds. Those pile up at their limits, which is
// no skew. So they only take their ranks, and the warp is the one under which the values lie straightest
// against the normal scores of theirs.
func warpFor(set *labels.Set) *model.Warp {
	if set.Bounds == nil {
		return unskew(set.Y.Row(0))
	}
	order := linalg.Spread(set.Len(), mostSkewed)
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(set.Slip(a).Value, set.Slip(b).Value), cmp.Compare(set.Bounds[a].Side, set.Bounds[b].Side))
	})
	var values, scores []float64
	for rank, i := range order {
		if !set.IsBound(i) {
			values = append(values, set.Y.Row(0)[i])
			scores = append(scores, distuv.UnitNormal.Quantile((float64(rank)+0.5)/float64(len(order))))
		}
	}
	if len(values) < leastSkewed {
		return nil
	}
	crookedness := func(u []float64) float64 { return 1 - stat.Correlation(u, scores, nil) }
	var best *model.Warp
	least := crookedness(values) / leastStraightening
	for _, sign := range []float64{1, -1} {
		if warp, left := bestBend(values, sign, crookedness); left < least {
			best, least = warp, left
		}
	}
	if best != nil {
		best.Low /= boundsReach
	}
	return best
}

const (
	// A warp must leave the values less crooked by this factor.
	leastStraightening = 2
	// It goes on bending until it is this many times nearer to its origin than the last value, since bounds lie there.
	boundsReach = 4
)
