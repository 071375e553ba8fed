//go:build cuda && linux

package cuda

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/bernoulli"
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
)

// The enumerations Pairing and Function of leaf.cuh.
const (
	byDots = iota
	byExpansion
	byDifferences
	byCircle
)

const (
	unchanged = iota
	constant
	power
	ofSquare
	ofRoot
)

// A leaf is Leaf of leaf.cuh.
type leaf[T linalg.Float] struct {
	begin, end                int32
	pairing, function, degree int32
	termBegin, termEnd        int32
	_                         int32
	scale, rate, p1, p2       T
	farthest                  T
	polynomial                [bernoulli.MaxOrder + 1]T
}

// A layout says where each leaf's coordinates lie in a point. Those of a leaf that may be expanded come
// after −‖x‖²/2.
type layout struct {
	*device.Kernel
	starts []int // of each leaf's coordinates
	stride int
}

func newLayout(k *device.Kernel) layout {
	l := layout{Kernel: k}
	for i := range k.Leaves {
		if k.Leaves[i].Expandable() {
			l.stride++
		}
		l.starts = append(l.starts, l.stride)
		l.stride += k.Leaves[i].Width()
	}
	return l
}

// embedRows writes the points of the rows, one after another.
func embedRows[T linalg.Float](team parallel.Team, l layout, dst []T, x linalg.Rows[float64]) error {
	const chunk = 1024 // rows that repay a worker's start
	return team.Chunks(x.Count, chunk, func(_, lo, hi int) {
		for i, start := range l.starts {
			from := &l.Leaves[i]
			width, isExpandable := from.Width(), from.Expandable()
			for r := lo; r < hi; r++ {
				point := dst[r*l.stride+start:][:width]
				device.Embed(from, point, x.Row(r))
				if isExpandable {
					dst[r*l.stride+start-1] = -squaredLength(point) / 2
				}
			}
		}
	})
}

func squaredLength[T linalg.Float](point []T) T {
	var sum float64
	for _, v := range point {
		sum += float64(v) * float64(v)
	}
	return T(sum)
}

// withinReach reports whether a leaf's distances from the points may be expanded.
func withinReach[T linalg.Float](l layout, index int, points []T) bool {
	if !l.Leaves[index].Expandable() {
		return false
	}
	reach := device.Reach[T]()
	for at := l.starts[index] - 1; at < len(points); at += l.stride {
		if -2*points[at] >= reach {
			return false
		}
	}
	return true
}

// describe returns the kernel's leaves, and last any constant as a term of its own.
func describe[T linalg.Float](l layout, expand func(leaf int) bool) (leaves []leaf[T]) {
	for _, term := range l.Terms {
		for i := term.First; i < term.End; i++ {
			next := newLeaf[T](&l.Leaves[i], l.starts[i], expand(i))
			next.termBegin, next.termEnd = int32(term.First), int32(term.End)
			leaves = append(leaves, next)
		}
	}
	if count := int32(len(leaves)); l.Constant != 0 || count == 0 {
		leaves = append(leaves, leaf[T]{function: constant, termBegin: count, termEnd: count + 1, scale: T(l.Constant)})
	}
	return leaves
}

func newLeaf[T linalg.Float](from *device.Leaf, start int, expand bool) leaf[T] {
	l := leaf[T]{begin: int32(start), end: int32(start + from.Width()), degree: int32(from.Degree), scale: T(from.Scale)}
	decay, decays := from.Decay()
	switch {
	case from.Kind == kernel.KindPolynomial:
		l.function = power
	case from.Kind == kernel.KindCircle:
		l.pairing = byCircle
		linalg.Convert(l.polynomial[:], from.Polynomial)
	case decays && expand:
		l.begin--
		l.pairing = byExpansion
		l.setDecay(decay, 2)
	case decays:
		l.pairing = byDifferences
		l.setDecay(decay, 1)
	}
	return l
}

// setDecay sets the function of a sum s, for which r² is stretch·s.
func (l *leaf[T]) setDecay(d device.Decay, stretch float64) {
	halvings := linalg.MostHalvings[T]()
	if !d.Root {
		l.function = ofSquare
		l.rate = T(d.Rate * stretch / math.Ln2)
		l.farthest = T(halvings) / l.rate
		return
	}
	l.function = ofRoot
	l.rate = T(d.Rate * math.Sqrt(stretch) / math.Ln2)
	l.p1, l.p2 = T(d.P1*math.Sqrt(stretch)), T(d.P2*stretch)
	l.farthest = T(halvings*halvings) / (l.rate * l.rate)
}

// isLean reports whether applyOne of kernels.cu can take the leaves.
func isLean[T linalg.Float](leaves []leaf[T]) bool {
	return !slices.ContainsFunc(leaves, func(l leaf[T]) bool {
		return l.termEnd-l.termBegin > 1 || l.pairing == byCircle || l.function == power
	})
}
