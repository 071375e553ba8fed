package device

import (
	"slices"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/kernel"
)

// A Kernel is an expression multiplied out into a sum of products, and bound to the columns of a table.
type Kernel struct {
	Constant float64
	Terms    []Term
	Leaves   []Leaf
}

// A Term is the product of the leaves First to End−1.
type Term struct{ First, End int }

// Bind binds a complete kernel to columns with the given names. Columns that share a name, as the
// levels of a category do, share a lengthscale. Distances are measured from origin, any typical row,
// so that large offsets survive float32.
func Bind(k kernel.Kernel, names []string, origin []float64) *Kernel {
	places := make(map[string][]int, len(names))
	for j, name := range names {
		places[name] = append(places[name], j)
	}
	bound := new(Kernel)
	for _, p := range multiplyOut(k) {
		if len(p.factors) == 0 {
			bound.Constant += p.variance
			continue
		}
		first, scale := len(bound.Leaves), p.variance
		for _, factor := range p.factors {
			bound.Leaves = append(bound.Leaves, newLeaf(factor, scale, places, origin))
			scale = 1
		}
		bound.Terms = append(bound.Terms, Term{first, len(bound.Leaves)})
	}
	return bound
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

// HasOwn reports whether a leaf is a user's own kernel, which only the processors can run.
func (k *Kernel) HasOwn() bool {
	return slices.ContainsFunc(k.Leaves, func(l Leaf) bool { return l.Own != nil })
}

// Width is the length of all the leaves' points together.
func (k *Kernel) Width() (width int) {
	for i := range k.Leaves {
		width += k.Leaves[i].Width()
	}
	return width
}

// The work in a leaf's value, in the flops of a matrix product that take as long on a processor.
const (
	coordinateCost  = 3
	coefficientCost = 16 // of the circle's polynomial, for each coordinate
	functionCost    = 55
)

// Cost estimates the work of one kernel value, in the flops of a matrix product.
func (k *Kernel) Cost() (flops float64) {
	for i := range k.Leaves {
		l := &k.Leaves[i]
		flops += float64(l.Width()*(coordinateCost+coefficientCost*len(l.Polynomial))) + functionCost
	}
	return flops
}

// Combine returns the kernel's value, given that of each leaf.
func (k *Kernel) Combine(value func(leaf int) float64) float64 {
	sum := k.Constant
	for _, term := range k.Terms {
		product := 1.0
		for leaf := term.First; leaf < term.End; leaf++ {
			product *= value(leaf)
		}
		sum += product
	}
	return sum
}

// Diagonal returns the kernel at each row and itself, as points of a precision give it.
func Diagonal[T linalg.Float](k *Kernel, x linalg.Rows[float64]) []float64 {
	diagonal, room := make([]float64, x.Count), make([]T, k.Width())
	for i := range diagonal {
		diagonal[i] = k.Combine(func(leaf int) float64 {
			l := &k.Leaves[leaf]
			if l.Own != nil {
				return l.OwnAtItself(linalg.Pick(x.Row(i), l.Places))
			}
			if !l.TakesDots() {
				return l.AtNoDistance()
			}
			point := room[:l.Width()]
			Embed(l, point, x.Row(i))
			return l.OfDot(float64(linalg.Dot(point, point)))
		})
	}
	return diagonal
}
