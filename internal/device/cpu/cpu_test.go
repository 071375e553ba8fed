package cpu

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
)

func TestUnexplainedIsTheVarianceOfAProcess(t *testing.T) {
	const n, noise = 30, 0.1
	random, names := rand.New(rand.NewPCG(1, 2)), []string{"a", "b"}
	k := kernel.Sum(kernel.Matern32(1), kernel.Linear()).On(names...)
	x, queries := oracle.Normal(random, n, 2), oracle.Normal(random, 3, 2)
	points := Compile[float64](k, names, x[0]).Pack(nil, linalg.Stack(x...))
	l := new(linalg.Matrix[float64])
	if err := points.Factor(parallel.NewTeam(context.Background(), 1), l, linalg.Filled(n, noise)); err != nil {
		t.Fatal(err)
	}
	whiten, columns := linalg.New[float64](linalg.Full, n, n), linalg.NewRows[float64](n, linalg.Padded[float64](n))
	for j := range n {
		columns.Row(j)[j] = 1
		linalg.SolveLower(l, columns.Slice(j, j+1))
		whiten.SetColumn(j, columns.Row(j))
	}
	got, want := make([]float64, len(queries)), make([]float64, len(queries))
	points.Unexplained(got, whiten, linalg.Stack(queries...), new(Scratch[float64]))
	for j, q := range queries {
		at := [][]float64{q}
		want[j] = oracle.Value(k, names, q, q) - oracle.Ridge(k, names, x, oracle.Gram(k, names, at, x).RawRowView(0), linalg.Filled(n, noise), at)[0]
	}
	oracle.Close(t, "variance", got, want, 1e-10)
}
