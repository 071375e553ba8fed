package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/mixing"
)

// varianceFactor returns the factor τ ≥ 1 by which dependent noise multiplies the variance of a
// target's fit; see mixing.VarianceFactor. The noise is what the leading member's kernel leaves of
// the first labels, and the overlaps are the autocovariances of smoothed white noise.
func (f fit) varianceFactor(j *job.Job, names []string, target int) (float64, error) {
	const leastLabels, mostLabels = 4, 4096
	set, m, smoothed := f.Store.Set(), f.Leader(), f.outcomes[f.LeaderIndex()].Smoothed
	first := slices.DeleteFunc(set.Labelled(), func(i int) bool { return i >= smoothed.Length })
	first = first[:min(len(first), mostLabels)]
	if len(first) < leastLabels {
		return 1, nil
	}
	work := j.Device().Open()
	defer work.Close()
	fitted, err := f.PointsIn(j.Team, work, m, names).Predict(j.Team, m.Coefficients.Slice(target, target+1), set.X.Pick(first))
	if err != nil {
		return 0, err
	}
	residuals := fitted.Row(0)
	for i, row := range first {
		residuals[i] = m.Warp.Apply(set.Y.Row(target)[row]) - residuals[i]
	}
	smoothed = smoothed.PickColumns(first)
	factor := mixing.VarianceFactor(mixing.NoiseCorrelations(residuals), func(lag int) (sum float64) {
		for r := range smoothed.Count {
			sum += linalg.Dot(smoothed.Row(r)[lag:], smoothed.Row(r))
		}
		return sum
	})
	if !(factor > 1) {
		return 1, nil
	}
	return min(factor, float64(len(first))), nil
}

// influence returns, for each target and input, how far the leading member's
// predictions move, in mean square, when that input's features are shuffled among the rows.
func influence(team parallel.Team, e *model.Ensemble, plan *features.Plan) (rows, error) {
	const flops, leastRows, mostRows = 1e10, 8, 200 // which keep it a small part of a fit
	set, m, inputs := e.Store.Set(), e.Leader(), len(plan.Inputs)
	centres := e.Points(m, plan.Names())
	rowCost := float64(max(1, inputs)*centres.Count) * cpu.Compile[float64](m.Kernel, plan.Names(), set.X.Row(0)).Cost()
	x := set.X.Pick(linalg.Spread(set.Len(), int(min(mostRows, max(leastRows, flops/rowCost)))))
	plain, err := centres.Predict(team, m.Coefficients, x)
	if err != nil {
		return rows{}, err
	}
	moves, order := linalg.NewRows[float64](len(e.Targets), inputs), rand.New(rand.NewPCG(1, 1)).Perm(x.Count)
	scratch, coefficients := make([]cpu.Scratch[float64], team.Size()), cpu.NewCoefficients(m.Coefficients)
	return moves, team.For(inputs, func(worker, input int) {
		shuffled := plan.Replacing(x, input, func(i int) []float64 { return x.Row(order[i]) })
		moved := linalg.NewRows[float64](plain.Count, x.Count)
		centres.Evaluate(moved, coefficients, shuffled, &scratch[worker])
		for t := range e.Targets {
			linalg.Axpy(moved.Row(t), -1, plain.Row(t))
			moves.Row(t)[input] = linalg.Dot(moved.Row(t), moved.Row(t)) / float64(x.Count)
		}
	})
}

// giveaways returns the one or two inputs of which the first target is all but a linear function.
// The plan's first features must be its channels. A pair explains (a² + b² − 2abρ)/(1 − ρ²) of the
// variance, where a and b are their correlations with the target, and ρ that with each other.
func giveaways(set *labels.Set, plan *features.Plan) (inputs []int) {
	const explained, leastRows, mostRows, collinear = 0.99, 30, 1000, 1 - 1e-9
	which := linalg.Spread(set.Len(), mostRows)
	if len(which) < leastRows {
		return nil
	}
	columns := set.X.Columns(features.Column(0), features.Column(len(plan.Channels))).Pick(which).Transposed()
	columns.Append(linalg.Pick(set.Y.Row(0), which))
	for c := range columns.Count {
		normalise(columns.Row(c))
	}
	y := columns.Row(len(plan.Channels))
	best := explained
	for i, channel := range plan.Channels {
		a := linalg.Dot(columns.Row(i), y)
		if a*a > explained {
			return []int{channel.Input}
		}
		for j, other := range plan.Channels[:i] {
			b, rho := linalg.Dot(columns.Row(j), y), linalg.Dot(columns.Row(i), columns.Row(j))
			if both := (a*a + b*b - 2*a*b*rho) / (1 - rho*rho); both > best && rho*rho < collinear {
				best = both
				inputs = slices.Compact([]int{other.Input, channel.Input})
			}
		}
	}
	return inputs
}

// normalise gives values the mean 0 and the length 1, so that products are correlations.
func normalise(values []float64) {
	mean, spread := stat.PopMeanStdDev(values, nil)
	for i, v := range values {
		values[i] = (v - mean) / (spread * math.Sqrt(float64(len(values))))
	}
}
