package validate

import (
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

// Means returns, for each fold, the weighted mean of the labels that it keeps.
func (p *Plan) Means(y, weights []float64) []float64 {
	mean := stat.Mean(y, weights)
	total := linalg.Dot(weights, linalg.Filled(len(y), 1.0))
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
