package theory

import "math"

// davydov is the constant of the covariance inequality for Hilbert-space values (Dehling and
// Philipp): |Cov(ξ, ξ′)| ≤ 15·αᵖ·‖ξ‖ᵤ².
const davydov = 15

// moments are the norms of a random vector ξ in a Hilbert space, with ‖ξ‖ᵤ = (E‖ξ‖ᵘ)^(1/u).
type moments struct {
	exponent float64 // p in (0, 1]
	norm2    float64 // ‖ξ‖₂
	normU    float64 // ‖ξ‖ᵤ for u = 2/(1−p), the supremum when p = 1
}

// meanVariance bounds the variance of the mean of n consecutive α-mixing terms:
//
//	E‖ξ̄ − Eξ‖² ≤ (‖ξ‖₂² + 30·Sₚ(n)·‖ξ‖ᵤ²)/n
func (x moments) meanVariance(alpha Mixing, n float64) float64 {
	return (x.norm2*x.norm2 + 2*davydov*alpha.sum(n, x.exponent, maxAlpha)*x.normU*x.normU) / n
}

// interpolated returns the moments of a ξ with ‖ξ‖₂ ≤ norm2 and ‖ξ‖ ≤ supremum everywhere,
// for which ‖ξ‖ᵤ ≤ norm2^(1−p)·supremumᵖ.
func interpolated(norm2, supremum, p float64) moments {
	return moments{exponent: p, norm2: norm2, normU: math.Pow(norm2, 1-p) * math.Pow(supremum, p)}
}
