package train

import (
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/internal/train/views"
	"github.com/mercer/mercer/internal/validate"
	"github.com/mercer/mercer/note"
)

// Fitted is a candidate that has been solved, weighed and validated.
type Fitted struct {
	Ensemble model.Ensemble
	Stated   []summary.Target // for each of its targets
	Notes    note.List

	solved fit // before it was weighed
}

// Finish finds a candidate's coefficients and, from the same work, its weights, errors and intervals.
func (t Task) Finish(p *Proposal, c Candidate) (Fitted, error) {
	s := t.finalSetting(p.Plan.Names(), c)
	f, err := s.solve(t.ensemble(c, c.Store))
	if err != nil {
		return Fitted{}, err
	}
	fitted, err := t.conclude(p, c, f)
	if err == nil {
		fitted.Ensemble, err = t.withoutLinearRows(p.Plan, fitted)
	}
	return fitted, err
}

// conclude weighs and validates a candidate's solved members.
func (t Task) conclude(p *Proposal, c Candidate, solved fit) (_ Fitted, err error) {
	f, names := solved, p.Plan.Names()
	a := assessment{team: t.Team, features: p.Plan, candidate: c}
	if f.Members[0].View == views.Plain {
		a.plain = f.outcomes[0].heldOut.Row(0)
	}
	if t.Level != 0 { // before pruning, which may drop the member that judges
		if a.trends, err = f.trends(t.Job, names); err != nil {
			return Fitted{}, err
		}
	}
	if t.Estimator.Process {
		f = f.weighed(c.Freedom).pruned()
	}
	f.GapScale = max(1, f.plan.GapScale)
	stated := make([]summary.Target, len(f.Targets))
	if t.Level != 0 {
		a.fit = f
		if f.Ensemble, err = a.assess(stated); err != nil {
			return Fitted{}, err
		}
	}
	residuals, err := f.firstResiduals(t.Job, names, c.isIndependent())
	if err != nil {
		return Fitted{}, err
	}
	notes := heavyRowNotes(c.Weights)
	for k := range f.Targets {
		notes = notes.With(t.describe(&stated[k], p, c, f, residuals, k)...)
	}
	return Fitted{f.Ensemble, stated, notes, solved}, nil
}

// layout describes a candidate's labels, or some of them.
func (t Task) layout(c Candidate, set *labels.Set) validate.Layout {
	l := validate.Layout{Labels: set.Places(), Blanks: c.Blanks, Folds: t.Folds, Independent: c.isIndependent()}
	if c.Dependence.Ordered {
		l.Buffer = 2 * c.Length
	}
	for i := range set.Bounds { // which have their values from the other labels
		l.Untested = append(l.Untested, set.IsBound(i))
	}
	return l
}

// isIndependent reports whether a fold may be any rows. Those of one series share at least its level.
func (c Candidate) isIndependent() bool {
	return !c.Dependence.Ordered || !c.Dependence.Rows() && c.Series == 1
}

// Without closed forms each fold is a fit of its own. Up to cheapRows rows, a few of each kind are affordable.
const cheapRows, fewFits = 3000, 5

// On centres, forward folds share the sums over the rows, so they cost little. Each fold of gaps adds up to a sixth.
const fitsOnCentres = 2

func (t Task) finalSetting(names []string, c Candidate) setting {
	s := setting{Options: t.Solving("solving", t.Solver, t.Seed), names: names, pool: c.Blanks, plan: new(validate.Plan)}
	s.Centres = t.Centres
	s.Probe = true
	s.Averaged = t.Estimator.Process
	s.recentre = !t.Estimator.Process && !t.Raw // a process has a constant term
	if t.Level == 0 && len(c.Members) == 1 {
		return s
	}
	set := c.Store.Set()
	layout, closed := t.layout(c, set), s.HasClosedForms(set.Len())
	primal := solve.System{Kernel: c.Members[0].Kernel, Names: names, X: set.X}.IsPrimal()
	switch {
	case t.Estimator.Blanks || primal || set.Len() <= cheapRows && !closed:
		layout.Fits = fewFits
	case c.Store.Whole() && !closed && s.Averaged:
		layout.Fits = fitsOnCentres
	case !c.Store.Whole() || !closed:
		layout.Fits = 1
	}
	s.plan = validate.NewPlan(layout)
	s.plan.Weigh(c.Weights)
	return s
}
