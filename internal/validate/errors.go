package validate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/linalg"
)

// Loss is a part's weighted mean square of held-out predictions less the labels y.
func (p *Plan) Loss(part Part, predicted, y []float64) (sum float64) {
	for i := part.From; i < part.To; i++ {
		miss := predicted[i] - y[p.Rows[i]]
		sum += p.Weights[i] * miss * miss
	}
	return sum
}

// Absolute is Loss with absolute values for squares.
func (p *Plan) Absolute(part Part, predicted, y []float64) (sum float64) {
	for i := part.From; i < part.To; i++ {
		sum += p.Weights[i] * math.Abs(predicted[i]-y[p.Rows[i]])
	}
	return sum
}

// Means returns, for each fold, the weighted mean of the labels that it keeps.
func (p *Plan) Means(y, weights []float64) []float64 {
	mean := stat.Mean(y, weights)
	total := floats.Sum(weights)
	means := make([]float64, len(p.Folds))
	for f, fold := range p.Folds {
		var excess, out float64
		for _, i := range fold.Out {
			excess, out = excess+weights[i]*(y[i]-mean), out+weights[i]
		}
		means[f] = mean - excess/max(total-out, 1e-12*total)
	}
	return means
}

// Baseline returns the held-out predictions of the labels' mean.
func (p *Plan) Baseline(y, weights []float64) (predicted []float64) {
	for f, mean := range p.Means(y, weights) {
		predicted = append(predicted, linalg.Filled(len(p.Folds[f].Scored), mean)...)
	}
	return predicted
}

// An Estimate is the mean square error to expect on a part, and the factor by which caution has raised it.
type Estimate struct{ Loss, Caution float64 }

// Estimate turns held-out predictions into the error to expect. baseline is the mean's loss, and the
// losses are known to be too low by the factor optimism.
//
// Among independent rows that is all. A log's held-out error rests on a few spikes and a few regimes.
// So with few labels it is averaged, geometrically, with the error that the mean absolute miss implies.
// And the more of it is bias over long stretches, the more it leans up towards usualShare of the
// baseline's, since the regimes that were held out then say little about the next.
func (p *Plan) Estimate(part Part, predicted, y []float64, baseline, optimism float64) Estimate {
	const usualShare, usualTails, mostCaution = 0.65, 1.41, 0.45 // of root mean squares, the last as a logarithm
	loss := p.Loss(part, predicted, y)
	if p.Independent || loss == 0 {
		return Estimate{optimism * loss, 1}
	}
	implied := math.Pow(usualTails*p.Absolute(part, predicted, y), 2)
	steady := optimism * loss * math.Pow(implied/loss, 0.5/(1+float64(len(y))/4000))
	doubt := 2 * p.stretchBias(part, predicted, y) / loss
	if part == p.Later { // gaps lie in the regimes that were held out
		doubt *= 6
	}
	// A model far better than the usual one is of another kind, to which the usual does not apply.
	short := max(0, math.Log(usualShare*math.Sqrt(baseline/steady)))
	caution := math.Exp(2 * min(mostCaution, doubt/(1+doubt)*short*math.Exp(-short*short/4)))
	return Estimate{steady * caution, caution}
}

// stretchBias is the mean square of the mean misses in six stretches of the log, less what chance gives.
func (p *Plan) stretchBias(part Part, predicted, y []float64) (bias float64) {
	const stretches = 6
	order := linalg.Count(part.To)[part.From:]
	slices.SortStableFunc(order, func(a, b int) int { return p.Rows[a] - p.Rows[b] })
	var weight, sum, chance [stretches]float64
	var before float64
	for _, i := range order {
		k, miss := min(stretches-1, int(before*stretches)), p.Weights[i]*(predicted[i]-y[p.Rows[i]])
		before += p.Weights[i]
		weight[k], sum[k], chance[k] = weight[k]+p.Weights[i], sum[k]+miss, chance[k]+miss*miss
	}
	for k, w := range weight {
		if w > 0 {
			bias += (sum[k]*sum[k] - 2*chance[k]) / w
		}
	}
	return max(0, bias)
}
