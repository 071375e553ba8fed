package solve

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/device/devicetest"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/note"
)

func TestIteratingOnCentresMatchesTheSums(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d device.Device) {
		s, x := example(3000, kernel.Matern52(1), nil)
		o := options(d, Nystrom)
		s.Centres = oracle.Must(ChooseCentres(s, o, 100))
		summed, iterated := oracle.Must(sumAndSolve(s, o)), oracle.Must(iterateOnCentres(s, o, 60))
		oracle.Close(t, "predictions", predict(s, iterated, 0, x[:50]), predict(s, summed, 0, x[:50]), 3e-3)
		oracle.Close(t, "held out", iterated.HeldOut.Row(1), summed.HeldOut.Row(1), 3e-2)
	})
}

func TestSumsAddUp(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d device.Device) {
		const cut = 50
		n := d.Traits().BlockRows*4 + 1 // past the largest block
		s, x := example(n, kernel.Laplacian(2), nil)
		o := options(d, Nystrom)
		s.Centres, s.Folds = s.X.Slice(0, 20), nil
		masks := make([]uint64, n)
		coefficients, dimension := onFirstRows(t, s, x, 1)
		for _, orthonormal := range []bool{false, true} {
			open := func() *Sums {
				sums := oracle.Must(NewSums(s, o, false))
				t.Cleanup(sums.Close)
				if orthonormal {
					must(t, sums.Orthonormalise(o.Team))
				}
				return sums
			}
			head, rest := open(), open()
			must(t, head.Add(o.Team, s.X.Slice(0, cut), s.Y.Columns(0, cut), s.Weights[:cut], masks))
			must(t, rest.Add(o.Team, s.X, s.Y, s.Weights, masks))
			must(t, rest.Remove(o.Team, s.X.Slice(0, cut), s.Y.Columns(0, cut), s.Weights[:cut], masks))
			must(t, rest.Include(oracle.Must(head.Totals(s.Y.Count))))
			solution := oracle.Must(rest.Solve(s, o))
			oracle.Close(t, "coefficients", solution.Coefficients.Row(1), coefficients, 1e-8)
			oracle.Close(t, "dimension", []float64{solution.Dimension}, []float64{dimension}, 1e-8)
		}
	})
}

// onFirstRows returns the textbook Nyström coefficients and dimension, for centres that are the first rows.
func onFirstRows(t *testing.T, s System, x [][]float64, side int) ([]float64, float64) {
	centres := x[:s.Centres.Count]
	features, penalty := oracle.Gram(s.Kernel, names, x, centres), oracle.Gram(s.Kernel, names, centres, centres)
	var weighted, gram, h, smoother mat.Dense
	var moments, c mat.VecDense
	weighted.Apply(func(i, _ int, v float64) float64 { return s.Weights[i] * v }, features)
	gram.Mul(weighted.T(), features)
	penalty.Scale(s.Noise, penalty)
	h.Add(&gram, penalty)
	moments.MulVec(weighted.T(), mat.NewVecDense(len(x), s.Y.Row(side)))
	must(t, c.SolveVec(&h, &moments))
	must(t, smoother.Solve(&h, &gram))
	return c.RawVector().Data, smoother.Trace()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTooLargeIsRefusedWithItsSize(t *testing.T) {
	s, _ := example(3000, kernel.Gaussian(1), nil)
	o := options(nil, Exact)
	o.Memory = 1 << 20
	_, err := Solve(s, o)
	if note.KindOf(err) != note.TooLarge || !strings.Contains(err.Error(), "MiB of memory") || !strings.Contains(err.Error(), "raise MaxMemory") {
		t.Errorf("got %v", err)
	}
	o.Solver = Auto
	o.Memory = 1 << 23
	if solution := oracle.Must(Solve(s, o)); solution.Solver != Iterative {
		t.Errorf("with little memory, %s ran", solution.Solver)
	}
}

func TestIterationConvergesQuicklyOnAnIllConditionedSmoothKernel(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d device.Device) {
		s, _ := example(3000, kernel.Gaussian(8), nil)
		s.Noise = 1.5e-3
		s.Folds = s.Folds[:1]
		if solution := oracle.Must(Solve(s, options(d, Iterative))); solution.Iterations > 8 || solution.Residual > 2e-6 {
			t.Errorf("%d steps to a residual of %g", solution.Iterations, solution.Residual)
		}
	})
}

func TestPaceStopsOnlyWhatWouldOverrun(t *testing.T) {
	const limit = 60
	for rate, finishes := range map[float64]bool{0.5: true, 0.95: false} {
		proceed := pace(options(nil, Iterative), limit)
		steps, excess := 0, 1e6
		for ; excess > 1 && proceed(steps, excess); steps++ {
			excess *= rate
		}
		if (excess <= 1) != finishes || steps > limit/2 {
			t.Errorf("at a rate of %g it stopped after %d steps, %g times short", rate, steps, excess)
		}
	}
}

func TestCentresStopGrowingWhenTheyStopGaining(t *testing.T) {
	s, _ := example(1500, kernel.Laplacian(3), nil)
	s.Noise, s.Folds = 5, nil
	o := options(nil, Nystrom)
	if solution := oracle.Must(Solve(s, o)); !strings.Contains(solution.Reason, "gained under 1%") {
		t.Errorf("%d centres, since %s", solution.Centres.Count, solution.Reason)
	}
	o.MostCentres = 8
	if solution := oracle.Must(Solve(s, o)); solution.Centres.Count > 8 {
		t.Errorf("%d centres, since %s", solution.Centres.Count, solution.Reason)
	}
}

func TestAnAveragedSystemAsksMoreOfMoreCentres(t *testing.T) {
	s, _ := example(averagedExact+1, kernel.Matern32(3), nil)
	o := options(nil, Auto)
	o.Averaged = true
	solution := oracle.Must(Solve(s, o))
	if solution.Solver != Nystrom || solution.Centres.Count > s.X.Count/rowsPerCentre {
		t.Errorf("%s ran on %d centres", solution.Solver, solution.Centres.Count)
	}
	least := func(o Options, count, rows int, unexplained float64) float64 {
		return trial{count: count, squaredError: 1, unexplained: unexplained}.leastGain(trial{}, o, rows)
	}
	got := []float64{least(o, 384, 9000, 0), least(o, 1536, 9000, 0), least(options(nil, Auto), 1536, 9000, 0), least(o, 768, 200_000, 0), least(o, 768, 200_000, 1)}
	oracle.Close(t, "the least gains", got, []float64{0.015, 0.06, 0.01, 0.05, 0.03}, 1e-12)
}

// drawn is a system whose target is a draw from its own Laplacian kernel, by random Fourier features.
func drawn(n int, lengthscale, noise float64) System {
	const waves = 500
	s, x := example(n, kernel.Laplacian(lengthscale), nil)
	random := rand.New(rand.NewPCG(2, 2))
	s.Y, s.Weights, s.Noise, s.Folds = linalg.NewRows[float64](1, n), nil, noise*noise, s.Folds[:1]
	cauchy := func() float64 { return random.NormFloat64() / random.NormFloat64() / lengthscale }
	y := s.Y.Row(0)
	for range waves {
		a, b, phase := cauchy(), cauchy(), 2*math.Pi*random.Float64()
		for i, row := range x {
			y[i] += math.Sqrt(2.0/waves) * math.Cos(a*row[2]+b*row[3]+phase)
		}
	}
	for i := range y {
		y[i] += noise * random.NormFloat64()
	}
	return s
}

func heldOutError(s System, solution *Solution) float64 {
	return floats.Distance(solution.HeldOut.Row(0), linalg.Pick(s.Y.Row(0), Scored(s.Folds)), 2)
}

func TestARoughTargetGetsTheFullSolutionThoughEachDoublingGainsLittle(t *testing.T) {
	s := drawn(6500, 0.15, 0.3)
	o := options(nil, Auto)
	o.Averaged = true
	bounded := o
	bounded.MostCentres = s.X.Count / rowsPerCentre
	if _, end, err := growCentres(s, bounded, true); end != hopeless {
		t.Errorf("the centres ended with %v and %v", end, err)
	}
	solution, full := oracle.Must(Solve(s, o)), oracle.Must(Solve(s, options(nil, Exact)))
	if ratio := heldOutError(s, solution) / heldOutError(s, full); math.Abs(ratio-1) > 0.005 {
		t.Errorf("%s has %.3f of the exact solver's error", solution.Solver, ratio)
	}
	if solution.Solver != Iterative || solution.Residual < 100*solutionTolerance {
		t.Errorf("%s took %d steps to a residual of %g", solution.Solver, solution.Iterations, solution.Residual)
	}
}

func TestALargeGainFromFewCentresNeedsConfirmingOnManyRows(t *testing.T) {
	o, before := Options{Averaged: true}, trial{squaredError: 1.5, unexplained: 1.5}
	few, more := trial{count: 768, squaredError: 1, unexplained: 1}, trial{count: 1536, squaredError: 1, unexplained: 1}
	if !few.isHopeless(before, o, 9000) || few.isHopeless(before, o, 20_000) || !more.isHopeless(before, o, 20_000) {
		t.Error("only few centres on many rows should wait for another doubling")
	}
}

func TestTheShortfallOfCentresFollowsTheLastYield(t *testing.T) {
	before := trial{squaredError: 1.1, unexplained: 0.7}
	for squaredError, yield := range map[float64]float64{1.2: 0.15, 1: 0.5, 0.5: 1} {
		now := trial{squaredError: squaredError, unexplained: 0.5}
		oracle.Close(t, "shortfall", []float64{now.shortfall(before)}, []float64{yield * 0.5 / squaredError}, 1e-12)
	}
}

func TestFoldsThatLeaveOutWholeBlocksMatchRefits(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d device.Device) {
		n := d.Traits().BlockRows * 18 // several of the largest blocks
		s, _ := example(n, kernel.Laplacian(2), nil)
		all, o := linalg.Count(n), options(d, Nystrom)
		s.Centres, s.Folds = s.X.Slice(0, 20), []Fold{{all[n/3:], all[n-9:]}, {all[n*2/3:], all[n-9:]}}
		heldOut := oracle.Must(Solve(s, o)).HeldOut.Row(0)
		for f, fold := range s.Folds {
			kept, end := s, fold.Out[0]
			kept.X, kept.Y, kept.Weights, kept.Folds = s.X.Slice(0, end), s.Y.Columns(0, end).Clone(), s.Weights[:end], nil
			var scored [][]float64
			for _, i := range fold.Scored {
				scored = append(scored, s.X.Row(i))
			}
			oracle.Close(t, "held out", heldOut[9*f:][:9], predict(kept, oracle.Must(Solve(kept, o)), 0, scored), 1e-7)
		}
	})
}

// quick is a device that factorises in no time.
type quick struct{ device.Device }

func (q quick) Traits() device.Traits {
	return device.Traits{Memory: 1 << 30, BlockRows: q.Device.Traits().BlockRows, ExactRows: 1 << 20}
}

func TestThePlanFollowsTheDevice(t *testing.T) {
	s, _ := example(1500, kernel.Gaussian(1), nil)
	o := options(quick{cpu.Device}, Auto)
	o.Memory = 1 << 20
	if solution := oracle.Must(Solve(s, o)); solution.Solver != Exact {
		t.Errorf("%s ran", solution.Solver)
	}
}
