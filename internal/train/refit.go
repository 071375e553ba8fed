package train

import (
	"cmp"
	"slices"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/validate"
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

// Refit solves every ensemble again after its store has changed, and brings the summary up to date.
func Refit(c model.Content, options solve.Options) (model.Content, error) {
	s := unvalidated(options, c.Plan.Names())
	s.Probe = true
	c.Ensembles = slices.Clone(c.Ensembles)
	c.Summary.Targets = slices.Clone(c.Summary.Targets)
	for i, e := range c.Ensembles {
		f, err := s.solveAgain(e)
		if err != nil {
			return c, err
		}
		c.Ensembles[i] = f.Ensemble
		c.Summary.Notes = c.Summary.Notes.With(doubtedNotes(&f.Ensemble, c.Plan, c.Memory)...)
		labelled := f.Store.Totals().Labels
		for _, name := range f.Names() {
			stated := &c.Summary.Targets[c.Index(name)]
			stated.EffectiveLabels *= float64(labelled) / max(1, float64(stated.Labelled))
			stated.Labelled = labelled
			c.Summary.Notes = c.Summary.Notes.With(f.describeSolution(stated)...)
		}
	}
	return c, c.CheckFinite()
}

func (s setting) solveAgain(e model.Ensemble) (f fit, err error) {
	e.Members = slices.Clone(e.Members)
	for i := range e.Members {
		if m := &e.Members[i]; m.Centres.Count == 0 {
			m.Solver = "" // another may suit the rows now
		}
	}
	if e.Estimator.Screens {
		if e.Store, err = doubt(s.Team, e.Store, *e.Leader(), s.names); err != nil {
			return f, err
		}
	}
	if f, err = s.solve(e); err != nil || f.Novelty == nil {
		return f, err
	}
	f.Novelty, err = f.MeasureNovelty(s.names)
	return f, err
}
