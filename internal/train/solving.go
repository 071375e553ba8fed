package train

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/validate"
)

// A setting is what solving an ensemble needs beside the ensemble.
type setting struct {
	solve.Options
	names []string       // of the columns of the rows
	pool  rows           // unlabelled rows, as further centres
	plan  *validate.Plan // over the labelled rows
	// recentre centres each fold by its own labels' mean, as the whole fit is by its.
	recentre bool
}

// A fit is an ensemble that has been solved, with what that showed.
type fit struct {
	model.Ensemble
	plan     *validate.Plan
	outcomes []outcome // for each member
	wild     int64     // labels that the store refused as it read them
}

type outcome struct {
	*solve.Solution
	// heldOut has a row for each target: its standardised held-out predictions, in the plan's order.
	heldOut rows
}

// An equation is how one member is fitted to labels.
type equation struct {
	setting
	ensemble *model.Ensemble
	member   *model.Member
	folding  folding
}

func (q equation) System(set *labels.Set, totals labels.Totals) solve.System {
	e, m := q.ensemble, q.member
	folds, masks := q.folding.forSolver()
	return solve.System{
		Kernel: m.Kernel, Drift: m.Drift, Names: q.names, Centres: m.Centres, Pool: q.pool,
		X: set.X, Y: q.Sides(set.Y, masks), Weights: sharing(e, m, set), Folds: folds,
		Noise: m.Noise + e.Lambda*e.Estimator.Weight(totals),
	}
}

// Sides has one for each target, and then those of the folding.
func (q equation) Sides(y linalg.Rows[float64], masks []uint64) linalg.Rows[float64] {
	targets := len(q.ensemble.Targets)
	s := sides{y: y, next: make([]float64, y.Length)}
	s.Data = linalg.Allocate[float64]((targets + 1) * y.Length)[:0]
	for target := range targets {
		s.add(target, func(_ int, z float64) float64 { return q.member.Warp.Apply(z) })
	}
	q.folding.addSides(&s, masks)
	return s.rows
}

// sides are right-hand sides in the making, for the labels y.
type sides struct {
	rows
	y    rows
	next []float64
}

// add appends a function of a target's labels, which is 0 on an unlabelled row.
func (s *sides) add(target int, value func(i int, z float64) float64) {
	clear(s.next)
	for i, z := range s.y.Row(target) {
		if !math.IsNaN(z) {
			s.next[i] = value(i, z)
		}
	}
	s.Append(s.next)
}

func (s setting) problem(e *model.Ensemble) (labels.Problem, folding) {
	f := s.newFolding(e)
	p := labels.Problem{Options: s.Options, Policy: e.Estimator.Policy, Targets: len(e.Targets), Folds: f.overRows()}
	p.Averaged = e.Estimator.Process
	p.Settle = settler(s.Team, *e.Leader(), s.names)
	for i := range e.Members {
		p.Equations = append(p.Equations, equation{s, e, &e.Members[i], f})
	}
	return p, f
}

// solve returns the ensemble with coefficients for each member.
func (s setting) solve(e model.Ensemble) (fit, error) {
	problem, folding := s.problem(&e)
	solved, err := e.Store.Solve(problem)
	if err != nil {
		return fit{}, err
	}
	f := fit{Ensemble: e, plan: s.plan, wild: solved.Wild}
	f.Store = solved.Store
	f.Members = slices.Clone(e.Members)
	for i, solution := range solved.Solutions {
		m := &f.Members[i]
		adopt(m, solution, len(e.Targets), gain(e.Estimator, solved.Totals))
		heldOut, err := folding.predict(&f.Ensemble, m, solution, solved)
		if err != nil {
			return fit{}, err
		}
		if m.Warp != nil && len(s.plan.Folds) > 0 {
			m.Warp = unwarp(*m.Warp, s.plan, heldOut.Row(0), e.Store.Set().Y.Row(0))
		}
		f.outcomes = append(f.outcomes, outcome{solution, heldOut})
	}
	return f, nil
}

// gain is n/m for an estimator that trains on all n rows, of which m are labelled, and otherwise 1.
func gain(e model.Estimator, totals labels.Totals) float64 {
	if !e.Blanks {
		return 1
	}
	return 1 + totals.BlankWeight/totals.LabelWeight
}

func adopt(m *model.Member, solution *solve.Solution, targets int, gain float64) {
	if m.Solver == "" {
		m.Solver = solution.Solver
	}
	m.Centres = solution.Centres
	m.Coefficients = solution.Coefficients.Pick(linalg.Count(targets))
	linalg.Scale(m.Coefficients.Data, gain)
	if len(m.Drift) > 0 {
		m.DriftCoefficients = solution.Drift.Pick(linalg.Count(targets))
	}
}

// unwarp returns a warp with the spreads of its held-out predictions, which it turns into the target's.
func unwarp(w model.Warp, plan *validate.Plan, predicted, z []float64) *model.Warp {
	u := make([]float64, len(z))
	for i := range z {
		u[i] = w.Apply(z[i])
	}
	w.Later = math.Sqrt(plan.Loss(plan.Later, predicted, u))
	w.Gaps = w.Later
	if plan.Gaps.Len() > 0 {
		w.Gaps = math.Sqrt(plan.Loss(plan.Gaps, predicted, u))
	}
	inverse := w.Inverse()
	for i := range predicted {
		later := 0.0
		if i < plan.Later.To {
			later = 1
		}
		predicted[i] = inverse.Mean(predicted[i], later)
	}
	return &w
}
