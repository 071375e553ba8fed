package validate

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
)

// A hole is a fold that leaves out a label and those around it, so that the label is as far from
// the rest as some blank row is. These shape the holes. All were set by judgement.
const (
	// mostHoles bounds the labels that get a hole where the solver has closed forms, for their cost.
	mostHoles = 1200
	// holeStretches is how many runs of labels those are, since the closed form pays for every row that
	// any hole touches.
	holeStretches = 3
	// mostPackedHoles is the bound where holes are packed into a few fits, which drops many of them.
	mostPackedHoles = 4 * mostHoles
	// holeReach is a hole's radius over the wanted distance. The nearest label left lies some way beyond it.
	holeReach = 0.8
	// holesInLog bounds one hole against all labels, so that its fit is still like the whole one.
	holesInLog = 3
	// packsInLog bounds a fold of packed holes in the same way.
	packsInLog = 6
	// The ends of a hole are rounded to so many binary digits of its length, so that neighbours share one.
	ownDigits, acrossDigits = 3, 4
	// cappedGrain does that for a hole across series that has reached its bound.
	cappedGrain = 8
	// sameTime is the time within which labels count as simultaneous, in steps.
	sameTime = 1e-6
)

// An interval is the places from to to−1 of a list of labels.
type interval struct{ from, to int }

func (v interval) len() int              { return v.to - v.from }
func (v interval) of(labels []int) []int { return labels[v.from:v.to] }

// grain is the power of two that leaves so many binary digits of the interval's length.
func (v interval) grain(digits int) int { return 1 << max(0, bits.Len(uint(v.len()))-digits) }

// holes leaves out labels so that their distances from the rest are like the wanted ones, which ascend.
// A label that is lonelier than most gets a distance that is longer than most.
func (l Layout) holes(timeline *drift.Timeline, wanted []float64) []solve.Fold {
	n := l.Labels.Count
	random := rand.New(rand.NewPCG(1, 1))
	centres := l.holeCentres()
	shuffle(random, centres) // to break ties
	l.sortByLoneliness(timeline, centres)

	type hole struct {
		first, count int // of the centre's own series
		across       interval
	}
	pool := l.acrossSeries()
	var folds []solve.Fold
	foldOf := map[hole]int{}
	for rank, i := range centres {
		blank := (2*rank + 1) * len(wanted) / (2 * len(centres)) // the one at the same quantile
		own := l.ownHole(timeline, i, holeReach*wanted[blank])
		across := pool.around(l.time(i), blank, n/holesInLog)
		h := hole{first: own[0], count: len(own), across: across}
		f, known := foldOf[h]
		if !known {
			f = len(folds)
			foldOf[h] = f
			folds = append(folds, solve.Fold{Out: pool.widen(own, across)})
		}
		folds[f].Scored = append(folds[f].Scored, i)
	}
	if l.Fits > 0 {
		shuffle(random, folds)
		folds = packed(folds, l.Fits, n)
	}
	for _, f := range folds {
		slices.Sort(f.Scored)
	}
	return folds
}

func shuffle[T any](random *rand.Rand, values []T) {
	random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
}

// holeCentres returns the labels that get a hole.
func (l Layout) holeCentres() (centres []int) {
	n := l.Labels.Count
	if n <= mostHoles || l.Fits > 0 {
		return linalg.Spread(n, mostPackedHoles)
	}
	const half = mostHoles / holeStretches / 2
	all := linalg.Count(n)
	for _, middle := range linalg.Spread(n, holeStretches) {
		centres = append(centres, all[middle-half:middle+half]...)
	}
	return centres
}

// sortByLoneliness orders labels by their time from the nearest other of their series.
func (l Layout) sortByLoneliness(timeline *drift.Timeline, labels []int) {
	loneliness := make([]float64, l.Labels.Count)
	for _, i := range labels {
		loneliness[i] = timeline.Around(l.Labels.Row(i)).Until
		series, at, _ := timeline.Within(l.Labels.Row(i), sameTime)
		if at > 0 {
			loneliness[i] = min(loneliness[i], l.time(i)-l.time(series[at-1]))
		}
	}
	slices.SortStableFunc(labels, func(a, b int) int { return cmp.Compare(loneliness[a], loneliness[b]) })
}

// ownHole returns a label and those of its series within about a radius of it.
func (l Layout) ownHole(timeline *drift.Timeline, label int, radius float64) []int {
	n := l.Labels.Count
	series, from, to := timeline.Within(l.Labels.Row(label), radius)
	at, _ := slices.BinarySearch(series, label)
	hole := interval{from, to}

	// A whole series may go, as for the blanks of a series without labels, unless it is the only one.
	most := max(1, n/holesInLog)
	if hole.len() > most && hole.len() < len(series) || hole.len() == n {
		hole.from = max(hole.from, at-most/2)
		hole.to = min(hole.to, at+most/2+1)
	}
	hole.from = min(hole.from, at)
	hole.to = max(hole.to, at+1)
	if hole.len() < len(series) {
		grain := hole.grain(ownDigits)
		hole.from = min(at, roundDown(hole.from+grain/2, grain))
		hole.to = min(len(series), max(at+1, roundDown(hole.to+grain/2, grain)))
	}
	return hole.of(series)
}

func roundDown(value, grain int) int { return value / grain * grain }

// A pooling has the labels of all series in time order, and the blanks' distances from them, ascending.
// Series may share their disturbances, so a hole must be as far from other series' labels as a blank is.
type pooling struct {
	order         []int
	times, wanted []float64
}

// acrossSeries returns the zero pooling if there is one series.
func (l Layout) acrossSeries() (p pooling) {
	if groups := l.Labels.Column(drift.GroupColumn); slices.Min(groups) == slices.Max(groups) {
		return p
	}
	p.order = linalg.Count(l.Labels.Count)
	slices.SortStableFunc(p.order, func(a, b int) int { return cmp.Compare(l.time(a), l.time(b)) })
	p.times = linalg.Pick(l.Labels.Column(drift.TimeColumn), p.order)
	for _, now := range l.Blanks.Column(drift.TimeColumn) {
		next := p.place(now)
		after := p.times[min(next, len(p.times)-1)]
		before := p.times[max(next-1, 0)]
		p.wanted = append(p.wanted, min(math.Abs(after-now), math.Abs(now-before)))
	}
	slices.Sort(p.wanted)
	return p
}

// place is that in order of the first label at or after a time.
func (p pooling) place(time float64) int {
	place, _ := slices.BinarySearch(p.times, time)
	return place
}

// around returns the places in order of at most about so many labels that are nearer than a blank's are to it.
func (p pooling) around(now float64, blank, most int) interval {
	if p.order == nil || p.wanted[blank] == 0 {
		return interval{}
	}
	radius := holeReach * p.wanted[blank]
	near := interval{p.place(now - radius), p.place(now + radius)}
	if near.len() > most {
		middle := roundDown(p.place(now), cappedGrain)
		return interval{max(near.from, middle-most/2), min(near.to, middle+most/2+cappedGrain)}
	}
	grain := near.grain(acrossDigits)
	return interval{roundDown(near.from, grain), min(len(p.times), roundDown(near.to+grain-1, grain))}
}

// widen adds labels of all series to a hole, unless that would leave none.
func (p pooling) widen(own []int, across interval) []int {
	if across.len() == 0 {
		return own
	}
	wider := distinct(slices.Concat(own, across.of(p.order)))
	if len(wider) == len(p.order) {
		return own
	}
	return wider
}

// packed puts holes that do not touch into at most so many folds of the n labels. It drops those that fit in none.
func packed(holes []solve.Fold, count, n int) []solve.Fold {
	folds := make([]solve.Fold, count)
	outOf := make([]uint64, n) // for each label, a bit for each fold that leaves it out
	for _, hole := range holes {
		var touched uint64
		for _, i := range hole.Out {
			touched |= outOf[max(0, i-1)] | outOf[i] | outOf[min(n-1, i+1)]
		}
		for k := range folds {
			f := &folds[k]
			isClear := touched>>k&1 == 0
			hasRoom := f.Out == nil || len(f.Out)+len(hole.Out) <= n/packsInLog
			if !isClear || !hasRoom {
				continue
			}
			f.Out = append(f.Out, hole.Out...)
			f.Scored = append(f.Scored, hole.Scored...)
			for _, i := range hole.Out {
				outOf[i] |= 1 << k
			}
			break
		}
	}
	for _, f := range folds {
		slices.Sort(f.Out)
	}
	return slices.DeleteFunc(folds, func(f solve.Fold) bool { return f.Out == nil })
}

// The matching of distances. All were set by judgement.
const (
	matchOctaves = 2  // in a band
	matchBands   = 16 // beyond any log's length
	// A band with under one in sparseBand of the scored rows is too thin to carry a large weight.
	sparseBand = 40
	// leastWanted keeps some weight, in blanks, on a band that has none.
	leastWanted = 1e-3
)

// matchDistances weights scored rows so that each band of distance has its wanted share.
// A band with few rows hands its share to the nearest that has more.
func matchDistances(weights, distances, wanted []float64) {
	band := func(distance float64) int { return int(min(matchBands-1, math.Log2(1+distance)/matchOctaves)) }
	var counts [matchBands]float64
	for _, d := range distances {
		counts[band(d)]++
	}
	enough := max(1, float64(len(distances))/sparseBand)
	home := func(distance float64) int {
		own := band(distance)
		for offset := range matchBands {
			for _, near := range []int{own + offset, own - offset} {
				if near >= 0 && near < matchBands && counts[near] >= enough {
					return near
				}
			}
		}
		return own
	}
	var have, want [matchBands]float64
	for _, d := range distances {
		have[home(d)]++
	}
	for _, d := range wanted {
		want[home(d)]++
	}
	for i, d := range distances {
		b := home(d)
		weights[i] = (want[b] + leastWanted) / have[b]
	}
}
