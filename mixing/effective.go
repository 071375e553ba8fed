package mixing

import "gonum.org/v1/gonum/floats"

// VarianceFactor returns the factor by which noise with the autocorrelations ρ₁, ρ₂, …
// multiplies the variance of a linear fit:
//
//	τ = 1 + 2·Σ ρₕ·dₕ/d₀
//
// The overlap dₕ is Σᵢ ⟨gᵢ, gᵢ₊ₕ⟩, where gᵢ is the fit to a single label of 1 in row i. So a lag
// counts only if the noise is correlated across it and rows that far apart have similar inputs.
func VarianceFactor(rho []float64, overlap func(lag int) float64) float64 {
	if len(rho) == 0 {
		return 1
	}
	var sum float64
	for i, correlation := range rho {
		sum += correlation * overlap(i+1)
	}
	return 1 + 2*sum/overlap(0)
}

// NoiseCorrelations estimates the ρ₁, ρ₂, … of VarianceFactor from a fit's residuals in row order,
// as Σeᵢeᵢ₊ₕ/Σeᵢ² for as long as that stays positive and h is at most a quarter of the rows.
// A fit absorbs slow noise, so the estimate is on the low side.
func NoiseCorrelations(residuals []float64) []float64 {
	var rho []float64
	total := floats.Dot(residuals, residuals)
	for lag := 1; lag <= len(residuals)/4; lag++ {
		product := lagProduct(residuals, lag)
		if !(product > 0) {
			break
		}
		rho = append(rho, product/total)
	}
	return rho
}
