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

// OwnMeans returns the held-out predictions of each series' own mean. A series without labels gets
// that of all, which is pooled, from Baseline.
func (p *Plan) OwnMeans(pooled, y, weights, series []float64) []float64 {
	type sum struct{ weight, value float64 }
	add := func(to map[float64]sum, i int) {
		to[series[i]] = sum{to[series[i]].weight + weights[i], to[series[i]].value + weights[i]*y[i]}
	}
	all, out := map[float64]sum{}, map[float64]sum{}
	for i := range y {
		add(all, i)
	}
	predicted, at := slices.Clone(pooled), 0
	if len(all) == 1 {
		return predicted
	}
	for _, fold := range p.Folds {
		clear(out)
		for _, i := range fold.Out {
			add(out, i)
		}
		for _, i := range fold.Scored {
			whole, lost := all[series[i]], out[series[i]]
			if kept := whole.weight - lost.weight; kept > leastKept*whole.weight {
				predicted[at] = (whole.value - lost.value) / kept
			}
			at++
		}
	}
	return predicted
}
