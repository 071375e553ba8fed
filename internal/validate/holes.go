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

// mostHoles bounds the labels that get a hole of their own.
const mostHoles = 1200

// holes leaves out labels so that their distances from the rest are like the wanted ones, which ascend.
// A label that is lonelier than most gets a distance that is longer than most.
func (l Layout) holes(timeline *drift.Timeline, wanted []float64) []solve.Fold {
	n, random := l.Labels.Count, rand.New(rand.NewPCG(1, 1))
	centres := linalg.Spread(n, 4*mostHoles)
	if n > mostHoles && l.Fits == 0 { // in three stretches, since the closed form pays for every row that any hole touches
		centres = nil
		for _, middle := range linalg.Spread(n, 3) {
			centres = append(centres, linalg.Count(n)[middle-mostHoles/6:middle+mostHoles/6]...)
		}
	}
	random.Shuffle(len(centres), func(i, j int) { centres[i], centres[j] = centres[j], centres[i] })
	loneliness := make([]float64, n)
	for _, i := range centres {
		around := timeline.Around(l.Labels.Row(i))
		loneliness[i] = around.Until
		if series, at, _ := timeline.Within(l.Labels.Row(i), 1e-6); at > 0 {
			loneliness[i] = min(around.Until, l.time(i)-l.time(series[at-1]))
		}
	}
	slices.SortStableFunc(centres, func(a, b int) int { return cmp.Compare(loneliness[a], loneliness[b]) })

	type hole struct{ first, count, from, to int }
	across := l.acrossSeries()
	var folds []solve.Fold
	known := map[hole]int{}
	for rank, i := range centres {
		radius := 0.8 * wanted[(2*rank+1)*len(wanted)/(2*len(centres))]
		series, lo, hi := timeline.Within(l.Labels.Row(i), radius)
		at, _ := slices.BinarySearch(series, i)
		if most := max(1, n/3); hi-lo > most && hi-lo < len(series) || hi-lo == n {
			lo, hi = max(lo, at-most/2), min(hi, at+most/2+1)
		}
		// Large holes are rounded, so that neighbours share one.
		lo, hi = min(lo, at), max(hi, at+1)
		if grain := 1 << max(0, bits.Len(uint(hi-lo))-3); hi-lo < len(series) {
			lo, hi = min(at, (lo+grain/2)/grain*grain), min(len(series), max(at+1, (hi+grain/2)/grain*grain))
		}
		from, to := across.around(l.time(i), (2*rank+1)*len(wanted)/(2*len(centres)), n/3)
		f, ok := known[hole{series[lo], hi - lo, from, to}]
		if !ok {
			out := series[lo:hi]
			if wider := slices.Compact(slices.Sorted(slices.Values(slices.Concat(out, across.order[from:to])))); from < to && len(wider) < n {
				out = wider
			}
			f, known[hole{series[lo], hi - lo, from, to}] = len(folds), len(folds)
			folds = append(folds, solve.Fold{Out: out})
		}
		folds[f].Scored = append(folds[f].Scored, i)
	}
	if l.Fits > 0 {
		random.Shuffle(len(folds), func(i, j int) { folds[i], folds[j] = folds[j], folds[i] })
		folds = merged(folds, l.Fits, n)
	}
	for _, f := range folds {
		slices.Sort(f.Scored)
	}
	return folds
}

// A pooling has the labels of all series in time order, and the blanks' distances from them, ascending.
// Series may share their disturbances, so a hole must be as far from other series' labels as a blank is.
type pooling struct {
	order         []int
	times, wanted []float64
}

func (l Layout) acrossSeries() (p pooling) {
	if groups := l.Labels.Column(drift.GroupColumn); slices.Min(groups) == slices.Max(groups) {
		return p
	}
	p.order = linalg.Count(l.Labels.Count)
	slices.SortStableFunc(p.order, func(a, b int) int { return cmp.Compare(l.time(a), l.time(b)) })
	p.times = linalg.Pick(l.Labels.Column(drift.TimeColumn), p.order)
	for _, now := range l.Blanks.Column(drift.TimeColumn) {
		next, _ := slices.BinarySearch(p.times, now)
		p.wanted = append(p.wanted, min(math.Abs(p.times[min(next, len(p.times)-1)]-now), math.Abs(now-p.times[max(next-1, 0)])))
	}
	slices.Sort(p.wanted)
	return p
}

// around returns the places in order of at most so many labels that are nearer than a wanted distance.
func (p pooling) around(now float64, wanted, most int) (from, to int) {
	if p.order == nil || p.wanted[wanted] == 0 {
		return 0, 0
	}
	from, _ = slices.BinarySearch(p.times, now-0.8*p.wanted[wanted])
	to, _ = slices.BinarySearch(p.times, now+0.8*p.wanted[wanted])
	if grain := 1 << max(0, bits.Len(uint(to-from))-4); to-from <= most {
		return from / grain * grain, min(len(p.times), (to+grain-1)/grain*grain)
	}
	middle, _ := slices.BinarySearch(p.times, now)
	return max(from, middle/8*8-most/2), min(to, middle/8*8+most/2+8)
}

// merged packs holes that do not touch into a few folds, each of about a sixth of the n labels.
func merged(holes []solve.Fold, count, n int) []solve.Fold {
	folds, taken := make([]solve.Fold, count), make([]uint64, n)
	for _, hole := range holes {
		var near uint64
		for _, i := range hole.Out {
			near |= taken[max(0, i-1)] | taken[i] | taken[min(n-1, i+1)]
		}
		for k := range folds {
			if f := &folds[k]; near>>k&1 == 0 && (f.Out == nil || len(f.Out)+len(hole.Out) <= n/6) {
				f.Out, f.Scored = append(f.Out, hole.Out...), append(f.Scored, hole.Scored...)
				for _, i := range hole.Out {
					taken[i] |= 1 << k
				}
				break
			}
		}
	}
	for _, f := range folds {
		slices.Sort(f.Out)
	}
	return slices.DeleteFunc(folds, func(f solve.Fold) bool { return f.Out == nil })
}

// matchDistances weights scored rows so that each band of distance, a factor of four wide, has its
// wanted share. A band with few rows hands its share to the nearest that has more.
func matchDistances(weights, distances, wanted []float64) {
	const bands = 16
	band := func(distance float64) int { return int(min(bands-1, math.Log2(1+distance)/2)) }
	var have, want [bands]float64
	for _, d := range distances {
		have[band(d)]++
	}
	enough := max(1, float64(len(distances))/40)
	home := func(b int) int {
		for offset := range bands {
			for _, near := range []int{b + offset, b - offset} {
				if near >= 0 && near < bands && have[near] >= enough {
					return near
				}
			}
		}
		return b
	}
	var pooled [bands]float64
	for b, count := range have {
		pooled[home(b)] += count
	}
	for _, d := range wanted {
		want[home(band(d))]++
	}
	for i, d := range distances {
		weights[i] = (want[home(band(d))] + 1e-3) / pooled[home(band(d))]
	}
}
