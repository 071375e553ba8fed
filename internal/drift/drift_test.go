package drift

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/kernel"
)

func TestFilterAndCurveMatchTheDenseCovariance(t *testing.T) {
	names := []string{TimeName, GroupName}
	rapid.Check(t, func(r *rapid.T) {
		random, n := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0)), rapid.IntRange(1, 25).Draw(r, "n")
		terms := make(Terms, rapid.IntRange(1, MaxTerms).Draw(r, "terms")) // however many that allows
		for k := range terms {
			terms[k] = Term{0.1 + random.Float64(), rapid.SampledFrom([]float64{2, 30, 1e11}).Draw(r, "scale")}
		}
		x, y, noise, now := make([][]float64, n), oracle.Normal(random, 1, n)[0], make([]float64, n), 0.0
		for i := range x {
			now += float64(random.IntN(4)) // times repeat
			x[i], noise[i] = []float64{now, float64(random.IntN(3))}, 0.1+random.Float64()
		}
		k := terms.Added(kernel.Constant().Scaled(1e-300))
		var a mat.Dense
		var want mat.VecDense
		a.Add(oracle.Gram(k, names, x, x), mat.NewDiagDense(n, noise))
		if err := want.SolveVec(&a, mat.NewVecDense(n, y)); err != nil {
			r.Fatal(err)
		}
		c, steps := append([]float64{}, y...), NewFilter(terms).Over(linalg.Stack(x...), noise)
		steps.Solve(len(terms), c)
		oracle.Close(t, "solve", c, want.RawVector().Data, 1e-9)

		timeline, at := NewTimeline(linalg.Stack(x...)), []float64{now*random.Float64()*1.5 - 2, float64(random.IntN(4))}
		oracle.Close(t, "curve", []float64{timeline.Curve(terms, c).At(timeline.Around(at))}, oracle.Ridge(k, names, x, y, noise, [][]float64{at}), 1e-9)
	})
}

func TestWithoutTermsTheFilterOnlyWeighs(t *testing.T) {
	v := []float64{1, 2, 3}
	NewFilter(nil).Over(linalg.NewRows[float64](3, 2), []float64{0.5, 4, math.Inf(1)}).Solve(0, v)
	oracle.Close(t, "weighed", v, []float64{2, 0.5, 0}, 1e-15)
}
