package train

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
)

const (
	// All the bounds of a window move at once, so each goes only part of the way, in so many rounds.
	settlingStep, settlingRounds = 0.6, 12
	// idleShare of its weight stays with a bound that says nothing, so that its noise is finite.
	idleShare = 1e-4
)

// settler returns what gives each bound a value and a weight by one member's process, by expectation
// propagation. Let the other labels put a label at μ ± s, of which σ is noise, with the limit z spreads
// from μ on the side that the bound rules out. With λ = φ(z)/Φ(z) and δ = λ(λ + z),
//
//	a value at λs/δ from μ on the bound's side, with the noise σ² + s²(1/δ − 1),
//
// moves the process's mean and variance just as the bound does.
func settler(team parallel.Team, judge model.Member, names []string) labels.Settler {
	return func(set *labels.Set) (*labels.Set, error) {
		if set.Bounds == nil {
			return set, nil
		}
		settled := *set
		settled.Y.Data = slices.Clone(set.Y.Data)
		settled.Weights = slices.Clone(set.Weights)
		windows := windowsOf(set, &judge, names)
		err := team.For(len(windows), func(_, at int) {
			w := windows[at]
			for _, i := range w.settle(team.Share(len(windows))) {
				settled.Y.Row(0)[w.first+i] = unwarped(judge.Warp, w.values[i])
				settled.Weights[w.first+i] = w.weights[i]
			}
		})
		return &settled, err
	}
}

func unwarped(warp *model.Warp, u float64) float64 {
	if warp == nil {
		return u
	}
	exact := *warp
	exact.Gaps, exact.Later = 0, 0
	return exact.Inverse().Mean(u, 0)
}

// settle sets the values and weights of the window's bounds, and lists them.
func (w window) settle(team parallel.Team) []int {
	bounds := slices.DeleteFunc(linalg.Count(len(w.values)), func(i int) bool { return !w.set.IsBound(w.first + i) })
	for _, i := range bounds {
		w.values[i] = 0
		w.weights[i] = idleShare * w.set.Bounds[w.first+i].Weight
	}
	for round := 0; round < settlingRounds && len(bounds) > 0; round++ {
		misses, variances := w.leaveOneOut(team)
		if misses == nil {
			break
		}
		for _, i := range bounds {
			bound := w.set.Bounds[w.first+i]
			signal := max(0, variances[i]-w.member.Noise/w.weights[i])
			value, weight := w.standIn(bound, w.values[i]-misses[i], signal)
			old, fresh := (1-settlingStep)*w.weights[i], settlingStep*weight
			w.values[i] = (old*w.values[i] + fresh*value) / (old + fresh)
			w.weights[i] = old + fresh
		}
	}
	return bounds
}

// standIn returns a bound's value and weight, where the other labels give its row a mean and a variance.
func (w window) standIn(bound labels.Bound, mean, signal float64) (value, weight float64) {
	const farthest = 30 // spreads, beyond which Φ underflows
	noise, side := w.member.Noise/bound.Weight, float64(bound.Side)
	spread, limit := math.Sqrt(signal+noise), w.member.Warp.Apply(bound.Limit)
	z := side * (mean - limit) / spread
	if z < -farthest {
		return limit, bound.Weight
	}
	lambda := math.Sqrt(2/math.Pi) * math.Exp(-z*z/2) / math.Erfc(-z/math.Sqrt2)
	delta := lambda * (lambda + z)
	share := noise / (noise + (signal+noise)*(1/delta-1))
	return mean + side*spread/(lambda+z), bound.Weight * max(share, idleShare)
}

// settle returns the store with its bounds settled by one member.
func settle(team parallel.Team, store labels.Store, judge model.Member, names []string) (labels.Store, error) {
	if store.Set().Bounds == nil {
		return store, nil
	}
	set, err := settler(team, judge, names)(store.Set())
	return labels.Replacing(store, set), err
}
