//go:build cuda && linux

package cuda

import (
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
)

// A matrix lies column after column. A lower one takes the room of a full one, and ignores its upper half.
type matrix[T linalg.Float] struct {
	algebra[T]
	shape      linalg.Shape
	rows, cols int
	stride     int // from one column to the next
	data       array[T]
	isView     bool
}

// alignment makes each column start on a cache line.
const alignment = 32

func (a algebra[T]) Matrix(shape linalg.Shape, rows, cols int) device.Matrix[T] {
	return a.matrix(shape, rows, cols)
}

func (a algebra[T]) matrix(shape linalg.Shape, rows, cols int) *matrix[T] {
	m := &matrix[T]{algebra: a}
	m.Reshape(shape, rows, cols)
	return m
}

func own[T linalg.Float](m device.Matrix[T]) *matrix[T] { return m.(*matrix[T]) }

func (m *matrix[T]) Size() (rows, cols int) { return m.rows, m.cols }

// Reshape clears the memory that it allocates.
func (m *matrix[T]) Reshape(shape linalg.Shape, rows, cols int) {
	m.shape = shape
	m.rows, m.cols = rows, cols
	m.stride = max(1, ceiling(rows, alignment)) * alignment
	if m.stride*cols > m.data.length {
		m.Free()
		m.data = newArray[T](m.workspace, m.stride*cols)
		m.data.clear(m.workspace)
	}
}

func (m *matrix[T]) Free() {
	if !m.isView {
		m.free(m.data.at)
	}
	m.data = array[T]{}
}

// at is the address of an element.
func (m *matrix[T]) at(i, j int) address { return m.data.from(j*m.stride + i).at }

func (m *matrix[T]) Columns(first, count int) device.Matrix[T] {
	part := *m
	part.cols = count
	part.data = m.data.from(first * m.stride)
	part.isView = true
	return &part
}

// bandElements is how many are copied between the two layouts at once.
const bandElements = 1 << 22

// eachBand visits the columns a few at a time, with room for them as they lie on the GPU.
func (m *matrix[T]) eachBand(visit func(first int, band linalg.Rows[T])) {
	size := max(1, bandElements/m.stride)
	room := linalg.NewRows[T](min(size, m.cols), m.stride)
	for first := 0; first < m.cols; first += size {
		room.Resize(min(size, m.cols-first), m.stride)
		visit(first, room)
	}
}

// eachPiece visits the parts of a band that a host's matrix stores.
func eachPiece[T linalg.Float](host *linalg.Matrix[T], first int, band linalg.Rows[T], visit func(ofHost, ofBand []T)) {
	h := linalg.Height[T]()
	for p := range host.Panels() {
		for j := first; j < min(first+band.Count, host.Width(p)); j++ {
			visit(host.Panel(p, j, j+1), band.Row(j - first)[p*h:min((p+1)*h, host.Rows)])
		}
	}
}

func (m *matrix[T]) Host() (*linalg.Matrix[T], error) {
	if err := m.failure(); err != nil {
		return nil, err
	}
	host := linalg.New[T](m.shape, m.rows, m.cols)
	m.eachBand(func(first int, band linalg.Rows[T]) {
		m.data.from(first*m.stride).download(m.workspace, band.Data)
		eachPiece(host, first, band, func(ofHost, ofBand []T) { copy(ofHost, ofBand) })
	})
	return host, m.failure()
}

func (m *matrix[T]) Load(host *linalg.Matrix[T]) {
	m.Reshape(host.Shape(), host.Rows, host.Cols)
	m.eachBand(func(first int, band linalg.Rows[T]) {
		eachPiece(host, first, band, func(ofHost, ofBand []T) { copy(ofBand, ofHost) })
		m.data.from(first*m.stride).upload(m.workspace, band.Data)
	})
}

// vectors returns a matrix whose columns are the first so many values of each row.
func (a algebra[T]) vectors(v linalg.Rows[T], length int) *matrix[T] {
	m := a.matrix(linalg.Full, length, v.Count)
	m.eachBand(func(first int, band linalg.Rows[T]) {
		for r := range band.Count {
			copy(band.Row(r), v.Row(first + r)[:length])
		}
		m.data.from(first*m.stride).upload(m.workspace, band.Data)
	})
	return m
}

// moveTo undoes vectors, and frees the matrix.
func (m *matrix[T]) moveTo(dst linalg.Rows[T]) error {
	m.eachBand(func(first int, band linalg.Rows[T]) {
		m.data.from(first*m.stride).download(m.workspace, band.Data)
		for r := range band.Count {
			copy(dst.Row(first+r), band.Row(r)[:m.rows])
		}
	})
	m.Free()
	return m.failure()
}
