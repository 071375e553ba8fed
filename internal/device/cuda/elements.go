//go:build cuda && linux

package cuda

import (
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A view is View of elements.cuh.
type view struct {
	at           address
	down, across int
}

func (m *matrix[T]) view() view         { return view{m.data.at, 1, m.stride} }
func (m *matrix[T]) diagonalView() view { return view{m.data.at, m.stride + 1, 0} }
func (a array[E]) view() view           { return view{a.at, 1, 0} }

// A blending sets dst to keep·dst + alpha·src, on the rows and columns of src that are listed, or on its first.
type blending struct {
	dst           view
	keep, alpha   float64
	src           view
	rows, columns address
	height, width int
	isLower       bool
}

func (b blending) grid() grid {
	const down, across, mostBlocks = 32, 8, 65535 // across: a transposed read still takes whole sectors
	return grid{[2]int{ceiling(b.height, down), min(ceiling(b.width, across), mostBlocks)}, [2]int{down, across}}
}

func (a algebra[T]) blend(b blending) { a.launch(a.gpu.stream, "blend", b.grid(), b) }

// copyOf is the blending that gives the matrix the elements of a view.
func (m *matrix[T]) copyOf(src view) blending {
	return blending{dst: m.view(), alpha: 1, src: src, height: m.rows, width: m.cols, isLower: m.shape == linalg.Lower}
}

func (m *matrix[T]) Set(from device.Matrix[T]) {
	source := own(from)
	m.Reshape(source.shape, source.rows, source.cols)
	m.blend(m.copyOf(source.view()))
}

func (m *matrix[T]) SetRows(from device.Matrix[T], rows []int) {
	m.Reshape(linalg.Full, len(rows), own(from).cols)
	b := m.copyOf(own(from).view())
	b.rows = uploaded(m.workspace, rows).at
	m.blend(b)
	m.free(b.rows)
}

func (m *matrix[T]) SetColumns(from device.Matrix[T], columns []int) {
	m.Reshape(linalg.Full, own(from).rows, len(columns))
	b := m.copyOf(own(from).view())
	b.columns = uploaded(m.workspace, columns).at
	m.blend(b)
	m.free(b.columns)
}

func (m *matrix[T]) Principal(rows []int) device.Matrix[float64] {
	principal := algebra[float64]{m.workspace}.matrix(linalg.Lower, len(rows), len(rows))
	b := principal.copyOf(m.view())
	b.rows = uploaded(m.workspace, rows).at
	b.columns = b.rows
	m.launch(m.gpu.stream, "widen", b.grid(), b)
	m.free(b.rows)
	return principal
}

func (m *matrix[T]) Diagonal() ([]T, error) {
	diagonal, room := make([]T, m.rows), newArray[T](m.workspace, m.rows)
	m.blend(blending{dst: room.view(), alpha: 1, src: m.diagonalView(), height: m.rows, width: 1})
	room.download(m.workspace, diagonal)
	m.free(room.at)
	return diagonal, m.failure()
}

func (m *matrix[T]) SetDiagonal(values []T) { m.blendDiagonal(0, values) }

func (m *matrix[T]) blendDiagonal(keep float64, values []T) {
	added := uploaded(m.workspace, values)
	m.blend(blending{dst: m.diagonalView(), keep: keep, alpha: 1, src: added.view(), height: len(values), width: 1})
	m.free(added.at)
}

func (m *matrix[T]) Scale(alpha T) {
	b := m.copyOf(m.view())
	b.alpha = float64(alpha)
	m.blend(b)
}

func (m *matrix[T]) Add(alpha T, a device.Matrix[T]) {
	b := m.copyOf(own(a).view())
	b.keep, b.alpha = 1, float64(alpha)
	m.blend(b)
}

func (m *matrix[T]) SubtractSquares(team parallel.Team, dst []float64) error {
	squares, room := make([]float64, m.rows), newArray[float64](m.workspace, m.rows)
	m.launch(m.gpu.stream, "squares", over(m.rows, 1), m.view(), m.rows, m.cols, room.at)
	room.download(m.workspace, squares)
	m.free(room.at)
	linalg.Axpy(dst, -1, squares)
	return m.outcome(team)
}

// mirrored returns a full copy of a symmetric matrix.
func (m *matrix[T]) mirrored() *matrix[T] {
	full := m.matrix(linalg.Full, m.rows, m.cols)
	m.blend(full.copyOf(view{m.data.at, m.stride, 1}))
	lower := full.copyOf(m.view())
	lower.isLower = true
	m.blend(lower)
	return full
}
