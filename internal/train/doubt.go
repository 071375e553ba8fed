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
	// Past manyLabels the windows are shorter, since the cost of each label grows with the square of their length.
	manyLabels, shortWindow = 10_000, 144
	// A slip misses by over leastSpreads of its spreads, and by slipRatio times a large miss.
	leastSpreads, slipRatio = 7, 4
	// A large miss is the largest but for fewLarger, and one in labelsPerLarger more.
	fewLarger, labelsPerLarger = 3, 50
)

// doubt judges a store's labels anew by one member: it settles the bounds, and all but takes the weight off the
// values that the others contradict. Two in a row are an event, and no slip. Events that recur are judged among themselves.
func doubt(team parallel.Team, store labels.Store, judge model.Member, names []string) (labels.Store, error) {
	store, err := settle(team, store, judge, names)
	if err != nil {
		return nil, err
	}
	set := store.Suspects()
	n := set.Len()
	if n < leastToDoubt {
		return store.Doubting(nil), nil
	}
	windows, misses := windowsOf(set, &judge, names), make([]float64, n)
	err = team.For(len(windows), func(_, at int) {
		w := &windows[at]
		w.misses = misses[w.first:][:len(w.values)]
		w.measure(team.Share(len(windows)))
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

// A window is consecutive labels, from first on, with their values as the member warps them.
type window struct {
	set                     *labels.Set
	member                  *model.Member
	names                   []string
	first                   int
	values, weights, misses []float64
}

func windowsOf(set *labels.Set, member *model.Member, names []string) []window {
	n, length := set.Len(), windowLabels
	if n > manyLabels {
		length = shortWindow
	}
	windows := make([]window, max(1, (n+length/2)/length))
	for w := range windows {
		lo, hi := w*n/len(windows), (w+1)*n/len(windows)
		values := make([]float64, hi-lo)
		for i, z := range set.Y.Row(0)[lo:hi] {
			values[i] = member.Warp.Apply(z)
		}
		windows[w] = window{set: set, member: member, names: names, first: lo, values: values, weights: slices.Clone(set.Weights[lo:hi])}
	}
	return windows
}

// measure sets each label's leave-one-out miss in its spreads. That of a bound is 0.
func (w window) measure(team parallel.Team) {
	clear(w.misses)
	misses, variances := w.leaveOneOut(team)
	for i, miss := range misses {
		if !w.set.IsBound(w.first + i) {
			w.misses[i] = math.Abs(miss) / math.Sqrt(variances[i])
		}
	}
}

// leaveOneOut returns how far each label is above what the others predict, cᵢ/(A⁻¹)ᵢᵢ, and the variance
// of that, 1/(A⁻¹)ᵢᵢ, with A the covariance and c = A⁻¹y. They are nil if A cannot be factorised.
func (w window) leaveOneOut(team parallel.Team) (misses, variances []float64) {
	n, m := len(w.values), w.member
	c, noises := linalg.NewRows[float64](1, linalg.Padded[float64](n)), make([]float64, n)
	copy(c.Data, w.values)
	for i, weight := range w.weights {
		noises[i] = m.Noise / weight
	}
	x := w.set.X.Slice(w.first, w.first+n)
	points := cpu.Compile[float64](m.Drift.Added(m.Kernel), w.names, x.Row(n/2)).Pack(nil, x)
	factor := new(linalg.Matrix[float64])
	if points.Factor(team, factor, noises) != nil || linalg.Solve(team, factor, c) != nil {
		return nil, nil
	}
	inverse := factor // in its place
	if linalg.Invert(team, inverse, new(linalg.Matrix[float64]), factor, linalg.Count(n), 0) != nil {
		return nil, nil
	}
	misses, variances = c.Data[:n], noises
	for i := range n {
		variances[i] = 1 / *inverse.At(i, i)
		misses[i] *= variances[i]
	}
	return misses, variances
}
