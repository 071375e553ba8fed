package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
)

// All the bounds of a window move at once, so each goes only part of the way, in so many rounds.
const settlingStep, settlingRounds = 0.6, 12

const (
	// idleNoise is the variance of a bound that says nothing, which leaves it a weight that can be divided by.
	idleNoise = 100
	// A bound is telling unless the others put it over so many spreads on its side.
	mostTelling = 0.3
)

// settler returns what gives each bound a value and a weight by one member's process, by expectation
// propagation. Let the other labels put a label at μ ± s, of which σ is noise, with μ lying z spreads
// from the limit on the bound's side. With λ = φ(z)/Φ(z) and δ = λ(λ + z),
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
		settled.Bounds = slices.Clone(set.Bounds)
		windows := windowsOf(set, &judge, names)
		err := team.For(len(windows), func(_, at int) {
			w := windows[at]
			for i, z := range w.settle(team.Share(len(windows))) {
				settled.Bounds[w.first+i].Telling = z < mostTelling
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

// settle sets the values and weights of the window's bounds, and returns the z of each.
func (w window) settle(team parallel.Team) map[int]float64 {
	margins := map[int]float64{}
	bounds := slices.DeleteFunc(linalg.Count(len(w.values)), func(i int) bool { return !w.set.IsBound(w.first + i) })
	for _, i := range bounds {
		w.values[i] = 0
		w.weights[i] = w.member.Noise / idleNoise
	}
	for round := 0; round < settlingRounds && len(bounds) > 0; round++ {
		misses, variances := w.leaveOneOut(team)
		if misses == nil {
			break
		}
		for _, i := range bounds {
			z, spread := w.margin(i, misses[i], variances[i])
			value, weight := w.standIn(i, w.values[i]-misses[i], z, spread)
			margins[i] = z
			old, fresh := (1-settlingStep)*w.weights[i], settlingStep*weight
			w.values[i] = (old*w.values[i] + fresh*value) / (old + fresh)
			w.weights[i] = old + fresh
		}
	}
	return margins
}

// margin returns z and s for a bound, given what leaveOneOut says of its present value.
func (w window) margin(i int, miss, variance float64) (z, spread float64) {
	bound, m := w.set.Bounds[w.first+i], w.member
	spread = math.Sqrt(max(0, variance-m.Noise/w.weights[i]) + m.Noise/bound.Weight)
	return w.side(i) * (w.values[i] - miss - m.Warp.Apply(bound.Limit)) / spread, spread
}

// side is 1 for a bound that lies above its limit once that is warped, and −1 for one below.
func (w window) side(i int) float64 {
	side := float64(w.set.Bounds[w.first+i].Side)
	if w.member.Warp != nil {
		side *= w.member.Warp.Sign
	}
	return side
}

// standIn returns a bound's next value and weight.
func (w window) standIn(i int, mean, z, spread float64) (value, weight float64) {
	const farthest = 30 // spreads, beyond which Φ underflows
	bound := w.set.Bounds[w.first+i]
	if z < -farthest {
		return w.member.Warp.Apply(bound.Limit), bound.Weight
	}
	lambda := math.Sqrt(2/math.Pi) * math.Exp(-z*z/2) / math.Erfc(-z/math.Sqrt2)
	delta, noise := lambda*(lambda+z), w.member.Noise/bound.Weight
	share := noise / (noise + spread*spread*(1/delta-1))
	return mean + w.side(i)*spread/(lambda+z), max(share*bound.Weight, w.member.Noise/idleNoise)
}

// settle returns the store with its bounds settled by one member.
func settle(team parallel.Team, store labels.Store, judge model.Member, names []string) (labels.Store, error) {
	if store.Set().Bounds == nil {
		return store, nil
	}
	set, err := settler(team, judge, names)(store.Set())
	return labels.Replacing(store, set), err
}

// judgeOfBounds returns the place of the member that best foretells each label from the others. It may be
// one that takes the skew out, which keeps the values below a detection limit from running far below 0.
func judgeOfBounds(team parallel.Team, set *labels.Set, members []model.Member, names []string) (int, error) {
	const mostWindows = 2
	losses := make([]float64, len(members))
	err := team.For(len(members), func(_, k int) {
		windows := windowsOf(set, &members[k], names)
		for _, at := range linalg.Spread(len(windows), mostWindows) {
			windows[at].settle(team.Share(len(members)))
			losses[k] += windows[at].loss(team.Share(len(members)))
		}
	})
	return floats.MinIdx(losses), err
}

// loss is −Σ ln of each value's density and each bound's chance, given the other labels. No label adds
// more than one that misses by leastSpreads, as a slip would.
func (w window) loss(team parallel.Team) (sum float64) {
	const step = 1e-6 // over which the warp's slope is taken
	misses, variances := w.leaveOneOut(team)
	if misses == nil {
		return math.Inf(1)
	}
	for i, miss := range misses {
		if !w.set.IsBound(w.first + i) {
			slope := math.Abs(w.member.Warp.Apply(w.set.Y.Row(0)[w.first+i]+step)-w.values[i]) / step
			sum += min(miss*miss/variances[i], leastSpreads*leastSpreads)/2 + math.Log(variances[i])/2 - math.Log(slope)
			continue
		}
		z, _ := w.margin(i, miss, variances[i])
		sum -= math.Log(math.Erfc(-max(z, -leastSpreads)/math.Sqrt2) / 2)
	}
	return sum
}
