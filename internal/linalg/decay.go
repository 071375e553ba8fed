package linalg

import (
	"math"
	"unsafe"
)

// Places in the constants of a Decay.
const (
	capAt    = iota         // the largest squared distance
	rateAt                  // of the exponential, to base 2
	magicAt                 // adding it leaves an exponent field in the lowest bits
	factorAt                // three coefficients of the polynomial factor
	seriesAt = factorAt + 3 // the coefficients of scale·2^f
)

// A Decay is a function of squared distance, applied to many at once.
type Decay[T Float] struct {
	constants []T
	root      bool
}

// Degrees at which the polynomial for 2^f is right to the last bit or so.
const expDegree64, expDegree32 = 10, 6

var expSeries64, expSeries32 = expSeries(expDegree64), expSeries(expDegree32)

// NewDecay returns the function
//
//	scale · (1 + p₁r + p₂r²) · exp(−rate·r)   with root,
//	scale · exp(−rate·r²)                     without.
//
// The exponential levels off far below the rounding error of 1, at 2⁻¹²⁰ in float64 and 2⁻⁴⁰ in
// float32. That keeps subnormal numbers, which are very slow, out of all that is computed from it.
func NewDecay[T Float](scale, rate float64, root bool, p1, p2 float64) Decay[T] {
	floor, magic, series := 120.0, 0x1.8p52+1023, expSeries64
	if unsafe.Sizeof(T(0)) == 4 {
		floor, magic, series = 40, 0x1.8p23+127, expSeries32
	}
	limit := floor * math.Ln2 / rate
	if root {
		limit *= limit
	}
	constants := append(make([]T, 0, seriesAt+len(series)), T(limit), T(-rate/math.Ln2), T(magic), 1, T(p1), T(p2))
	for _, c := range series {
		constants = append(constants, T(scale*c))
	}
	return Decay[T]{constants, root}
}

// Apply replaces squared distances, whole panels of them, by the function's values.
func (d Decay[T]) Apply(squares []T) {
	k := micro[T]()
	routine := k.decaySquare
	if d.root {
		routine = k.decayRoot
	}
	routine(&squares[0], &squares[0], &d.constants[0], len(squares))
}

// ApplyWithExponential is Apply for a decay with root, and also sets plain to scale·exp(−rate·r).
func (d Decay[T]) ApplyWithExponential(squares, plain []T) {
	micro[T]().decaySlope(&squares[0], &plain[:len(squares)][0], &d.constants[0], len(squares))
}

// expSeries returns a near-minimax polynomial for 2^f on [−½, ½] that is exactly 1 at 0: the
// Taylor series of (2^f − 1)/f, with its high powers folded down by Chebyshev polynomials.
func expSeries(degree int) []float64 {
	const terms = 18
	var taylor [terms + 1]float64
	var chebyshev [terms][terms]float64 // Tₖ(2f)
	taylor[0], chebyshev[0][0], chebyshev[1][1] = 1, 1, 2
	for k := 1; k <= terms; k++ {
		taylor[k] = taylor[k-1] * math.Ln2 / float64(k)
	}
	for k := 2; k < terms; k++ {
		for j := range k {
			chebyshev[k][j+1] += 4 * chebyshev[k-1][j]
			chebyshev[k][j] -= chebyshev[k-2][j]
		}
	}
	quotient := taylor[1:]
	for k := terms - 1; k >= degree; k-- {
		share := quotient[k] / chebyshev[k][k]
		for j := range k {
			quotient[j] -= share * chebyshev[k][j]
		}
	}
	return taylor[:degree+1]
}
