package auto

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/ensemble"
)

// Wild lists the labels that lie so far from all but a few others that they must be slips: beyond
// the rest by five times the rest's range. Three or more that are alike, but not the same, are events.
func Wild(y []float64) (wild []int) {
	sorted, few := slices.Sorted(slices.Values(y)), 1+len(y)/100
	if len(y) < 20 || sorted[few] == sorted[len(y)-1-few] {
		return nil
	}
	lo, hi := few, len(y)-1-few
	for grown := true; grown; {
		reach := 5 * (sorted[hi] - sorted[lo])
		if grown = false; hi+1 < len(y) && sorted[hi+1]-sorted[hi] < reach {
			hi, grown = hi+1, true
		}
		if lo > 0 && sorted[lo]-sorted[lo-1] < reach {
			lo, grown = lo-1, true
		}
	}
	alike := func(far []float64, from float64) bool {
		return len(far) >= 3 && far[0] != far[len(far)-1] && math.Abs(math.Log((far[0]-from)/(far[len(far)-1]-from))) < 1.5
	}
	if alike(sorted[hi+1:], sorted[hi]) {
		hi = len(y) - 1
	}
	if alike(sorted[:lo], sorted[lo]) {
		lo = 0
	}
	for i, v := range y {
		if v < sorted[lo] || v > sorted[hi] {
			wild = append(wild, i)
		}
	}
	return wild
}

// Bounds returns a floor and a ceiling at which the labels pile up, or infinities.
//
// Labels pile up at an end if many equal it, or if they are denser near it than anywhere else,
// as counts and concentrations are near zero.
func Bounds(y []float64) (floor, ceiling float64) {
	floor, ceiling = math.Inf(-1), math.Inf(1)
	sorted, n := slices.Sorted(slices.Values(y)), len(y)
	if n < 20 {
		return floor, ceiling
	}
	tenth, middle := n/10, sorted[n*3/4]-sorted[n/4]
	tied := max(2, n/33)
	if sorted[tied] == sorted[0] || sorted[tenth]-sorted[0] < 0.25*middle && sorted[n-1]-sorted[n-1-tenth] > 0.7*middle {
		floor = sorted[0]
	}
	if sorted[n-1-tied] == sorted[n-1] || sorted[n-1]-sorted[n-1-tenth] < 0.25*middle && sorted[tenth]-sorted[0] > 0.7*middle {
		ceiling = sorted[n-1]
	}
	return floor, ceiling
}

// unskew returns the warp that leaves the standardised labels least skewed, or nil if they hardly are.
func unskew(z []float64) *ensemble.Warp {
	skew := stat.Skew(z, nil)
	if !(math.Abs(skew) > 0.4) || len(z) < 30 {
		return nil
	}
	sign := math.Copysign(1, skew)
	low, high := min(sign*slices.Min(z), sign*slices.Max(z)), max(sign*slices.Min(z), sign*slices.Max(z))
	var best *ensemble.Warp
	least, u := math.Inf(1), make([]float64, len(z))
	for _, form := range [][2]float64{{0.5, 1}, {0.5, 0.1}, {0, 1}, {0, 0.5}, {0, 0.25}, {0, 0.1}} {
		w := &ensemble.Warp{Sign: sign, Power: form[0], Shift: form[1] - low, Low: form[1], High: form[1] + high - low, Scale: 1}
		for i, v := range z {
			u[i] = w.Apply(v)
		}
		if left := math.Abs(stat.Skew(u, nil)); left < least {
			w.Centre, w.Scale = stat.MeanStdDev(u, nil)
			best, least = w, left
		}
	}
	return best
}

// Knees returns the third lowest and the third highest of the standardised labels, where the two
// beyond reach over two spreads further. Those could be freaks, so a fit should not build on them.
func Knees(z []float64) (knees [2]float64) {
	sorted, n := slices.Sorted(slices.Values(z)), len(z)
	if n < 50 {
		return knees
	}
	if sorted[2]-sorted[0] > 2 {
		knees[0] = sorted[2]
	}
	if sorted[n-1]-sorted[n-3] > 2 {
		knees[1] = sorted[n-3]
	}
	return knees
}
