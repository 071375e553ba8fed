package validate

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
)

// The shapes of folds. All were set by judgement.
const (
	// longPause is how many times the labels' mean spacing a pause must last to draw a boundary to it.
	longPause = 10
	// FirstOrigin is the share of the labels that the earliest forward fold learns from. With fewer, its
	// fit would be much worse than the whole one.
	FirstOrigin = 3.0 / 8
	// onlyOrigin is that share where the solver can afford one fold.
	onlyOrigin = 3.0 / 4
	// longestStride is the share of the labels that bounds the room in which an origin may move.
	longestStride = 1.0 / 8
	// mostScored bounds the rows that one fold predicts, for its cost.
	mostScored = 4000
	// seriesPerFold is how many series each fold must get for folds to be whole series.
	seriesPerFold = 2
	// buffersInBlock bounds a buffer against its block, so that a long memory leaves labels to fit on.
	buffersInBlock = 3
	// slacksInBlock bounds how far the start of the last block may move, against its length.
	slacksInBlock = 4
)

// cut moves a boundary between labels, by at most slack, to where a series starts or labels pause.
func (l Layout) cut(at, slack int) int {
	n := l.Labels.Count
	at = min(max(at, 1), n-1)
	best := at
	longest := max(l.pauseBefore(at), longPause*(l.time(n-1)-l.time(0))/float64(n), 0)
	for i := max(1, at-slack); i <= min(n-1, at+slack); i++ {
		if pause := l.pauseBefore(i); pause > longest {
			best, longest = i, pause
		}
	}
	return best
}

// pauseBefore is the time since the label before. The start of a series outlasts any pause.
func (l Layout) pauseBefore(i int) float64 {
	switch {
	case l.startsSeries(i):
		return math.MaxFloat64
	case l.Independent:
		return 0
	}
	return l.time(i) - l.time(i-1)
}

// startsSeries reports whether one series ends and a new one begins, as opposed to series that take turns.
func (l Layout) startsSeries(i int) bool {
	isNew := l.series(i) > l.series(i-1)
	goesOn := l.series(i) == l.series(min(i+1, l.Labels.Count-1))
	wentOn := l.series(i-1) == l.series(max(i-2, 0))
	return isNew && goesOn && wentOn
}

// forward predicts the labels after each of a few origins from those before it. A fold scores up to
// the next origin, and on to the horizon, but not on past half of all labels.
func (l Layout) forward(horizon float64) (folds []solve.Fold) {
	n := l.Labels.Count
	count := cmp.Or(l.Folds, defaultFolds)
	first := FirstOrigin
	if l.Fits == 1 && l.Folds == 0 {
		count = 1
		first = onlyOrigin
	}
	all := linalg.Count(n)
	stride := (1 - first) * float64(n) / float64(count)
	slack := int(min(stride, longestStride*float64(n)) / 2)
	previous := none
	for k := range count {
		origin := l.cut(int(first*float64(n)+float64(k)*stride+0.5), slack)
		if origin <= previous {
			continue
		}
		previous = origin
		end := min(n, origin+int(math.Ceil(stride)))
		for end < n && end-origin < n/2 && l.time(end)-l.time(origin) < horizon {
			end++
		}
		scored := linalg.Pick(all[origin:end], linalg.Spread(end-origin, mostScored))
		folds = append(folds, solve.Fold{Out: all[origin:], Scored: scored})
	}
	return folds
}

// blocks cuts the labels into contiguous folds, each left out with a buffer on both sides. Where
// there are enough series, a fold is whole series.
func (l Layout) blocks(count int) (folds []solve.Fold) {
	n := l.Labels.Count
	count = min(cmp.Or(l.Folds, count), n)
	series := distinct(l.Labels.Column(drift.GroupColumn))
	if len(series) >= seriesPerFold*count || l.Independent && len(series) > 1 {
		return l.wholeSeries(series, min(count, len(series)))
	}
	all := linalg.Count(n)
	start := func(k int) int { return k*(n/count) + min(k, n%count) }
	for k := range count {
		lo, hi := start(k), start(k+1)
		from, to := l.buffered(lo, hi)
		if to-from < n {
			folds = append(folds, solve.Fold{Out: all[from:to], Scored: all[lo:hi]})
		}
	}
	return folds
}

// wholeSeries shares the series, which ascend, among so many folds.
func (l Layout) wholeSeries(series []float64, count int) []solve.Fold {
	folds := make([]solve.Fold, count)
	for i := range l.Labels.Count {
		rank, _ := slices.BinarySearch(series, l.series(i))
		f := &folds[rank*count/len(series)]
		f.Out = append(f.Out, i)
		f.Scored = f.Out
	}
	return folds
}

// buffered widens the labels lo to hi−1 by those that resemble them.
func (l Layout) buffered(lo, hi int) (from, to int) {
	if l.Independent {
		return lo, hi
	}
	most := (hi - lo) / buffersInBlock
	from, to = lo, hi
	for from > max(0, lo-most) && math.Abs(l.time(lo)-l.time(from-1)) < l.Buffer {
		from--
	}
	for to < min(l.Labels.Count, hi+most) && math.Abs(l.time(to)-l.time(hi-1)) < l.Buffer {
		to++
	}
	return from, to
}

// lastBlock is the one fold of independent labels that need, or can afford, no more.
func (l Layout) lastBlock() solve.Fold {
	n := l.Labels.Count
	size := n / independentFolds
	last := linalg.Count(n)[l.cut(n-max(1, size), size/slacksInBlock):]
	return solve.Fold{Out: last, Scored: last}
}
