package solve

import (
	"errors"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/linalg"
)

// exactBytes allows a fifth more than the factor for the folds.
func exactBytes[T linalg.Float](n int) float64 { return 1.2 * linalg.Bytes[T](linalg.Lower, n, n) }

// exact factorises in float32 and refines in float64 where the conditioning allows. Otherwise it
// factorises in float64, with the least extra noise that gives a small residual.
func exact(s System, o Options) (*Solution, error) {
	k := s.Drift.Added(s.Kernel)
	points := pack[float64](k, s.Names, s.X)
	top, err := peak(points)
	if err != nil {
		return nil, err
	}
	// Nothing corrects the rounding of a rough solution, so it takes float32 only where that saves much time.
	n, margin, least := s.X.Count, 50.0, 1000.0
	if !o.Rough { // refinement computes the kernel a few times more, which a large enough factorisation repays
		margin, least = 10, 7*s.valueCost(k, 1)
		if len(s.Folds) > 0 {
			least /= 3
		}
	}
	wellConditioned := SuitsFloat32(s.noises(0), top, margin)
	if wellConditioned && (float64(n) > least || exactBytes[float64](n) > o.Memory) {
		solution, err := factorAndSolve(s, o, pack[float32](k, s.Names, s.X), new(linalg.Matrix[float32]), 0, func(l *linalg.Matrix[float32], c rows) error {
			return refine(s, o, points, l, c)
		})
		if !errors.Is(err, linalg.ErrIndefinite) && !errors.Is(err, errSlow) {
			return solution, err
		}
	}
	factor := new(linalg.Matrix[float64])
	for extra := 0.0; extra < top; extra = max(10*extra, 10*s.Noise, 1e-15*top) {
		solution, err := factorAndSolve(s, o, points, factor, extra, func(l *linalg.Matrix[float64], c rows) error {
			if wellConditioned {
				return solveWith(o.Team, l, c, s.Y)
			}
			return solveAndCheck(s, o, points, extra, l, c)
		})
		if !errors.Is(err, linalg.ErrIndefinite) {
			return solution, err
		}
	}
	return nil, errIndefinite
}

func refine(s System, o Options, points *cpu.Points[float64], l *linalg.Matrix[float32], c rows) error {
	if o.Rough {
		return solveWith(o.Team, l, c, s.Y)
	}
	noises, tolerance := s.noises(0), 1e-10
	if s.X.Count > alwaysExact { // where the iterative solver might have served
		tolerance = solutionTolerance / 10
	}
	it := iteration{
		multiply:     func(dst, v rows, _ []int) error { return multiply(o.Team, points, noises, dst, v) },
		precondition: func(dst, v rows, _ []int) error { return solveWith(o.Team, l, dst, v) },
		excess: func(system int, r, _ []float64) float64 {
			return shortOf(square(r), tolerance*tolerance*square(s.Y.Row(system)))
		},
		proceed: func(steps int, _ float64) bool { return steps < 30 },
	}
	return it.run(c, s.Y.Pick(linalg.Count(s.Y.Count)))
}

// solveAndCheck rejects a factor that succeeded only by the luck of rounding.
func solveAndCheck(s System, o Options, points *cpu.Points[float64], extra float64, l *linalg.Matrix[float64], c rows) error {
	residual := linalg.NewRows[float64](c.Count, c.Length)
	if err := errors.Join(solveWith(o.Team, l, c, s.Y), multiply(o.Team, points, s.noises(extra), residual, c)); err != nil {
		return err
	}
	if subtractFrom(residual, s.Y); !(relative(residual, s.Y) < 1e-5) {
		return linalg.ErrIndefinite
	}
	return nil
}

func factorAndSolve[T linalg.Float](s System, o Options, points *cpu.Points[T], l *linalg.Matrix[T], extra float64,
	solve func(l *linalg.Matrix[T], c rows) error) (*Solution, error) {
	n, noises := s.X.Count, s.noises(extra)
	if err := o.reserve(exactBytes[T](n), "the exact solver on %d rows", n); err != nil {
		return nil, err
	}
	if err := points.Factor(o.Team, l, noises); err != nil {
		return nil, err
	}
	c := linalg.NewRows[float64](s.Y.Count, n)
	if err := solve(l, c); err != nil {
		return nil, err
	}
	solution := &Solution{Solver: Exact, Coefficients: c, Drift: c, ExtraNoise: extra}
	var err error
	if solution.HeldOut, err = heldOut(s, o, l, c); err != nil || !o.Probe {
		return solution, err
	}
	return solution, probeFactor(solution, o, l, noises)
}

func probeFactor[T linalg.Float](solution *Solution, o Options, l *linalg.Matrix[T], noises []float64) error {
	n := l.Rows
	z, solved := signs(o.random(1), 16, n), linalg.NewRows[float64](16, n)
	if err := solveWith(o.Team, l, solved, z); err != nil {
		return err
	}
	if solution.probe(z, solved, noises); n > 1500 {
		return nil
	}
	err := linalg.Invert(o.Team, l, new(linalg.Matrix[T]), l, linalg.Count(n), 0)
	solution.Dimension = 0
	for i, noise := range noises {
		solution.Dimension += max(0, 1-noise*float64(*l.At(i, i)))
	}
	return err
}
