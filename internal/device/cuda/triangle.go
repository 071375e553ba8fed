//go:build cuda && linux

package cuda

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

func (m *matrix[T]) Cholesky(team parallel.Team) error {
	if m.rows == 0 {
		return m.outcome(team)
	}
	failedAt := m.factorise()
	diagonal, err := m.Diagonal()
	if err := cmp.Or(team.Err(), err); err != nil {
		return err
	}
	// cuSOLVER does not promise to stop at a pivot that is no number.
	isUnsound := func(pivot T) bool { return math.IsNaN(float64(pivot)) || math.IsInf(float64(pivot), 0) }
	if failedAt != 0 || slices.ContainsFunc(diagonal, isUnsound) {
		return linalg.ErrIndefinite
	}
	return nil
}

// factorise returns the number of the pivot that was not positive, or 0.
func (m *matrix[T]) factorise() int32 {
	const real32, real64 = 0, 1 // cudaDataType
	precision := real64
	if linalg.IsSingle[T]() {
		precision = real32
	}
	g := m.gpu
	problem := []any{g.solverHandle, g.solverParams, lowerHalf, m.rows, precision, m.data.at, m.stride, precision}
	var deviceBytes, hostBytes uint64
	m.do(g.solver, "cusolverDnXpotrf_bufferSize", append(problem, &deviceBytes, &hostBytes)...)

	onDevice, info := newArray[byte](m.workspace, int(deviceBytes)), newArray[int32](m.workspace, 1)
	defer m.free(onDevice.at, info.at)
	onHost := make([]byte, hostBytes+1)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&onHost[0]) // until the download has waited for the factorisation
	m.do(g.solver, "cusolverDnXpotrf", append(problem, onDevice.at, deviceBytes, onHost, hostBytes, info.at)...)
	failedAt := make([]int32, 1)
	info.download(m.workspace, failedAt)
	return failedAt[0]
}

// divide replaces count columns of b, from its element (top, left) on, by the inverse of the factor's
// corner from (top, top) on, plain or transposed, times them.
func (m *matrix[T]) divide(operation int, b *matrix[T], top, left, count int) {
	n := m.rows - top
	switch {
	case n == 0 || count == 0:
	case count == 1:
		m.blas("trsv", lowerHalf, operation, nonUnit, n, m.at(top, top), m.stride, b.at(top, left), 1)
	default:
		m.blas("trsm", onLeft, lowerHalf, operation, nonUnit, n, count, new(T(1)), m.at(top, top), m.stride, b.at(top, left), b.stride)
	}
}

func (m *matrix[T]) solve(x linalg.Rows[T], operations ...int) error {
	b := m.vectors(x, m.rows)
	for _, operation := range operations {
		m.divide(operation, b, 0, 0, b.cols)
	}
	return b.moveTo(x)
}

func (m *matrix[T]) Solve(team parallel.Team, x linalg.Rows[T]) error {
	return cmp.Or(m.solve(x, plain, transposed), team.Err())
}

func (m *matrix[T]) SolveLower(x linalg.Rows[T]) error { return m.solve(x, plain) }
func (m *matrix[T]) SolveUpper(x linalg.Rows[T]) error { return m.solve(x, transposed) }

func (m *matrix[T]) SolveRows(team parallel.Team, b device.Matrix[T]) error {
	x := own(b)
	m.blas("trsm", onRight, lowerHalf, transposed, nonUnit, x.rows, m.rows, new(T(1)), m.data.at, m.stride, x.data.at, x.stride)
	return m.outcome(team)
}

func (m *matrix[T]) SolveColumns(team parallel.Team, b, _ device.Matrix[T]) error {
	m.divide(plain, own(b), 0, 0, own(b).cols)
	return m.outcome(team)
}

// Invert takes L⁻¹ times some unit vectors, and then their products with each other. Each is zero above its own row.
func (m *matrix[T]) Invert(team parallel.Team, inverse, scratch device.Matrix[T], rows []int, _ int) error {
	const together = 2048 // columns: enough to fill the GPU, and few enough to skip most of the zeros
	n, count := m.rows, len(rows)
	z := own(scratch)
	z.Reshape(linalg.Full, n, count)
	z.data.clear(m.workspace)
	listed := uploaded(m.workspace, rows)
	m.launch(m.gpu.stream, "units", over(count, 1), z.view(), listed.at, count)
	m.free(listed.at)
	top := func(column int) int { return rows[column] / alignment * alignment }
	for left := 0; left < count; left += together {
		m.divide(plain, z, top(left), left, min(together, count-left))
	}
	dst := own(inverse)
	dst.Reshape(linalg.Lower, count, count)
	m.blas("syrk", lowerHalf, transposed, count, n-top(0), new(T(1)), z.at(top(0), 0), z.stride, new(T(0)), dst.data.at, dst.stride)
	return m.outcome(team)
}

// SolvedTrace takes that of L⁻¹AL⁻ᵀ.
func (m *matrix[T]) SolvedTrace(team parallel.Team, scale float64, a device.Matrix[T]) (trace float64, _ error) {
	solved := own(a).mirrored()
	defer solved.Free()
	if err := cmp.Or(m.SolveColumns(team, solved, nil), m.SolveRows(team, solved)); err != nil {
		return 0, err
	}
	diagonal, err := solved.Diagonal()
	for _, v := range diagonal {
		trace += scale * float64(v)
	}
	return trace, err
}
