package device_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/kernel"
)

func load[T linalg.Float](a device.Algebra[T], shape linalg.Shape, values mat.Matrix) device.Matrix[T] {
	rows, cols := values.Dims()
	host, v := linalg.New[T](shape, rows, cols), vectors[T](values)
	for i := range rows {
		host.SetRow(i, v.Row(i)[:min(cols, host.Width(i/linalg.Height[T]()))])
	}
	m := a.Matrix(linalg.Full, 0, 0)
	m.Load(host)
	return m
}

// expectMatrix compares the elements that a matrix's shape gives a meaning.
func expectMatrix[T linalg.Float](t *testing.T, what string, got device.Matrix[T], want mat.Matrix, tolerance float64) {
	t.Helper()
	host := oracle.Must(got.Host())
	rows, cols := want.Dims()
	if host.Rows != rows || host.Cols != cols {
		t.Fatalf("%s is %d×%d, want %d×%d", what, host.Rows, host.Cols, rows, cols)
	}
	for i := range rows {
		if host.Shape() == linalg.Lower {
			cols = i + 1
		}
		row, values := make([]T, cols), make([]float64, cols)
		host.Row(row, i, 0)
		linalg.Convert(values, row)
		oracle.Close(t, fmt.Sprintf("%s, row %d of %d", what, i, rows), values, mat.Row(nil, i, want)[:cols], tolerance)
	}
}

func pick(m mat.Matrix, rows, cols []int) *mat.Dense {
	picked := mat.NewDense(len(rows), len(cols), nil)
	picked.Apply(func(i, j int, _ float64) float64 { return m.At(rows[i], cols[j]) }, picked)
	return picked
}

func TestArithmetic(t *testing.T) {
	atEachPrecision(t, testArithmetic[float64], testArithmetic[float32])
}

func testArithmetic[T linalg.Float](t *testing.T, a device.Algebra[T], tolerance float64) {
	const cols, tileEdge = 101, 96
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 47, 130} {
		x, y := normal(random, n, cols), normal(random, 5, cols)
		m, other := load(a, linalg.Full, x), a.Matrix(linalg.Full, n, 5)
		must(t, other.AddProduct(team, 1, m, load(a, linalg.Full, y)))
		expectMatrix(t, "product", other, times(x, y.T()), tolerance)

		other.SetRows(m, []int{n - 1, 0, n / 2})
		expectMatrix(t, "rows", other, pick(x, []int{n - 1, 0, n / 2}, linalg.Count(cols)), tolerance)
		other.SetColumns(m, []int{3, 100})
		expectMatrix(t, "columns", other, pick(x, linalg.Count(n), []int{3, 100}), tolerance)
		expectMatrix(t, "view", m.Columns(tileEdge, cols-tileEdge), x.Slice(0, n, tileEdge, cols), tolerance)

		start, want := normal(random, 5, n), times(y, x.T())
		want.Add(want, start)
		dst := vectors[T](start)
		must(t, m.AddTimes(team, dst, vectors[T](y)))
		expectRows(t, "times", dst, want, tolerance)
		expectRows(t, "transpose times", oracle.Must(m.TransposeTimes(team, vectors[T](start))), times(start, x), tolerance)
		some := linalg.Spread(n, 4)
		expectRows(t, "row dots", oracle.Must(m.RowDots(some, vectors[T](y).Columns(0, 9))), times(y.Slice(0, 5, 0, 9), pick(x, some, linalg.Count(9)).T()), tolerance)

		gram, left := times(x, x.T()), linalg.Filled(n, 1.0)
		must(t, m.SubtractSquares(team, left))
		oracle.Close(t, "squares", left[n-1:], []float64{1 - gram.At(n-1, n-1)}, tolerance)

		lower := a.Matrix(linalg.Lower, n, n)
		must(t, lower.AddProduct(team, -0.5, m, m))
		other.Set(lower)
		lower.Scale(2)
		lower.Add(-4, other)
		expectMatrix(t, "symmetric update", lower, gram, tolerance)
		expectMatrix(t, "principal", lower.Principal(some), pick(gram, some, some), tolerance)
	}
}

func TestFactors(t *testing.T) { atEachPrecision(t, testFactors[float64], testFactors[float32]) }

func testFactors[T linalg.Float](t *testing.T, a device.Algebra[T], tolerance float64) {
	random := rand.New(rand.NewPCG(2, 2))
	k := kernel.Matern32(1).On("a", "b", "c")
	for _, n := range []int{1, 47, 130} {
		x := oracle.Normal(random, n, 4)
		points := a.Points(team, device.Bind(k, names, x[0]), linalg.Stack(x...))
		l, scratch, inverse := a.Matrix(linalg.Full, 0, 0), a.Matrix(linalg.Full, 0, 0), a.Matrix(linalg.Full, 0, 0)
		if err := points.Factor(team, l, linalg.Filled(n, -2.0)); !errors.Is(err, linalg.ErrIndefinite) {
			t.Errorf("an indefinite matrix gave %v", err)
		}
		if err := points.Factor(team, l, linalg.Filled(n, math.NaN())); !errors.Is(err, linalg.ErrIndefinite) {
			t.Errorf("a matrix with NaN gave %v", err)
		}
		must(t, points.Factor(team, l, linalg.Filled(n, 0.5)))

		gram := oracle.Gram(k, names, x, x)
		gram.Add(gram, mat.NewDiagDense(n, linalg.Filled(n, 0.5)))
		var cholesky mat.Cholesky
		var lower, undo mat.TriDense
		cholesky.Factorize(mat.NewSymDense(n, gram.RawMatrix().Data))
		cholesky.LTo(&lower)
		must(t, undo.InverseTri(&lower))
		expectMatrix(t, "factor", l, &lower, tolerance)

		for _, sides := range []int{1, 30} {
			y := normal(random, sides, n)
			whole, forward, backward := vectors[T](y), vectors[T](y), vectors[T](y)
			must(t, errors.Join(l.Solve(team, whole), l.SolveLower(forward), l.SolveUpper(backward)))
			expectRows(t, "solved", whole, times(y, times(undo.T(), &undo)), tolerance)
			expectRows(t, "solved forwards", forward, times(y, undo.T()), tolerance)
			expectRows(t, "solved backwards", backward, times(y, &undo), tolerance)
			byRows, byColumns := load(a, linalg.Full, y), load(a, linalg.Full, y.T())
			must(t, errors.Join(l.SolveRows(team, byRows), l.SolveColumns(team, byColumns, scratch)))
			expectMatrix(t, "solved rows", byRows, times(y, undo.T()), tolerance)
			expectMatrix(t, "solved columns", byColumns, times(&undo, y.T()), tolerance)
		}
		square := times(gram, gram)
		trace := oracle.Must(l.SolvedTrace(team, 2, load(a, linalg.Lower, square)))
		oracle.Close(t, "trace", []float64{trace}, []float64{2 * mat.Trace(gram)}, tolerance)

		some := linalg.Spread(n, 20)
		must(t, errors.Join(l.Invert(team, inverse, scratch, some, n), l.Invert(team, l, scratch, linalg.Count(n), n)))
		expectMatrix(t, "part of the inverse", inverse, pick(times(undo.T(), &undo), some, some), tolerance)
		expectMatrix(t, "inverse", l, times(undo.T(), &undo), tolerance)
	}
}

func TestBlocksCarryTheFilterOn(t *testing.T) {
	atEachPrecision(t, testBlocks[float64], testBlocks[float32])
}

func testBlocks[T linalg.Float](t *testing.T, a device.Algebra[T], tolerance float64) {
	const n, features = 90, 50
	random := rand.New(rand.NewPCG(3, 3))
	timed := []string{drift.TimeName, drift.GroupName, "a"}
	k := kernel.Gaussian(1).On("a")
	x := oracle.Normal(random, n, 3)
	for i, row := range x {
		row[drift.TimeColumn] = float64(i)
		row[drift.GroupColumn] = float64(random.IntN(1 + i/10)) // new series keep coming
	}
	rows, noises := linalg.Stack(x...), linalg.Filled(n, 0.3)
	values := oracle.Gram(k, timed, x, x[:features])
	centres := a.Points(team, device.Bind(k, timed, x[0]), rows.Slice(0, features))
	for _, terms := range []drift.Terms{nil, {{Variance: 0.5, Scale: 3}, {Variance: 1, Scale: 40}, {Variance: 0.2, Scale: 1e9}}} {
		covariance := oracle.Gram(terms.Added(kernel.Constant().Scaled(1e-300)), timed, x, x)
		covariance.Add(covariance, mat.NewDiagDense(n, noises))
		var cholesky mat.Cholesky
		var lower mat.TriDense
		var want mat.Dense
		cholesky.Factorize(mat.NewSymDense(n, covariance.RawMatrix().Data))
		cholesky.LTo(&lower)
		must(t, want.Solve(&lower, values))

		steps := drift.NewFilter(terms).Over(rows, noises)
		ofKernel, ofRows := a.Block(features, len(terms)), a.Block(features, len(terms))
		for _, part := range [][2]int{{0, 7}, {7, 70}, {70, n}} {
			lo, hi := part[0], part[1]
			whitened := want.Slice(lo, hi, 0, features).T()
			expectMatrix(t, "of a kernel", oracle.Must(ofKernel.LoadKernel(team, steps[lo:hi], centres, rows.Slice(lo, hi))), whitened, tolerance)
			expectMatrix(t, "of rows", oracle.Must(ofRows.LoadRows(team, steps[lo:hi], load(a, linalg.Full, values), lo)), whitened, tolerance)
		}
	}
}
