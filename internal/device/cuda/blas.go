//go:build cuda && linux

package cuda

import (
	"cmp"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// The enumerations of cuBLAS.
const (
	plain, transposed = 0, 1
	onLeft, onRight   = 0, 1
	lowerHalf         = 0
	nonUnit           = 0
)

// addProduct adds alpha times the product of a and b, each plain or transposed, summed over depth.
func (m *matrix[T]) addProduct(alpha T, a *matrix[T], ofA int, b *matrix[T], ofB, depth int) {
	if m.rows > 0 && m.cols > 0 && depth > 0 {
		m.blas("gemm", ofA, ofB, m.rows, m.cols, depth, &alpha, a.data.at, a.stride, b.data.at, b.stride, new(T(1)), m.data.at, m.stride)
	}
}

func (m *matrix[T]) AddProduct(team parallel.Team, alpha T, a, b device.Matrix[T]) error {
	left, right := own(a), own(b)
	if m.shape == linalg.Full {
		m.addProduct(alpha, left, plain, right, transposed, min(left.cols, right.cols))
	} else if m.rows > 0 {
		m.blas("syrk", lowerHalf, plain, m.rows, left.cols, &alpha, left.data.at, left.stride, new(T(1)), m.data.at, m.stride)
	}
	return m.outcome(team)
}

func (m *matrix[T]) AddTimes(team parallel.Team, dst, v linalg.Rows[T]) error {
	sums, x := m.vectors(dst, m.rows), m.vectors(v, m.cols)
	sums.addProduct(1, m, plain, x, plain, m.cols)
	x.Free()
	return cmp.Or(sums.moveTo(dst), team.Err())
}

func (m *matrix[T]) TransposeTimes(team parallel.Team, v linalg.Rows[T]) (linalg.Rows[T], error) {
	product, x := m.matrix(linalg.Full, m.cols, v.Count), m.vectors(v, m.rows)
	product.addProduct(1, m, transposed, x, plain, m.rows)
	x.Free()
	dst := linalg.NewRows[T](v.Count, linalg.Padded[T](m.cols))
	return dst, cmp.Or(product.moveTo(dst), team.Err())
}

func (m *matrix[T]) RowDots(rows []int, v linalg.Rows[T]) (linalg.Rows[T], error) {
	if len(rows) == 0 {
		return linalg.NewRows[T](v.Count, 0), m.failure()
	}
	first, count := rows[0], rows[len(rows)-1]-rows[0]+1
	below := *m
	below.data = m.data.from(first)
	product, x := m.matrix(linalg.Full, count, v.Count), m.vectors(v, v.Length)
	product.addProduct(1, &below, plain, x, plain, v.Length)
	x.Free()
	all := linalg.NewRows[T](v.Count, first+count)
	err := product.moveTo(all.Columns(first, first+count))
	return all.PickColumns(rows), err
}
