package gains

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/validate"
	"github.com/mercer/mercer/kernel"
)

// So many inputs are priced, on so many labels, which keeps all of that to less than a fit.
const mostPriced, pricedLabels = 16, 400

// priceDrops finds the error without each input. The member that counts most on later rows is solved
// again with the input's features replaced by what the others say of them, and its held-out error is
// set against that with them. The stated error grows in that ratio.
func (s *study) priceDrops(effects []effect, stated *float64) error {
	chosen := linalg.Spread(s.x.Count, pricedLabels)
	x := s.x.Pick(chosen)
	folds := validate.NewPlan(s.layout(x))
	if stated == nil || len(folds.Folds) == 0 {
		return nil
	}
	member := slices.MaxFunc(s.predictor.Members, func(a, b model.Member) int { return cmp.Compare(a.Later, b.Later) })
	y, weights := linalg.Pick(s.y, chosen), linalg.Pick(s.weights, chosen)
	for i, z := range y {
		y[i] = member.Warp.Apply(z)
	}
	options := s.job.Solving("dropping inputs", solve.Exact, 0)
	team := options.Team
	options.Team, options.Device = team.Alone(), nil
	effects = effects[:min(len(effects), mostPriced)]
	own := s.ownParts(effects, chosen)
	losses := linalg.Filled(1+len(effects), math.NaN()) // the first with all inputs
	err := team.For(len(losses), func(_, k int) {
		system := solve.System{
			Kernel: member.Kernel, Drift: member.Drift, Names: s.plan.Names(), X: x, Y: linalg.Stack(y), Weights: weights, Folds: folds.Folds,
			Noise: member.Noise + s.predictor.Lambda*floats.Sum(weights),
		}
		if k > 0 {
			system.X = s.without(&effects[k-1], x, options)
			s.unblend(system.X, chosen, effects[k-1].input, own[effects[k-1].input])
		}
		if solution, err := solve.Solve(system, options); err == nil { // otherwise the price stays unknown
			losses[k] = folds.Loss(folds.Later, solution.HeldOut.Row(0), y)
		}
	})
	for k, loss := range losses[1:] {
		effects[k].ErrorWithout = finite(*stated * math.Sqrt(loss/losses[0]))
	}
	return err
}

// without returns some rows in which each feature that an input moves is estimated from the other
// features, by a line that was fitted on other stretches of the log. A poor estimate shrinks to the mean.
//
// Inputs that it moves with would be given its lags by a new fit, which the model may not have of them. If
// they leave the share a of it, such a feature f stands in as (1 − a)·f + √(a(1 − a))·(f on an unrelated row).
func (s *study) without(e *effect, x rows, options solve.Options) rows {
	const penalty = 0.01 // on the mean loss, for features of about the variance 1
	names, moved := s.plan.Names(), s.movedBy(e.input)
	var others []string
	for k := features.Column(0); k < len(names); k++ {
		isBlend := slices.ContainsFunc(s.blends, func(b blend) bool { return b.column == k })
		if !slices.Contains(moved, k) && !isBlend {
			others = append(others, names[k])
		}
	}
	centred, means := x.Clone(), make([]float64, len(names))
	for k := features.Column(0); k < len(names); k++ {
		means[k] = stat.Mean(x.Column(k), nil)
	}
	for i := range x.Count {
		linalg.Axpy(centred.Row(i), -1, means)
	}
	lost, folds := centred.PickColumns(moved).Transposed(), validate.Blocked(s.layout(x))
	estimates := linalg.NewRows[float64](len(moved), x.Count)
	if others != nil && moved != nil {
		line := solve.System{Kernel: kernel.Linear().On(slices.Compact(others)...), Names: names, X: centred, Y: lost, Noise: penalty * float64(x.Count), Folds: folds.Folds}
		if solution, err := solve.Solve(line, options); err == nil {
			for f := range moved {
				for k, i := range folds.Rows {
					estimates.Row(f)[i] = solution.HeldOut.Row(f)[k]
				}
			}
		}
	}
	replaced := x.Clone()
	for f, k := range moved {
		estimate := estimates.Row(f)
		var explained float64
		if size := floats.Norm(lost.Row(f), 2); size > 0 {
			explained = max(0, 1-math.Pow(floats.Distance(estimate, lost.Row(f), 2)/size, 2))
		}
		if own := lost.Row(f); e.MovesWith != nil && 1-e.alone > explained {
			explained = 1 - e.alone
			for i := range estimate {
				estimate[i] = own[i] + math.Sqrt(e.alone/explained)*own[(i+x.Count/2)%x.Count]
			}
		}
		for i := range x.Count {
			replaced.Row(i)[k] = means[k] + explained*estimate[i]
		}
	}
	return replaced
}

// unblend takes an input's own part, which may be nil, out of the blends in the rows of some labels.
func (s *study) unblend(x rows, labels []int, input int, own []float64) {
	for _, b := range s.blends {
		for i, part := range own {
			x.Row(i)[b.column] = s.squashes[b.column].Shaped(s.loose.Row(labels[i])[b.column] - b.slopes[input]*part)
		}
	}
}

// movedBy lists the columns of an input's own features, and of any but blends that it shares with others.
func (s *study) movedBy(input int) (columns []int) {
	d, readings := s.newDriver(), s.readingsAt(0)
	readings[input] = s.sensors[input].low
	low := d.rest(readings)
	readings[input] = s.sensors[input].high
	high := d.rest(readings)
	for _, b := range s.blends {
		high[b.column] = low[b.column]
	}
	for i, f := range s.plan.Features {
		if k := features.Column(i); s.plan.InputOf(f) == input || low[k] != high[k] {
			columns = append(columns, k)
		}
	}
	return columns
}
