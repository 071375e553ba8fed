// Package loops learns a recursion that imitates the target, where labels follow each other step by step.
// Run on the inputs alone, it gives a view a state on every row: of a resonance, say, or of a tank's level.
package loops

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A Run is successive steps that all have a label.
type Run struct {
	Drives linalg.Rows[float64] // a row for each step
	Y      []float64            // standardised
}

// A Found is a loop, whose Drives are columns of the runs and whose Witnesses are still to be chosen.
type Found struct {
	features.Loop
	// Flattery is the logarithm of the factor by which its squared errors are lower on the labels that fitted it.
	Flattery float64
	Left     float64 // its mean square miss on labels that were held out
}

const (
	// Order is the most past values that a loop reads. The first so many labels of a run start it.
	Order = 6
	// The runs are dealt into so many folds. The first chooses between loops, and all measure the chosen one.
	folds = 4
	// mostLeft is the share of the labels' variance that a loop may leave in them. Views without one do as well as that.
	mostLeft = 0.1
	// mostFlattery is that of a loop whose held-out misses are twice its own. It has learned its labels by heart.
	mostFlattery = 2 * math.Ln2
)

// A recipe is a kind of loop. A long one reads its drives' last steps. A short one leaves the past to their averages.
type recipe struct {
	order                int
	averages, multiplies bool
}

var recipes = []recipe{{Order, false, false}, {Order, false, true}, {2, true, false}, {2, true, true}}

// A search is for a loop on some runs, whose first taps drives are no averages.
type search struct {
	runs  []Run
	taps  int
	whole features.Loop
}

// Find returns the best loop for some runs, or nil if none serves. The first taps of their drives are
// delayed channels, and the rest are averages.
func Find(team parallel.Team, runs []Run, taps int) (*Found, error) {
	s := search{runs, taps, bounded(runs)}
	errors := make([]float64, len(recipes))
	if err := team.For(len(recipes), func(_, k int) { errors[k] = s.heldOut(team.Alone(), recipes[k], 0) }); err != nil {
		return nil, err
	}
	best, heldOut := recipes[floats.MinIdx(errors)], linalg.Filled(folds, floats.Min(errors))
	if !(heldOut[0] < mostLeft) {
		return nil, nil
	}
	var found *features.Loop
	err := team.For(folds, func(_, fold int) {
		if fold == 0 {
			found = s.fit(team.Alone(), best, runs)
		} else {
			heldOut[fold] = s.heldOut(team.Alone(), best, fold)
		}
	})
	if found == nil || err != nil {
		return nil, err
	}
	honest := stat.Mean(heldOut, nil)
	flattery := math.Log((honest + leastSquare) / (meanSquare(found, runs) + leastSquare))
	if !(honest < mostLeft && flattery < mostFlattery) {
		return nil, nil
	}
	return &Found{*found, max(0, flattery), honest}, nil
}

// heldOut returns the mean square miss, in one fold, of a recipe's loop on the others.
func (s search) heldOut(team parallel.Team, r recipe, fold int) float64 {
	var fitted, tested []Run
	for i, run := range s.runs {
		if i%folds == fold {
			tested = append(tested, run)
		} else {
			fitted = append(fitted, run)
		}
	}
	l := s.fit(team, r, fitted)
	if l == nil {
		return math.Inf(1)
	}
	return meanSquare(l, tested)
}

// fit returns a recipe's loop on some runs, or nil if it has none that forgets its start.
func (s search) fit(team parallel.Team, r recipe, runs []Run) *features.Loop {
	whole := s.whole
	whole.Order = r.order
	if !r.averages {
		whole.Drives = whole.Drives[:s.taps]
	}
	l, spare := draft(team, whole, runs, r.multiplies)
	if l == nil {
		return nil
	}
	refine(team, l, runs)
	for round := 0; round < mostProducts && grow(team, l, runs, spare); round++ {
		refine(team, l, runs)
	}
	l = trimmed(l)
	if l.Memory = memoryOf(l, s.runs); l.Memory == 0 {
		return nil
	}
	return l
}

// leastSquare is an error that counts as none.
const leastSquare = 1e-10

// bounded returns a loop without terms that has every column as a drive, and the runs' ranges as its bounds.
func bounded(runs []Run) features.Loop {
	l := features.Loop{Order: Order, Drives: linalg.Count(runs[0].Drives.Length)}
	rangeOf := func(values func(Run) []float64) [2]float64 {
		found := [2]float64{math.Inf(1), math.Inf(-1)}
		for _, run := range runs {
			found = [2]float64{min(found[0], slices.Min(values(run))), max(found[1], slices.Max(values(run)))}
		}
		return found
	}
	l.Bounds = append(l.Bounds, rangeOf(func(run Run) []float64 { return run.Y }))
	for _, column := range l.Drives {
		l.Bounds = append(l.Bounds, rangeOf(func(run Run) []float64 { return run.Drives.Column(column) }))
	}
	low, high := l.Bounds[0][0], l.Bounds[0][1]
	l.Low, l.High = limit(runs, low, high), limit(runs, high, low)
	return l
}

// limit returns how far a loop may go at one end of its labels. That is the end itself if they pile up
// there, as where a tank overflows, and otherwise half their range beyond it.
func limit(runs []Run, end, other float64) float64 {
	const near, piled = 0.005, 0.02 // shares of the range, and of the labels
	var there, all float64
	for _, run := range runs {
		for _, y := range run.Y {
			all++
			if math.Abs(y-end) <= near*math.Abs(end-other) {
				there++
			}
		}
	}
	if there > piled*all {
		return end
	}
	return end + (end-other)/2
}
