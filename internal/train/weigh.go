package train

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/linalg"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/validate"
	"gonum.org/v1/gonum/floats"
)

// A member's weight goes as its held-out mean square error to a negative power. These were chosen on
// the logs of docs/accuracy.md.
const (
	gapsPower, laterPower = 6, 4
	// borrowed is the share of the gaps' errors in those of later rows, which are less sure.
	borrowed = 0.3
	// Every weight loses this share of the largest, which takes the worst views to 0 without a jump.
	weightCut     = 0.07
	usualFlattery = 0.8
)

// weighed returns the fit with its members, and the mean, weighted by their held-out errors.
func (f fit) weighed(freedom map[string]float64) fit {
	count := len(f.Members)
	inGaps := linalg.Filled(count, 1/float64(count))
	inLater := inGaps
	if len(f.plan.Folds) > 0 {
		gaps, later := f.logLosses(f.plan.Gaps), f.logLosses(f.plan.Later)
		// Tuning flatters every member's error, but not the mean's, which therefore gains what the best has.
		// The powers were chosen with the usual flattery, so that counts for nothing, and twice as much in full.
		for _, losses := range [][]float64{gaps, later} {
			f.charge(losses, freedom)
			best := f.Members[floats.MinIdx(losses[:count])]
			flattery := f.flattery(freedom[best.View])
			losses[count] -= flattery * min(1, max(0, flattery/usualFlattery-1))
		}
		inGaps = weights(gaps, later, gapsPower, 0)
		inLater = weights(later, gaps, laterPower, borrowed)
	}
	f.Members = slices.Clone(f.Members)
	for k := range f.Members {
		f.Members[k].Gaps = inGaps[k]
		f.Members[k].Later = inLater[k]
	}
	return f
}

// charge adds to each member's loss how much more its tuning has flattered it than the least flattered.
func (f fit) charge(losses []float64, freedom map[string]float64) {
	flatteries := make([]float64, len(f.Members))
	for k, m := range f.Members {
		flatteries[k] = f.flattery(freedom[m.View])
	}
	floats.AddConst(-slices.Min(flatteries), flatteries)
	floats.Add(losses[:len(flatteries)], flatteries)
}

// logLosses returns ln(RMSE · mean absolute miss) for each member and then the mean. The absolute misses
// steady a comparison that a few spikes would otherwise decide.
func (f fit) logLosses(part validate.Part) (losses []float64) {
	const leastSquare, leastMiss = 1e-300, 1e-150 // keep a perfect fit's finite
	if part.Len() == 0 {
		part = f.plan.Later
	}
	set := f.Store.Set()
	y := set.Y.Row(0)
	add := func(predicted []float64) {
		losses = append(losses, math.Log(f.plan.Loss(part, predicted, y)+leastSquare)/2+math.Log(f.plan.Absolute(part, predicted, y)+leastMiss))
	}
	for _, outcome := range f.outcomes {
		predicted := slices.Clone(outcome.heldOut.Row(0))
		for i, z := range predicted {
			predicted[i] = f.Targets[0].Held(z)
		}
		add(predicted)
	}
	add(f.plan.Baseline(y, set.Weights))
	return losses
}

func weights(own, other []float64, power, borrowed float64) []float64 {
	w := make([]float64, len(own))
	for k := range w {
		w[k] = -power * (own[k] + borrowed*(other[k]-own[k]))
	}
	top := slices.Max(w)
	var total float64
	for k := range w {
		w[k] = max(0, math.Exp(w[k]-top)-weightCut)
		total += w[k]
	}
	linalg.Scale(w, 1/total)
	return w
}

// pruned drops the members that have no weight. One always remains.
func (f fit) pruned() fit {
	leader := f.LeaderIndex()
	kept := slices.DeleteFunc(linalg.Count(len(f.Members)), func(i int) bool { return i != leader && f.Members[i].Weight() == 0 })
	f.Ensemble = f.Keeping(labels.Selection{Members: kept})
	f.outcomes = linalg.Pick(f.outcomes, kept)
	return f
}

// blend returns the weighted held-out predictions of a target, within its bounds, and the members'
// variance about them. baseline are the mean's.
func (f fit) blend(target int, baseline []float64) (blend, dissent []float64) {
	blend, dissent = make([]float64, len(baseline)), make([]float64, len(baseline))
	t := &f.Targets[target]
	for i, base := range baseline {
		var mean, square float64
		for k := range f.Members {
			weight := f.Members[k].Gaps
			if i < f.plan.Later.To {
				weight = f.Members[k].Later
			}
			z := f.outcomes[k].heldOut.Row(target)[i] - base
			mean += weight * z
			square += weight * z * z
		}
		blend[i] = t.Held(t.Tempered(base + mean))
		dissent[i] = max(0, square-mean*mean)
	}
	return blend, dissent
}

// flattery is the logarithm of the factor by which held-out squared errors are too low, because the same
// n labels tuned p parameters: 2p/n, as in Akaike's criterion.
func (f fit) flattery(parameters float64) float64 {
	const most = 3
	return min(most, 2*parameters/float64(f.Store.Set().Len()))
}

// optimism is that factor for the weighted members. The mean has no parameters.
func (f fit) optimism(freedom map[string]float64) float64 {
	const wholeWeight = 2 // in gaps and later
	var parameters, total float64
	for _, m := range f.Members {
		parameters += freedom[m.View] * m.Weight()
		total = total + m.Gaps + m.Later
	}
	return math.Exp(f.flattery(parameters / max(total, wholeWeight)))
}
