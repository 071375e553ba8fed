package mercer

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/internal/solve"
)

func (f *fitter) beginSummary() {
	schema, plan := f.data.Schema(), f.found.Plan(features.Raw)
	f.Stated = Summary{Rows: f.found.Rows, Group: plan.Group, Features: []string{}, Ignored: []Ignored{}, Warnings: append([]string{}, f.Stated.Warnings...), Level: f.Level}
	if schema.HasTime() {
		f.Stated.Time = new(schema.TimeName())
	}
	for _, column := range schema.Columns {
		if slices.ContainsFunc(plan.Inputs, func(input features.Input) bool { return input.Name == column.Name }) {
			f.Stated.Features = append(f.Stated.Features, column.Name)
		}
	}
	for _, ignored := range f.found.Ignored {
		f.Stated.Ignored = append(f.Stated.Ignored, Ignored(ignored))
	}
	for _, t := range f.found.Targets {
		f.Stated.Targets = append(f.Stated.Targets, TargetSummary{Name: t.Name, Method: f.options.Method})
	}
	for _, doubt := range f.found.Doubts() {
		f.warn("%s", doubt)
	}
	if len(f.options.Exclude) > 0 {
		f.warn("--exclude kept %s out of training and memory.", phrase.Counted(f.found.Excluded, "row"))
	}
}

// describe fills in a target's summary, once its problem is solved. outcome is the leading member's.
func (f *fitter) describe(stated *TargetSummary, p *problem, t int, outcome ensemble.Outcome, independent bool) {
	s, target, leader := p.sample, p.Targets[t], p.Members[p.Leader()]
	wild := int64(len(p.wild))
	if p.summed != nil {
		wild = p.summed.Wild
	}
	stated.Labelled, stated.Unlabelled = s.Labels-wild, s.Unlabelled
	stated.EffectiveLabels, stated.EffectiveDimension = float64(stated.Labelled), outcome.Dimension
	if !independent {
		stated.EffectiveLabels /= p.Dependence(f.team, f.Plan.Names(), t, outcome.Smoothed)
	}
	if held := f.found.Targets[f.place(target.Name)].Held; held > 0 {
		stated.EffectiveLabels = min(stated.EffectiveLabels, float64(stated.Labelled)/float64(held))
	}
	f.describeSolution(stated, p.Ensemble, outcome.Solution)
	if stated.Kernel = leader.Kernel.String(); p.study == nil && len(leader.Kernel.Lengthscales) == 1 {
		stated.Lengthscale = leader.Kernel.Lengthscales[0]
	}
	for i := 0; p.study != nil && i < len(p.Members); i++ {
		stated.Views = append(stated.Views, View{p.Members[i].View, p.Members[i].Gaps, p.Members[i].Later})
	}
	f.noteUnused(target.Name, s, wild)
	f.noteDoubted(p.Ensemble)
	if beyond := p.Beyond(t); beyond > 0 && !target.Piled {
		f.warn("--range does not hold %s of %s.", phrase.Counted(int64(beyond), "label"), target.Name)
	}
	switch e := stated.Error; {
	case f.options.NoValidate:
	case e.Later == nil:
		f.warn("%s has too few labels to estimate an error or intervals.", target.Name)
	case *e.Baseline > 0 && *e.Later > 0.97**e.Baseline:
		f.warn("The inputs say nothing about %s on later rows: its mean does as well.", target.Name)
	}
	if f.options.Smoothness != 0 {
		f.describeSchedule(stated)
	}
}

func (c *content) describeSolution(stated *TargetSummary, e *ensemble.Ensemble, solution *solve.Solution) {
	leader := e.Members[e.Leader()]
	stated.Solver, stated.Lambda, stated.Centres = Solver(leader.Solver), e.Lambda, 0
	stated.Iterations, stated.Residual = solution.Iterations, solution.Residual
	weight := e.Totals.LabelWeight
	switch e.Method {
	case ensemble.Auto:
		stated.Lambda = leader.Noise / weight
	case ensemble.Semi:
		weight += e.Totals.BlankWeight
	}
	if stated.Solver == Nystrom {
		stated.Centres = leader.Centres.Count
		if solution.Reason != "" {
			c.warn("%s is a Nyström approximation: %s.", stated.Name, solution.Reason)
		}
	}
	if e.Sampled && len(leader.Drift) > 0 {
		c.warn("Size limits the drift of %s to %d of its labels.", stated.Name, e.X.Count)
	}
	if stated.ExtraLambda = solution.ExtraNoise / weight; stated.ExtraLambda > 0 {
		c.warn("The system for %s is singular, so the penalty λ was raised by %.2g, the least that works.", stated.Name, stated.ExtraLambda)
	}
}

func (f *fitter) describeSchedule(stated *TargetSummary) {
	schedule, _ := f.options.schedule(stated.Labelled) // the grid has checked it
	stated.Rate = schedule.Rate
	if f.options.Method != Semi {
		return
	}
	stated.EnoughUnlabelled = new(!schedule.Overflow && stated.Unlabelled >= schedule.Unlabelled)
	switch {
	case schedule.Overflow:
		f.warn("Tong and Ng's theorem asks for 10^%.0f unlabelled rows for %s, and the log has only %d.", schedule.Log10Rows, stated.Name, stated.Unlabelled)
	case *stated.EnoughUnlabelled:
		f.warn("Tong and Ng's theorem asks for %d unlabelled rows for %s, and the log has enough: %d.", schedule.Unlabelled, stated.Name, stated.Unlabelled)
	default:
		f.warn("Tong and Ng's theorem asks for %d unlabelled rows for %s, and the log has only %d.", schedule.Unlabelled, stated.Name, stated.Unlabelled)
	}
}

// rankInputs says how much each input moves a target's predictions, and through what delay.
func (f *fitter) rankInputs(stated *TargetSummary, p *problem, moves []float64) {
	total := floats.Sum(moves)
	for j, move := range moves {
		input := Input{Name: f.Plan.Inputs[j].Name}
		if total > 0 && !math.IsInf(total, 1) {
			input.Importance = move / total
		}
		if p.study != nil {
			input.Delay, input.HalfLife = p.study.LagOf(j)
		}
		stated.Inputs = append(stated.Inputs, input)
	}
	slices.SortStableFunc(stated.Inputs, func(a, b Input) int { return cmp.Compare(b.Importance, a.Importance) })
}
