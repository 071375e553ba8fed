package solve

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/device/devicetest"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/note"
)

var names = []string{drift.TimeName, drift.GroupName, "a", "b", "c"}

var twoScales = drift.Terms{{Variance: 0.2, Scale: 5}, {Variance: 0.1, Scale: 80}}

func options(d device.Device, solver string) Options {
	return Options{Team: parallel.NewTeam(context.Background(), 3), Device: d, Solver: solver, Memory: 1 << 30, Probe: true}
}

// example is a weighted log of two series, with two targets.
func example(n int, k kernel.Kernel, terms drift.Terms) (System, [][]float64) {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	x := oracle.Normal(random, n, 4)
	for i := range x {
		x[i] = append(x[i], math.Cos(float64(i)))
	}
	s := System{Kernel: k.On("a", "b"), Drift: terms, Names: names, Noise: 0.05, Y: linalg.NewRows[float64](2, n)}
	for i, row := range x {
		row[0], row[1] = float64(i)+random.Float64(), float64(random.IntN(2))
		s.Y.Row(0)[i], s.Y.Row(1)[i] = math.Sin(2*row[2])+row[3]+0.2*random.NormFloat64(), row[2]*row[3]
		s.Weights = append(s.Weights, 0.5+random.Float64())
	}
	all := linalg.Count(n)
	s.X = linalg.Stack(x...)
	s.Folds = []Fold{{all[n*2/3:], all[n*3/4:]}, {all[10:60], all[20:50]}, {[]int{7}, []int{7}}, {[]int{3, 30, n - 1}, []int{30}}}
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
	predicted := make([]float64, len(at))
	for i, row := range at {
		for j, c := range solution.Coefficients.Row(side) {
			predicted[i] += c * oracle.Value(s.Kernel, names, centres.Row(j), row)
		}
	}
	if s.Drift != nil {
		timeline := drift.NewTimeline(s.X)
		curve := timeline.Curve(s.Drift, solution.Drift.Row(side))
		for i, row := range at {
			predicted[i] += curve.At(timeline.Around(row))
		}
	}
	return predicted
}

// A promise is how near a solution comes to the oracle's.
type promise struct{ answer, heldOut float64 }

// refits are the oracle's predictions for a system: at some rows, and for its folds. Each has a list for each side.
type refits struct {
	System
	at, answers, heldOut [][]float64
}

func newRefits(s System, x [][]float64) refits {
	r := refits{System: s}
	r.at = [][]float64{{-3, 0, 0.1, 0.2, 0}, {50.5, 1, -1, 1, 0.5}, {float64(len(x)) + 4, 0, 1, 0, -0.5}, {20, 2, 0, 0, 1}, x[len(x)/20]}
	for side := range s.Y.Count {
		var heldOut []float64
		for _, fold := range s.Folds {
			heldOut = append(heldOut, refit(s, x, side, fold.Out, linalg.Pick(x, fold.Scored))...)
		}
		r.answers = append(r.answers, refit(s, x, side, nil, r.at))
		r.heldOut = append(r.heldOut, heldOut)
	}
	return r
}

func (r refits) expect(t *testing.T, what string, solution *Solution, within promise) {
	t.Helper()
	for side := range r.Y.Count {
		oracle.Close(t, what, predict(r.System, solution, side, r.at), r.answers[side], within.answer)
		if len(r.Folds) > 0 {
			oracle.Close(t, what+" held out", solution.HeldOut.Row(side), r.heldOut[side], within.heldOut)
		}
	}
}

// eachSolver runs a test for every solver on every device.
func eachSolver(t *testing.T, test func(t *testing.T, o Options)) {
	devicetest.Each(t, func(t *testing.T, d device.Device) {
		for _, solver := range Names() {
			t.Run(solver, func(t *testing.T) { test(t, options(d, solver)) })
		}
	})
}

// promises are those of each solver on a small system. Nyström's holds where every row is a centre.
var promises = map[string]promise{Auto: {1e-9, 1e-9}, Exact: {1e-9, 1e-9}, Iterative: {1e-4, 5e-2}, Nystrom: {1e-4, 1e-4}}

func solveInFull(s System, o Options) (*Solution, error) {
	if o.Solver == Nystrom {
		s.Centres = s.X
	}
	return Solve(s, o)
}

// refined is the exact solver's promise in float32, where nothing refines the folds.
var refined = promise{1e-8, 1e-3}

func TestEveryKernel(t *testing.T) {
	var cases []refits
	for _, k := range devicetest.Kernels() {
		s, x := example(64, k, nil)
		s.Noise = 0.5
		cases = append(cases, newRefits(s, x))
	}
	eachSolver(t, func(t *testing.T, o Options) {
		for _, c := range cases {
			solution, within := oracle.Must(solveInFull(c.System, o)), promises[o.Solver]
			if solution.Solver == Exact && c.Kernel.Kind == kernel.KindConstant { // so cheap that float32 repays at any size
				within = refined
			}
			c.expect(t, c.Kernel.String(), solution, within)
		}
	})
}

func TestSizesEitherSideOfBlockEdges(t *testing.T) {
	const leastForFolds = 61
	var cases []refits
	for _, n := range []int{1, 2, 47, 48, 49, 95, 96, 97, 127, 128, 129} {
		s, x := example(max(n, leastForFolds), kernel.Laplacian(1), nil)
		s.X, s.Y, s.Weights = s.X.Slice(0, n), s.Y.Columns(0, n), s.Weights[:n]
		if n < leastForFolds {
			s.Folds = nil
		}
		cases = append(cases, newRefits(s, x[:n]))
	}
	eachSolver(t, func(t *testing.T, o Options) {
		for _, c := range cases {
			c.expect(t, fmt.Sprint(c.X.Count, " rows"), oracle.Must(solveInFull(c.System, o)), promises[o.Solver])
		}
	})
}

// ownLaplacian is a user's own kernel that the oracle also knows.
type ownLaplacian struct{}

func (ownLaplacian) Fill(dst, x, rows []float64) {
	for i := range dst {
		dst[i] = math.Exp(-floats.Distance(x, rows[i*len(x):][:len(x)], 2))
	}
}

// negative is no kernel.
type negative struct{ ownLaplacian }

func (n negative) Fill(dst, x, rows []float64) {
	n.ownLaplacian.Fill(dst, x, rows)
	floats.Scale(-1, dst)
}

func TestAUsersOwnKernel(t *testing.T) {
	kernel.Register("laplacian of my own", ownLaplacian{})
	eachSolver(t, func(t *testing.T, o Options) {
		own, _ := example(100, kernel.Named("laplacian of my own"), nil)
		solution, err := solveInFull(own, o)
		if o.Device != cpu.Device { // only the processors run Go
			if note.KindOf(err) != note.Device {
				t.Errorf("got %v", err)
			}
			return
		}
		newRefits(example(100, kernel.Laplacian(1), nil)).expect(t, "own", oracle.Must(solution, err), promises[o.Solver])
	})
}

func TestAnOverflowingKernelFails(t *testing.T) {
	eachSolver(t, func(t *testing.T, o Options) {
		s, _ := example(100, kernel.Polynomial(20, 1e-6), nil)
		if _, err := Solve(s, o); !errors.Is(err, errOverflow) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnIndefiniteKernelFails(t *testing.T) {
	kernel.Register("negative", negative{})
	s, _ := example(100, kernel.Named("negative"), nil)
	if _, err := Solve(s, options(nil, Exact)); !errors.Is(err, errIndefinite) {
		t.Errorf("got %v", err)
	}
}

func TestACancelledSolveFails(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	eachSolver(t, func(t *testing.T, o Options) {
		s, _ := example(100, kernel.Gaussian(1), nil)
		o.Team = parallel.NewTeam(ctx, 2)
		if _, err := Solve(s, o); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestSolutionsRepeatAtAnyThreadCount(t *testing.T) {
	eachSolver(t, func(t *testing.T, o Options) {
		s, _ := example(900, kernel.Matern32(1), twoScales)
		o.Centres = 200
		first := oracle.Must(Solve(s, o))
		o.Team = o.Team.Alone()
		second := oracle.Must(Solve(s, o))
		oracle.Close(t, "coefficients", second.Coefficients.Row(1), first.Coefficients.Row(1), 0)
		oracle.Close(t, "held out", second.HeldOut.Row(1), first.HeldOut.Row(1), 0)
	})
}

// The iterative solver only probes, and centres that span the rows are singular to rounding.
var dimensionTolerance = map[string]float64{Exact: 1e-3, Iterative: 0.3, Nystrom: 1e-2}

func TestSolversMatchRefits(t *testing.T) { devicetest.Each(t, testRefits) }

func testRefits(t *testing.T, d device.Device) {
	for _, c := range []struct {
		solver          string
		kernel          kernel.Kernel
		drift           drift.Terms
		rows            int
		answer, heldOut float64
	}{
		{Exact, kernel.Matern32(1), nil, 100, 1e-9, 1e-9},
		{Exact, kernel.Matern32(1), twoScales, 450, refined.answer, refined.heldOut},
		{Exact, kernel.Linear(), nil, 100, 1e-9, 1e-9}, // the primal
		{Iterative, kernel.Matern32(1), nil, 230, 1e-5, 1e-2},
		{Iterative, kernel.Gaussian(1), twoScales, 230, 1e-5, 1e-2},
		{Nystrom, kernel.Gaussian(2), nil, 230, 1e-4, 1e-4}, // the centres span the rows
		{Nystrom, kernel.Gaussian(2), twoScales, 230, 1e-4, 0.2},
	} {
		s, x := example(c.rows, c.kernel, c.drift)
		solution := oracle.Must(Solve(s, options(d, c.solver)))
		what := c.solver + " " + c.kernel.String()
		if solution.Solver != c.solver {
			t.Errorf("%s ran as %s", what, solution.Solver)
		}
		newRefits(s, x).expect(t, what, solution, promise{c.answer, c.heldOut})
		// On centres that span the rows the dimension rests on how a device rounds. TestSumsAddUp has it on any device.
		if c.drift == nil && (c.solver != Nystrom || d == cpu.Device) {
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

func TestRepeatedRowsGetTheLeastExtraNoise(t *testing.T) {
	s, x := example(90, kernel.Gaussian(1.5), nil)
	twice := slices.Concat(linalg.Count(90), linalg.Count(90))
	s = System{Kernel: s.Kernel, Names: names, X: s.X.Pick(twice), Y: s.Y.Slice(1, 2).PickColumns(twice)}
	eachSolver(t, func(t *testing.T, o Options) {
		solution := oracle.Must(Solve(s, o))
		oracle.Close(t, "fitted", predict(s, solution, 0, x), s.Y.Row(0)[:90], 3e-3)
		if o.Solver != Nystrom && !(solution.ExtraNoise > 0 && solution.ExtraNoise < 1e-9) {
			t.Errorf("added %g", solution.ExtraNoise)
		}
	})
}
