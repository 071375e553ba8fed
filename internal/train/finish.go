package train

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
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
}

// Finish finds a candidate's coefficients and, from the same work, its weights, errors and intervals.
func (t Task) Finish(p *Proposal, c Candidate) (Fitted, error) {
	s := t.finalSetting(p.Plan.Names(), c)
	f, err := s.solve(t.ensemble(c, c.Store))
	if err != nil {
		return Fitted{}, err
	}
	var plain []float64 // the held-out predictions of the view without memory
	if f.Members[0].View == views.Plain {
		plain = f.outcomes[0].heldOut.Row(0)
	}
	if t.Estimator.Process {
		f = f.weighed().pruned()
	}
	f.GapScale = max(1, f.plan.GapScale)
	stated := make([]summary.Target, len(f.Targets))
	var moves rows
	if t.Level != 0 {
		if f.Novelty, err = f.MeasureNovelty(s.names); err != nil {
			return Fitted{}, err
		}
		if moves, err = influence(t.Team, &f.Ensemble, p.Plan); err != nil {
			return Fitted{}, err
		}
	}
	notes := heavyRowNotes(c.Weights)
	for k := range f.Targets {
		if t.Level != 0 && len(f.plan.Folds) > 0 {
			f.Targets[k], stated[k] = f.calibrate(k, f.optimism(c.Freedom), plain)
		}
		remarks, err := t.describe(&stated[k], p, c, f, k)
		if err != nil {
			return Fitted{}, err
		}
		notes = notes.With(remarks...)
		if t.Level != 0 {
			stated[k].Inputs = ranked(p.Plan, c.Lags, moves.Row(k))
			t.allowForLapses(&f.Targets[k], &stated[k].Error, moves.Row(k))
		}
	}
	return Fitted{f.Ensemble, stated, notes}, nil
}

// layout describes a candidate's labels, or some of them.
func (t Task) layout(c Candidate, set *labels.Set) validate.Layout {
	l := validate.Layout{Labels: set.Places(), Blanks: c.Blanks, Folds: t.Folds, Independent: c.isIndependent()}
	if c.Dependence.Ordered {
		l.Buffer = 2 * c.Length
	}
	return l
}

// isIndependent reports whether a fold may be any rows. Those of one series share at least its level.
func (c Candidate) isIndependent() bool {
	return !c.Dependence.Ordered || !c.Dependence.Rows() && c.Series == 1
}

// Without closed forms each fold is a fit of its own. Up to cheapRows rows, a few of each kind are affordable.
const cheapRows, fewFits = 3000, 5

func (t Task) finalSetting(names []string, c Candidate) setting {
	s := setting{Options: t.Solving("solving", t.Solver, t.Seed), names: names, pool: c.Blanks, plan: new(validate.Plan)}
	s.Centres = t.Centres
	s.Probe = true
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
	case !c.Store.Whole() || !closed:
		layout.Fits = 1
	}
	s.plan = validate.NewPlan(layout)
	s.plan.Weigh(c.Weights)
	return s
}

// mostHeldOut is how many of validation's results a model keeps, to be drawn.
const mostHeldOut = 3000

// calibrate returns a target with its intervals, and its errors. plain, if set, are the held-out
// predictions of the view without memory.
func (f fit) calibrate(k int, optimism float64, plain []float64) (target model.Target, stated summary.Target) {
	set, plan := f.Store.Set(), f.plan
	labelled := set.Labelled()
	y := linalg.Pick(set.Y.Row(k), labelled)
	baseline := plan.Baseline(y, linalg.Pick(set.Weights, labelled))
	predicted := f.blend(k, baseline)
	target = f.Targets[k]
	target.Baseline = plan.Loss(plan.Later, baseline, y)
	target.Calibration = plan.Calibrate(predicted, y, target.Baseline, optimism)
	if !f.Estimator.Process { // without drift, nothing says that the error goes on falling towards a label
		target.Calibration.Nearest = min(slices.Min(plan.Distances), plan.Horizon)
	}
	for _, i := range linalg.Spread(len(predicted), mostHeldOut) {
		target.HeldOut = append(target.HeldOut, model.HeldOut{
			Place: features.PlaceOf(set.X.Row(labelled[plan.Rows[i]])),
			Label: target.Original(y[plan.Rows[i]]), Prediction: target.Value(predicted[i]),
			Forward: i < plan.Later.To && !plan.Independent,
		})
	}
	stated.Error = errorsOf(&target, plan, predicted, y, optimism)
	if plain != nil && slices.ContainsFunc(f.Members, func(m model.Member) bool { return m.Reach > 0 }) {
		stated.WithoutMemory = new(errorsOf(&target, plan, plain, y, optimism))
	}
	return target, stated
}

func errorsOf(target *model.Target, plan *validate.Plan, predicted, y []float64, optimism float64) (e summary.Errors) {
	root := func(loss float64) *float64 { return new(min(target.Scale*math.Sqrt(loss), math.MaxFloat64)) }
	later := plan.Estimate(plan.Later, predicted, y, target.Baseline, optimism).Loss
	if plan.Gaps.Len() > 0 {
		gaps := plan.Estimate(plan.Gaps, predicted, y, target.Baseline, optimism).Loss
		e.Gaps = root(gaps)
		later = max(later, gaps) // what lies beyond the labels is no easier than what lies between them
	}
	e.Later = root(later)
	e.Baseline = root(target.Baseline)
	return e
}

// allowForLapses adds the error of carrying inputs that are fresh at the labels. A shuffled input has
// lost all of its correlation, and moves predictions by moves in mean square.
func (t Task) allowForLapses(target *model.Target, stated *summary.Errors, moves []float64) {
	const mostMove = 4 // what turning the whole prediction over would give
	if t.Survey == nil {
		return
	}
	var lapse float64
	index := t.Survey.Index(target.Name)
	for j, move := range moves {
		lapse += min(move, mostMove) * t.Survey.Lapse(j, index)
	}
	if target.Calibration == nil || !(lapse > 0) {
		return
	}
	target.Calibration.Lapse = lapse
	for _, e := range []*float64{stated.Gaps, stated.Later} {
		if e != nil {
			*e = min(math.Hypot(*e, target.Scale*math.Sqrt(lapse)), math.MaxFloat64)
		}
	}
}
