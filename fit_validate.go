package mercer

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/auto"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/validate"
)

// layout describes the labels of e, which has all of a problem's rows or some.
func (f *fitter) layout(p *problem, e *ensemble.Ensemble) validate.Layout {
	l := validate.Layout{Labels: e.Places(), Blanks: p.blanks, Folds: f.options.Folds, Independent: f.options.Independent}
	if l.Independent {
		return l
	}
	depends, length := f.found.InputsDepend(), f.found.InputCorrelationLength()
	for t, target := range p.Targets {
		depends = depends || auto.Serial(linalg.Pick(p.Y.Row(t), p.Labelled()))
		length = max(length, f.found.Targets[f.place(target.Name)].CorrelationLength)
	}
	l.Independent, l.Buffer = !depends && (p.study == nil || !p.study.Drifting) && f.found.Series() == 1, 2*length
	return l
}

// solveAndValidate finds a problem's coefficients, and from the same work its errors and intervals.
func (f *fitter) solveAndValidate(p *problem) error {
	training := ensemble.Training{Options: f.solving("solving", f.Solver, f.Seed), Names: f.Plan.Names(), Pool: p.blanks, Plan: &validate.Plan{}}
	training.Centres, training.Probe, training.Recentre = f.options.Centres, true, f.options.Method != Auto && !f.options.Raw
	layout := f.layout(p, p.Ensemble)
	if !f.options.NoValidate || len(p.Members) > 1 {
		primal := solve.System{Kernel: p.Members[0].Kernel, Names: training.Names, X: p.X}.IsPrimal()
		switch {
		case p.Method == ensemble.Semi || primal || p.X.Count <= 3000 && !training.HasClosedForms(p.X.Count):
			layout.Fits = 5
		case p.Sampled || !training.HasClosedForms(p.X.Count):
			layout.Fits = 1
		}
		training.Plan = validate.NewPlan(layout)
		training.Plan.Weigh(p.labelWeights)
	}
	if p.Sampled {
		decoder, err := features.NewReader(f.Plan, f.State.Cleared(0)).Bind(f.data.Schema(), f.options.Exclude)
		if err != nil {
			return err
		}
		p.summed = features.Counter(linalg.Pick(p.sample.Columns, p.targets))
		training.Rows = f.chunks(f.data, decoder, p.Ensemble, p.summed)
	}
	outcomes, err := p.Train(training)
	if err != nil {
		return err
	}
	plan, optimism, plain := training.Plan, 1.0, []float64(nil)
	if p.study != nil {
		auto.Weigh(p.Ensemble, plan, outcomes)
		if p.Members[0].View == auto.Plain {
			plain = outcomes[0].Predicted.Row(0)
		}
		outcomes = p.Prune(outcomes)
		optimism = p.study.Optimism(p.Ensemble)
	}
	p.GapScale = max(1, plan.GapScale)
	for t := range p.Targets {
		stated := &f.Stated.Targets[f.place(p.Targets[t].Name)]
		if len(plan.Folds) > 0 && !f.options.NoValidate {
			f.calibrate(p, t, plan, outcomes, optimism, plain)
		}
		f.describe(stated, p, t, outcomes[p.Leader()], layout.Independent)
	}
	if f.options.NoValidate {
		return nil
	}
	if err := p.MeasureNovelty(training.Names); err != nil {
		return err
	}
	moves, err := p.Influence(f.team, f.Plan)
	for t := 0; err == nil && t < len(p.Targets); t++ {
		stated := &f.Stated.Targets[f.place(p.Targets[t].Name)]
		f.rankInputs(stated, p, moves.Row(t))
		f.allowForLapses(stated, &p.Targets[t], moves.Row(t))
	}
	return err
}

// allowForLapses adds the error of carrying inputs that are fresh at the labels. A shuffled input has
// lost all of its correlation, and moves predictions by moves in mean square.
func (f *fitter) allowForLapses(stated *TargetSummary, target *ensemble.Target, moves []float64) {
	var lapse float64
	for j, move := range moves {
		lapse += min(move, 4) * f.found.Lapse(j, f.place(target.Name))
	}
	if target.Calibration == nil || !(lapse > 0) {
		return
	}
	target.Calibration.Lapse = lapse
	for _, e := range []*float64{stated.Error.Gaps, stated.Error.Later} {
		if e != nil {
			*e = min(math.Hypot(*e, target.Scale*math.Sqrt(lapse)), math.MaxFloat64)
		}
	}
}

// calibrate states a target's errors and sets its intervals. plain, if set, are the held-out
// predictions of the view without memory.
func (f *fitter) calibrate(p *problem, t int, plan *validate.Plan, outcomes []ensemble.Outcome, optimism float64, plain []float64) {
	target, labelled := &p.Targets[t], p.Labelled()
	stated, y := &f.Stated.Targets[f.place(target.Name)], linalg.Pick(p.Y.Row(t), labelled)
	baseline := plan.Baseline(y, linalg.Pick(p.Weights, labelled))
	target.Baseline = plan.Loss(plan.Later, baseline, y)
	errorsOf := func(predicted []float64) (e Errors) {
		root := func(loss float64) *float64 { return new(min(target.Scale*math.Sqrt(loss), math.MaxFloat64)) }
		later := plan.Estimate(plan.Later, predicted, y, target.Baseline, optimism).Loss
		if plan.Gaps.Len() > 0 {
			gaps := plan.Estimate(plan.Gaps, predicted, y, target.Baseline, optimism).Loss
			// What lies beyond the labels is no easier than what lies between them.
			e.Gaps, later = root(gaps), max(later, gaps)
		}
		e.Later, e.Baseline = root(later), root(target.Baseline)
		return e
	}
	predicted := p.Blend(plan, outcomes, t, baseline)
	target.Calibration = plan.Calibrate(predicted, y, target.Baseline, optimism)
	if p.study == nil { // without drift, nothing says that the error goes on falling towards a label
		target.Calibration.Nearest = min(slices.Min(plan.Distances), plan.Horizon)
	}
	if stated.Error = errorsOf(predicted); plain != nil && slices.ContainsFunc(p.Members, func(m ensemble.Member) bool { return m.Reach > 0 }) {
		stated.WithoutMemory = new(errorsOf(plain))
	}
	for _, i := range linalg.Spread(len(predicted), 3000) {
		row, forward := p.X.Row(labelled[plan.Rows[i]]), 0.0
		if i < plan.Later.To && !plan.Independent {
			forward = 1
		}
		target.HeldOut.Append([]float64{row[drift.TimeColumn], row[drift.GroupColumn], target.Centre + target.Scale*y[plan.Rows[i]], target.Value(predicted[i]), forward})
	}
}
