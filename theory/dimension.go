package theory

// EffectiveDimension returns N(λ) = Σ μ/(μ+λ) over the eigenvalues μ of the kernel's operator.
// Those of K/n, for the kernel matrix K of n rows, give the estimate tr K(K + nλI)⁻¹.
func EffectiveDimension(eigenvalues []float64, lambda float64) float64 {
	var sum float64
	for _, mu := range eigenvalues {
		if mu > 0 { // rounding can leave the least of them negative
			sum += mu / (mu + lambda)
		}
	}
	return sum
}
