package device

import (
	"math"

	"github.com/mercer/mercer/internal/bernoulli"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/kernel"
)

// A Leaf maps rows to points, and takes a function of the distance or the dot product of two points.
type Leaf struct {
	kernel.Kernel
	Scale      float64 // the first leaf of a term carries the term's variance
	Places     []int   // of its columns in a row
	Slots      []int   // for each column, which lengthscale it has
	Origin     []float64
	Inverse    []float64 // of the lengthscales
	Own        kernel.Func
	Polynomial []float64 // the circle kernel's
}

func newLeaf(k kernel.Kernel, scale float64, places map[string][]int, origin []float64) Leaf {
	l := Leaf{Kernel: k, Scale: scale, Own: k.Func()}
	for i, name := range k.Columns {
		slot, inverse := 0, 1.0
		if len(k.Lengthscales) > 0 {
			slot = min(i, len(k.Lengthscales)-1)
			inverse = 1 / k.Lengthscales[slot]
		}
		for _, j := range places[name] {
			from := origin[j]
			if l.TakesDots() || l.Own != nil {
				from = 0
			}
			l.Places = append(l.Places, j)
			l.Slots = append(l.Slots, slot)
			l.Origin = append(l.Origin, from)
			l.Inverse = append(l.Inverse, inverse)
		}
	}
	if k.Kind == kernel.KindCircle {
		l.Polynomial = bernoulli.Polynomial(k.Degree)
	}
	return l
}

// A Decay is a function of the distance r:
//
//	(1 + P1·r + P2·r²)·exp(−Rate·r)   with Root,
//	exp(−Rate·r²)                     without.
type Decay struct {
	Rate   float64
	Root   bool
	P1, P2 float64
}

// Decay returns the leaf's function, less its Scale, if it is one of the distance.
func (l *Leaf) Decay() (Decay, bool) {
	switch l.Kind {
	case kernel.KindGaussian, kernel.KindPeriodic:
		return Decay{Rate: 0.5}, true
	case kernel.KindLaplacian:
		return Decay{Rate: 1, Root: true}, true
	case kernel.KindMatern32:
		return Decay{Rate: math.Sqrt(3), Root: true, P1: math.Sqrt(3)}, true
	case kernel.KindMatern52:
		return Decay{Rate: math.Sqrt(5), Root: true, P1: math.Sqrt(5), P2: 5.0 / 3}, true
	}
	return Decay{}, false
}

// TakesDots reports whether the leaf is a function of the dot product.
func (l *Leaf) TakesDots() bool {
	return l.Kind == kernel.KindLinear || l.Kind == kernel.KindPolynomial
}

// OfDot is the value of a leaf that takes dots.
func (l *Leaf) OfDot(dot float64) float64 { return math.Pow(dot, float64(max(1, l.Degree))) }

// AtNoDistance is the value, at any point and itself, of a leaf that takes distances.
func (l *Leaf) AtNoDistance() float64 {
	if l.Kind == kernel.KindCircle {
		return l.Scale * math.Pow(l.Polynomial[l.Degree], float64(len(l.Places)))
	}
	return l.Scale
}

// OwnAtItself is the value of a user's own kernel at its columns of a row and the same again.
func (l *Leaf) OwnAtItself(columns []float64) float64 {
	value := make([]float64, 1)
	l.Own.Fill(value, columns, columns)
	return l.Scale * value[0]
}

// leastExpanded is the width from which products save any work over differences.
const leastExpanded = 3

// Expandable reports whether squared distances may come from products, as ‖a‖² + ‖b‖² − 2a·b, where
// one side's points all lie within [Reach]. A kernel with a corner at 0 would magnify their rounding.
func (l *Leaf) Expandable() bool {
	hasCorner := l.Kind == kernel.KindLaplacian || l.Kind == kernel.KindCircle
	return !l.TakesDots() && !hasCorner && l.Width() >= leastExpanded
}

// Reach is the squared length of a point up to which little of an expanded distance cancels.
func Reach[T linalg.Float]() T {
	if linalg.IsSingle[T]() {
		return 12
	}
	return 1000
}

// Width is the length of the leaf's points.
func (l *Leaf) Width() int {
	switch l.Kind {
	case kernel.KindPeriodic:
		return 2 * len(l.Places)
	case kernel.KindPolynomial:
		return len(l.Places) + 1
	}
	return len(l.Places)
}

// farthest bounds a coordinate, so that no square or sum of squares overflows float32.
const farthest = 1e17

// Embed maps a row to a leaf's point. A periodic column goes round a circle, on which the squared chord
// is 4·sin²(πΔ/period). A product's variance is shared between its two points.
func Embed[T linalg.Float](l *Leaf, point []T, row []float64) {
	switch l.Kind {
	case kernel.KindPeriodic:
		for i, j := range l.Places {
			sin, cos := math.Sincos(2 * math.Pi * (row[j] - l.Origin[i]) / l.Period)
			point[2*i], point[2*i+1] = T(sin*l.Inverse[i]), T(cos*l.Inverse[i])
		}
	case kernel.KindCircle:
		for i, j := range l.Places {
			point[i] = T(row[j] - math.Floor(row[j]))
		}
	case kernel.KindLinear, kernel.KindPolynomial:
		share := math.Sqrt(l.Scale)
		if l.Kind == kernel.KindPolynomial {
			share = math.Pow(share, 1/float64(l.Degree))
			point[len(l.Places)] = T(share)
		}
		for i, j := range l.Places {
			point[i] = T(row[j] * l.Inverse[i] * share)
		}
	default:
		point, origin, inverse := point[:len(l.Places)], l.Origin[:len(l.Places)], l.Inverse[:len(l.Places)]
		for i, j := range l.Places {
			v := (row[j] - origin[i]) * inverse[i]
			if math.Abs(v) > farthest {
				v = math.Copysign(farthest, v)
			}
			point[i] = T(v)
		}
	}
}
