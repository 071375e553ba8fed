package views

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
)

// A search holds every channel at every lag, and the labels, whitened by a fit without memory.
// A filter z then gains ½(zᵀr)²/(zᵀz + slopePenalty) in log likelihood, where r is what earlier filters left.
type search struct {
	lagged   []linalg.Rows[float32] // for each channel, a row for each lag
	residual []float32
	labels   int
}

// A Lag is a filter that explains labels.
type Lag struct {
	features.Filter
	Gain float64
}

var halfLives = []float64{0, 1, 3, 8, 20, 50, 128}

const (
	mostLearned  = 8
	slopePenalty = 0.05 // keeps a filter that is all but 0 from gaining
	leastPrice   = 3    // in log likelihood, of any filter
	// With at least this noise, and this weight, the whitening is sound in float32.
	leastSearchNoise, leastSearchWeight = 0.01, 1e-6
)

// newSearch whitens the histories. It returns nil if the plain fit leaves nothing to explain.
func (h *Histories) newSearch(team parallel.Team, plain model.Member, set *labels.Set, names []string) (*search, error) {
	n := len(h.labels)
	x, noises := set.X.Pick(h.labels), linalg.Pick(set.Weights, h.labels)
	for i, w := range noises {
		if set.IsBound(h.labels[i]) { // it has no value yet
			w = 0
		}
		noises[i] = max(plain.Noise, leastSearchNoise) / max(w, leastSearchWeight)
	}
	points := cpu.Compile[float32](plain.Drift.Added(plain.Kernel), names, x.Row(n/2)).Pack(nil, x)
	factor := new(linalg.Matrix[float32])
	if err := points.Factor(team, factor, noises); err != nil {
		return nil, team.Err()
	}
	y := linalg.NewRows[float32](1, linalg.Padded[float32](n))
	linalg.Convert(y.Data, linalg.Pick(set.Y.Row(0), h.labels))
	linalg.SolveLower(factor, y)
	s := &search{lagged: make([]linalg.Rows[float32], len(h.past)), residual: y.Data, labels: n}
	return s, team.Try(len(h.past), func(c int) error {
		past := h.past[c]
		m := linalg.New[float32](linalg.Full, past.Length, n)
		for i := range n {
			m.SetColumn(i, past.Row(i))
		}
		err := linalg.SolveRight(team.Alone(), m, factor)
		s.lagged[c] = linalg.NewRows[float32](past.Length, len(y.Data))
		for lag := range past.Length {
			m.Row(s.lagged[c].Row(lag)[:n], lag, 0)
		}
		return err
	})
}

// explained returns (zᵀr)²/(zᵀz + slopePenalty).
func (s *search) explained(z []float32) float64 {
	fit, size := float64(linalg.Dot(z, s.residual)), float64(linalg.Dot(z, z))
	return fit * fit / (size + slopePenalty)
}

// commonDelay returns the one dead time at which all channels together gain most.
func (s *search) commonDelay() int {
	gains := make([]float64, s.lagged[0].Count)
	for _, lagged := range s.lagged {
		for delay := range gains {
			gains[delay] += s.explained(lagged.Row(delay))
		}
	}
	return floats.MaxIdx(gains)
}

// learnFilters picks dead times and time scales greedily, for as long as they gain more than the
// best of so many would by chance.
func (s *search) learnFilters(team parallel.Team) (lags []Lag, err error) {
	for len(lags) < mostLearned {
		bests, vectors := make([]Lag, len(s.lagged)), make([][]float32, len(s.lagged))
		if err := team.For(len(bests), func(_, c int) { bests[c], vectors[c] = s.best(c) }); err != nil {
			return nil, err
		}
		c := 0
		for i, lag := range bests {
			if lag.Gain > bests[c].Gain {
				c = i
			}
		}
		if bests[c].Gain <= 0 {
			break
		}
		lags = append(lags, bests[c])
		if err := s.remove(team, vectors[c]); err != nil {
			return nil, err
		}
	}
	return lags, nil
}

// best returns a channel's filter with the most gain over its price, and its whitened values. The price
// is the logarithm of how unlikely the filter was beforehand: leastPrice + ln(channels) + 2·ln(1 + delay/2).
func (s *search) best(c int) (best Lag, vector []float32) {
	lagged, depth := s.lagged[c], s.lagged[c].Count
	variance := float64(linalg.Dot(s.residual, s.residual)) / float64(s.labels)
	z := make([]float32, lagged.Length)
	for _, halfLife := range halfLives {
		if 3*halfLife > float64(depth) {
			break
		}
		share := float32(1 - math.Exp2(-1/halfLife))
		stride := 1 + int(halfLife/4) // a slow average blurs dead times closer than this
		copy(z, lagged.Row(depth-1))
		for delay := depth - 1; delay >= 0; delay-- {
			linalg.Scale(z, 1-share)
			linalg.Axpy(z, share, lagged.Row(delay))
			filter := features.Filter{Channel: c, Delay: delay, HalfLife: halfLife}
			warm := float64(delay)+2*halfLife < float64(depth)
			if !warm || delay%stride != 0 || filter.Reach() == 0 {
				continue
			}
			gain := s.explained(z) / variance / 2
			if gain < best.Gain+leastPrice { // which saves the logarithms
				continue
			}
			gain -= leastPrice + math.Log(float64(len(s.lagged))) + 2*math.Log1p(float64(delay)/2)
			if gain > best.Gain {
				best = Lag{filter, gain}
				vector = append(vector[:0], z...)
			}
		}
	}
	return best, vector
}

// remove projects a filter out of the labels and of all others.
func (s *search) remove(team parallel.Team, z []float32) error {
	size := linalg.Dot(z, z)
	linalg.Axpy(s.residual, -linalg.Dot(z, s.residual)/size, z)
	return team.For(len(s.lagged), func(_, c int) {
		for lag := range s.lagged[c].Count {
			row := s.lagged[c].Row(lag)
			linalg.Axpy(row, -linalg.Dot(z, row)/size, z)
		}
	})
}

// shareDelay reports whether most of what the lags gain comes from sharp ones near a dead time. The
// labels are then probably stamped late, and inputs that act only together have that dead time too.
func shareDelay(lags []Lag, delay int) bool {
	const sharp = 3                   // the longest half-life
	const nearSteps, nearShare = 2, 8 // within so many steps, and an eighth of the delay more
	var near, all float64
	for _, lag := range lags {
		all += lag.Gain
		if lag.HalfLife <= sharp && math.Abs(lag.Reach()-float64(delay)) <= nearSteps+float64(delay)/nearShare {
			near += lag.Gain
		}
	}
	return delay > 0 && near > all/2
}
