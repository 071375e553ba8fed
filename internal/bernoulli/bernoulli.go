// Package bernoulli sums the circle kernel's series in closed form.
package bernoulli

import "math"

// MaxOrder is the highest order that Circle takes.
const MaxOrder = 12

var numbers = [MaxOrder + 1]float64{1, -1.0 / 2, 1.0 / 6, 0, -1.0 / 30, 0, 1.0 / 42, 0, -1.0 / 30, 0, 5.0 / 66, 0, -691.0 / 2730}

// Polynomial returns, for an even s and with Bₛ Bernoulli's polynomial, the coefficients of uˢ down to u⁰ in
//
//	1 + 2·Σ k^(−s)·cos 2πku  =  1 − (−1)^(s/2)·(2π)ˢ·Bₛ(u)/s!,   for u from 0 to 1.
func Polynomial(s int) []float64 {
	scale := -math.Pow(-4*math.Pi*math.Pi, float64(s/2))
	coefficients := make([]float64, s+1)
	for j := range coefficients {
		coefficients[j] = scale * numbers[j] / (math.Gamma(float64(j+1)) * math.Gamma(float64(s-j+1)))
	}
	coefficients[s]++
	return coefficients
}

// Circle returns that series as a function of any u.
func Circle(s int) func(u float64) float64 {
	coefficients := Polynomial(s)
	return func(u float64) (sum float64) {
		u -= math.Floor(u)
		for _, coefficient := range coefficients {
			sum = sum*u + coefficient
		}
		return sum
	}
}
