package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
)

// These were set by judgement, and checked on simulated slips.
const (
	leastToDoubt = 20
	// Labels are judged in windows of about windowLabels, each of which may lose mostSlips.
	windowLabels, mostSlips = 400, 6
	// A slip misses by over leastSpreads of its spreads, and by slipRatio times a large miss.
	leastSpreads, slipRatio = 7, 4
	// A large miss is the largest but for fewLarger, and one in labelsPerLarger more.
	fewLarger, labelsPerLarger = 3, 50
)

// doubt judges a store's labels anew by one member, and all but takes the weight off those that the
// others contradict. Two in a row are an event, and no slip. Events that recur are judged among themselves.
func doubt(team parallel.Team, store labels.Store, judge model.Member, names []string) (labels.Store, error) {
	set := store.Suspects()
	n := set.Len()
	if n < leastToDoubt {
		return store.Doubting(nil), nil
	}
	windows, misses := make([]window, max(1, (n+windowLabels/2)/windowLabels)), make([]float64, n)
	err := team.For(len(windows), func(_, w int) {
		lo, hi := w*n/len(windows), (w+1)*n/len(windows)
		windows[w] = window{set, &judge, names, lo, misses[lo:hi], slices.Clone(set.Weights[lo:hi])}
		windows[w].measure(team.Share(len(windows)))
	})
	if err != nil {
		return nil, err
	}
	large := slices.Sorted(slices.Values(misses))[n-1-fewLarger-n/labelsPerLarger]
	limit := max(leastSpreads, slipRatio*large)
	limit = max(limit, slipRatio*largeAmongEvents(set, misses, limit))
	flagged := make([]bool, n)
	err = team.For(len(windows), func(_, at int) {
		w := windows[at]
		for left := mostSlips; left > 0 && slices.Max(w.misses) > limit; left-- {
			worst := floats.MaxIdx(w.misses)
			w.weights[worst] *= labels.DoubtedShare
			flagged[w.first+worst] = true
			w.measure(team.Alone())
		}
	})
	return store.Doubting(lonely(flagged, set)), err
}

// lonely lists the flagged labels whose neighbours in their series are not.
func lonely(flagged []bool, set *labels.Set) (slips []labels.Slip) {
	paired, last := make([]bool, len(flagged)), map[int]int{}
	for i := range flagged {
		series := features.PlaceOf(set.X.Row(i)).Series
		if before, ok := last[series]; ok && flagged[before] && flagged[i] {
			paired[before], paired[i] = true, true
		}
		last[series] = i
	}
	for i := range flagged {
		if flagged[i] && !paired[i] {
			slips = append(slips, set.Slip(i))
		}
	}
	return slips
}

// A window is consecutive labels, from first on.
type window struct {
	set             *labels.Set
	member          *model.Member
	names           []string
	first           int
	misses, weights []float64
}

// measure sets each label's leave-one-out miss in its spreads: |cᵢ|/√(A⁻¹)ᵢᵢ, with A the covariance and
// c = A⁻¹y. They are 0 if A cannot be factorised.
func (w window) measure(team parallel.Team) {
	n, m := len(w.misses), w.member
	c, noises := linalg.NewRows[float64](1, linalg.Padded[float64](n)), make([]float64, n)
	for i, weight := range w.weights {
		c.Data[i] = m.Warp.Apply(w.set.Y.Row(0)[w.first+i])
		noises[i] = m.Noise / weight
	}
	clear(w.misses)
	x := w.set.X.Slice(w.first, w.first+n)
	points := cpu.Compile[float64](m.Drift.Added(m.Kernel), w.names, x.Row(n/2)).Pack(nil, x)
	factor := new(linalg.Matrix[float64])
	if points.Factor(team, factor, noises) != nil || linalg.Solve(team, factor, c) != nil {
		return
	}
	inverse := factor // in its place
	if linalg.Invert(team, inverse, new(linalg.Matrix[float64]), factor, linalg.Count(n), 0) != nil {
		return
	}
	for i := range w.misses {
		w.misses[i] = math.Abs(c.Data[i]) / math.Sqrt(*inverse.At(i, i))
	}
}
