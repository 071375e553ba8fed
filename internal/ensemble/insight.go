package ensemble

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/mixing"
)

// Dependence returns the factor τ ≥ 1 by which dependent noise multiplies the variance of a
// target's fit; see mixing.VarianceFactor. The noise is what the leading member's kernel leaves of
// the first labels, and the overlaps are the autocovariances of smoothed white noise.
func (e *Ensemble) Dependence(team parallel.Team, names []string, target int, smoothed rows) float64 {
	m := &e.Members[e.Leader()]
	first := slices.DeleteFunc(e.Labelled(), func(i int) bool { return i >= smoothed.Length })
	first = first[:min(len(first), 4096)]
	if len(first) < 4 {
		return 1
	}
	fitted, err := e.compile(m, names).Predict(team, m.Coefficients.Slice(target, target+1), e.X.Pick(first))
	if err != nil {
		return 1 // cancelled, as the caller will find
	}
	residuals, smoothed := fitted.Row(0), smoothed.PickColumns(first)
	for i, row := range first {
		residuals[i] = m.Warp.Apply(e.Y.Row(target)[row]) - residuals[i]
	}
	factor := mixing.VarianceFactor(mixing.NoiseCorrelations(residuals), func(lag int) (sum float64) {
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

// Influence returns, for each target and input, how far the leading member's
// predictions move, in mean square, when that input's features are shuffled among the rows.
func (e *Ensemble) Influence(team parallel.Team, plan *features.Plan) (linalg.Rows[float64], error) {
	m, inputs := &e.Members[e.Leader()], len(plan.Inputs)
	centres := e.compile(m, plan.Names())
	const work = 1e10
	count := int(min(200, max(8, work/(float64(max(1, inputs)*centres.Count)*cpu.Compile[float64](m.Kernel, plan.Names(), e.X.Row(0)).Cost()))))
	x := e.X.Pick(linalg.Spread(e.X.Count, count))
	moves, order := linalg.NewRows[float64](len(e.Targets), inputs), rand.New(rand.NewPCG(1, 1)).Perm(x.Count)
	plain, err := centres.Predict(team, m.Coefficients, x)
	if err != nil {
		return moves, err
	}
	scratch, coefficients := make([]cpu.Scratch[float64], team.Size()), cpu.NewCoefficients(m.Coefficients)
	err = team.For(inputs, func(worker, input int) {
		shuffled, moved := x.Pick(linalg.Count(x.Count)), linalg.NewRows[float64](plain.Count, x.Count)
		for k, f := range plan.Features {
			for i := 0; plan.InputOf(f) == input && i < x.Count; i++ {
				shuffled.Row(i)[features.Column(k)] = x.Row(order[i])[features.Column(k)]
			}
		}
		centres.Evaluate(moved, coefficients, shuffled, &scratch[worker])
		for t := range e.Targets {
			linalg.Axpy(moved.Row(t), -1, plain.Row(t))
			moves.Row(t)[input] = linalg.Dot(moved.Row(t), moved.Row(t)) / float64(x.Count)
		}
	})
	return moves, err
}

// Giveaways returns the one or two inputs of which the first target is all but a linear function.
// The plan's first features must be its channels.
func (e *Ensemble) Giveaways(plan *features.Plan) []int {
	const explained = 0.99
	which := linalg.Spread(e.X.Count, 1000)
	if len(which) < 30 {
		return nil
	}
	columns := e.X.Columns(features.Column(0), features.Column(len(plan.Channels))).Pick(which).Transposed()
	columns.Append(linalg.Pick(e.Y.Row(0), which))
	for c := range columns.Count {
		values := columns.Row(c)
		mean, spread := stat.PopMeanStdDev(values, nil)
		for i, v := range values {
			values[i] = (v - mean) / (spread * math.Sqrt(float64(len(values))))
		}
	}
	y := columns.Row(len(plan.Channels))
	var pair []int
	best := explained
	for a := range plan.Channels {
		ra := linalg.Dot(columns.Row(a), y)
		if ra*ra > explained {
			return []int{plan.Channels[a].Input}
		}
		for b := range a {
			rb, between := linalg.Dot(columns.Row(b), y), linalg.Dot(columns.Row(a), columns.Row(b))
			if both := (ra*ra + rb*rb - 2*ra*rb*between) / (1 - between*between); both > best && between*between < 1-1e-9 {
				best, pair = both, slices.Compact([]int{plan.Channels[b].Input, plan.Channels[a].Input})
			}
		}
	}
	return pair
}

// Beyond counts a target's labels that lie outside its bounds.
func (e *Ensemble) Beyond(target int) (count int) {
	t := &e.Targets[target]
	low, high := t.Standard(t.Floor)-1e-9, t.Standard(t.Ceiling)+1e-9
	for _, z := range e.Y.Row(target) {
		if z < low || z > high {
			count++
		}
	}
	return count
}
