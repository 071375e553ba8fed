package solve

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
)

var names = []string{drift.TimeName, drift.GroupName, "a", "b"}

func options(solver string) Options {
	return Options{Team: parallel.NewTeam(context.Background(), 3), Solver: solver, Memory: 1 << 30, Probe: true}
}

// example is a weighted log of two series, with two targets.
func example(n int, k kernel.Kernel, terms drift.Terms) (System, [][]float64) {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	x := oracle.Normal(random, n, 4)
	s := System{Kernel: k.On("a", "b"), Drift: terms, Names: names, Noise: 0.05, Y: linalg.NewRows[float64](2, n)}
	for i, row := range x {
		row[0], row[1] = float64(i)+random.Float64(), float64(random.IntN(2))
		s.Y.Row(0)[i], s.Y.Row(1)[i] = math.Sin(2*row[2])+row[3]+0.2*random.NormFloat64(), row[2]*row[3]
		s.Weights = append(s.Weights, 0.5+random.Float64())
	}
	all := linalg.Count(n)
	s.X, s.Folds = linalg.Stack(x...), []Fold{{all[n*2/3:], all[n*3/4:]}, {all[10:60], all[20:50]}, {[]int{7}, []int{7}}, {[]int{3, 30, n - 1}, []int{30}}}
	return s, x
}

// refit predicts rows from all but those left out.
func refit(s System, x [][]float64, side int, out []int, at [][]float64) []float64 {
	kept := slices.DeleteFunc(linalg.Count(len(x)), func(i int) bool { return slices.Contains(out, i) })
	return oracle.Ridge(s.Drift.Added(s.Kernel), names, linalg.Pick(x, kept), linalg.Pick(s.Y.Row(side), kept), linalg.Pick(s.noises(0), kept), at)
}

func predict(s System, solution *Solution, side int, at [][]float64) []float64 {
	centres := solution.Centres
	if centres.Count == 0 {
		centres = s.X
	}
	predicted := oracle.Must(pack[float64](s.Kernel, names, centres).Predict(options("").Team, solution.Coefficients.Slice(side, side+1), linalg.Stack(at...))).Data
	if timeline := drift.NewTimeline(s.X); s.Drift != nil {
		curve := timeline.Curve(s.Drift, solution.Drift.Row(side))
		for i, row := range at {
			predicted[i] += curve.At(timeline.Around(row))
		}
	}
	return predicted
}

// The iterative solver only probes, and centres that span the rows are singular to rounding.
var dimensionTolerance = map[string]float64{Exact: 1e-3, Iterative: 0.3, Nystrom: 1e-2}

func TestSolversMatchRefits(t *testing.T) {
	twoScales := drift.Terms{{Variance: 0.2, Scale: 5}, {Variance: 0.1, Scale: 80}}
	for _, c := range []struct {
		solver          string
		kernel          kernel.Kernel
		drift           drift.Terms
		rows            int
		answer, heldOut float64
	}{
		{Exact, kernel.Matern32(1), nil, 100, 1e-9, 1e-9},
		{Exact, kernel.Matern32(1), twoScales, 450, 1e-8, 1e-3}, // float32, refined
		{Exact, kernel.Linear(), nil, 100, 1e-9, 1e-9},          // the primal
		{Iterative, kernel.Matern32(1), nil, 230, 1e-5, 1e-2},
		{Iterative, kernel.Gaussian(1), twoScales, 230, 1e-5, 1e-2},
		{Nystrom, kernel.Gaussian(2), nil, 230, 1e-4, 1e-4}, // the centres span the rows
		{Nystrom, kernel.Gaussian(2), twoScales, 230, 1e-4, 0.2},
	} {
		s, x := example(c.rows, c.kernel, c.drift)
		solution := oracle.Must(Solve(s, options(c.solver)))
		what := c.solver + " " + c.kernel.String()
		if solution.Solver != c.solver {
			t.Errorf("%s ran as %s", what, solution.Solver)
		}
		at := [][]float64{{-3, 0, 0.1, 0.2}, {50.5, 1, -1, 1}, {float64(c.rows) + 4, 0, 1, 0}, {20, 2, 0, 0}, x[5]}
		for side := range s.Y.Count {
			oracle.Close(t, what, predict(s, solution, side, at), refit(s, x, side, nil, at), c.answer)
			var want []float64
			for _, fold := range s.Folds {
				want = append(want, refit(s, x, side, fold.Out, linalg.Pick(x, fold.Scored))...)
			}
			oracle.Close(t, what+" held out", solution.HeldOut.Row(side), want, c.heldOut)
		}
		if c.drift == nil {
			gram := oracle.Gram(s.Kernel, names, x, x)
			var a, smoother mat.Dense
			a.Add(gram, mat.NewDiagDense(c.rows, s.noises(0)))
			if err := smoother.Solve(&a, gram); err != nil {
				t.Fatal(err)
			}
			oracle.Close(t, what+" dimension", []float64{solution.Dimension}, []float64{smoother.Trace()}, dimensionTolerance[c.solver])
		}
	}
}

func TestIteratingOnCentresMatchesTheSums(t *testing.T) {
	s, x := example(3000, kernel.Matern52(1), nil)
	s.Centres = oracle.Must(ChooseCentres(s, options(Nystrom), 100))
	summed, iterated := oracle.Must(sumAndSolve(s, options(Nystrom))), oracle.Must(iterateOnCentres(s, options(Nystrom), 60))
	oracle.Close(t, "predictions", predict(s, iterated, 0, x[:50]), predict(s, summed, 0, x[:50]), 3e-3)
	oracle.Close(t, "held out", iterated.HeldOut.Row(1), summed.HeldOut.Row(1), 3e-2)
}

func TestRepeatedRowsGetTheLeastExtraNoise(t *testing.T) {
	s, x := example(90, kernel.Gaussian(1.5), nil)
	twice := slices.Concat(linalg.Count(90), linalg.Count(90))
	s.X, s.Y, s.Weights, s.Folds, s.Noise = s.X.Pick(twice), s.Y.Slice(1, 2).PickColumns(twice), nil, nil, 0
	for _, solver := range []string{Exact, Iterative, Nystrom} {
		solution := oracle.Must(Solve(s, options(solver)))
		oracle.Close(t, solver, predict(s, solution, 0, x), s.Y.Row(0)[:90], 3e-3)
		if solver != Nystrom && !(solution.ExtraNoise > 0 && solution.ExtraNoise < 1e-9) {
			t.Errorf("%s added %g", solver, solution.ExtraNoise)
		}
	}
}

func TestTooLargeIsRefusedWithItsSize(t *testing.T) {
	s, _ := example(3000, kernel.Gaussian(1), nil)
	o := options(Exact)
	o.Memory = 1 << 20
	if _, err := Solve(s, o); !errors.As(err, new(*MemoryError)) || !strings.Contains(err.Error(), "MiB of memory") {
		t.Errorf("got %v", err)
	}
	o.Solver, o.Memory = Auto, 1<<23
	if solution := oracle.Must(Solve(s, o)); solution.Solver != Iterative {
		t.Errorf("with little memory, %s ran", solution.Solver)
	}
}

func TestIterationConvergesQuicklyOnAnIllConditionedSmoothKernel(t *testing.T) {
	s, _ := example(3000, kernel.Gaussian(8), nil)
	s.Noise, s.Folds = 1.5e-3, s.Folds[:1]
	if solution := oracle.Must(Solve(s, options(Iterative))); solution.Iterations > 8 || solution.Residual > 2e-6 {
		t.Errorf("%d steps to a residual of %g", solution.Iterations, solution.Residual)
	}
}
