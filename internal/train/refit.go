package train

import (
	"cmp"
	"slices"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/validate"
	"github.com/mercer/mercer/note"
)

// The steps here give a model more rows without tuning it.

func unvalidated(options solve.Options, names []string) setting {
	return setting{Options: options, names: names, plan: new(validate.Plan)}
}

// ProblemOf returns what an ensemble's store needs in order to take more rows.
func ProblemOf(e model.Ensemble, options solve.Options, names []string) labels.Problem {
	problem, _ := unvalidated(options, names).problem(&e)
	return problem
}

// defaultCentres is how many WithCentres takes, unless the options ask for a number.
const defaultCentres = 1000

// WithCentres returns the ensemble with centres for every member, so that it can keep sums. Those that
// a member has stay, unless the options ask for a number and the member is an approximation.
func WithCentres(e model.Ensemble, options solve.Options, names []string) (model.Ensemble, error) {
	problem := ProblemOf(e, options, names)
	e.Members = slices.Clone(e.Members)
	for i := range e.Members {
		m := &e.Members[i]
		if m.Centres.Count > 0 && (options.Centres == 0 || m.Solver == solve.Exact) {
			continue
		}
		system := problem.Equations[i].System(e.Store.Set(), e.Store.Totals())
		centres, err := solve.ChooseCentres(system, problem.Options, cmp.Or(options.Centres, defaultCentres))
		if err != nil {
			return e, err
		}
		m.Centres = centres
		m.Solver = solve.Nystrom
	}
	return e, nil
}

// RefitWork estimates the flops of Refit on the rows that a model holds, for choosing a device.
func RefitWork(c model.Content) (flops float64) {
	for _, e := range c.Ensembles {
		for _, m := range e.Members {
			flops += solve.Work(m.Kernel, int64(e.Store.Set().Len()), m.Centres.Count)
		}
	}
	return flops
}

// Refit solves every ensemble again after its store has changed, and brings the summary up to date.
func Refit(c model.Content, options solve.Options) (model.Content, error) {
	c.Ensembles = slices.Clone(c.Ensembles)
	c.Summary.Targets = slices.Clone(c.Summary.Targets)
	for i := range c.Ensembles {
		if err := refit(&c, i, options); err != nil {
			return c, err
		}
	}
	return c, c.CheckFinite()
}

// refit does so for one ensemble, of content whose lists are its own.
func refit(c *model.Content, i int, options solve.Options) error {
	s, e := unvalidated(options, c.Plan.Names()), c.Ensembles[i]
	s.Probe = true
	if e.Estimator.Screens {
		if err := rescreen(s.Team, c, &e); err != nil {
			return err
		}
	}
	f, err := s.solveAgain(e)
	if err != nil {
		return err
	}
	c.Ensembles[i] = f.Ensemble
	labelled := f.Store.Totals().Labels
	for _, name := range f.Names() {
		stated := &c.Summary.Targets[c.Index(name)]
		stated.EffectiveLabels *= float64(labelled) / max(1, float64(stated.Labelled))
		stated.Labelled = labelled
		c.Summary.Notes = c.Summary.Notes.With(f.describeSolution(stated)...)
	}
	return nil
}

// ordinary is the standardised labels by which others are judged, where it is not known which are new.
var ordinary = labels.Range{Low: -2.5, High: 2.5}

// rescreen takes the weight off the slips and the odd runs among the labels that sums have kept, and
// says if the others call for tuning.
func rescreen(team parallel.Team, c *model.Content, e *model.Ensemble) (err error) {
	set, target := e.Store.Suspects(), e.Targets[0].Target
	s, err := screen(team, *c, e.Leader(), set, func(i int) bool { return ordinary.Holds(set.Y.Row(0)[i]) })
	if err != nil {
		return err
	}
	var odd []int
	if target.Tied < 1 { // of two values, neither is in the wrong units
		odd = s.odd(e.Estimator.Policy)
	}
	sound := set.Pick(without(set.Len(), odd))
	judged, err := doubt(team, labels.Holding(sound), *e.Leader(), c.Plan.Names())
	if err != nil {
		return err
	}
	slips := judged.Set().Doubted
	e.Store = e.Store.Doubting(slips)
	c.Summary.Notes = c.Summary.Notes.With(slices.Concat(oddNotes(*c, target, set.Pick(odd)), doubtedNotes(e, c.Plan, c.Memory))...)
	for _, i := range odd {
		slips = append(slips, set.Slip(i))
	}
	if len(odd) > 0 {
		e.Store = e.Store.Doubting(slips)
	}
	e.Targets = slices.Clone(e.Targets)
	e.Targets[0].Knees = target.Bounded(sound, e.Estimator.Policy).Knees
	if moved := newRange(c.Plan, judged.Set()); moved != "" {
		c.Summary.Notes.Add(note.NotTuned, "The model of {target} keeps sums, not rows, so it cannot be tuned again, though {reason}. A new fit may do better.", target.Name, moved)
	}
	return nil
}

func (s setting) solveAgain(e model.Ensemble) (f fit, err error) {
	e.Members = slices.Clone(e.Members)
	for i := range e.Members {
		if m := &e.Members[i]; m.Centres.Count == 0 {
			m.Solver = "" // another may suit the rows now
		}
	}
	if f, err = s.solve(e); err != nil || f.Novelty == nil {
		return f, err
	}
	f.Novelty, err = f.MeasureNovelty(s.names)
	return f, err
}
