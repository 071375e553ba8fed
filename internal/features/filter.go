package features

import (
	"math"
	"math/cmplx"
	"slices"
)

// A Filter is a channel as it was Delay steps ago, under an exponential moving average if it has a
// HalfLife. A steady channel passes through every filter unchanged.
type Filter struct {
	Channel  int
	Delay    int
	HalfLife float64
	// Repeats takes the average so many times more, as lags in series do.
	Repeats int
	// Period, unless it is 0, makes the average ring: it is then complex, and turns once in so many
	// steps. The filter is its real part or, if Turned, the sum of both parts.
	Period float64
	Turned bool
}

// memory is the sum of the half-lives of the filter's averages.
func (f Filter) memory() float64 { return f.HalfLife * float64(1+f.Repeats) }

// Reach is how much history the filter needs before its value means much.
func (f Filter) Reach() float64 { return float64(f.Delay) + f.memory() }

// share is what the average takes of a new value after a gap: 1 − 2^(−gap/half-life)·e^(2πi·gap/period).
func (f Filter) share(gap float64) complex128 {
	switch {
	case f.HalfLife == 0:
		return 1
	case f.Period == 0:
		return complex(1-math.Exp2(-gap/f.HalfLife), 0)
	}
	return 1 - cmplx.Rect(math.Exp2(-gap/f.HalfLife), 2*math.Pi*gap/f.Period)
}

// Taps returns the filter's weight on each of so many past steps. The last has all that lies beyond it too.
func (f Filter) Taps(depth int) []float64 {
	const spent = 1e-5 // of the first value, from which on it is left out
	share, averages := f.share(1), make([]complex128, 1+f.Repeats)
	last := min(depth-1, f.Delay+int(-math.Log2(spent)*f.memory()))
	taps, left := make([]float64, last+1), 1.0
	for lag := f.Delay; lag < last; lag++ {
		var x complex128
		if lag == f.Delay {
			x = 1
		}
		for k := range averages {
			averages[k] += share * (x - averages[k])
			x = averages[k]
		}
		taps[lag] = real(x)
		if f.Turned {
			taps[lag] += imag(x)
		}
		left -= taps[lag]
	}
	taps[last] = left
	return taps
}

// before returns the filter that must come directly before this one in a plan, if there is one.
func (f Filter) before() (_ Filter, exists bool) {
	switch {
	case f.Turned:
		f.Turned = false
	case f.Repeats > 0:
		f.Repeats--
	default:
		return f, false
	}
	return f, true
}

// Signal returns the number of a filter's signal, and adds the filter if it is new.
func (p *Plan) Signal(f Filter) int {
	if f.Reach() == 0 {
		return f.Channel
	}
	if !slices.Contains(p.Filters, f) {
		whole := f
		whole.Turned = f.Period > 0
		p.addChain(whole)
		p.Depth = max(p.Depth, f.Delay+1)
	}
	return len(p.Channels) + slices.Index(p.Filters, f)
}

func (p *Plan) addChain(f Filter) {
	if before, exists := f.before(); exists {
		p.addChain(before)
	}
	p.Filters = append(p.Filters, f)
}

// Filter is the inverse of Signal.
func (p *Plan) Filter(signal int) Filter {
	if signal < len(p.Channels) {
		return Filter{Channel: signal}
	}
	return p.Filters[signal-len(p.Channels)]
}

func (p *Plan) signals() int { return len(p.Channels) + len(p.Filters) }

// hasSoundFilter reports whether filter k, read from a file, can be run.
func (p *Plan) hasSoundFilter(k int) bool {
	f := p.Filters[k]
	if before, exists := f.before(); exists && (k == 0 || p.Filters[k-1] != before) {
		return false
	}
	ringsSoundly := f.Period > 0 && f.Repeats == 0 || f.Period == 0 && !f.Turned
	return within(f.Channel, 0, len(p.Channels)) && within(f.Delay, 0, p.Depth) && f.HalfLife >= 0 && f.Repeats >= 0 && ringsSoundly
}
