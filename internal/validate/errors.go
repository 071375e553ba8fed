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

// leastKept is the share of the weight that a fold is taken to keep, so that none divides by 0.
const leastKept = 1e-12

// Means returns, for each fold, the weighted mean of the labels that it keeps.
func (p *Plan) Means(y, weights []float64) []float64 {
	mean := stat.Mean(y, weights)
	total := floats.Sum(weights)
	means := make([]float64, len(p.Folds))
	for f, fold := range p.Folds {
		var excess, out float64
		for _, i := range fold.Out {
			excess += weights[i] * (y[i] - mean)
			out += weights[i]
		}
		means[f] = mean - excess/max(total-out, leastKept*total)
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
// Among independent rows that is all. A log's held-out error rests on a few spikes and a few regimes,
// so it is made steadier against the first, and raised by a caution against the second.
func (p *Plan) Estimate(part Part, predicted, y []float64, baseline, optimism float64) Estimate {
	loss := p.Loss(part, predicted, y)
	if p.Independent || loss == 0 {
		return Estimate{Loss: optimism * loss, Caution: 1}
	}
	steady := optimism * loss * steadying(loss, p.Absolute(part, predicted, y), len(y))
	doubt := biasDoubt * p.stretchBias(part, predicted, y) / loss
	if part == p.Later {
		doubt *= laterDoubt
	}
	factor := caution(doubt, baseline/steady)
	return Estimate{Loss: steady * factor, Caution: factor}
}

// These were tuned by judgement on a few public logs. No theory gives them.
const (
	// usualTails is the root mean square of a log's misses over their mean size. Normal ones give 1.25.
	usualTails = 1.41
	// steadyLabels is the number of labels at which the steadying has faded by half.
	steadyLabels = 4000
	// usualShare is a usual model's root mean square error, over that of the mean.
	usualShare = 0.65
	// mostCaution is the logarithm of the most by which caution raises a root mean square error.
	mostCaution = 0.45
	// biasDoubt is the doubt in an error that is all bias over long stretches.
	biasDoubt = 2
	// laterDoubt multiplies that for later rows. Gaps lie in the regimes that were held out; they do not.
	laterDoubt = 6
	// stretches is how many regimes a log is taken to have.
	stretches = 6
	// chanceMargin is how many times the bias that chance gives is not counted.
	chanceMargin = 2
)

// steadying returns the factor that averages a loss, geometrically, with the one that the mean
// absolute miss implies. That one hardly depends on whether a rare spike was among the n labels.
//
//	((usualTails·absolute)² / loss)^w,  w = ½ / (1 + n/steadyLabels)
func steadying(loss, absolute float64, n int) float64 {
	implied := usualTails * absolute
	weight := 0.5 / (1 + float64(n)/steadyLabels)
	return math.Pow(implied*implied/loss, weight)
}

// caution returns the factor by which a loss leans up towards a usual model's, given the baseline's
// loss over it. The more of it is bias over long stretches, the less the regimes that were held out
// say about the next. With s the logarithm of the usual error over this one, or 0 if that is less:
//
//	√caution = exp(min(mostCaution, doubt/(1 + doubt) · s · exp(−s²/4)))
//
// The last term is for a model far better than the usual, which is of another kind.
func caution(doubt, baselineRatio float64) float64 {
	short := max(0, math.Log(usualShare*math.Sqrt(baselineRatio)))
	lean := doubt / (1 + doubt) * short * math.Exp(-short*short/4)
	return math.Exp(2 * min(mostCaution, lean))
}

// stretchBias is the mean square of the mean misses in stretches of the log, less what chance gives.
// The stretches have equal weights.
func (p *Plan) stretchBias(part Part, predicted, y []float64) (bias float64) {
	inLogOrder := linalg.Count(part.To)[part.From:]
	slices.SortStableFunc(inLogOrder, func(a, b int) int { return p.Rows[a] - p.Rows[b] })

	var sums [stretches]struct{ weight, miss, chance float64 }
	var weightBefore float64
	for _, i := range inLogOrder {
		stretch := &sums[min(stretches-1, int(weightBefore*stretches))]
		miss := p.Weights[i] * (predicted[i] - y[p.Rows[i]])
		stretch.weight += p.Weights[i]
		stretch.miss += miss
		stretch.chance += miss * miss
		weightBefore += p.Weights[i]
	}
	for _, stretch := range sums {
		if stretch.weight > 0 {
			bias += (stretch.miss*stretch.miss - chanceMargin*stretch.chance) / stretch.weight
		}
	}
	return max(0, bias)
}
