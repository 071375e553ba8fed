package train

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/kernel"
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
	// It also keeps two samples of about linearSampleCells, within limits on their rows. One tells what inputs
	// are usual. The other has held-out results, from which gains get their intervals.
	linearSampleCells                   = 1 << 17
	leastLinearSample, mostLinearSample = 200, 3000
)

// withoutLinearRows returns a fit's ensemble without most of its rows, if it is linear and they are many.
// Rows with times stay, since a late label is found by its time. So do those of a solver that needs all.
func (t Task) withoutLinearRows(plan *features.Plan, f Fitted) (_ model.Ensemble, err error) {
	e, set := f.Ensemble, f.Ensemble.Store.Set()
	if e.Members[0].Kernel.Kind != kernel.KindLinear || plan.Timed || labels.NeedsAllRows(t.Solver) {
		return e, nil
	}
	sums, known := f.solved.sums()
	width := len(plan.Features) + len(t.Survey.Targets)
	if !known || set.Len()*width <= mostLinearCells && e.Store.Whole() {
		return e, nil
	}
	count := min(max(linearSampleCells/width, leastLinearSample), mostLinearSample)
	e.Targets = slices.Clone(e.Targets)
	for k, target := range e.Targets {
		e.Targets[k].HeldOut = linalg.Pick(target.HeldOut, linalg.Spread(len(target.HeldOut), count))
	}
	sums.Sample = set.Pick(e.Targets[0].Sampled(set, set.Labelled(), count))
	e.Store = &sums
	if e.Novelty != nil { // which rests on the rows that are kept
		e.Novelty, err = e.MeasureNovelty(plan.Names())
	}
	return e, err
}

// sums returns the normal equations of a fit with one member, if its store or its solver has made them.
func (f fit) sums() (_ labels.Sums, known bool) {
	if sums, summed := f.Store.(*labels.Sums); summed {
		return *sums, true
	}
	normal := f.outcomes[0].Totals
	if normal == nil {
		return labels.Sums{}, false
	}
	normal = normal[:solve.TotalsLength(f.Members[0].Centres.Count, len(f.Targets))]
	return labels.Sums{Summed: f.Store.Set().Totals(), Normal: [][]float64{normal}}, true
}
