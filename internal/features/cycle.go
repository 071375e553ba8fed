package features

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
)

// A cycle's strength is its power over that of the frequencies around it.
type cycle struct{ period, strength float64 }

// findCycle looks for a line in the spectrum of a series: at least six turns of a period of four rows or more.
func findCycle(series []float64) cycle {
	const padding, turns, around, significant = 2, 6, 24, 40
	n := len(series)
	if n < 100 {
		return cycle{}
	}
	// Differences flatten the spectrum of a slow series, which would otherwise leak into every frequency.
	steps := make([]complex128, padding<<bits.Len(uint(n-1)))
	for i := 1; i < n; i++ {
		if step := series[i] - series[i-1]; !math.IsNaN(step) {
			steps[i] = complex(step, 0)
		}
	}
	spectrum := fourier.CoefficientsRadix2(steps)
	power, bin := make([]float64, len(steps)/2), len(steps)/n
	for k := range power {
		power[k] = real(spectrum[k] * cmplx.Conj(spectrum[k]))
	}
	var best cycle
	for k := turns * len(steps) / n; k < len(steps)/4; k++ {
		near := power[max(1, k-around*bin):min(len(power), k+around*bin)]
		if power[k] < power[k-1] || power[k] < power[k+1] || power[k] < slices.Max(near) {
			continue
		}
		floor := slices.Sorted(slices.Values(near))[len(near)/2]
		// A harmonic can be stronger than its fundamental, so a later line must win clearly.
		if strength := power[k] / floor; strength > significant && strength > 4*best.strength && floor > 0 {
			a, b, c := math.Sqrt(power[k-1]), math.Sqrt(power[k]), math.Sqrt(power[k+1])
			best = cycle{float64(len(steps)) / (float64(k) + (a-c)/(2*(a-2*b+c))), strength}
		}
	}
	// Loggers tick a whole number of times a day. Take that if it is within a tenth of a turn by the end.
	if whole := math.Round(best.period); math.Abs(float64(n)/whole-float64(n)/best.period) < 0.1 {
		best.period = whole
	}
	return best
}

// Cycle returns the period, in rows, that stands out most in the inputs, or 0.
func (s *Survey) Cycle() float64 {
	var best cycle
	for _, t := range s.candidates {
		if c := findCycle(t.head); c.strength > best.strength {
			best = c
		}
	}
	return best.period
}
