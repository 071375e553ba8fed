package device_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/devicetest"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
)

var (
	team  = parallel.NewTeam(context.Background(), 3)
	names = []string{"a", "b", "c", "c"} // c is a category of two levels
)

// atEachPrecision runs a test on every device, in a workspace, with the tolerance of each precision.
func atEachPrecision(t *testing.T, double func(*testing.T, device.Algebra[float64], float64), single func(*testing.T, device.Algebra[float32], float64)) {
	devicetest.Each(t, func(t *testing.T, d device.Device) {
		w := d.Open()
		defer w.Close()
		t.Run("float64", func(t *testing.T) { double(t, w.Double(), 1e-11) })
		t.Run("float32", func(t *testing.T) { single(t, w.Single(), 2e-3) })
		must(t, w.Err())
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func normal(random *rand.Rand, rows, cols int) *mat.Dense {
	return mat.NewDense(rows, cols, slices.Concat(oracle.Normal(random, rows, cols)...))
}

func times(a, b mat.Matrix) *mat.Dense {
	var product mat.Dense
	product.Mul(a, b)
	return &product
}

// vectors returns a matrix's rows as a device takes them.
func vectors[T linalg.Float](m mat.Matrix) linalg.Rows[T] {
	count, length := m.Dims()
	v := linalg.NewRows[T](count, linalg.Padded[T](length))
	for r := range count {
		linalg.Convert(v.Row(r), mat.Row(nil, r, m))
	}
	return v
}

func expectRows[T linalg.Float](t *testing.T, what string, got linalg.Rows[T], want mat.Matrix, tolerance float64) {
	t.Helper()
	count, length := want.Dims()
	values := make([]float64, length)
	for r := range count {
		linalg.Convert(values, got.Row(r)[:length])
		oracle.Close(t, what, values, mat.Row(nil, r, want), tolerance)
	}
}

func TestProductsMatchTheFormulas(t *testing.T) {
	atEachPrecision(t, testProducts[float64], testProducts[float32])
}

func testProducts[T linalg.Float](t *testing.T, a device.Algebra[T], tolerance float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, k := range devicetest.Kernels() {
		sizes := []int{1, 49, 129} // past a panel and a tile
		if i%5 == 0 {
			sizes = append(sizes, 400) // and a run
		}
		for _, n := range sizes {
			sides := []int{1, 2, 30}[(i+n)%3] // one by one, and packed
			x, queries := oracle.Normal(random, n, 4), oracle.Normal(random, 7, 4)
			v := normal(random, sides, n)
			c := vectors[T](v).Columns(0, n)
			bound := device.Bind(k, names, x[0])
			points := a.Points(team, bound, linalg.Stack(x...))
			gram, cross := oracle.Gram(k, names, x, x), oracle.Gram(k, names, queries, x)
			what := fmt.Sprintf("%s on %d rows, ", k, n)

			fitted := times(v, cross.T())
			expectRows(t, what+"predicted", oracle.Must(points.Predict(team, c, linalg.Stack(queries...))), fitted, tolerance)

			fitted.Apply(func(r, j int, value float64) float64 { return value/float64(1+j) + float64(r) }, fitted)
			weigh := func(r, j int) (scale, offset T) { return 1 / T(1+j), T(r) }
			expectRows(t, what+"normal", oracle.Must(points.Normal(team, c, linalg.Stack(queries...), weigh)), times(fitted, cross), 20*tolerance)

			dst := vectors[T](v)
			must(t, points.Multiply(team, dst, vectors[T](v)))
			expectRows(t, what+"multiplied", dst, times(v, gram), tolerance)

			filled := a.Matrix(linalg.Full, n, len(queries))
			must(t, points.Fill(team, filled, a.Points(team, bound, linalg.Stack(queries...))))
			expectMatrix(t, what+"filled", filled, cross.T(), tolerance)

			oracle.Close(t, what+"diagonal", device.Diagonal[T](bound, linalg.Stack(x...))[n-1:], []float64{gram.At(n-1, n-1)}, tolerance)
		}
	}
}

func TestWideAndFarPoints(t *testing.T) {
	atEachPrecision(t, testWideAndFar[float64], testWideAndFar[float32])
}

// Far from the origin distances cannot come from products, and far apart the kernel is all but 0.
func testWideAndFar[T linalg.Float](t *testing.T, a device.Algebra[T], tolerance float64) {
	random := rand.New(rand.NewPCG(7, 8))
	for _, width := range []int{15, 16, 17, 70} {
		wide := linalg.Filled(width, "a")
		k := kernel.Sum(kernel.Gaussian(5), kernel.Matern52(4)).On("a")
		for _, offset := range []float64{0, 3000} {
			x := oracle.Normal(random, 70, width)
			origin := linalg.Filled(width, offset)
			queries := append(oracle.Normal(random, 5, width), linalg.Filled(width, 1e30))
			v := normal(random, 1, len(x))
			points := a.Points(team, device.Bind(k, wide, origin), linalg.Stack(x...))
			predicted := oracle.Must(points.Predict(team, vectors[T](v).Columns(0, len(x)), linalg.Stack(queries...)))
			expectRows(t, fmt.Sprintf("%d columns at %g", width, offset), predicted, times(v, oracle.Gram(k, wide, x, queries)), tolerance)
		}
	}
}

func TestARowsPredictionIgnoresItsNeighbours(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	x, queries := linalg.Stack(oracle.Normal(random, 500, 4)...), linalg.Stack(oracle.Normal(random, 11, 4)...)
	c := linalg.Stack(oracle.Normal(random, 30, 500)...)
	devicetest.Each(t, func(t *testing.T, d device.Device) {
		w := d.Open()
		defer w.Close()
		for _, k := range devicetest.Kernels() {
			points := w.Double().Points(team, device.Bind(k, names, x.Row(0)), x)
			for _, c := range []linalg.Rows[float64]{c.Slice(0, 1), c} {
				together := oracle.Must(points.Predict(team, c, queries))
				for i := range queries.Count {
					oracle.Close(t, k.String(), oracle.Must(points.Predict(team, c, queries.Slice(i, i+1))).Data, together.Column(i), 0)
				}
			}
		}
	})
}
