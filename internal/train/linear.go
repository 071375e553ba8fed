package train

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/solve"
)

// A linear kernel's normal equations are small, and hold all that its rows say. The steps here use that.

// A linearSearch gives an ensemble's held-out predictions at any λ, from one pass over its rows.
type linearSearch struct {
	*solve.Path
	ensemble model.Ensemble
	folding  folding
}

// newLinearSearch takes an ensemble with one member, whose system is primal. The caller must Close the search.
func (s setting) newLinearSearch(e model.Ensemble) (*linearSearch, error) {
	problem, folding := s.problem(&e)
	path, err := solve.NewPath(problem.Equations[0].System(e.Store.Set(), e.Store.Totals()), s.Options)
	return &linearSearch{path, e, folding}, err
}

func (l *linearSearch) heldOut(lambda float64) (rows, error) {
	e, totals := &l.ensemble, l.ensemble.Store.Totals()
	solution, err := l.At(lambda * e.Estimator.Weight(totals))
	if err != nil {
		return rows{}, err
	}
	member := e.Members[0]
	member.Centres = solution.Centres
	return l.folding.predict(e, &member, solution, &labels.Solved{Totals: totals})
}

const (
	// A linear model of a table with more than mostLinearCells, or 8 MB, keeps sums in place of its rows.
	mostLinearCells = 1 << 20
	// It also keeps a sample of about linearSampleCells, within limits on its rows, to tell what inputs are usual.
	linearSampleCells                   = 1 << 17
	leastLinearSample, mostLinearSample = 200, 600
)

// withoutLinearRows returns a fit's ensemble without most of its rows, if it is linear and they are many.
// Rows with times stay, since a late label is found by its time. So do those of a solver that needs all.
func (t Task) withoutLinearRows(plan *features.Plan, f Fitted) (_ model.Ensemble, err error) {
	e, normal, set := f.Ensemble, f.solved.outcomes[0].Totals, f.Ensemble.Store.Set()
	if normal == nil || !e.Store.Whole() || plan.Timed || labels.NeedsAllRows(t.Solver) {
		return e, nil
	}
	width := len(plan.Features) + len(t.Survey.Targets)
	if set.Len()*width <= mostLinearCells {
		return e, nil
	}
	labelled, count := set.Labelled(), min(max(linearSampleCells/width, leastLinearSample), mostLinearSample)
	e.Store = &labels.Sums{
		Sample: set.Pick(linalg.Pick(labelled, linalg.Spread(len(labelled), count))),
		Summed: set.Totals(),
		Normal: [][]float64{normal[:solve.TotalsLength(e.Members[0].Centres.Count, len(e.Targets))]},
	}
	e.Targets = slices.Clone(e.Targets)
	for k, target := range e.Targets {
		e.Targets[k].HeldOut = linalg.Pick(target.HeldOut, linalg.Spread(len(target.HeldOut), count))
	}
	if e.Novelty != nil { // which rests on the rows that are kept
		e.Novelty, err = e.MeasureNovelty(plan.Names())
	}
	return e, err
}
