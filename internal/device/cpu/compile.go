// Package cpu has the block operations that the solvers are written against: blocks of a kernel
// matrix, its products with vectors, and the gradient of the marginal likelihood.
package cpu

import (
	"fmt"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/bernoulli"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/kernel"
)

// A Kernel is an expression multiplied out into a sum of products, and bound to the columns of a table.
type Kernel[T linalg.Float] struct {
	constant float64
	terms    []term
	leaves   []leaf[T]
	width    int // of all the leaves' points
}

// A term is the product of the leaves first to end−1.
type term struct{ first, end int }

// A leaf maps rows to points, and takes a function of the distance or the dot product of two points.
type leaf[T linalg.Float] struct {
	kernel.Kernel
	variance float64 // the first leaf of a term carries the term's
	columns  []int
	slots    []int // for each column, which lengthscale it has
	origin   []float64
	inverse  []float64 // of the lengthscales
	own      kernel.Func
	decay    linalg.Decay[T]
	// polynomial is the circle kernel's.
	polynomial []float64
}

// Check reports whether k is complete, and reads only the named columns.
func Check(k kernel.Kernel, names []string) error {
	err := k.Check()
	if err == nil && k.NeedsLengthscale() {
		return fmt.Errorf("the %s kernel lacks a lengthscale", k)
	}
	k.Map(func(l kernel.Kernel) kernel.Kernel {
		if len(l.Columns) == 0 && l.Kind != kernel.KindConstant {
			err = fmt.Errorf("the %s kernel has no column to read", l)
		}
		for _, column := range l.Columns {
			if !slices.Contains(names, column) {
				err = fmt.Errorf("the kernel reads %q, which is not an input", column)
			}
		}
		return l
	})
	return err
}

// Compile binds a kernel that passes Check to columns with the given names. Columns that share a
// name, as the levels of a category do, share a lengthscale. Distances are measured from origin,
// any typical row, so that large offsets survive float32.
func Compile[T linalg.Float](k kernel.Kernel, names []string, origin []float64) *Kernel[T] {
	places := make(map[string][]int, len(names))
	for j, name := range names {
		places[name] = append(places[name], j)
	}
	compiled := new(Kernel[T])
	for _, p := range multiplyOut(k) {
		if len(p.factors) == 0 {
			compiled.constant += p.variance
			continue
		}
		first := len(compiled.leaves)
		for _, factor := range p.factors {
			compiled.leaves = append(compiled.leaves, newLeaf[T](factor, p.variance, places, origin))
			p.variance, compiled.width = 1, compiled.width+compiled.leaves[len(compiled.leaves)-1].width()
		}
		compiled.terms = append(compiled.terms, term{first, len(compiled.leaves)})
	}
	return compiled
}

type product struct {
	variance float64
	factors  []kernel.Kernel
}

func multiplyOut(k kernel.Kernel) []product {
	sum := []product{{variance: k.Factor()}}
	switch k.Kind {
	case kernel.KindConstant:
	case kernel.KindSum:
		sum = nil
		for _, part := range k.Parts {
			sum = append(sum, multiplyOut(part.Scaled(k.Factor()))...)
		}
	case kernel.KindProduct:
		for _, part := range k.Parts {
			var next []product
			for _, a := range sum {
				for _, b := range multiplyOut(part) {
					next = append(next, product{a.variance * b.variance, slices.Concat(a.factors, b.factors)})
				}
			}
			sum = next
		}
	default:
		sum[0].factors = []kernel.Kernel{k}
	}
	return sum
}

func newLeaf[T linalg.Float](k kernel.Kernel, variance float64, places map[string][]int, origin []float64) leaf[T] {
	l := leaf[T]{Kernel: k, variance: variance, own: k.Func()}
	for i, name := range k.Columns {
		slot, inverse := 0, 1.0
		if len(k.Lengthscales) > 0 {
			slot = min(i, len(k.Lengthscales)-1)
			inverse = 1 / k.Lengthscales[slot]
		}
		for _, j := range places[name] {
			from := origin[j]
			if l.takesDots() || l.own != nil {
				from = 0
			}
			l.columns, l.slots = append(l.columns, j), append(l.slots, slot)
			l.origin, l.inverse = append(l.origin, from), append(l.inverse, inverse)
		}
	}
	switch k.Kind {
	case kernel.KindGaussian, kernel.KindPeriodic:
		l.decay = linalg.NewDecay[T](variance, 0.5, false, 0, 0)
	case kernel.KindLaplacian:
		l.decay = linalg.NewDecay[T](variance, 1, true, 0, 0)
	case kernel.KindMatern32:
		l.decay = linalg.NewDecay[T](variance, math.Sqrt(3), true, math.Sqrt(3), 0)
	case kernel.KindMatern52:
		l.decay = linalg.NewDecay[T](variance, math.Sqrt(5), true, math.Sqrt(5), 5.0/3)
	case kernel.KindCircle:
		l.polynomial = bernoulli.Polynomial(k.Degree)
	}
	return l
}

func (l *leaf[T]) takesDots() bool {
	return l.Kind == kernel.KindLinear || l.Kind == kernel.KindPolynomial
}

// lead is 1 where distances may come from products, so that a point's squared length comes before
// it, and otherwise 0. A kernel with a corner at 0 would magnify their rounding.
func (l *leaf[T]) lead() int {
	if l.takesDots() || l.Kind == kernel.KindLaplacian || l.Kind == kernel.KindCircle || l.width() < 3 {
		return 0
	}
	return 1
}

// width is the length of the leaf's points.
func (l *leaf[T]) width() int {
	switch l.Kind {
	case kernel.KindPeriodic:
		return 2 * len(l.columns)
	case kernel.KindPolynomial:
		return len(l.columns) + 1
	}
	return len(l.columns)
}

// farthest bounds a coordinate, so that no square or sum of squares overflows float32.
const farthest = 1e17

// embed maps a row to its point. A periodic column goes round a circle, on which the squared chord
// is 4·sin²(πΔ/period). A product's variance is shared between its two points.
func (l *leaf[T]) embed(point []T, row []float64) {
	switch l.Kind {
	case kernel.KindPeriodic:
		for i, j := range l.columns {
			sin, cos := math.Sincos(2 * math.Pi * (row[j] - l.origin[i]) / l.Period)
			point[2*i], point[2*i+1] = T(sin*l.inverse[i]), T(cos*l.inverse[i])
		}
	case kernel.KindCircle:
		for i, j := range l.columns {
			point[i] = T(row[j] - math.Floor(row[j]))
		}
	case kernel.KindLinear, kernel.KindPolynomial:
		share := math.Sqrt(l.variance)
		if l.Kind == kernel.KindPolynomial {
			share = math.Pow(share, 1/float64(l.Degree))
			point[len(l.columns)] = T(share)
		}
		for i, j := range l.columns {
			point[i] = T(row[j] * l.inverse[i] * share)
		}
	default:
		point, origin, inverse := point[:len(l.columns)], l.origin[:len(l.columns)], l.inverse[:len(l.columns)]
		for i, j := range l.columns {
			v := (row[j] - origin[i]) * inverse[i]
			if math.Abs(v) > farthest {
				v = math.Copysign(farthest, v)
			}
			point[i] = T(v)
		}
	}
}

// Cost estimates the work of one kernel value, in the flops of a matrix product.
func (k *Kernel[T]) Cost() float64 {
	var flops float64
	for i := range k.leaves {
		l := &k.leaves[i]
		flops += float64(l.width()*(3+16*len(l.polynomial))) + 55
	}
	return flops
}
