package theory

import (
	"cmp"
	"math"
)

// davydov is the constant of the covariance inequality for Hilbert-space values.
const davydov = 15

// Moments are the norms of a random vector ξ in a Hilbert space, with ‖ξ‖ᵤ = (E‖ξ‖ᵘ)^(1/u).
type Moments struct {
	Exponent float64 // p in (0, 1]
	Norm2    float64 // ‖ξ‖₂
	NormU    float64 // ‖ξ‖ᵤ for u = 2/(1−p), the supremum when p = 1
}

// Covariances are the inequalities from which both papers' bounds are built.
type Covariances struct {
	Alpha float64 // |Cov(ξ, ξ′)| ≤ 15·αᵖ·‖ξ‖ᵤ² (Davydov; Dehling and Philipp)
	Phi   float64 // |Cov(ξ, ξ′)| ≤ 2·√φ·‖ξ‖₂² (Billingsley)
}

func (x Moments) check() error {
	return cmp.Or(checkExponent(x.Exponent), atLeast("‖ξ‖₂", x.Norm2, 0), atLeast("‖ξ‖ᵤ", x.NormU, 0))
}

// Covariances bounds the covariance of two terms whose rows have the mixing coefficients α and φ.
func (x Moments) Covariances(alpha, phi float64) (Covariances, error) {
	if err := cmp.Or(x.check(), atLeast("α", alpha, 0), atLeast("φ", phi, 0)); err != nil {
		return Covariances{}, err
	}
	return Covariances{
		Alpha: davydov * math.Pow(alpha, x.Exponent) * x.NormU * x.NormU,
		Phi:   2 * math.Sqrt(phi) * x.Norm2 * x.Norm2,
	}, nil
}

// MeanVariance bounds the variance of the mean of n consecutive α-mixing terms:
//
//	E‖ξ̄ − Eξ‖² ≤ (‖ξ‖₂² + 30·Sₚ(n)·‖ξ‖ᵤ²)/n
func (x Moments) MeanVariance(alpha Mixing, n float64) (float64, error) {
	if err := cmp.Or(x.check(), alpha.check(), atLeast("the number of rows", n, 1)); err != nil {
		return 0, err
	}
	return x.meanVariance(alpha, n), nil
}

func (x Moments) meanVariance(alpha Mixing, n float64) float64 {
	return (x.Norm2*x.Norm2 + 2*davydov*alpha.sum(n, x.Exponent, maxAlpha)*x.NormU*x.NormU) / n
}

// interpolated returns the moments of a ξ with ‖ξ‖₂ ≤ norm2 and ‖ξ‖ ≤ supremum everywhere,
// for which ‖ξ‖ᵤ ≤ norm2^(1−p)·supremumᵖ.
func interpolated(norm2, supremum, p float64) Moments {
	return Moments{Exponent: p, Norm2: norm2, NormU: math.Pow(norm2, 1-p) * math.Pow(supremum, p)}
}
