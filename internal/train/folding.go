package train

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/solve"
)

// A folding is how an estimator's held-out predictions come from its one solve.
type folding interface {
	// overRows returns the plan's folds over all the rows of the set.
	overRows() []solve.Fold
	// forSolver returns the folds that the solver is to leave out, and the masks for addSides on the set.
	forSolver() ([]solve.Fold, []uint64)
	addSides(s *sides, masks []uint64)
	// predict returns a row for each target, in the plan's order.
	predict(*model.Ensemble, *model.Member, *solve.Solution, *labels.Solved) (rows, error)
}

func (s setting) newFolding(e *model.Ensemble) folding {
	set := e.Store.Set()
	left := leavingOut{setting: s, folds: s.plan.Folds}
	if len(left.folds) == 0 {
		return left
	}
	labelled := set.Labelled()
	weights := linalg.Pick(set.Weights, labelled)
	for target := range e.Targets {
		means := make([]float64, len(left.folds))
		if s.recentre {
			means = s.plan.Means(linalg.Pick(set.Y.Row(target), labelled), weights)
		}
		left.means = append(left.means, means)
	}
	if !e.Estimator.Blanks {
		return left
	}
	b := blanking{setting: s, means: left.means}
	total := set.Totals().LabelWeight
	for _, f := range left.folds {
		b.folds = append(b.folds, solve.Fold{Out: linalg.Pick(labelled, f.Out), Scored: linalg.Pick(labelled, f.Scored)})
		b.shares = append(b.shares, max(leastShare, 1-floats.Sum(linalg.Pick(weights, f.Out))/total))
	}
	b.masks = solve.Masks(b.folds, set.Len())
	return b
}

// leavingOut has the solver leave out each fold's rows. A fit is linear in its labels, so a side of
// ones gives each fold its own centring.
type leavingOut struct {
	setting
	folds []solve.Fold
	means [][]float64 // for each target and fold, of the labels that it keeps
}

func (l leavingOut) overRows() []solve.Fold              { return l.folds }
func (l leavingOut) forSolver() ([]solve.Fold, []uint64) { return l.folds, nil }

func (l leavingOut) addSides(s *sides, _ []uint64) {
	if l.recentre && len(l.folds) > 0 {
		s.add(0, func(int, float64) float64 { return 1 })
	}
}

func (l leavingOut) predict(e *model.Ensemble, _ *model.Member, solution *solve.Solution, _ *labels.Solved) (rows, error) {
	targets := len(e.Targets)
	predicted := linalg.NewRows[float64](targets, len(l.plan.Rows))
	at := 0
	for f, fold := range l.folds {
		for target := range targets {
			dst := predicted.Row(target)[at:][:len(fold.Scored)]
			copy(dst, solution.HeldOut.Row(target)[at:])
			if !l.recentre {
				continue
			}
			mean := l.means[target][f]
			for i, one := range solution.HeldOut.Row(targets)[at:][:len(dst)] {
				dst[i] += mean * (1 - one)
			}
		}
		at += len(fold.Scored)
	}
	return predicted, nil
}

// blanking blanks each fold's labels and keeps its rows, so a fold is one more side for each target.
type blanking struct {
	setting
	folds  []solve.Fold
	masks  []uint64
	means  [][]float64
	shares []float64 // of the labels' weight, that each fold keeps
}

// leastShare stands for what rounding leaves where one fold has all but all of the weight.
const leastShare = 1e-12

func (b blanking) overRows() []solve.Fold              { return b.folds }
func (b blanking) forSolver() ([]solve.Fold, []uint64) { return nil, b.masks }

func (b blanking) addSides(s *sides, masks []uint64) {
	for f := range b.folds {
		for target, means := range b.means {
			s.add(target, func(i int, z float64) float64 {
				kept := float64(1 - masks[i]>>f&1)
				return kept * (z - means[f]) / b.shares[f]
			})
		}
	}
}

func (b blanking) predict(e *model.Ensemble, m *model.Member, solution *solve.Solution, solved *labels.Solved) (rows, error) {
	work := cpu.Or(b.Device).Open()
	defer work.Close()
	points := e.PointsIn(b.Team, work, m, b.names)
	targets, scale := len(e.Targets), gain(e.Estimator, solved.Totals)
	predicted := linalg.NewRows[float64](targets, len(b.plan.Rows))
	at := 0
	for f, fold := range b.folds {
		coefficients := solution.Coefficients.Slice((f+1)*targets, (f+2)*targets)
		values, err := points.Predict(b.Team, coefficients, e.Store.Set().X.Pick(fold.Scored))
		if err != nil {
			return rows{}, err
		}
		if solved.Blanked != nil { // the share that the sides took from the sample was only an estimate
			linalg.Scale(values.Data, b.shares[f]/max(leastShare, 1-solved.Blanked[f]/solved.Totals.LabelWeight))
		}
		for target := range targets {
			for i, v := range values.Row(target) {
				predicted.Row(target)[at+i] = scale*v + b.means[target][f]
			}
		}
		at += len(fold.Scored)
	}
	return predicted, nil
}
