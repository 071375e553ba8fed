package ensemble

import (
	"errors"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
)

// work bounds the flops that the sums over all rows take, unless more centres are asked for.
const work = 5e12

// trainOnSums chooses centres on the sample X, where a member has none, and then sums over all rows.
func (t *trainer) trainOnSums() ([]Outcome, error) {
	rowCount := float64(t.Totals.Labels)
	if t.Method == Semi {
		rowCount *= 1 + t.Totals.BlankWeight/t.Totals.LabelWeight
	}
	reasons := make([]string, len(t.Members))
	for i := range t.Members {
		if m, o := &t.Members[i], t.Options; m.Centres.Count == 0 {
			o.Team, o.Solver, o.Probe = t.Team.Watched(nil), solve.Nystrom, false
			o.MostCentres = max(96, int(math.Sqrt(work/rowCount/float64(len(t.Members)))))
			solution, err := solve.Solve(t.system(m, t.OwnTotals()), o)
			if err != nil {
				return nil, err
			}
			m.Centres, reasons[i] = solution.Centres, solution.Reason
			t.Orthonormal = t.Orthonormal || solution.Solver == solve.Nystrom && t.Method != Auto && t.system(m, t.OwnTotals()).IsDelicate()
		}
	}
	sums, err := t.sum()
	if err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(t.Members))
	for i := range t.Members {
		m := &t.Members[i]
		solution, err := sums[i].Solve(t.system(m, t.Totals), t.Options)
		if err != nil {
			return nil, err
		}
		solution.Reason = reasons[i]
		if outcomes[i], err = t.adopt(m, solution, t.Totals); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

// sum adds the training's rows to each member's sums. A row is in the folds of the row of X nearest
// in time.
func (t *trainer) sum() ([]*solve.Sums, error) {
	sums, folded := make([]*solve.Sums, len(t.Members)), solve.Masks(t.folds, t.X.Count)
	if t.Rows == nil {
		t.Rows = func(func(Chunk) error) error { return nil }
	}
	for i := range t.Members {
		var err error
		if sums[i], err = solve.NewSums(t.system(&t.Members[i], t.Totals), t.Options, false); err == nil && t.Orthonormal {
			err = sums[i].Orthonormalise(t.Team.Watched(nil))
		}
		if err != nil {
			return nil, err
		}
		if t.Members[i].Sums != nil {
			sums[i].Include(t.Members[i].Sums)
		}
	}
	t.blanked = make([]float64, len(t.shares))
	known := t.labelled // in semi, an unlabelled row is in no fold
	timeline := drift.NewTimeline(t.Places())
	err := t.Rows(func(c Chunk) error {
		masks := make([]uint64, c.X.Count)
		for i := 0; len(t.folds) > 0 && i < len(masks); i++ {
			masks[i] = folded[known[timeline.Around(c.X.Row(i)).Nearest()]]
			for f := range t.blanked {
				if masks[i]>>f&1 == 1 && !math.IsNaN(c.Y.Row(i)[0]) {
					t.blanked[f] += c.Weights[i]
				}
			}
		}
		y := c.Y.Transposed()
		for i := range t.Members {
			if err := sums[i].Add(t.Team.Watched(nil), c.X, t.sides(&t.Members[i], y, masks), c.Weights, masks); err != nil {
				return err
			}
		}
		return nil
	})
	for i := range t.Members {
		t.Members[i].Sums = sums[i].Totals(len(t.Targets))
	}
	return sums, err
}

// Sum adds the training's rows to a sampled ensemble's sums, and solves nothing.
func (e *Ensemble) Sum(training Training) error {
	_, err := e.trainer(training).sum()
	return err
}

// summaryCentres is how many centres FixCentres takes by default.
const summaryCentres = 1000

// FixCentres gives centres to the members that have none, so that they can keep sums.
func (e *Ensemble) FixCentres(training Training) (err error) {
	t, count := e.trainer(training), training.Centres
	if count == 0 {
		count = summaryCentres
	}
	for i := range e.Members {
		if m := &e.Members[i]; err == nil && (m.Centres.Count == 0 || training.Centres > 0 && m.Solver != solve.Exact) {
			m.Solver = solve.Nystrom
			m.Centres, err = solve.ChooseCentres(t.system(m, e.Totals), t.Options, count)
		}
	}
	return err
}

// ToSums turns an ensemble that holds all its rows into one that keeps sums.
func (e *Ensemble) ToSums(training Training) error {
	if err := e.FixCentres(training); err != nil {
		return err
	}
	e.Sampled = true
	training.Rows = func(yield func(Chunk) error) error { return yield(Chunk{e.X, e.Y.Transposed(), e.Weights}) }
	return e.Sum(training)
}

// Split returns an ensemble, still to be solved, for each target.
func (e *Ensemble) Split() (parts []*Ensemble) {
	for t := range e.Targets {
		part := e.Subset(linalg.Count(e.X.Count), []int{t})
		part.X, part.Weights = e.X.Pick(linalg.Count(e.X.Count)), linalg.Pick(e.Weights, linalg.Count(e.X.Count))
		part.Thinning, part.Novelty, part.Orthonormal, part.Doubted = e.Thinning, e.Novelty, e.Orthonormal, e.Doubted
		for i, m := range part.Members {
			if count := m.Centres.Count; m.Sums != nil {
				gram := solve.TotalsLength(count, 0)
				part.Members[i].Sums = slices.Concat(m.Sums[:gram], m.Sums[gram+t*count:][:count])
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// Empty forgets every row of an ensemble whose members have centres, and makes it keep sums.
func (e *Ensemble) Empty() {
	e.X, e.Y, e.Weights, e.Totals, e.Sampled, e.Thinning = rows{}, rows{}, nil, features.Totals{}, true, 0
	e.Doubted = nil
	e.Orthonormal = true // parts may be added in any order
	for i := range e.Members {
		m := &e.Members[i]
		m.Sums, m.Coefficients, m.DriftCoefficients = nil, rows{}, rows{}
	}
}

// Add includes the sums and the rows of another ensemble with the same members.
func (e *Ensemble) Add(other *Ensemble) error {
	if len(e.Targets) != len(other.Targets) || !slices.EqualFunc(e.Members, other.Members, func(a, b Member) bool { return len(a.Sums) == len(b.Sums) && a.Centres.Length == b.Centres.Length }) {
		return errors.New("the summaries have different centres")
	}
	for i, m := range other.Members {
		linalg.Axpy(e.Members[i].Sums, 1, m.Sums)
	}
	for t, theirs := range other.Targets {
		mine := &e.Targets[t]
		mine.Floor, mine.Ceiling = min(mine.Floor, theirs.Floor), max(mine.Ceiling, theirs.Ceiling)
	}
	e.Totals.Add(other.Totals, 1)
	e.Thinning = max(e.Thinning, other.Thinning)
	intake := e.Intake(true)
	intake.Add(Chunk{other.X, other.Y.Transposed(), other.Weights})
	intake.Close()
	return nil
}
