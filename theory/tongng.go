package theory

import "math"

// tongNgGeneral returns the sampling part u1·(u2 + u3·F) of Proposition 3.1, for n rows in all:
//
//	W(k) = (N + 30·Sₚ(k)·N^(1−p)·(κ²/λ)ᵖ)/k
//	u2 = M·√(2·W(m)/η),  u3 = κ·√(2·W(n)/η),  u1 = 1 + u3/√λ + u3²/λ
func (q Query) tongNgGeneral(rows, p float64) (float64, []Part) {
	lambda, dimension := q.Lambda, q.Dimension
	supremum := q.Kappa * q.Kappa / lambda
	if dimension == 0 {
		dimension = min(q.CapacityConstant*math.Pow(lambda, -q.Capacity), supremum)
	}
	whitened := interpolated(math.Sqrt(dimension), math.Sqrt(supremum), p)
	wLabels, wRows := whitened.meanVariance(q.Mixing, q.Labels), whitened.meanVariance(q.Mixing, rows)
	u2 := q.LabelBound * math.Sqrt(2*wLabels/q.Eta)
	u3 := q.Kappa * math.Sqrt(2*wRows/q.Eta)
	u1 := 1 + u3/math.Sqrt(lambda) + u3*u3/lambda
	return u1 * (u2 + u3*q.fitNorm(lambda)), []Part{
		{"N", dimension, "effective dimension"},
		{"W_m", wLabels, "variance of a whitened mean over the labels"},
		{"W_n", wRows, "the same over all rows"},
		{"u1", u1, "cost of inverting the empirical operator"},
		{"u2", u2, "deviation of the labels' mean"},
		{"u3", u3, "deviation of the empirical operator"},
	}
}

// tongNgTheorem returns the whole bound of Theorem 3.1, C·(Λ/η)^(3/2)·m^(−rate):
//
//	Λ = (ln m)^(1/t),  C1 = max(a, 1)·Γ(1 + 1/t)·b^(−1/t);  for independent rows 1 and 0
//	A = C₀ + 30·C1·max(C₀, κ²)·exp((1−β)/(2r+β))
//	C = G + 2·(1 + 2κ²A)·√(2A)·(M + κD)
func (q Query) tongNgTheorem(s Schedule) (float64, []Part) {
	logFactor := 1.0
	var c1 float64
	if mixing := q.Mixing; mixing.Law == Geometric {
		logFactor = math.Pow(math.Log(q.Labels), 1/mixing.T)
		c1 = max(mixing.A, 1) * stretchedIntegral(mixing.B, mixing.T)
	}
	kappa2 := q.Kappa * q.Kappa
	a := q.CapacityConstant + 2*davydov*c1*max(q.CapacityConstant, kappa2)*math.Exp((1-q.Capacity)*s.Theta)
	c := q.SourceNorm + 2*(1+2*kappa2*a)*math.Sqrt(2*a)*(q.LabelBound+q.Kappa*q.sourceConstant())
	return c * math.Pow(logFactor/q.Eta, 1.5) * math.Pow(q.Labels, -s.Rate), []Part{
		{"Lambda", logFactor, "logarithmic cost of dependence"},
		{"A", a, "capacity constant, widened for dependence"},
		{"C", c, "constant of the theorem"},
	}
}
