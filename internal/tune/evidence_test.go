package tune

import (
	"context"
	"math"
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

func TestLikelihoodAndItsGradient(t *testing.T) { devicetest.Each(t, testLikelihood) }

func testLikelihood(t *testing.T, d device.Device) {
	names := []string{"a", "b", "c", "c"} // c is a category of two levels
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
	work := d.Open()
	defer work.Close()
	team := parallel.NewTeam(context.Background(), 3)
	bound, block := device.Bind(k, names, x[0]), Block{X: linalg.Stack(x...), Y: y}
	double := oracle.Must(newLikelihood(work.Double()).evaluate(team, bound, block, noise, toInformation))
	single := oracle.Must(newLikelihood(work.Single()).evaluate(team, bound, block, noise, toInformation))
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
