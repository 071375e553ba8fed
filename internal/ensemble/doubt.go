package ensemble

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A Slip is the time, the series and the standardised value of a label that is doubted.
type Slip [3]float64

// doubtedShare is what remains of such a label's weight. A power of two can be undone exactly.
const doubtedShare = 0x1p-24

// Labels are judged in windows of about windowLabels, each of which may lose mostSlips.
const windowLabels, mostSlips = 400, 6

func (e *Ensemble) slip(i int) Slip {
	return Slip{e.X.Row(i)[drift.TimeColumn], e.X.Row(i)[drift.GroupColumn], e.Y.Row(0)[i]}
}

// Doubt judges all of auto's labels anew by one member, and all but takes the weight off those that the
// others contradict. Such a label misses by over 7 of its spreads, and by 4 times what 98% of them do.
// Two in a row are an event, and no slip.
func (e *Ensemble) Doubt(team parallel.Team, m *Member, names []string) error {
	e.Weights, e.Doubted = slices.Clone(e.Weights), slices.Clone(e.Doubted)
	for i := 0; len(e.Doubted) > 0 && i < e.X.Count; i++ {
		if at := slices.Index(e.Doubted, e.slip(i)); at >= 0 {
			e.Weights[i], e.Doubted = e.Weights[i]/doubtedShare, slices.Delete(e.Doubted, at, at+1)
		}
	}
	n := e.X.Count
	if e.Doubted = nil; n < 20 {
		return nil
	}
	windows, misses := make([]window, max(1, (n+windowLabels/2)/windowLabels)), make([]float64, n)
	err := team.For(len(windows), func(_, w int) {
		lo, hi := w*n/len(windows), (w+1)*n/len(windows)
		windows[w] = window{e, m, names, lo, misses[lo:hi], slices.Clone(e.Weights[lo:hi])}
		windows[w].measure(team.Share(len(windows)))
	})
	limit, flagged := max(7, 4*slices.Sorted(slices.Values(misses))[n-4-n/50]), make([]bool, n)
	err = errors.Join(err, team.For(len(windows), func(_, at int) {
		w := windows[at]
		for left := mostSlips; left > 0 && slices.Max(w.misses) > limit; left-- {
			worst := floats.MaxIdx(w.misses)
			w.weights[worst], flagged[w.first+worst] = w.weights[worst]*doubtedShare, true
			w.measure(team.Alone())
		}
	}))
	for _, i := range lonely(flagged, e.X) {
		e.Weights[i], e.Doubted = e.Weights[i]*doubtedShare, append(e.Doubted, e.slip(i))
	}
	return err
}

// lonely lists the flagged rows whose neighbours in their series are not.
func lonely(flagged []bool, x rows) (kept []int) {
	paired, last := make([]bool, len(flagged)), map[float64]int{}
	for i := range flagged {
		series := x.Row(i)[drift.GroupColumn]
		if before, ok := last[series]; ok && flagged[before] && flagged[i] {
			paired[before], paired[i] = true, true
		}
		last[series] = i
	}
	return slices.DeleteFunc(linalg.Count(len(flagged)), func(i int) bool { return !flagged[i] || paired[i] })
}

// A window is consecutive labels, from first on.
type window struct {
	e               *Ensemble
	member          *Member
	names           []string
	first           int
	misses, weights []float64
}

// measure sets each label's leave-one-out miss in its spreads: |cᵢ|/√(A⁻¹)ᵢᵢ, with A the covariance and
// c = A⁻¹y. They are 0 if A cannot be factorised.
func (w window) measure(team parallel.Team) {
	n, m := len(w.misses), w.member
	x, c, noises := w.e.X.Slice(w.first, w.first+n), linalg.NewRows[float64](1, linalg.Padded[float64](n)), make([]float64, n)
	for i, weight := range w.weights {
		c.Data[i], noises[i] = m.Warp.Apply(w.e.Y.Row(0)[w.first+i]), m.Noise/weight
	}
	clear(w.misses)
	l := new(linalg.Matrix[float64])
	if cpu.Compile[float64](m.Drift.Added(m.Kernel), w.names, x.Row(n/2)).Pack(nil, x).Factor(team, l, noises) != nil ||
		linalg.Solve(team, l, c) != nil || linalg.Invert(team, l, new(linalg.Matrix[float64]), l, linalg.Count(n), 0) != nil {
		return
	}
	for i := range w.misses {
		w.misses[i] = math.Abs(c.Data[i]) / math.Sqrt(*l.At(i, i))
	}
}
