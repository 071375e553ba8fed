package cpu

import (
	"errors"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A matrix is a [device.Matrix] in packed panels.
type matrix[T linalg.Float] struct{ *linalg.Matrix[T] }

func packed[T linalg.Float](m device.Matrix[T]) *linalg.Matrix[T] { return m.(*matrix[T]).Matrix }

func (m *matrix[T]) Size() (rows, cols int)           { return m.Rows, m.Cols }
func (m *matrix[T]) Free()                            { m.Matrix = new(linalg.Matrix[T]) }
func (m *matrix[T]) Host() (*linalg.Matrix[T], error) { return m.Matrix, nil }
func (m *matrix[T]) Load(from *linalg.Matrix[T])      { m.Matrix = from }

func (m *matrix[T]) Set(from device.Matrix[T]) {
	source := packed(from)
	m.Reshape(source.Shape(), source.Rows, source.Cols)
	copy(m.Data(), source.Data())
}

func (m *matrix[T]) SetRows(from device.Matrix[T], rows []int) {
	source := packed(from)
	m.Reshape(linalg.Full, len(rows), source.Cols)
	clear(m.Data())
	row := make([]T, source.Cols)
	for i := 0; i < len(rows) && len(row) > 0; i++ {
		source.Row(row, rows[i], 0)
		m.SetRow(i, row)
	}
}

func (m *matrix[T]) SetColumns(from device.Matrix[T], columns []int) {
	m.PickColumns(packed(from), columns)
}

func (m *matrix[T]) Columns(first, count int) device.Matrix[T] {
	return &matrix[T]{m.Matrix.Columns(first, first+count)}
}

func (m *matrix[T]) Principal(rows []int) device.Matrix[float64] {
	first, last := rows[0], rows[len(rows)-1]
	principal := linalg.New[float64](linalg.Lower, len(rows), len(rows))
	whole := make([]T, last-first+1)
	picked := make([]float64, len(rows))
	for i, row := range rows {
		m.Row(whole[:row-first+1], row, first)
		for j, column := range rows[:i+1] {
			picked[j] = float64(whole[column-first])
		}
		principal.SetRow(i, picked[:i+1])
	}
	return &matrix[float64]{principal}
}

func (m *matrix[T]) Diagonal() ([]T, error) {
	diagonal := make([]T, m.Rows)
	for i := range diagonal {
		diagonal[i] = *m.At(i, i)
	}
	return diagonal, nil
}

func (m *matrix[T]) SetDiagonal(values []T) {
	for i, v := range values {
		*m.At(i, i) = v
	}
}

func (m *matrix[T]) Scale(alpha T)                   { linalg.Scale(m.Data(), alpha) }
func (m *matrix[T]) Add(alpha T, a device.Matrix[T]) { linalg.Axpy(m.Data(), alpha, packed(a).Data()) }

func (m *matrix[T]) AddProduct(team parallel.Team, alpha T, a, b device.Matrix[T]) error {
	return linalg.Product(team, m.Matrix, alpha, packed(a), packed(b))
}

// taskPanels is how many panels a worker multiplies by vectors at once: enough to repay its start.
const taskPanels = 32

func (m *matrix[T]) AddTimes(team parallel.Team, dst, v linalg.Rows[T]) error {
	h := linalg.Height[T]()
	return team.Chunks(m.Panels(), taskPanels, func(_, lo, hi int) {
		for p := lo; p < hi; p++ {
			m.AddDots(dst.Columns(p*h, (p+1)*h), p*h, 0, v.Columns(0, m.Cols))
		}
	})
}

func (m *matrix[T]) TransposeTimes(team parallel.Team, v linalg.Rows[T]) (linalg.Rows[T], error) {
	h, length := linalg.Height[T](), linalg.Padded[T](m.Cols)
	partial := linalg.NewRows[T]((m.Panels()+taskPanels-1)/taskPanels, v.Count*length)
	err := team.Chunks(m.Panels(), taskPanels, func(_, lo, hi int) {
		sums := partial.Row(lo / taskPanels)
		for p := lo; p < hi; p++ {
			for r := range v.Count {
				m.AddColumnDots(sums[r*length:][:m.Cols], p, v.Row(r)[p*h:])
			}
		}
	})
	for i := 1; i < partial.Count; i++ {
		linalg.Axpy(partial.Row(0), 1, partial.Row(i))
	}
	return linalg.Rows[T]{Data: partial.Row(0), Count: v.Count, Length: length, Stride: length}, err
}

func (m *matrix[T]) RowDots(rows []int, v linalg.Rows[T]) (linalg.Rows[T], error) {
	h := linalg.Height[T]()
	dots, panel := linalg.NewRows[T](v.Count, len(rows)), linalg.NewRows[T](v.Count, h)
	for j, row := range rows {
		if j == 0 || row/h != rows[j-1]/h {
			m.Dots(panel, row/h*h, v)
		}
		for r := range v.Count {
			dots.Row(r)[j] = panel.Row(r)[row%h]
		}
	}
	return dots, nil
}

func (m *matrix[T]) SubtractSquares(team parallel.Team, dst []float64) error {
	h := linalg.Height[T]()
	return team.For(m.Panels(), func(_, p int) {
		own := dst[p*h : min((p+1)*h, len(dst))]
		for j := range m.Cols {
			for i, v := range m.Panel(p, j, j+1)[:len(own)] {
				own[i] -= float64(v * v)
			}
		}
	})
}

func (m *matrix[T]) Cholesky(team parallel.Team) error { return linalg.Cholesky(team, m.Matrix, nil) }

func (m *matrix[T]) Solve(team parallel.Team, x linalg.Rows[T]) error {
	return linalg.Solve(team, m.Matrix, x)
}

func (m *matrix[T]) SolveLower(x linalg.Rows[T]) error {
	linalg.SolveLower(m.Matrix, x)
	return nil
}

func (m *matrix[T]) SolveUpper(x linalg.Rows[T]) error {
	linalg.SolveUpper(m.Matrix, x)
	return nil
}

func (m *matrix[T]) SolveRows(team parallel.Team, b device.Matrix[T]) error {
	return linalg.SolveRight(team, packed(b), m.Matrix)
}

func (m *matrix[T]) SolveColumns(team parallel.Team, b, scratch device.Matrix[T]) error {
	turned := packed(scratch)
	return errors.Join(turned.Transpose(team, packed(b)), m.SolveRows(team, scratch), packed(b).Transpose(team, turned))
}

func (m *matrix[T]) Invert(team parallel.Team, inverse, scratch device.Matrix[T], rows []int, band int) error {
	return linalg.Invert(team, packed(inverse), packed(scratch), m.Matrix, rows, band)
}

func (m *matrix[T]) SolvedTrace(team parallel.Team, scale float64, a device.Matrix[T]) (trace float64, _ error) {
	inverse := new(linalg.Matrix[T])
	if err := linalg.Invert(team, inverse, new(linalg.Matrix[T]), m.Matrix, linalg.Count(m.Rows), m.Rows); err != nil {
		return 0, err
	}
	h, other := linalg.Height[T](), packed(a)
	for p := range inverse.Panels() {
		below := linalg.Dot(inverse.Panel(p, 0, p*h), other.Panel(p, 0, p*h))
		tile := linalg.Dot(inverse.Panel(p, p*h, (p+1)*h), other.Panel(p, p*h, (p+1)*h)) // stored whole
		trace += scale * float64(2*below+tile)
	}
	return trace, nil
}
