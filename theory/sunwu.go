package theory

import "math"

// sunWu returns the sampling part of Theorems 2.2 and 2.3 and of Corollary 2.4:
//
//	(λ^(−1/2) + λ^(−3/2)·√V_L)·√V_delta / η
//
// Under α-mixing both variances come from moments.meanVariance. Under φ-mixing they are
// κ²M²/m and κ⁴/m, each times 1 + 4·Σ√φᵢ.
func (q Query) sunWu(p float64) (float64, []Part) {
	m, lambda := q.Labels, q.Lambda
	kappa2 := q.Kappa * q.Kappa
	norm := q.Kappa * q.LabelBound
	var vDelta, vL, constant float64
	if q.Theorem == SunWuAlpha {
		supremum := norm + kappa2*q.fitNorm(lambda)
		vDelta = interpolated(norm, supremum, p).meanVariance(q.Mixing, m)
		vL = interpolated(kappa2, kappa2, 1).meanVariance(q.Mixing, m)
		root := math.Sqrt(2 * davydov)
		constant = root * max(1, root*kappa2) * (norm + kappa2*q.sourceConstant())
	} else {
		inflation := (1 + 4*q.Mixing.sum(m, 0.5, maxPhi)) / m
		vDelta, vL = norm*norm*inflation, kappa2*kappa2*inflation
		constant = norm * max(1, kappa2)
		if q.Theorem == SunWuPhi {
			constant = 2 * norm * max(1, 2*kappa2)
		}
	}
	meanError := (1 + math.Sqrt(vL)/lambda) * math.Sqrt(vDelta/lambda)
	return meanError / q.Eta, []Part{
		{"V_delta", vDelta, "variance of the empirical gradient at f_λ"},
		{"V_L", vL, "variance of the empirical operator"},
		{"E_L2", meanError, "expected distance of the estimate from f_λ"},
		{"E_K", math.Sqrt(vDelta) / lambda, "the same in the kernel's norm"},
		{"C", constant, "constant of the looser published form"},
	}
}
