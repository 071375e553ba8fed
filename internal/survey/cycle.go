package survey

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"gonum.org/v1/gonum/dsp/fourier"
)

// A cycle's strength is its power over the median of the frequencies around it.
type cycle struct{ period, strength float64 }

const (
	leastCycleRows = 100
	mostSearched   = 48 // inputs: a cycle that matters to a plant shows in some of so many
	leastTurns     = 6  // of a cycle within the series
	leastPeriod    = 4  // rows
	aroundLine     = 24 // frequencies on either side
	// leastStrength is passed by noise, whose power is exponential, about once in 2⁴⁰ frequencies.
	leastStrength = 40
	// harmonicRatio is by how much a shorter cycle must win, since a harmonic can be stronger than its fundamental.
	harmonicRatio = 4
	// wholeWithin is the turns by which a whole period may be off at the end. Loggers tick a whole number of times a day.
	wholeWithin = 0.1
)

// findCycle looks for a line in the spectrum of a series.
func findCycle(series []float64, s *spectrometer) (best cycle) {
	n := len(series)
	if n < leastCycleRows {
		return best
	}
	power := s.stepPower(series)
	size := 2 * len(power)
	around := aroundLine * (size / n)
	for k := leastTurns * size / n; k < size/leastPeriod; k++ {
		near := power[max(1, k-around):min(len(power), k+around)]
		if power[k] < power[k-1] || power[k] < power[k+1] || !mayStandOut(power[k], near) || power[k] < slices.Max(near) {
			continue
		}
		floor := slices.Sorted(slices.Values(near))[len(near)/2]
		strength := power[k] / floor
		if floor > 0 && strength > leastStrength && strength > harmonicRatio*best.strength {
			a, b, c := math.Sqrt(power[k-1]), math.Sqrt(power[k]), math.Sqrt(power[k+1])
			peak := float64(k) + (a-c)/(2*(a-2*b+c)) // of the parabola through those
			best = cycle{float64(size) / peak, strength}
		}
	}
	if whole := math.Round(best.period); math.Abs(float64(n)/whole-float64(n)/best.period) < wholeWithin {
		best.period = whole
	}
	return best
}

// mayStandOut reports whether a power is at least leastStrength times the median of those near it. It spares sorting them.
func mayStandOut(power float64, near []float64) bool {
	strong := 0
	for _, other := range near {
		if other*leastStrength > power {
			strong++
		}
		if 2*strong > len(near) {
			return false
		}
	}
	return true
}

// A spectrometer keeps its tables and its memory from one series to the next. The zero value is ready.
type spectrometer struct {
	pairs []complex128 // each of two successive steps, since a real series needs a transform of only half its length
	turns []complex128 // exp(−iπk/n), for n pairs
	power []float64
}

func newSpectrometer(pairs int) spectrometer {
	s := spectrometer{pairs: make([]complex128, pairs), turns: make([]complex128, pairs), power: make([]float64, pairs)}
	for k := range s.turns {
		s.turns[k] = cmplx.Rect(1, -math.Pi*float64(k)/float64(pairs))
	}
	return s
}

// stepPower returns the spectrum of a series' differences, padded to at least twice its length. It lasts until the next.
// Differences flatten the spectrum of a slow series, which would otherwise leak into every frequency.
func (s *spectrometer) stepPower(series []float64) []float64 {
	n := 1 << bits.Len(uint(len(series)-1))
	if n != len(s.pairs) {
		*s = newSpectrometer(n)
	}
	step := func(i int) float64 {
		if i == 0 || i >= len(series) || math.IsNaN(series[i]-series[i-1]) {
			return 0
		}
		return series[i] - series[i-1]
	}
	for i := range s.pairs {
		s.pairs[i] = complex(step(2*i), step(2*i+1))
	}
	z := fourier.CoefficientsRadix2(s.pairs)
	for k := range s.power {
		mirrored := cmplx.Conj(z[(n-k)&(n-1)])
		even, odd := (z[k]+mirrored)*0.5, (z[k]-mirrored)*-0.5i
		whole := even + s.turns[k]*odd
		s.power[k] = real(whole * cmplx.Conj(whole))
	}
	return s.power
}

// Cycle returns the period, in rows, that stands out most in the inputs, or 0.
func (s *Survey) Cycle(team parallel.Team) float64 {
	if s.Roles.Independent {
		return 0
	}
	searched := linalg.Pick(s.candidates, linalg.Spread(len(s.candidates), mostSearched))
	cycles, meters := make([]cycle, len(searched)), make([]spectrometer, team.Size())
	// It fails only if the job is cancelled, which the next stage reports.
	_ = team.For(len(searched), func(worker, c int) { cycles[c] = findCycle(searched[c].head, &meters[worker]) })
	var best cycle
	for _, c := range cycles {
		if c.strength > best.strength {
			best = c
		}
	}
	return best.period
}
