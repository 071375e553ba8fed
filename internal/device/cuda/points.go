//go:build cuda && linux

package cuda

import (
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/note"
)

// A list is points in the GPU's memory.
type list struct {
	at    address
	count int
}

// pairs is Pairs of pairs.cuh.
type pairs struct {
	own, other      list
	stride, segment int
	leaves          address
	leafCount       int
}

// The tiles of pairs.cuh, and the sides that applyFour takes at once.
const ownTile, otherTile, mostSides = 128, 32, 4

// A block of threads takes a segment of the other points. Segments give the GPU enough blocks where the
// own points are few. They depend on the others alone, so no point's sum depends on those beside it.
const leastSegment, mostSegments = 256, 32

func segmentOf(others int) int {
	return max(leastSegment, ceiling(others, mostSegments*otherTile)*otherTile)
}

func (p pairs) segments() int { return ceiling(p.other.count, p.segment) }

func (p pairs) grid() grid {
	return grid{[2]int{ceiling(p.own.count, ownTile), p.segments()}, [2]int{threads, 1}}
}

type points[T linalg.Float] struct {
	algebra[T]
	layout layout
	list
	leaves array[leaf[T]]
	isLean bool
}

func (a algebra[T]) Points(team parallel.Team, k *device.Kernel, x linalg.Rows[float64]) device.Points[T] {
	return a.points(team, k, x, true)
}

func (a algebra[T]) points(team parallel.Team, k *device.Kernel, x linalg.Rows[float64], mayExpand bool) *points[T] {
	if k.HasOwn() {
		a.fail(note.Fail(note.Device, "a GPU cannot run a kernel that is written in Go; use {@Device=cpu}"))
	}
	p := &points[T]{algebra: a, layout: newLayout(k)}
	host := make([]T, x.Count*p.layout.stride)
	a.fail(embedRows(team, p.layout, host, x))
	leaves := describe[T](p.layout, func(leaf int) bool { return mayExpand && withinReach(p.layout, leaf, host) })
	p.list = list{uploaded(a.workspace, host).at, x.Count}
	p.leaves = uploaded(a.workspace, leaves)
	p.isLean = isLean(leaves)
	return p
}

// between pairs two lists, one of which is p's own.
func (p *points[T]) between(own, other list) pairs {
	return pairs{own, other, p.layout.stride, segmentOf(other.count), p.leaves.at, p.leaves.length}
}

func (p *points[T]) fill(m *matrix[T], other list) {
	all := p.between(p.list, other)
	p.launch(p.gpu.stream, "fill", all.grid(), all, m.data.at, m.stride, m.shape == linalg.Lower)
}

func (p *points[T]) Fill(team parallel.Team, m device.Matrix[T], q device.Points[T]) error {
	p.fill(own(m), q.(*points[T]).list)
	return p.outcome(team)
}

func (p *points[T]) Factor(team parallel.Team, l device.Matrix[T], noise []float64) error {
	m := own(l)
	m.Reshape(linalg.Lower, p.count, p.count)
	p.fill(m, p.list)
	added := make([]T, len(noise))
	linalg.Convert(added, noise)
	m.blendDiagonal(1, added)
	return m.Cholesky(team)
}
