package train

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/internal/train/views"
	"github.com/mercer/mercer/note"
)

// describe fills in the summary of a fit's target k, which has its errors, and returns the notes on it.
func (t Task) describe(stated *summary.Target, p *Proposal, c Candidate, f fit, r residuals, k int) (notes note.List) {
	unused := c.Tally.Unused
	unused.Wild += f.wild
	stated.Name = f.Targets[k].Name
	stated.Method = summary.Method(t.Estimator.Name)
	stated.Labelled = c.Tally.Labels - unused.Wild
	stated.Unlabelled = c.Tally.Unlabelled
	stated.EffectiveLabels = float64(stated.Labelled) / max(f.varianceFactor(r, k), copiesPerLabel(f.Store.Set()))
	t.describeMembers(stated, p.Plan, f)
	notes = slices.Concat(f.describeSolution(stated), unused.Notes(stated.Name), doubtedNotes(&f.Ensemble, p.Plan, p.Memory))
	return slices.Concat(notes, labNotes(&f.Ensemble), f.rangeNotes(k), t.skillNotes(stated), t.describeSchedule(stated))
}

func (t Task) describeMembers(stated *summary.Target, plan *features.Plan, f fit) {
	leader := f.Leader()
	stated.Kernel = leader.Kernel.String()
	if len(leader.Kernel.Lengthscales) == 1 {
		stated.Lengthscale = leader.Kernel.Lengthscales[0]
	}
	if !t.Estimator.Process {
		return
	}
	for _, m := range f.Members {
		stated.Views = append(stated.Views, summary.View{Name: m.View, Gaps: m.Gaps, Later: m.Later})
	}
	if t.Level == 0 || t.Survey == nil || len(plan.Inputs) < 2 {
		return
	}
	if inputs := giveaways(f.Store.Set(), plan); len(inputs) < len(plan.Inputs) {
		for _, j := range inputs {
			stated.Giveaways = append(stated.Giveaways, plan.Inputs[j].Name)
		}
	}
}

// describeSolution says how the leading member was solved.
func (f fit) describeSolution(stated *summary.Target) (notes note.List) {
	leader, solution := f.Leader(), f.outcomes[f.LeaderIndex()]
	weight := f.Estimator.Weight(f.Store.Totals())
	stated.Solver = summary.Solver(leader.Solver)
	stated.Lambda = f.Lambda + leader.Noise/weight
	stated.ExtraLambda = solution.ExtraNoise / weight
	stated.EffectiveDimension = solution.Dimension
	stated.Iterations = solution.Iterations
	stated.Residual = solution.Residual
	stated.Centres = 0
	if leader.Solver == solve.Nystrom {
		stated.Centres = leader.Centres.Count
		if solution.Reason != "" {
			notes.Add(note.Approximation, "{target} is a Nyström approximation: {reason}.", stated.Name, solution.Reason)
		}
	}
	if !f.Store.Whole() && len(leader.Drift) > 0 {
		notes.Add(note.Approximation, "Size limits the drift of {target} to {count:label}.", stated.Name, f.Store.Set().Len())
	}
	if stated.ExtraLambda > 0 {
		notes.Add(note.Singular, "The system for {target} is singular, so the penalty λ was raised by {extra:figure}, the least that works.", stated.Name, stated.ExtraLambda)
	}
	return notes
}

// doubtedNotes names the labels that look like slips.
func doubtedNotes(e *model.Ensemble, plan *features.Plan, memory *features.Memory) (notes note.List) {
	if doubted := e.Store.Set().Doubted; len(doubted) > 0 {
		target, last := &e.Targets[0], doubted[len(doubted)-1]
		notes.Add(note.DoubtedLabels, "{count:label} of {target} got almost no weight, being contradicted by the others. The last is {value:figure}, at {time}.",
			len(doubted), target.Name, target.Original(last.Value), plan.Moment(last.Time, memory))
	}
	return notes
}

func (f fit) rangeNotes(k int) (notes note.List) {
	target, beyond := &f.Targets[k], 0
	for _, z := range f.Store.Set().Y.Row(k) {
		if target.IsBeyond(z) {
			beyond++
		}
	}
	if beyond > 0 && !target.Piled {
		notes.Add(note.OutOfRange, "{@Range} does not hold {count:label} of {target}.", beyond, target.Name)
	}
	return notes
}

func heavyRowNotes(weights []float64) (notes note.List) {
	const fewRows = 10 // of which one may well have half
	if len(weights) > fewRows && slices.Max(weights) > floats.Sum(weights)/2 {
		notes.Add(note.HeavyRow, "One row has over half of all the weight, so the fit and its stated errors are mostly that row's.")
	}
	return notes
}

func (t Task) skillNotes(stated *summary.Target) (notes note.List) {
	const noBetter = 0.97 // of the mean's error
	switch e := stated.Error; {
	case t.Level == 0:
	case e.Later == nil:
		notes.Add(note.FewLabels, "{target} has too few labels to estimate an error or intervals.", stated.Name)
	case *e.Baseline > 0 && *e.Later > noBetter**e.Baseline:
		notes.Add(note.NoSkill, "The inputs say nothing about {target} on later rows: its mean does at least as well.", stated.Name)
	}
	return notes
}

func (t Task) describeSchedule(stated *summary.Target) (notes note.List) {
	if t.Smoothness == 0 {
		return nil
	}
	schedule, _ := t.Schedule(stated.Labelled) // the grid has checked it
	stated.Rate = schedule.Rate
	if !t.Estimator.Blanks {
		return nil
	}
	stated.EnoughUnlabelled = new(!schedule.Overflow && stated.Unlabelled >= schedule.Unlabelled)
	switch {
	case schedule.Overflow:
		notes.Add(note.Theorem, "Tong and Ng's theorem asks for 10^{digits} unlabelled rows for {target}, and the log has only {count}.", math.Round(schedule.Log10Rows), stated.Name, stated.Unlabelled)
	case *stated.EnoughUnlabelled:
		notes.Add(note.Theorem, "Tong and Ng's theorem asks for {needed} unlabelled rows for {target}, and the log has enough: {count}.", schedule.Unlabelled, stated.Name, stated.Unlabelled)
	default:
		notes.Add(note.Theorem, "Tong and Ng's theorem asks for {needed} unlabelled rows for {target}, and the log has only {count}.", schedule.Unlabelled, stated.Name, stated.Unlabelled)
	}
	return notes
}

// ranked says how much each input moves a target's predictions, and through what delay.
func ranked(plan *features.Plan, lags map[int]views.Lag, moves []float64) (inputs []summary.Input) {
	total := floats.Sum(moves)
	for j, move := range moves {
		input := summary.Input{Name: plan.Inputs[j].Name, Delay: lags[j].Delay, HalfLife: lags[j].Reach() - float64(lags[j].Delay)}
		if total > 0 && !math.IsInf(total, 1) {
			input.Importance = move / total
		}
		inputs = append(inputs, input)
	}
	slices.SortStableFunc(inputs, func(a, b summary.Input) int { return cmp.Compare(b.Importance, a.Importance) })
	return inputs
}
