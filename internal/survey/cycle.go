package survey

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
)

// A cycle's strength is its power over the median of the frequencies around it.
type cycle struct{ period, strength float64 }

const (
	leastCycleRows = 100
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
func findCycle(series []float64) (best cycle) {
	n := len(series)
	if n < leastCycleRows {
		return best
	}
	power := stepPower(series)
	size := 2 * len(power)
	around := aroundLine * (size / n)
	for k := leastTurns * size / n; k < size/leastPeriod; k++ {
		near := power[max(1, k-around):min(len(power), k+around)]
		if power[k] < power[k-1] || power[k] < power[k+1] || power[k] < slices.Max(near) {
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

// stepPower returns the spectrum of a series' differences, padded to at least twice its length.
// Differences flatten the spectrum of a slow series, which would otherwise leak into every frequency.
func stepPower(series []float64) []float64 {
	steps := make([]complex128, 2<<bits.Len(uint(len(series)-1)))
	for i := 1; i < len(series); i++ {
		if step := series[i] - series[i-1]; !math.IsNaN(step) {
			steps[i] = complex(step, 0)
		}
	}
	spectrum := fourier.CoefficientsRadix2(steps)
	power := make([]float64, len(steps)/2)
	for k := range power {
		power[k] = real(spectrum[k] * cmplx.Conj(spectrum[k]))
	}
	return power
}

// Cycle returns the period, in rows, that stands out most in the inputs, or 0.
func (s *Survey) Cycle() float64 {
	if s.Roles.Independent {
		return 0
	}
	var best cycle
	for _, t := range s.candidates {
		if c := findCycle(t.head); c.strength > best.strength {
			best = c
		}
	}
	return best.period
}
