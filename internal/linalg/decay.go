package linalg

import (
	"math"
	"sync"
)

// Places in the constants of a Decay.
const (
	capAt    = iota         // the largest squared distance
	rateAt                  // of the exponential, to base 2
	magicAt                 // adding it leaves an exponent field in the lowest bits
	factorAt                // three coefficients of the polynomial factor
	seriesAt = factorAt + 3 // the coefficients of scale·2^f
	tableAt  = 32
)

// A Decay is a function of squared distance, applied to many at once.
type Decay[T Float] struct {
	constants []T
	root      bool
}

// exponentials holds, for each set of micro-kernels, the constants that all decays have in common.
var exponentials sync.Map

const doubleHalvings, singleHalvings = 120, 40

// MostHalvings is where an exponential levels off; see [NewDecay].
func MostHalvings[T Float]() float64 {
	if IsSingle[T]() {
		return singleHalvings
	}
	return doubleHalvings
}

// NewDecay returns the function
//
//	scale · (1 + p₁r + p₂r²) · exp(−rate·r)   with root,
//	scale · exp(−rate·r²)                     without.
//
// The exponential levels off far below the rounding error of 1, at 2⁻¹²⁰ in float64 and 2⁻⁴⁰ in
// float32. That keeps subnormal numbers, which are very slow, out of all that is computed from it.
func NewDecay[T Float](scale, rate float64, root bool, p1, p2 float64) Decay[T] {
	k := micro[T]()
	limit := doubleHalvings * math.Ln2 / rate
	if IsSingle[T]() {
		limit /= doubleHalvings / singleHalvings
	}
	if root {
		limit *= limit
	}
	common, known := exponentials.Load(k)
	if !known {
		common, _ = exponentials.LoadOrStore(k, k.exponential())
	}
	c := Allocate[T](len(common.([]T)))
	copy(c, common.([]T))
	c[capAt] = T(limit)
	c[rateAt] = T(-rate / math.Ln2)
	copy(c[factorAt:], []T{1, T(p1), T(p2)})
	Scale(c[seriesAt:tableAt], T(scale))
	return Decay[T]{c, root}
}

// exponential returns the constants for 2^x. Entry i of n in the table has the bits in which 2^(i/n)
// differs from 1 + i/n.
func (k *microKernels[T]) exponential() []T {
	n := float64(int(1) << k.tableBits)
	c := make([]T, tableAt+int(n))
	Convert(c[seriesAt:], expSeries(k.degree, 0.5/n))
	for i := range c[tableAt:] {
		power, line := math.Exp2(float64(i)/n), 1+float64(i)/n
		switch c := any(c).(type) {
		case []float64:
			c[magicAt] = 0x1.8p52/n + 1023
			c[tableAt+i] = math.Float64frombits(math.Float64bits(power) ^ math.Float64bits(line))
		case []float32:
			c[magicAt] = float32(0x1.8p23/n + 127)
			c[tableAt+i] = math.Float32frombits(math.Float32bits(float32(power)) ^ math.Float32bits(float32(line)))
		}
	}
	return c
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

// expSeries returns a near-minimax polynomial for 2^f on [−half, half] that is exactly 1 at 0: the
// Taylor series of (2^f − 1)/f, with its high powers folded down by Chebyshev polynomials.
func expSeries(degree int, half float64) []float64 {
	const terms = 18
	var taylor [terms + 1]float64
	var chebyshev [terms][terms]float64 // Tₖ(f/half)
	taylor[0] = 1
	chebyshev[0][0], chebyshev[1][1] = 1, 1/half
	for k := 1; k <= terms; k++ {
		taylor[k] = taylor[k-1] * math.Ln2 / float64(k)
	}
	for k := 2; k < terms; k++ {
		for j := range k {
			chebyshev[k][j+1] += 2 / half * chebyshev[k-1][j]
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
