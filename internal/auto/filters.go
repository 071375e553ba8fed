package auto

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// Histories hold each channel's recent past at some of the labels.
type Histories struct {
	labels []int
	past   []linalg.Rows[float32] // for each channel, a row for each of those labels
	stride int
}

const (
	mostHistories = 1000
	historyCells  = 1 << 24
	mostLearned   = 8
)

// Histories returns empty ones, for a sample with so many labels.
func (b *Bank) Histories(labels int) *Histories {
	if !b.ordered || b.Plan.Depth < 2 || len(b.Plan.Channels) == 0 {
		return nil
	}
	most := max(16, min(mostHistories, historyCells/(b.Plan.Depth*len(b.Plan.Channels))))
	if !b.depends {
		most = min(most, mostHistories/4)
	}
	h := &Histories{past: make([]linalg.Rows[float32], len(b.Plan.Channels)), stride: (labels + most - 1) / most}
	for c := range h.past {
		h.past[c] = linalg.NewRows[float32](min(labels, most+4), b.Plan.Depth)
	}
	return h
}

// Record is a sample's Visit. It takes runs of four labels.
func (h *Histories) Record(r *features.Reader, label int) {
	if h == nil || label/4%h.stride != 0 || len(h.labels) == h.past[0].Count {
		return
	}
	for c := range h.past {
		r.Past(h.past[c].Row(len(h.labels)), c)
	}
	h.labels = append(h.labels, label)
}

// Without returns the histories for labels from which some, listed in order, have been removed.
func (h *Histories) Without(removed []int) *Histories {
	if h == nil || len(removed) == 0 {
		return h
	}
	left := &Histories{}
	var kept []int
	for i, label := range h.labels {
		if before, gone := slices.BinarySearch(removed, label); !gone {
			kept, left.labels = append(kept, i), append(left.labels, label-before)
		}
	}
	for _, past := range h.past {
		left.past = append(left.past, past.Pick(kept))
	}
	return left
}

var halfLives = []float64{0, 1, 3, 8, 20, 50, 128}

// A search holds every channel at every lag, and the labels, whitened by a fit without memory.
// A filter z then gains ½(zᵀr)²/zᵀz in log likelihood, where r is what earlier filters left.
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

// newSearch whitens the histories. It returns nil if the plain fit leaves nothing to explain.
func (h *Histories) newSearch(team parallel.Team, plain ensemble.Member, e *ensemble.Ensemble, names []string) (*search, error) {
	n := len(h.labels)
	x, noises := e.X.Pick(h.labels), linalg.Pick(e.Weights, h.labels)
	for i, w := range noises {
		noises[i] = max(plain.Noise, 0.01) / max(w, 1e-6)
	}
	k := plain.Drift.Added(plain.Kernel)
	factor := new(linalg.Matrix[float32])
	if err := cpu.Compile[float32](k, names, x.Row(n/2)).Pack(nil, x).Factor(team, factor, noises); err != nil {
		return nil, team.Err()
	}
	s := &search{lagged: make([]linalg.Rows[float32], len(h.past)), labels: n}
	y := linalg.NewRows[float32](1, linalg.Padded[float32](n))
	linalg.Convert(y.Data, linalg.Pick(e.Y.Row(0), h.labels))
	linalg.SolveLower(factor, y)
	s.residual = y.Data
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

// commonDelay returns the one dead time at which all channels together gain most.
func (s *search) commonDelay() int {
	gains := make([]float64, s.lagged[0].Count)
	for _, lagged := range s.lagged {
		for delay := range gains {
			z := lagged.Row(delay)
			gains[delay] += math.Pow(float64(linalg.Dot(z, s.residual)), 2) / (float64(linalg.Dot(z, z)) + 0.05)
		}
	}
	return floats.MaxIdx(gains)
}

// learnFilters picks dead times and time scales greedily, for as long as they gain more than the
// best of so many would by chance.
func (s *search) learnFilters(team parallel.Team) (lags []Lag, err error) {
	for err == nil && len(lags) < mostLearned {
		bests, vectors := make([]Lag, len(s.lagged)), make([][]float32, len(s.lagged))
		err = team.For(len(bests), func(_, c int) { bests[c], vectors[c] = s.best(c) })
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
		s.remove(team, vectors[c])
	}
	return lags, err
}

// best returns a channel's filter with the most gain over its price, and its whitened values.
// The price is the logarithm of how unlikely the filter was beforehand: long dead times are.
func (s *search) best(c int) (best Lag, vector []float32) {
	lagged := s.lagged[c]
	variance := float64(linalg.Dot(s.residual, s.residual)) / float64(s.labels)
	z := make([]float32, lagged.Length)
	for _, halfLife := range halfLives {
		share := float32(1 - math.Exp2(-1/halfLife))
		if 3*halfLife > float64(lagged.Count) {
			break
		}
		copy(z, lagged.Row(lagged.Count-1))
		for delay := lagged.Count - 1; delay >= 0; delay-- {
			linalg.Scale(z, 1-share)
			linalg.Axpy(z, share, lagged.Row(delay))
			if float64(delay)+2*halfLife >= float64(lagged.Count) || delay%(1+int(halfLife/4)) != 0 || delay == 0 && halfLife == 0 {
				continue
			}
			fit, size := float64(linalg.Dot(z, s.residual)), float64(linalg.Dot(z, z))
			gain := fit * fit / (size + 0.05) / variance / 2
			if gain < best.Gain+leastPrice {
				continue
			}
			gain -= leastPrice + math.Log(float64(len(s.lagged))) + 2*math.Log1p(float64(delay)/2)
			if gain > best.Gain {
				best, vector = Lag{features.Filter{Channel: c, Delay: delay, HalfLife: halfLife}, gain}, append(vector[:0], z...)
			}
		}
	}
	return best, vector
}

const leastPrice = 3

// remove projects a filter out of the labels and of all others.
func (s *search) remove(team parallel.Team, z []float32) {
	size := linalg.Dot(z, z)
	linalg.Axpy(s.residual, -linalg.Dot(z, s.residual)/size, z)
	_ = team.For(len(s.lagged), func(_, c int) { // the next round notices a cancellation
		for lag := range s.lagged[c].Count {
			row := s.lagged[c].Row(lag)
			linalg.Axpy(row, -linalg.Dot(z, row)/size, z)
		}
	})
}

// learned adds the filters to the plan, and returns the view that has them beside the inputs.
func (b *Bank) learned(lags []Lag) view {
	v := view{name: "learned lags", inputs: slices.Clone(b.plain)}
	for _, lag := range lags {
		name := fmt.Sprintf("@lag %d, average %g: %s (%d)", lag.Delay, lag.HalfLife, b.Plan.Channels[lag.Channel].Name, lag.Channel)
		f := b.signal(lag.Filter, b.byName[b.plain[0]].Squash)
		// Averaging shrinks an input that changes faster than the average does.
		length := max(0.5, b.Plan.Inputs[b.Plan.Channels[lag.Channel].Input].CorrelationLength)
		f.Scale = math.Sqrt(1 + lag.HalfLife/math.Ln2/length)
		if !slices.Contains(v.inputs, name) {
			v.inputs = append(v.inputs, b.add(name, f))
		}
	}
	return v
}

// shareDelay reports whether most of what the lags gain comes from sharp ones near a dead time. The
// labels are then probably stamped late, and inputs that act only together have that dead time too.
func shareDelay(lags []Lag, delay int) bool {
	var near, all float64
	for _, lag := range lags {
		if all += lag.Gain; lag.HalfLife <= 3 && math.Abs(lag.Reach()-float64(delay)) <= 2+float64(delay)/8 {
			near += lag.Gain
		}
	}
	return delay > 0 && near > all/2
}

// delayed adds to the plan, and returns, the view of every input as it was so many steps ago.
func (b *Bank) delayed(delay int) view {
	return view{name: "delayed", inputs: b.each(fmt.Sprint("delay ", delay), func(c int) features.Feature {
		return b.signal(features.Filter{Channel: c, Delay: delay}, b.byName[b.plain[0]].Squash)
	})}
}
