package linalg

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/internal/parallel"
)

var three = parallel.NewTeam(context.Background(), 3)

// sizes straddle the edges of a panel, a block and a run.
func sizes[T Float]() []int {
	h := Height[T]()
	return []int{1, h - 1, h, h + 1, 2*h + 1, 3*h + 5, 211}
}

func randomDense(rng *rand.Rand, rows, cols int) *mat.Dense {
	return mat.NewDense(rows, cols, random[float64](rng, rows*cols))
}

func definite(rng *rand.Rand, n int) *mat.SymDense {
	var a mat.SymDense
	a.SymOuterK(1/float64(n), randomDense(rng, n, 2*n+9))
	return &a
}

func pack[T Float](shape Shape, a mat.Matrix) *Matrix[T] {
	rows, cols := a.Dims()
	m := New[T](shape, rows, cols)
	visit(m, func(i, j int) { *m.At(i, j) = T(a.At(i, j)) })
	return m
}

func visit[T Float](m *Matrix[T], do func(i, j int)) {
	for i := range m.Rows {
		for j := range m.Cols {
			if m.shape == Full || m.shape == Lower && j <= i || m.shape == Upper && j >= i {
				do(i, j)
			}
		}
	}
}

func expect[T Float](t *testing.T, what string, got *Matrix[T], want mat.Matrix) {
	t.Helper()
	tolerance := 100 * epsilon[T]() * mat.Norm(want, math.Inf(1))
	visit(got, func(i, j int) {
		if !(math.Abs(float64(*got.At(i, j))-want.At(i, j)) <= tolerance) {
			t.Fatalf("%s, %d×%d: element %d,%d is %g, want %g", what, got.Rows, got.Cols, i, j, *got.At(i, j), want.At(i, j))
		}
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestProductMatchesGonum(t *testing.T) { eachSet(t, testProduct[float64], testProduct[float32]) }

func testProduct[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, n := range sizes[T]() {
		depth, cols := 1+rng.IntN(300), 1+rng.IntN(100)
		a, b := randomDense(rng, n, depth), randomDense(rng, cols, depth)
		for shape, other := range map[Shape]*mat.Dense{Full: b, Lower: a} {
			var want mat.Dense
			want.Mul(a, other.T())
			c := pack[T](shape, &want)
			must(t, Product(three, c, 2, pack[T](Full, a), pack[T](Full, other)))
			want.Scale(3, &want)
			expect(t, "product", c, &want)
		}
	}
}

func TestFactorMatchesGonum(t *testing.T) { eachSet(t, testFactor[float64], testFactor[float32]) }

func testFactor[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, n := range sizes[T]() {
		a, b := definite(rng, n), randomDense(rng, 11, n)
		var oracle mat.Cholesky
		var factor mat.TriDense
		var inverse mat.SymDense
		var half, solved mat.Dense
		oracle.Factorize(a)
		oracle.LTo(&factor)
		must(t, errors.Join(oracle.InverseTo(&inverse), half.Solve(&factor, b.T()), oracle.SolveTo(&solved, b.T())))

		l, alone := pack[T](Lower, a), pack[T](Lower, a)
		must(t, errors.Join(Cholesky(three, l, nil), Cholesky(three.Alone(), alone, nil)))
		expect(t, "factor", l, &factor)
		if !slices.Equal(l.Data(), alone.Data()) {
			t.Errorf("n = %d: the factor depends on the number of threads", n)
		}

		right := pack[T](Full, b)
		x := NewRows[T](11, Padded[T](n))
		for i := range x.Count {
			right.Row(x.Row(i), i, 0)
		}
		must(t, SolveRight(three, right, l))
		expect(t, "right solve", right, half.T())
		must(t, Solve(three, l, x))
		for i := range x.Count {
			right.SetRow(i, x.Row(i))
		}
		expect(t, "solve", right, solved.T())
		many := NewRows[T](Height[T]()+5, x.Length)
		for i, given := 0, pack[T](Full, b); i < many.Count; i++ {
			given.Row(many.Row(i), i%x.Count, 0)
		}
		must(t, Solve(three, l, many))
		for i := many.Count - x.Count; i < many.Count; i++ {
			right.SetRow(i%x.Count, many.Row(i))
		}
		expect(t, "packed solve", right, solved.T())
		some, picked := []int{n / 3, n - 1}[:min(2, n)], new(Matrix[T])
		must(t, Invert(three, picked, new(Matrix[T]), l, some, n))
		want := mat.NewDense(len(some), len(some), nil)
		want.Apply(func(i, j int, _ float64) float64 { return inverse.At(some[i], some[j]) }, want)
		expect(t, "part of the inverse", picked, want)
		must(t, Invert(three, l, new(Matrix[T]), l, Count(n), n))
		expect(t, "inverse", l, &inverse)
	}
}

func TestCholeskyFails(t *testing.T) {
	a := definite(rand.New(rand.NewPCG(7, 8)), 150)
	for _, bad := range []float64{-1, math.NaN(), math.Inf(1)} {
		m := pack[float64](Lower, a)
		*m.At(70, 70) = bad
		if err := Cholesky(three, m, nil); !errors.Is(err, ErrIndefinite) {
			t.Errorf("a pivot of %g gave %v", bad, err)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	err := Cholesky(parallel.NewTeam(ctx, 3), pack[float64](Lower, a), func(_, panel, _, _ int) {
		if panel == 3 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
}
