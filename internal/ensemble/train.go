package ensemble

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/validate"
)

// Training is what solving an ensemble's members needs beside the ensemble.
type Training struct {
	solve.Options
	Names []string
	Pool  rows           // unlabelled rows, as further centres
	Plan  *validate.Plan // over the labelled rows
	// Recentre centres each fold by its own labels' mean, as the whole fit is by its.
	Recentre bool
	// Rows, for a sampled ensemble, yields every row, those of X among them.
	Rows func(yield func(Chunk) error) error
}

// A Chunk is consecutive training rows. Y has a row for each of them.
type Chunk struct {
	X, Y    rows
	Weights []float64
}

// An Outcome is what training one member showed.
type Outcome struct {
	*solve.Solution
	// Predicted has a row for each target: its standardised held-out predictions, in the plan's order.
	Predicted rows
}

// A trainer turns an ensemble's rows into right-hand sides, and solutions back into members.
type trainer struct {
	*Ensemble
	Training
	labelled []int
	folds    []solve.Fold // over all the rows X
	means    [][]float64  // for each target and fold
	blanked  []float64    // the weight of the labels that each fold blanks, where all rows have been summed
	shares   []float64    // of the labels' weight, that each fold keeps
}

// leastShare stands for what rounding leaves where one fold has all but all of the weight.
const leastShare = 1e-12

func (e *Ensemble) trainer(t Training) *trainer {
	if t.Plan == nil {
		t.Plan = &validate.Plan{}
	}
	tr := &trainer{Ensemble: e, Training: t, labelled: e.Labelled(), folds: t.Plan.Folds}
	tr.Systems, tr.Averaged = len(e.Members), e.Method == Auto
	weights := linalg.Pick(e.Weights, tr.labelled)
	if e.X.Count == 0 {
		e.Y = linalg.NewRows[float64](len(e.Targets), 0)
	}
	for target := range e.Targets {
		means := make([]float64, len(tr.folds))
		if t.Recentre {
			means = t.Plan.Means(linalg.Pick(e.Y.Row(target), tr.labelled), weights)
		}
		tr.means = append(tr.means, means)
	}
	if e.Method == Semi {
		total := e.OwnTotals().LabelWeight
		tr.folds = nil
		for _, f := range t.Plan.Folds {
			tr.folds = append(tr.folds, solve.Fold{Out: linalg.Pick(tr.labelled, f.Out), Scored: linalg.Pick(tr.labelled, f.Scored)})
			tr.shares = append(tr.shares, max(leastShare, 1-floats.Sum(linalg.Pick(weights, f.Out))/total))
		}
	}
	return tr
}

// sides returns the right-hand sides for rows with the labels y, a row for each target.
//
// A fold of semi blanks its labels and keeps its rows, so it is one more side. Other fits are
// linear in the labels, so a side of ones gives each fold its own centring.
func (t *trainer) sides(m *Member, y rows, masks []uint64) (sides rows) {
	side := make([]float64, y.Length)
	sides.Data = linalg.Allocate[float64]((len(t.Targets) + 1) * y.Length)[:0]
	add := func(target int, value func(i int, z float64) float64) {
		for i, z := range y.Row(target) {
			if side[i] = 0; !math.IsNaN(z) {
				side[i] = value(i, z)
			}
		}
		sides.Append(side)
	}
	for target := range t.Targets {
		add(target, func(_ int, z float64) float64 { return m.Warp.Apply(z) })
	}
	if t.Method != Semi && t.Recentre && len(t.folds) > 0 {
		add(0, func(int, float64) float64 { return 1 })
	}
	for f := 0; t.Method == Semi && f < len(t.folds); f++ {
		for target := range t.Targets {
			add(target, func(i int, z float64) float64 {
				return float64(1-masks[i]>>f&1) * (z - t.means[target][f]) / t.shares[f]
			})
		}
	}
	return sides
}

// system returns a member's, with λ scaled by the weight in totals.
func (t *trainer) system(m *Member, totals features.Totals) solve.System {
	s := solve.System{Kernel: m.Kernel, Drift: m.Drift, Names: t.Names, X: t.X, Weights: t.Weights, Noise: m.Noise, Folds: t.folds, Pool: t.Pool, Centres: m.Centres}
	var masks []uint64
	switch t.Method {
	case Ridge:
		s.Noise = t.Lambda * totals.LabelWeight
	case Semi:
		s.Noise, s.Folds, masks = t.Lambda*(totals.LabelWeight+totals.BlankWeight), nil, solve.Masks(t.folds, t.X.Count)
	}
	s.Y = t.sides(m, t.Y, masks)
	return s
}

// Train solves each member on the centres and with the solver that it has, or else with those that
// suit it.
func (e *Ensemble) Train(training Training) ([]Outcome, error) {
	t := e.trainer(training)
	if e.Sampled {
		return t.trainOnSums()
	}
	outcomes, together := make([]Outcome, len(e.Members)), 1
	train := func(i int) error {
		m, o := &e.Members[i], t.Options
		if o.Team = t.Team.Part(i, len(e.Members)); together > 1 {
			o.Team = t.Team.Share(together)
		}
		solution, err := solve.Solve(t.system(m, e.OwnTotals()), o)
		if err == nil {
			outcomes[i], err = t.adopt(m, solution, e.OwnTotals())
		}
		return err
	}
	if e.X.Count <= 2000 { // too small to share well among threads
		together = len(e.Members)
		return outcomes, t.Team.Try(together, train)
	}
	for i := range e.Members {
		if err := train(i); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

// adopt makes a solution the member's.
func (t *trainer) adopt(m *Member, solution *solve.Solution, totals features.Totals) (Outcome, error) {
	targets, scale := linalg.Count(len(t.Targets)), 1.0
	if t.Method == Semi {
		scale = 1 + totals.BlankWeight/totals.LabelWeight
	}
	if m.Solver == "" {
		m.Solver = solution.Solver
	}
	m.Centres, m.Coefficients = solution.Centres, solution.Coefficients.Pick(targets)
	if linalg.Scale(m.Coefficients.Data, scale); len(m.Drift) > 0 {
		m.DriftCoefficients = solution.Drift.Pick(targets)
	}
	outcome, at := Outcome{solution, linalg.NewRows[float64](len(targets), len(t.Plan.Rows))}, 0
	if t.Method == Semi && len(t.folds) > 0 {
		centres := t.compile(m, t.Names)
		for f, fold := range t.folds {
			predicted, err := centres.Predict(t.Team, solution.Coefficients.Slice((f+1)*len(targets), (f+2)*len(targets)), t.X.Pick(fold.Scored))
			if err != nil {
				return outcome, err
			}
			if t.blanked != nil { // the share that the sides took from the sample was only an estimate
				linalg.Scale(predicted.Data, t.shares[f]/max(leastShare, 1-t.blanked[f]/totals.LabelWeight))
			}
			for target := range targets {
				for i, v := range predicted.Row(target) {
					outcome.Predicted.Row(target)[at+i] = scale*v + t.means[target][f]
				}
			}
			at += len(fold.Scored)
		}
		return outcome, nil
	}
	for f, fold := range t.folds {
		for target := range targets {
			dst := outcome.Predicted.Row(target)[at:][:len(fold.Scored)]
			copy(dst, solution.HeldOut.Row(target)[at:])
			for i := 0; t.Recentre && i < len(dst); i++ {
				dst[i] += t.means[target][f] * (1 - solution.HeldOut.Row(len(targets))[at+i])
			}
		}
		at += len(fold.Scored)
	}
	if m.Warp != nil && len(t.folds) > 0 {
		t.unwarp(m, outcome.Predicted.Row(0))
	}
	return outcome, nil
}

// unwarp measures a warped member's spreads, and turns its held-out predictions into the target's.
func (t *trainer) unwarp(m *Member, predicted []float64) {
	plan, u, warp := t.Plan, t.sides(m, t.Y, nil).Row(0), *m.Warp
	warp.Later = math.Sqrt(plan.Loss(plan.Later, predicted, u))
	if warp.Gaps = warp.Later; plan.Gaps.Len() > 0 {
		warp.Gaps = math.Sqrt(plan.Loss(plan.Gaps, predicted, u))
	}
	m.Warp = &warp
	inverse := warp.inverse()
	for i := range predicted {
		later := 0.0
		if i < plan.Later.To {
			later = 1
		}
		predicted[i] = inverse.mean(predicted[i], later)
	}
}

// Blend returns the weighted held-out predictions of a target, within its bounds.
func (e *Ensemble) Blend(plan *validate.Plan, outcomes []Outcome, target int, baseline []float64) []float64 {
	blend := slices.Clone(baseline)
	for i := range blend {
		for k, m := range e.Members {
			weight := m.Gaps
			if i < plan.Later.To {
				weight = m.Later
			}
			blend[i] += weight * (outcomes[k].Predicted.Row(target)[i] - baseline[i])
		}
		blend[i] = e.Targets[target].Held(e.Targets[target].Tempered(blend[i]))
	}
	return blend
}

// Prune drops the members that have no weight, and their outcomes. One member always remains.
func (e *Ensemble) Prune(outcomes []Outcome) []Outcome {
	leader := e.Leader()
	kept := slices.DeleteFunc(linalg.Count(len(e.Members)), func(i int) bool { return i != leader && e.Members[i].Gaps+e.Members[i].Later == 0 })
	e.Members = linalg.Pick(e.Members, kept)
	return linalg.Pick(outcomes, kept)
}
