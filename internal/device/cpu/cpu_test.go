package cpu

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
)

var (
	team  = parallel.NewTeam(context.Background(), 3)
	names = []string{"a", "b", "c", "c"} // c is a category of two levels
)

func kernels() (all []kernel.Kernel) {
	for _, k := range []kernel.Kernel{
		kernel.Gaussian(1.5), kernel.Laplacian(1, 2, 3), kernel.Matern32(0.7), kernel.Matern52(2, 1, 4), kernel.Linear(), kernel.Linear(2, 3, 1),
		kernel.Polynomial(3, 4).Scaled(0.3), kernel.Periodic(3, 1.5), kernel.Circle(8).On("a", "b"), kernel.Constant().Scaled(2),
		kernel.Product(kernel.Sum(kernel.Gaussian(1).On("a"), kernel.Constant()), kernel.Sum(kernel.Linear().Scaled(2), kernel.Matern32(1).On("b", "c"))).Scaled(0.5),
	} {
		all = append(all, k.On("a", "b", "c"))
	}
	return all
}

func TestProductsMatchTheFormulas(t *testing.T) {
	t.Run("float64", func(t *testing.T) { testProducts[float64](t, 1e-11) })
	t.Run("float32", func(t *testing.T) { testProducts[float32](t, 2e-3) })
}

func testProducts[T linalg.Float](t *testing.T, tolerance float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, k := range kernels() {
		for _, n := range []int{1, 49, 400 * (1 - min(1, i%5))} { // either side of a panel and of a run
			if n == 0 {
				continue
			}
			sides := []int{1, 2, 30}[(i+n)%3] // one by one, and packed
			x, queries, v := oracle.Normal(random, n, 4), oracle.Normal(random, 7, 4), mat.NewDense(sides, n, slices.Concat(oracle.Normal(random, sides, n)...))
			points, c := Compile[T](k, names, x[0]).Pack(nil, linalg.Stack(x...)), linalg.NewRows[T](sides, n)
			linalg.Convert(c.Data, v.RawMatrix().Data)
			gram, cross := oracle.Gram(k, names, x, x), oracle.Gram(k, names, queries, x)
			expect := func(what string, got linalg.Rows[T], a, b mat.Matrix, tolerance float64) *mat.Dense {
				t.Helper()
				want, values := new(mat.Dense), make([]float64, len(got.Data))
				want.Mul(a, b)
				linalg.Convert(values, got.Data)
				oracle.Close(t, k.String()+" "+what, values, want.RawMatrix().Data, tolerance)
				return want
			}
			predicted := expect("predicted", oracle.Must(points.Predict(team, c, linalg.Stack(queries...))), v, cross.T(), tolerance)
			expect("normal", oracle.Must(points.Normal(team, c, linalg.Stack(queries...), func(_, _ int, fitted T) T { return fitted })), predicted, cross, 20*tolerance)
			dst := linalg.NewRows[T](sides, n)
			if err := points.Multiply(team, dst, c); err != nil {
				t.Fatal(err)
			}
			expect("multiplied", dst, v, gram, tolerance)
			oracle.Close(t, k.String()+" diagonal", []float64{points.Diagonal(n - 1)}, []float64{gram.At(n-1, n-1)}, tolerance)
		}
	}
}

func TestARowsPredictionIgnoresItsNeighbours(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	x, queries, c := linalg.Stack(oracle.Normal(random, 500, 4)...), linalg.Stack(oracle.Normal(random, 11, 4)...), linalg.Stack(oracle.Normal(random, 30, 500)...)
	for _, k := range kernels() {
		points := Compile[float64](k, names, x.Row(0)).Pack(nil, x)
		for _, c := range []linalg.Rows[float64]{c.Slice(0, 1), c} {
			together := oracle.Must(points.Predict(team, c, queries))
			for i := range queries.Count {
				oracle.Close(t, k.String(), oracle.Must(points.Predict(team, c, queries.Slice(i, i+1))).Data, together.Column(i), 0)
			}
		}
	}
}

func TestLikelihoodAndItsGradient(t *testing.T) {
	const n = 70
	random := rand.New(rand.NewPCG(5, 6))
	x, y := oracle.Normal(random, n, 4), oracle.Normal(random, 1, n)[0]
	build := func(logs []float64) (kernel.Kernel, []float64) {
		p := make([]float64, len(logs))
		for i, v := range logs {
			p[i] = math.Exp(v)
		}
		return kernel.Sum(
			kernel.Matern32(p[1], p[2], p[3]).Scaled(p[0]), kernel.Linear(p[5], p[6], p[7]).Scaled(p[4]),
			kernel.Product(kernel.Matern52(p[9]).On("a", "b"), kernel.Laplacian(p[10]).On("c"), kernel.Gaussian(p[11], p[12]).On("a", "c")).Scaled(p[8]),
			kernel.Constant(),
		).On("a", "b", "c"), linalg.Filled(n, 0.2*p[13])
	}
	covariance := func(logs []float64) *mat.Dense {
		k, noise := build(logs)
		a := oracle.Gram(k, names, x, x)
		for i, v := range noise {
			a.Set(i, i, a.At(i, i)+v)
		}
		return a
	}
	loss := func(logs []float64) float64 {
		a := covariance(logs)
		var c mat.VecDense
		if err := c.SolveVec(a, mat.NewVecDense(n, y)); err != nil {
			t.Fatal(err)
		}
		logDet, _ := mat.LogDet(a)
		return (mat.Dot(&c, mat.NewVecDense(n, y)) + logDet) / 2
	}
	at := oracle.Normal(random, 1, 14)[0]
	linalg.Scale(at, 0.3)
	want, slopes := make([]float64, len(at)), make([]mat.Dense, len(at))
	for i := range at {
		up, down := slices.Clone(at), slices.Clone(at)
		up[i], down[i] = at[i]+1e-5, at[i]-1e-5
		want[i] = (loss(up) - loss(down)) / 2e-5
		slopes[i].Sub(covariance(up), covariance(down))
	}
	k, noise := build(at)
	double := oracle.Must(new(Likelihood[float64]).Evaluate(team, Compile[float64](k, names, x[0]), linalg.Stack(x...), y, noise))
	single := oracle.Must(new(Likelihood[float32]).Evaluate(team, Compile[float32](k, names, x[0]), linalg.Stack(x...), y, noise))
	oracle.Close(t, "loss", []float64{double.Loss, single.Loss}, []float64{loss(at), loss(at)}, 1e-5)
	oracle.Close(t, "float64 gradient", double.Gradient, want, 1e-6)
	oracle.Close(t, "float32 gradient", single.Gradient, want, 3e-3)

	directions := mat.NewDense(n, len(at), nil)
	for i := range slopes {
		var v mat.VecDense
		v.MulVec(&slopes[i], mat.NewVecDense(n, double.Coefficients))
		directions.SetCol(i, v.RawVector().Data)
	}
	var solved, information mat.Dense
	if err := solved.Solve(covariance(at), directions); err != nil {
		t.Fatal(err)
	}
	information.Mul(directions.T(), &solved)
	information.Scale(0.5/2e-5/2e-5, &information)
	oracle.Close(t, "information", double.Information.Data, information.RawMatrix().Data, 1e-6)
}
