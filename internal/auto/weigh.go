package auto

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/validate"
)

// Weigh weights the members, and the mean, by their held-out mean square errors: to the power −6 in
// gaps, and −4 on later rows, where those errors are less sure and borrow from the gaps'. Every weight then
// loses 7% of the largest, which takes the worst views to 0 without a jump.
func Weigh(e *ensemble.Ensemble, plan *validate.Plan, outcomes []ensemble.Outcome) {
	count := len(e.Members)
	if len(plan.Folds) == 0 {
		for k := range e.Members {
			e.Members[k].Gaps, e.Members[k].Later = 1/float64(count), 1/float64(count)
		}
		return
	}
	y := e.Y.Row(0)
	var predictions [][]float64
	for _, outcome := range outcomes {
		predicted := slices.Clone(outcome.Predicted.Row(0))
		for i, z := range predicted {
			predicted[i] = e.Targets[0].Held(z)
		}
		predictions = append(predictions, predicted)
	}
	predictions = append(predictions, plan.Baseline(y, e.Weights))
	logLosses := func(part validate.Part) []float64 {
		if part.Len() == 0 {
			part = plan.Later
		}
		losses := make([]float64, len(predictions))
		for k, predicted := range predictions {
			// The absolute misses steady a comparison that a few spikes would otherwise decide.
			losses[k] = math.Log(plan.Loss(part, predicted, y)+1e-300)/2 + math.Log(plan.Absolute(part, predicted, y)+1e-150)
		}
		return losses
	}
	gaps, later := logLosses(plan.Gaps), logLosses(plan.Later)
	mix := func(own, other []float64, power, borrowed float64) []float64 {
		weights := make([]float64, len(own))
		for k := range weights {
			weights[k] = -power * (own[k] + borrowed*(other[k]-own[k]))
		}
		top, total := slices.Max(weights), 0.0
		for k := range weights {
			weights[k] = max(0, math.Exp(weights[k]-top)-0.07)
			total += weights[k]
		}
		linalg.Scale(weights, 1/total)
		return weights
	}
	inGaps, inLater := mix(gaps, later, 6, 0), mix(later, gaps, 4, 0.3)
	for k := range e.Members {
		e.Members[k].Gaps, e.Members[k].Later = inGaps[k], inLater[k]
	}
}
