package drift

import (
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
		terms := Terms{{0.5, 2}, {1, 30}, {0.3, 1e11}}[:rapid.IntRange(1, MaxTerms).Draw(r, "terms")]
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
		steps.Lower(len(terms), c)
		steps.Upper(len(terms), c)
		oracle.Close(t, "solve", c, want.RawVector().Data, 1e-9)

		timeline, at := NewTimeline(linalg.Stack(x...)), []float64{now*random.Float64()*1.5 - 2, float64(random.IntN(4))}
		oracle.Close(t, "curve", []float64{timeline.Curve(terms, c).At(timeline.Around(at))}, oracle.Ridge(k, names, x, y, noise, [][]float64{at}), 1e-9)
	})
}
