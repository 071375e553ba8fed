// Package validate lays out folds that respect the order of rows, and turns any fit's held-out
// predictions into errors and intervals.
package validate

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
)

type rows = linalg.Rows[float64]

// A Layout is where the labels lie. Only the rows' times and series are read.
type Layout struct {
	Labels, Blanks rows // the blanks may be a sample
	Independent    bool
	Buffer         float64 // the time over which rows resemble each other
	Folds          int     // 0 to choose
	// Fits is how many folds of each kind the solver can afford, or 0 if it has closed forms.
	Fits int
	// Untested, unless it is nil, marks the labels against which no error can be measured.
	Untested []bool
}

// A Plan is the folds that estimate the two errors.
type Plan struct {
	Folds []solve.Fold
	// Rows, Distances and Weights are for the scored rows, fold after fold: each row's index, its
	// time from the nearest label that the fit saw, and its share in its part's error.
	Rows               []int
	Distances, Weights []float64
	Later, Gaps        Part
	Independent        bool // then the two parts are one
	// Horizon is how far ahead Later looks, and GapScale how far a typical blank is from a label.
	Horizon, GapScale float64

	labelWeights []float64 // nil if all are 1
}

// A Part is the scored rows From to To−1.
type Part struct{ From, To int }

// Len is the number of scored rows.
func (p Part) Len() int { return p.To - p.From }

// Of returns the part's values.
func (p Part) Of(values []float64) []float64 { return values[p.From:p.To] }

const (
	// fewestLabels leaves two to fit on and one to score.
	fewestLabels = 3
	// The rest were set by judgement.
	defaultFolds = 5
	// independentFolds are more, since they need no buffer and each then keeps nine labels in ten.
	independentFolds = 10
	// enoughForOneFold is the number of independent labels of which one fold gives the error well enough.
	enoughForOneFold = 3000
	// horizonsInSpan sets how far ahead later rows are taken to lie, against the labels' span.
	horizonsInSpan = 3
	// rampsInHorizon sets the distance from which a held-out label counts in full as a later row.
	rampsInHorizon = 6
	// leastDistance gives some weight to a label at the very time of another.
	leastDistance = 1e-9
)

// NewPlan returns the folds for a layout. Fewer than three labels get none.
func NewPlan(l Layout) *Plan {
	p := &Plan{GapScale: 1, Horizon: 1, Independent: l.Independent}
	switch {
	case l.Labels.Count < fewestLabels:
	case l.Independent:
		p.planIndependent(l)
	default:
		p.planLater(l)
		if l.Blanks.Count > 0 {
			p.planGaps(l)
		}
	}
	return p
}

func (p *Plan) planIndependent(l Layout) {
	folds := l.blocks(independentFolds)
	if l.Folds == 0 && (l.Labels.Count > enoughForOneFold || l.Fits == 1) {
		folds = []solve.Fold{l.lastBlock()}
	}
	p.Later = p.add(l, folds)
	if l.Blanks.Count > 0 {
		p.Gaps = p.Later
	}
	clear(p.Distances)
	p.normalise(p.Later)
}

func (p *Plan) planLater(l Layout) {
	p.Horizon = max(1, l.span()/horizonsInSpan)
	p.Later = p.add(l, l.forward(p.Horizon))
	// Rows after a log are mostly far from its last label, however close labels are to each other.
	ramp := p.Horizon / rampsInHorizon
	for i := p.Later.From; i < p.Later.To; i++ {
		p.Weights[i] = min(1, (p.Distances[i]+leastDistance)/ramp)
	}
	p.normalise(p.Later)
}

func (p *Plan) planGaps(l Layout) {
	timeline := drift.NewTimeline(l.Labels)
	wanted := make([]float64, l.Blanks.Count)
	for i := range wanted {
		wanted[i] = timeline.Around(l.Blanks.Row(i)).Distance()
	}
	slices.Sort(wanted)
	upperQuartile := wanted[len(wanted)*3/4]
	p.GapScale = max(1, min(upperQuartile, p.Horizon))
	p.Gaps = p.add(l, l.holes(timeline, wanted))
	matchDistances(p.Gaps.Of(p.Weights), p.Gaps.Of(p.Distances), wanted)
	p.normalise(p.Gaps)
}

// Blocked returns the plan for tuning, whose one part is contiguous folds.
func Blocked(l Layout) *Plan {
	p := &Plan{}
	p.Later = p.add(l, l.blocks(defaultFolds))
	p.normalise(p.Later)
	return p
}

func (l Layout) time(i int) float64   { return l.Labels.Row(i)[drift.TimeColumn] }
func (l Layout) series(i int) float64 { return l.Labels.Row(i)[drift.GroupColumn] }

// span is the time from the earliest label to the latest.
func (l Layout) span() float64 {
	times := l.Labels.Column(drift.TimeColumn)
	return slices.Max(times) - slices.Min(times)
}

// neighbours are the labels of one's own series on either side of it.
type neighbours struct{ before, after int }

// none stands for the neighbour of a label that has none.
const none = -1

func (l Layout) neighbours() []neighbours {
	all := slices.Repeat([]neighbours{{none, none}}, l.Labels.Count)
	latest := map[float64]int{} // by series
	for i := range all {
		if j, ok := latest[l.series(i)]; ok {
			all[i].before = j
			all[j].after = i
		}
		latest[l.series(i)] = i
	}
	return all
}

// distance is the time from a label to the nearer of two others, and infinite if there is none.
func (l Layout) distance(i int, to neighbours) float64 {
	distance := math.Inf(1)
	for _, j := range []int{to.before, to.after} {
		if j != none {
			distance = min(distance, math.Abs(l.time(j)-l.time(i)))
		}
	}
	return distance
}

// tested returns the folds without the untested labels among those that they score, unless that leaves hardly any.
func (l Layout) tested(folds []solve.Fold) []solve.Fold {
	if l.Untested == nil {
		return folds
	}
	var kept []solve.Fold
	scored := 0
	for _, fold := range folds {
		fold.Scored = slices.DeleteFunc(slices.Clone(fold.Scored), func(i int) bool { return l.Untested[i] })
		scored += len(fold.Scored)
		if len(fold.Scored) > 0 {
			kept = append(kept, fold)
		}
	}
	if scored < fewestLabels {
		return folds
	}
	return kept
}

// add appends folds, and measures each scored row's distance from the labels that remain.
func (p *Plan) add(l Layout, folds []solve.Fold) Part {
	folds = l.tested(folds)
	from := len(p.Rows)
	adjacent := l.neighbours()
	kept := make([]neighbours, len(adjacent)) // the nearest that the fold keeps
	lastFold := linalg.Filled(len(adjacent), none)
	for f, fold := range folds {
		isOut := func(i int) bool { return i != none && lastFold[i] == f }
		for _, i := range fold.Out {
			lastFold[i] = f
			kept[i] = adjacent[i]
			if j := adjacent[i].before; isOut(j) {
				kept[i].before = kept[j].before
			}
		}
		for _, i := range slices.Backward(fold.Out) {
			if j := adjacent[i].after; isOut(j) {
				kept[i].after = kept[j].after
			}
		}
		for _, i := range fold.Scored {
			p.Rows = append(p.Rows, i)
			p.Distances = append(p.Distances, l.distance(i, kept[i]))
			p.Weights = append(p.Weights, 1)
		}
	}
	p.Folds = append(p.Folds, folds...)
	return Part{From: from, To: len(p.Rows)}
}

func (p *Plan) normalise(part Part) {
	var total float64
	for _, w := range part.Of(p.Weights) {
		total += w
	}
	linalg.Scale(part.Of(p.Weights), 1/total)
}

// Weigh gives each scored row its label's weight as well.
func (p *Plan) Weigh(weights []float64) {
	p.labelWeights = weights
	linalg.Multiply(p.Weights, p.Weights, linalg.Pick(weights, p.Rows))
	p.normalise(p.Later)
	p.normalise(p.Gaps)
}

// inLogOrder lists a part's scored rows in the order of their labels.
func (p *Plan) inLogOrder(part Part) []int {
	order := linalg.Count(part.To)[part.From:]
	slices.SortStableFunc(order, func(a, b int) int { return p.Rows[a] - p.Rows[b] })
	return order
}

// trust is how much of a whole label one counts as.
func (p *Plan) trust(label int) float64 {
	if p.labelWeights == nil {
		return 1
	}
	return min(1, p.labelWeights[label])
}

// distinct returns the values in ascending order, each once.
func distinct[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
