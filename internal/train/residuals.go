package train

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/validate"
	"github.com/mercer/mercer/mixing"
)

// residuals are what a member's kernel leaves of some labels: noise and drift.
type residuals struct {
	rows         []int // of the set
	fitted, left rows  // a row for each target
}

func (f fit) residuals(j *job.Job, m *model.Member, names []string, which []int) (r residuals, err error) {
	work, set := j.Device().Open(), f.Store.Set()
	defer work.Close()
	r.rows = which
	if r.fitted, err = f.PointsIn(j.Team, work, m.Lasting(), names).Predict(j.Team, m.Coefficients, set.X.Pick(which)); err != nil {
		return r, err
	}
	r.left = linalg.NewRows[float64](r.fitted.Count, len(which))
	for k := range r.left.Count {
		for i, row := range which {
			r.left.Row(k)[i] = m.Warp.Apply(set.Y.Row(k)[row]) - r.fitted.Row(k)[i]
		}
	}
	return r, nil
}

// firstResiduals returns the leading member's on the first few thousand labels, or none for independent rows.
func (f fit) firstResiduals(j *job.Job, names []string, independent bool) (residuals, error) {
	const most = 4096
	if independent {
		return residuals{}, nil
	}
	labelled := f.Store.Set().Labelled()
	return f.residuals(j, f.Leader(), names, labelled[:min(len(labelled), most)])
}

// varianceFactor returns the factor τ ≥ 1 by which dependent noise multiplies the variance of a
// target's fit; see mixing.VarianceFactor. The overlaps are the autocovariances of smoothed white noise.
// A process smooths its drift away, so for it they are those of what its kernel has fitted.
func (f fit) varianceFactor(r residuals, target int) float64 {
	const leastLabels = 4
	first, smoothed := r.rows, f.outcomes[f.LeaderIndex()].Smoothed
	if !f.Estimator.Process {
		count, _ := slices.BinarySearch(first, smoothed.Length)
		first = first[:count]
	}
	if len(first) < leastLabels {
		return 1
	}
	if f.Estimator.Process {
		fitted := slices.Clone(r.fitted.Row(target)[:len(first)])
		floats.AddConst(-stat.Mean(fitted, nil), fitted)
		smoothed = linalg.Stack(fitted)
	} else {
		smoothed = smoothed.PickColumns(first)
	}
	factor := mixing.VarianceFactor(mixing.NoiseCorrelations(r.left.Row(target)[:len(first)]), func(lag int) (sum float64) {
		for r := range smoothed.Count {
			sum += linalg.Dot(smoothed.Row(r)[lag:], smoothed.Row(r))
		}
		return sum
	})
	if !(factor > 1) {
		return 1
	}
	return min(factor, float64(len(first)))
}

// trends returns, for each target, the square of the slope in time that its labels show within their series.
// The first member judges, having the least memory: a slow average can stand in for time among the labels.
func (f fit) trends(j *job.Job, names []string) ([]float64, error) {
	const most = 256 // labels
	trends, set := make([]float64, len(f.Targets)), f.Store.Set()
	if f.plan.Independent || len(f.plan.Folds) == 0 {
		return trends, nil
	}
	labelled := set.Labelled()
	r, err := f.residuals(j, &f.Members[0], names, linalg.Pick(labelled, linalg.Spread(len(labelled), most)))
	if err != nil {
		return nil, err
	}
	places := set.X.Columns(0, features.AgeColumn).Pick(r.rows)
	series, weights := places.Column(drift.GroupColumn), linalg.Pick(set.Weights, r.rows)
	times := aboutOwnMeans(places.Column(drift.TimeColumn), weights, series)
	for k := range trends {
		left := aboutOwnMeans(r.left.Row(k), weights, series)
		for i, w := range weights {
			left[i] *= min(1, w) // so that a slip makes no trend
		}
		trends[k] = validate.Trend(times, left)
	}
	return trends, nil
}

// aboutOwnMeans returns values less the weighted means of their series.
func aboutOwnMeans(values, weights, series []float64) []float64 {
	sums, totals := map[float64]float64{}, map[float64]float64{}
	for i, s := range series {
		sums[s] += weights[i] * values[i]
		totals[s] += weights[i]
	}
	centred := make([]float64, len(values))
	for i, s := range series {
		centred[i] = values[i] - sums[s]/totals[s]
	}
	return centred
}
