// Package linalg is dense linear algebra on packed panels, in float64 and float32.
//
// A matrix is cut into panels of Height rows, and each panel is stored column by column. That is the
// order in which the micro-kernels read, so no product has to pack its operands first. A square
// part of a panel is a tile. Every sum is taken in an order that the number of threads does not
// affect.
package linalg

import (
	"unsafe"

	"github.com/mercer/mercer/internal/parallel"
)

// A Shape says which tiles of a matrix are stored.
type Shape int

// The triangles store whole tiles on the diagonal.
const (
	Full Shape = iota
	Lower
	Upper
)

// A Matrix has its rows and columns padded with zeros to whole panels.
type Matrix[T Float] struct {
	Rows, Cols int

	shape Shape
	k     *microKernels[T]
	data  []T
	start []int // where column 0 of each panel is, or would be
	lead  []int // if set, an upper matrix's row i is zero before column lead[i], not before column i
}

// New returns a matrix of zeros.
func New[T Float](shape Shape, rows, cols int) *Matrix[T] {
	m := new(Matrix[T])
	m.Reshape(shape, rows, cols)
	return m
}

// Pack returns a full matrix of the rows.
func Pack[T Float](x Rows[T]) *Matrix[T] {
	m := New[T](Full, x.Count, x.Length)
	for r := range x.Count {
		m.SetRow(r, x.Row(r))
	}
	return m
}

// FillsPanel reports whether so many rows are faster as a packed matrix than one by one.
func FillsPanel[T Float](rows int) bool { return 2*rows >= Height[T]() }

// Reshape gives m another size, in the same memory if that suffices. The contents are then arbitrary.
func (m *Matrix[T]) Reshape(shape Shape, rows, cols int) { m.reshape(shape, rows, cols, nil) }

func (m *Matrix[T]) reshape(shape Shape, rows, cols int, lead []int) {
	m.Rows, m.Cols = rows, cols
	m.shape, m.lead = shape, lead
	m.k = micro[T]()
	m.start = m.start[:0]
	size := 0
	for p := range m.Panels() {
		lo, hi := m.span(p)
		m.start = append(m.start, size-lo*m.k.height)
		size += (hi - lo) * m.k.height
	}
	if size > cap(m.data) {
		m.data = Allocate[T](size)
	}
	m.data = m.data[:size]
}

// Bytes is the memory that a matrix takes, as a float so that absurd sizes do not overflow.
func Bytes[T Float](shape Shape, rows, cols int) float64 {
	r, c := float64(Padded[T](rows)), float64(Padded[T](cols))
	if shape != Full {
		c = (c + float64(Height[T]())) / 2
	}
	return r * c * float64(unsafe.Sizeof(T(0)))
}

// Allocate returns n zeros that start on a cache line.
func Allocate[T Float](n int) []T {
	const line = 64
	size := int(unsafe.Sizeof(T(0)))
	data := make([]T, n+line/size)
	adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), n*size))
	skip := int(-uintptr(unsafe.Pointer(&data[0]))%line) / size
	return data[skip : skip+n : skip+n]
}

// Shape says which tiles are stored.
func (m *Matrix[T]) Shape() Shape { return m.shape }

// Panels is the number of panels.
func (m *Matrix[T]) Panels() int { return (m.Rows + m.k.height - 1) / m.k.height }

// tilesAcross is the number of tiles in a full panel.
func (m *Matrix[T]) tilesAcross() int { return (m.Cols + m.k.height - 1) / m.k.height }

// span returns the columns that panel p stores.
func (m *Matrix[T]) span(p int) (lo, hi int) {
	h := m.k.height
	switch m.shape {
	case Lower:
		return 0, (p + 1) * h
	case Upper:
		if m.lead != nil {
			p = m.lead[p*h] / h
		}
		return p * h, m.tilesAcross() * h
	}
	return 0, m.tilesAcross() * h
}

// Panel returns the storage of the columns lo to hi−1 of panel p.
func (m *Matrix[T]) Panel(p, lo, hi int) []T {
	return m.data[m.start[p]+lo*m.k.height : m.start[p]+hi*m.k.height]
}

func (m *Matrix[T]) pointer(p, col int) *T { return &m.data[m.start[p]+col*m.k.height] }

// Data returns all the storage. Matrices of one size and shape agree on its layout.
func (m *Matrix[T]) Data() []T { return m.data }

// At returns the place of an element, which must lie in a stored tile.
func (m *Matrix[T]) At(i, j int) *T {
	h := m.k.height
	return &m.data[m.start[i/h]+j*h+i%h]
}

// SetRow copies values into the first columns of row i.
func (m *Matrix[T]) SetRow(i int, values []T) {
	h := m.k.height
	row := m.data[m.start[i/h]+i%h:]
	for j, v := range values {
		row[j*h] = v
	}
}

// Row copies row i into dst, starting at column lo.
func (m *Matrix[T]) Row(dst []T, i, lo int) {
	h := m.k.height
	row := m.data[m.start[i/h]+lo*h+i%h:]
	for j := range dst {
		dst[j] = row[j*h]
	}
}

// SetColumn copies values into the first rows of column j of a full matrix.
func (m *Matrix[T]) SetColumn(j int, values []T) {
	for p := 0; len(values) > 0; p++ {
		values = values[copy(m.Panel(p, j, j+1), values):]
	}
}

// Columns returns a view of a full matrix's columns lo to hi−1, where lo starts a tile.
func (m *Matrix[T]) Columns(lo, hi int) *Matrix[T] {
	view := *m
	view.Cols = hi - lo
	view.data = m.data[lo*m.k.height:]
	return &view
}

// ClearPadding zeroes the rows that pad the columns lo to hi−1 of panel p.
func (m *Matrix[T]) ClearPadding(p, lo, hi int) {
	h := m.k.height
	if used := m.Rows - p*h; used < h {
		for columns := m.Panel(p, lo, hi); len(columns) > 0; columns = columns[h:] {
			clear(columns[used:h])
		}
	}
}

// PanelRows is Panel with each column as a row.
func (m *Matrix[T]) PanelRows(p, lo, hi int) Rows[T] {
	return Rows[T]{m.Panel(p, lo, hi), hi - lo, m.k.height, m.k.height}
}

// PickColumns makes m a copy of some columns of a full matrix.
func (m *Matrix[T]) PickColumns(from *Matrix[T], columns []int) {
	m.Reshape(Full, from.Rows, len(columns))
	for p := range m.Panels() {
		for j, column := range columns {
			copy(m.Panel(p, j, j+1), from.Panel(p, column, column+1))
		}
	}
}

// Width is the end of the columns that panel p stores.
func (m *Matrix[T]) Width(p int) int {
	_, hi := m.span(p)
	return hi
}

// Mirror makes m panel p of the symmetric matrix whose lower triangle is given.
func (m *Matrix[T]) Mirror(lower *Matrix[T], p int) {
	h := lower.k.height
	m.Reshape(Full, h, lower.Cols)
	copy(m.data, lower.Panel(p, 0, (p+1)*h))
	for below := p + 1; below < lower.Panels(); below++ {
		transposeTile(m.Panel(0, below*h, (below+1)*h), lower.Panel(below, p*h, (p+1)*h), h)
	}
}

// MirrorDiagonal completes a lower matrix's diagonal tiles as those of a symmetric one.
func (m *Matrix[T]) MirrorDiagonal() {
	for i := range m.Rows {
		for j := i / m.k.height * m.k.height; j < i; j++ {
			*m.At(j, i) = *m.At(i, j)
		}
	}
}

// Transpose makes m the transpose of a full matrix.
func (m *Matrix[T]) Transpose(team parallel.Team, from *Matrix[T]) error {
	h := from.k.height
	m.Reshape(Full, from.Cols, from.Rows)
	return team.For(m.Panels(), func(_, p int) {
		for q := range from.Panels() {
			transposeTile(m.Panel(p, q*h, (q+1)*h), from.Panel(q, p*h, (p+1)*h), h)
		}
		m.ClearPadding(p, 0, m.Width(p))
	})
}

func transposeTile[T Float](to, from []T, h int) {
	for j := 0; j < h; j += 4 {
		a, b, c, d := to[j*h:][:h], to[(j+1)*h:][:h], to[(j+2)*h:][:h], to[(j+3)*h:][:h]
		for i := range a {
			four := (*[4]T)(from[i*h+j:])
			a[i], b[i], c[i], d[i] = four[0], four[1], four[2], four[3]
		}
	}
}
