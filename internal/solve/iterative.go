package solve

import (
	"errors"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/note"
)

// Relative residuals at which the iteration stops.
const (
	solutionTolerance = 1e-6
	foldTolerance     = 1e-3
	probeTolerance    = 3e-2
)

// Bounds on the steps of an iteration. A budget for fewer than the least is not worth a preconditioner.
// A looser tolerance needs fewer, in proportion to its digits.
const leastSteps, mostSteps = 40, 3000

// Shares of the kernel's peak below which rounding hides a residual, at each precision.
const singleFloor, doubleFloor = 1e-5, 1e-13

// iterativeSolver runs conjugate gradients on the full system without storing K.
type iterativeSolver struct{}

// Needs allows for one block of the preconditioner, in float32.
func (iterativeSolver) Needs(n int64) float64 { return float64(n) * 4 * pivotBlock }

func (iterativeSolver) Solve(s System, o Options) (*Solution, error) {
	solution, err := iterative(s, o, solutionTolerance, math.Inf(1))
	if errors.Is(err, errSlow) {
		err = note.Fail(note.Unsolvable, "{cause}; use a larger {@Lambdas}, or {@Solver=exact}", err)
	}
	return solution, err
}

// A fullIteration is one system on its way through the iterative solver.
type fullIteration struct {
	System
	options   Options
	work      device.Workspace
	points    device.Points[float64] // with the drift
	extra     float64                // noise
	limit     float64                // on the steps
	tolerance float64                // on the solution's relative residual
	rank      int                    // of the preconditioner
}

// iterative gives up with errSlow as soon as it expects to need more than budget flops.
func iterative(s System, o Options, tolerance, budget float64) (*Solution, error) {
	bound := s.bind(s.Drift.Added(s.Kernel), s.X)
	top, err := peak(bound, s.X)
	if err != nil {
		return nil, err
	}
	n := float64(s.X.Count)
	steps := min(mostSteps, budget/(n*n/2*s.valueCost(bound, 1+len(s.Folds))))
	if steps < leastSteps*digits(tolerance)/digits(solutionTolerance) {
		return nil, errSlow
	}
	work := o.open()
	defer work.Close()
	extra := max(0, doubleFloor*top*n-s.Noise)
	f := fullIteration{s, o, work, work.Double().Points(o.Team, bound, s.X), extra, steps, tolerance, preconditionerRank(s.X.Count)}
	noises := s.noises(extra)
	const productMargin = 10 // over float32's rounding of the products; under about 3 the iteration stalls
	if !SuitsFloat32(noises, top, productMargin) {
		// So little noise takes many steps, and each is dear. But each fold pays again for a higher rank.
		const fewFolds = 2
		if !o.mayFactorise(s.X.Count) && len(s.Folds) <= fewFolds {
			f.rank = max(f.rank, min(2*f.rank, maxCentres))
		}
		return iterate[float64](f, f.points, doubleFloor*top)
	}
	fast := work.Single().Points(o.Team, bound, s.X)
	// Woodbury's identity cancels as many digits as the condition number has, and that grows with n.
	if !SuitsFloat32(noises, top, 10*math.Sqrt(n)) {
		return iterate[float64](f, fast, doubleFloor*top)
	}
	return iterate[float32](f, fast, singleFloor*top)
}

func digits(tolerance float64) float64 { return -math.Log10(tolerance) }

// sides are the right-hand sides that are iterated in step: the system's, then those again for each
// fold, and then any probes.
type sides struct {
	y       rows
	fits    int       // how many come before the probes
	variant []int     // of each
	out     [][]int   // the rows that each variant leaves out
	goals   []float64 // for each one's squared residual
}

func newSides(s System, o Options, tolerance float64) *sides {
	all := &sides{out: s.variants()}
	all.add(s.Y, 0, tolerance)
	for f := range s.Folds {
		all.add(s.Y, f+1, max(tolerance, foldTolerance))
	}
	all.fits = all.y.Count
	if o.Probe {
		all.add(signs(o.random(forProbes), iterationProbes, s.X.Count), 0, probeTolerance)
	}
	return all
}

func (s *sides) add(y rows, variant int, tolerance float64) {
	for r := range y.Count {
		s.y.Append(y.Row(r))
		s.variant = append(s.variant, variant)
		s.goals = append(s.goals, tolerance*tolerance*square(y.Row(r)))
	}
}

// excess passes over the rows that a fold leaves out, where the residual is the error of its predictions.
func (s *sides) excess(side int, residual, _ []float64) float64 {
	out := s.out[s.variant[side]]
	if len(out) > 0 {
		residual = slices.Clone(residual)
	}
	for _, i := range out {
		residual[i] = 0
	}
	return shortOf(square(residual), s.goals[side])
}

// converged reports whether the true residuals are near enough to their goals not to restart.
func (s *sides) converged(residuals rows) bool {
	const nearEnough = 1.5
	for side := range s.fits {
		if !(s.excess(side, residuals.Row(side), nil) < nearEnough) {
			return false
		}
	}
	return true
}

// iterate preconditions at the precision P and multiplies at that of fast.
// It restarts from the float64 residual until that is small.
func iterate[P, T linalg.Float](f fullIteration, fast device.Points[T], floor float64) (*Solution, error) {
	o, team := f.options, f.options.Team
	noises := f.noises(f.extra)
	p, err := newPreconditioner[P](f.System, o, f.work, noises, f.rank, floor)
	if err != nil {
		return nil, err
	}
	all := newSides(f.System, o, f.tolerance)
	x := linalg.NewRows[float64](all.y.Count, f.X.Count)
	r := all.y.Clone()
	it := iteration{
		multiply:     func(dst, v rows, _ []int) error { return multiply(team, fast, noises, dst, v) },
		precondition: func(dst, v rows, which []int) error { return p.apply(team, dst, v, linalg.Pick(all.variant, which)) },
		excess:       all.excess,
	}
	fits := r.Slice(0, all.fits)
	for done := false; !done; done = all.converged(r) {
		it.proceed = pace(o, f.limit-float64(it.steps))
		if err := it.run(x, r); err != nil {
			return nil, err
		}
		if err := multiply(team, f.points, noises, fits, x.Slice(0, all.fits)); err != nil {
			return nil, err
		}
		subtractFrom(fits, all.y)
	}
	c := x.Slice(0, f.Y.Count)
	solution := &Solution{Solver: Iterative, Coefficients: c, Drift: c, ExtraNoise: f.extra, Iterations: it.steps, Residual: relative(r, f.Y)}
	subtractFrom(fits, all.y) // which leaves the fitted values
	for side := range f.Y.Count {
		var predicted []float64
		for v, fold := range f.Folds {
			predicted = append(predicted, linalg.Pick(fits.Row((v+1)*f.Y.Count+side), fold.Scored)...)
		}
		solution.HeldOut.Append(predicted)
	}
	if o.Probe {
		solution.probe(all.y.Slice(all.fits, all.y.Count), x.Slice(all.fits, x.Count), noises)
	}
	return solution, nil
}
