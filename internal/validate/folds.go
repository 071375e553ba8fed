// Package validate lays out folds that respect the order of rows, and turns any fit's held-out
// predictions into errors and intervals.
package validate

import (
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
}

// A Part is the scored rows From to To−1.
type Part struct{ From, To int }

// Len is the number of scored rows.
func (p Part) Len() int { return p.To - p.From }

// Of returns the part's values.
func (p Part) Of(values []float64) []float64 { return values[p.From:p.To] }

const defaultFolds = 5

// NewPlan returns the folds for a layout. Fewer than three labels get none.
func NewPlan(l Layout) *Plan {
	p, n := &Plan{GapScale: 1, Horizon: 1, Independent: l.Independent}, l.Labels.Count
	if n < 3 {
		return p
	}
	if l.Independent {
		folds := l.blocks(2 * defaultFolds)
		if l.Folds == 0 && (n > 3000 || l.Fits == 1) {
			last := linalg.Count(n)[l.cut(n-max(1, n/10), n/40):]
			folds = []solve.Fold{{Out: last, Scored: last}}
		}
		if p.Later = p.add(l, folds); l.Blanks.Count > 0 {
			p.Gaps = p.Later
		}
		p.Distances = make([]float64, len(p.Rows))
		p.normalise(p.Later)
		return p
	}
	p.Horizon = max(1, l.span()/3)
	p.Later = p.add(l, l.forward(p.Horizon))
	// Rows after a log are mostly far from its last label, however close labels are to each other.
	for i := p.Later.From; i < p.Later.To; i++ {
		p.Weights[i] = min(1, (p.Distances[i]+1e-9)/(p.Horizon/6))
	}
	p.normalise(p.Later)
	if l.Blanks.Count > 0 {
		timeline := drift.NewTimeline(l.Labels)
		wanted := make([]float64, l.Blanks.Count)
		for i := range wanted {
			wanted[i] = timeline.Around(l.Blanks.Row(i)).Distance()
		}
		slices.Sort(wanted)
		p.GapScale = max(1, min(wanted[len(wanted)*3/4], p.Horizon))
		p.Gaps = p.add(l, l.holes(timeline, wanted))
		matchDistances(p.Gaps.Of(p.Weights), p.Gaps.Of(p.Distances), wanted)
		p.normalise(p.Gaps)
	}
	return p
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

// add appends folds, and measures each scored row's distance from the labels that remain.
func (p *Plan) add(l Layout, folds []solve.Fold) Part {
	part, n := Part{From: len(p.Rows)}, l.Labels.Count
	previous, next, last := linalg.Filled(n, -1), linalg.Filled(n, -1), map[float64]int{}
	for i := range n {
		if j, ok := last[l.series(i)]; ok {
			previous[i], next[j] = j, i
		}
		last[l.series(i)] = i
	}
	out, before, after := make([]int, n), make([]int, n), make([]int, n) // out holds the fold's number, from 1
	for f, fold := range folds {
		for _, i := range fold.Out {
			if out[i], before[i] = f+1, previous[i]; before[i] >= 0 && out[before[i]] == f+1 {
				before[i] = before[before[i]]
			}
		}
		for _, i := range slices.Backward(fold.Out) {
			if after[i] = next[i]; after[i] >= 0 && out[after[i]] == f+1 {
				after[i] = after[after[i]]
			}
		}
		for _, i := range fold.Scored {
			distance := math.Inf(1)
			for _, j := range []int{before[i], after[i]} {
				if j >= 0 {
					distance = min(distance, math.Abs(l.time(j)-l.time(i)))
				}
			}
			p.Rows, p.Distances, p.Weights = append(p.Rows, i), append(p.Distances, distance), append(p.Weights, 1)
		}
	}
	p.Folds, part.To = append(p.Folds, folds...), len(p.Rows)
	return part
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
	linalg.Multiply(p.Weights, p.Weights, linalg.Pick(weights, p.Rows))
	p.normalise(p.Later)
	p.normalise(p.Gaps)
}

// cut moves a boundary between labels, by at most slack, to where a series starts or labels pause.
func (l Layout) cut(at, slack int) int {
	n := l.Labels.Count
	at = min(max(at, 1), n-1)
	pause := func(i int) float64 {
		if l.series(i) > l.series(i-1) && l.series(i) == l.series(min(i+1, n-1)) && l.series(i-1) == l.series(max(i-2, 0)) {
			return math.MaxFloat64
		}
		if l.Independent {
			return 0
		}
		return l.time(i) - l.time(i-1)
	}
	best, longest := at, max(pause(at), 10*(l.time(n-1)-l.time(0))/float64(n), 0)
	for i := max(1, at-slack); i <= min(n-1, at+slack); i++ {
		if pause(i) > longest {
			best, longest = i, pause(i)
		}
	}
	return best
}

// forward predicts the labels after each of a few origins from those before it.
func (l Layout) forward(horizon float64) (folds []solve.Fold) {
	n, count := l.Labels.Count, l.Folds
	if count == 0 {
		count = defaultFolds
	}
	first := 3.0 / 8
	if l.Fits == 1 && l.Folds == 0 {
		count, first = 1, 3.0/4
	}
	all, step := linalg.Count(n), (1-first)*float64(n)/float64(count)
	for k := range count {
		origin := l.cut(int(first*float64(n)+float64(k)*step+0.5), int(min(step, float64(n)/8)/2))
		if k > 0 && origin <= folds[len(folds)-1].Out[0] {
			continue
		}
		end := min(n, origin+int(math.Ceil(step)))
		for end < n && end-origin < n/2 && l.time(end)-l.time(origin) < horizon {
			end++
		}
		folds = append(folds, solve.Fold{Out: all[origin:], Scored: linalg.Pick(all[origin:end], linalg.Spread(end-origin, mostScored))})
	}
	return folds
}

// mostScored bounds the rows that one fold predicts.
const mostScored = 4000

// blocks cuts the labels into contiguous folds, each left out with a buffer on both sides. Where
// there are enough series, a fold is whole series.
func (l Layout) blocks(count int) (folds []solve.Fold) {
	n := l.Labels.Count
	if l.Folds > 0 {
		count = l.Folds
	}
	count = min(count, n)
	series := slices.Compact(slices.Sorted(slices.Values(l.Labels.Column(drift.GroupColumn))))
	if len(series) >= 2*count || l.Independent && len(series) > 1 {
		folds = make([]solve.Fold, min(count, len(series)))
		for i := range n {
			rank, _ := slices.BinarySearch(series, l.series(i))
			f := &folds[rank*len(folds)/len(series)]
			f.Out = append(f.Out, i)
			f.Scored = f.Out
		}
		return folds
	}
	all := linalg.Count(n)
	for k := range count {
		lo, hi := k*(n/count)+min(k, n%count), (k+1)*(n/count)+min(k+1, n%count)
		from, to, most := lo, hi, (hi-lo)/3
		for !l.Independent && from > max(0, lo-most) && math.Abs(l.time(lo)-l.time(from-1)) < l.Buffer {
			from--
		}
		for !l.Independent && to < min(n, hi+most) && math.Abs(l.time(to)-l.time(hi-1)) < l.Buffer {
			to++
		}
		if to-from < n {
			folds = append(folds, solve.Fold{Out: all[from:to], Scored: all[lo:hi]})
		}
	}
	return folds
}
