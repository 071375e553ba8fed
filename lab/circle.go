package lab

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/mercer/mercer/internal/bernoulli"
)

// A circle is the kernel K(u) = 1 + 2·Σ k^(−s)·cos 2πku of the distance u between two points
// of the circle [0, 1). Under uniform inputs the constant has eigenvalue 1, and the sine and
// cosine of frequency k each have k^(−s), so the capacity is β = 1/s.
type circle struct {
	decay float64 // s
	terms int     // J, the last k of the sum; 0 for no last, which needs an even s up to 12
}

func (c circle) eigenvalue(k int) float64 { return math.Pow(float64(max(k, 1)), -c.decay) }

// squared returns K₂, the kernel of L², for which ‖Σ cᵢK(xᵢ, ·)‖² = cᵀK₂c.
func (c circle) squared() circle { return circle{2 * c.decay, c.terms} }

// function returns K.
func (c circle) function() func(u float64) float64 {
	if c.terms > 0 {
		eigenvalues := make([]float64, c.terms+1)
		for k := range eigenvalues {
			eigenvalues[k] = c.eigenvalue(k)
		}
		return series(eigenvalues)
	}
	return bernoulli.Circle(int(c.decay))
}

// kappa2 returns κ² = K(0).
func (c circle) kappa2() float64 {
	sum := mathext.Zeta(c.decay, 1)
	if c.terms > 0 {
		sum -= mathext.Zeta(c.decay, float64(c.terms+1))
	}
	return 1 + 2*sum
}

// capacityConstant returns C₀ = 1 + 2πβ/sin(πβ), for which N(λ) ≤ C₀·λ^(−β).
func (c circle) capacityConstant() float64 {
	angle := math.Pi / c.decay
	return 1 + 2*angle/math.Sin(angle)
}

// dimensions returns N(λ) = Σ μ/(μ+λ) over the eigenvalues μ, and N₂, the sum of the squares.
func (c circle) dimensions(lambda float64) (n, n2 float64) {
	last := c.terms
	if last == 0 {
		const farBelow = 1e6
		last = int(math.Pow(farBelow/lambda, 1/c.decay)) + 1
		// Beyond it μ < λ/farBelow, and two terms of μ/(μ+λ) = μ/λ − (μ/λ)² + … are enough.
		n2 = 2 * mathext.Zeta(2*c.decay, float64(last+1)) / (lambda * lambda)
		n = 2*mathext.Zeta(c.decay, float64(last+1))/lambda - n2
	}
	for k := last; k >= 0; k-- {
		share := c.shrinkage(k, lambda)
		count := float64(min(k+1, 2)) // the constant, or a sine and a cosine
		n += count * share
		n2 += count * share * share
	}
	return n, n2
}

// shrinkage returns μ/(μ+λ), the share of frequency k that a fit to infinite data keeps.
func (c circle) shrinkage(k int, lambda float64) float64 { return 1 / (1 + lambda/c.eigenvalue(k)) }
