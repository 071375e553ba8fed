package solve

import (
	"errors"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
)

// exactSolver factorises the whole system.
type exactSolver struct{}

func (exactSolver) Needs(n int64) float64 { return exactBytes[float32](int(n)) }

func (exactSolver) Solve(s System, o Options) (*Solution, error) {
	if s.IsPrimal() {
		return primal(s, o)
	}
	return exact(s, o)
}

// exactBytes allows a fifth more than the factor for the folds.
func exactBytes[T linalg.Float](n int) float64 { return 1.2 * linalg.Bytes[T](linalg.Lower, n, n) }

// A factorisation is one system on its way through the exact solver.
type factorisation struct {
	System
	options Options
	work    device.Workspace
	bound   *device.Kernel // with the drift
	points  device.Points[float64]
}

// exact factorises in float32 and refines in float64 where the conditioning allows. Otherwise it
// factorises in float64, with the least extra noise that gives a small residual.
func exact(s System, o Options) (*Solution, error) {
	bound := s.bind(s.Drift.Added(s.Kernel), s.X)
	top, err := peak(bound, s.X)
	if err != nil {
		return nil, err
	}
	work := o.open()
	defer work.Close()
	f := factorisation{s, o, work, bound, work.Double().Points(o.Team, bound, s.X)}

	margin, leastRows := f.float32Terms()
	wellConditioned := SuitsFloat32(s.noises(0), top, margin)
	if wellConditioned && (float64(s.X.Count) > leastRows || exactBytes[float64](s.X.Count) > o.room()) {
		single := empty[float32](work)
		solution, err := factorAndSolve(f, work.Single().Points(o.Team, bound, s.X), single, 0, f.refine)
		single.Free()
		if !errors.Is(err, linalg.ErrIndefinite) && !errors.Is(err, errSlow) {
			return solution, err
		}
	}
	double := empty[float64](work)
	const leastExtra = 1e-15 // of the peak: a few roundings
	for extra := 0.0; extra < top; extra = max(10*extra, 10*s.Noise, leastExtra*top) {
		solution, err := factorAndSolve(f, f.points, double, extra, func(l device.Matrix[float64], c rows) error {
			if wellConditioned {
				return solveWith(o.Team, l, c, s.Y)
			}
			return f.solveAndCheck(extra, l, c)
		})
		if !errors.Is(err, linalg.ErrIndefinite) {
			return solution, err
		}
	}
	return nil, errIndefinite
}

// float32Terms returns the margin over rounding that float32 needs, and the rows from which it saves time.
func (f factorisation) float32Terms() (margin, leastRows float64) {
	// Nothing corrects the rounding of a rough solution, so it takes float32 only where that saves much.
	const roughMargin, roughRows = 50, 1000
	if f.options.Rough {
		return roughMargin, roughRows
	}
	// Refinement computes the kernel a few times more, which a large enough factorisation repays.
	const refinedMargin, rowsPerFlop = 10, 7
	leastRows = rowsPerFlop * f.valueCost(f.bound, 1)
	if len(f.Folds) > 0 { // their inverse triples the work that float32 halves
		leastRows /= 3
	}
	return refinedMargin, leastRows
}

const (
	refinedTolerance = 1e-10 // on the relative residual
	mostRefinements  = 30    // beyond it float64 is quicker
)

func (f factorisation) refine(l device.Matrix[float32], c rows) error {
	team := f.options.Team
	if f.options.Rough {
		return solveWith(team, l, c, f.Y)
	}
	noises := f.noises(0)
	tolerance := refinedTolerance
	if f.X.Count > f.options.mostExact() { // where another solver might have served
		tolerance = solutionTolerance / 10
	}
	it := iteration{
		multiply:     func(dst, v rows, _ []int) error { return multiply(team, f.points, noises, dst, v) },
		precondition: func(dst, v rows, _ []int) error { return solveWith(team, l, dst, v) },
		excess: func(system int, r, _ []float64) float64 {
			return shortOf(square(r), tolerance*tolerance*square(f.Y.Row(system)))
		},
		proceed: func(steps int, _ float64) bool { return steps < mostRefinements },
	}
	return it.run(c, f.Y.Clone())
}

// soundResidual is the largest relative residual that a sound factor leaves.
const soundResidual = 1e-5

// solveAndCheck rejects a factor that succeeded only by the luck of rounding.
func (f factorisation) solveAndCheck(extra float64, l device.Matrix[float64], c rows) error {
	if err := solveWith(f.options.Team, l, c, f.Y); err != nil {
		return err
	}
	residual := linalg.NewRows[float64](c.Count, c.Length)
	if err := multiply(f.options.Team, f.points, f.noises(extra), residual, c); err != nil {
		return err
	}
	subtractFrom(residual, f.Y)
	if !(relative(residual, f.Y) < soundResidual) {
		return linalg.ErrIndefinite
	}
	return nil
}

func factorAndSolve[T linalg.Float](f factorisation, points device.Points[T], l device.Matrix[T], extra float64,
	solve func(l device.Matrix[T], c rows) error) (*Solution, error) {
	n, o := f.X.Count, f.options
	if err := o.reserve(exactBytes[T](n), "the exact solver on %d rows", n); err != nil {
		return nil, err
	}
	noises := f.noises(extra)
	if err := points.Factor(o.Team, l, noises); err != nil {
		return nil, err
	}
	c := linalg.NewRows[float64](f.Y.Count, n)
	if err := solve(l, c); err != nil {
		return nil, err
	}
	predicted, err := heldOut(f.System, o, f.work, l, c)
	if err != nil {
		return nil, err
	}
	solution := &Solution{Solver: Exact, Coefficients: c, Drift: c, HeldOut: predicted, ExtraNoise: extra}
	if o.Probe {
		err = probeFactor(solution, o, f.work, l, noises)
	}
	return solution, err
}
