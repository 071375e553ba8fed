package solve

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// Relative residuals at which the iteration stops.
const (
	solutionTolerance = 1e-6
	foldTolerance     = 1e-3
	probeTolerance    = 3e-2
)

// iterative runs conjugate gradients on the full system without storing K. It gives up with errSlow
// as soon as it expects to need more than budget flops.
func iterative(s System, o Options, budget float64) (*Solution, error) {
	k := s.Drift.Added(s.Kernel)
	points := pack[float64](k, s.Names, s.X)
	top, err := peak(points)
	if err != nil {
		return nil, err
	}
	n := float64(s.X.Count)
	steps := min(3000, budget/(n*n/2*s.valueCost(k, 1+len(s.Folds))))
	if steps < 40 {
		return nil, errSlow
	}
	extra := max(0, 1e-13*top*n-s.Noise)
	var solution *Solution
	// Woodbury's identity cancels as many digits as the condition number has, and that grows with n.
	if SuitsFloat32(s.noises(extra), top, 10*math.Sqrt(n)) {
		solution, err = iterate(s, o, pack[float32](k, s.Names, s.X), points, extra, 1e-5*top, steps)
	} else {
		solution, err = iterate(s, o, points, points, extra, 1e-13*top, steps)
	}
	if errors.Is(err, errSlow) && o.Solver == Iterative {
		err = fmt.Errorf("%w; use a larger --lambda, or --solver exact", err)
	}
	return solution, err
}

// iterate multiplies at the precision of fast, and restarts from the float64 residual until that is small.
func iterate[T linalg.Float](s System, o Options, fast *cpu.Points[T], points *cpu.Points[float64], extra, floor, limit float64) (*Solution, error) {
	n, noises, variants := s.X.Count, s.noises(extra), s.variants()
	p, err := newPreconditioner[T](s, o, noises, floor)
	if err != nil {
		return nil, err
	}
	var y rows
	var variant []int
	var goals []float64
	add := func(rhs rows, v int, tolerance float64) {
		for r := range rhs.Count {
			y.Append(rhs.Row(r))
			variant, goals = append(variant, v), append(goals, tolerance*tolerance*square(rhs.Row(r)))
		}
	}
	add(s.Y, 0, solutionTolerance)
	for v := range s.Folds {
		add(s.Y, v+1, foldTolerance)
	}
	fits := y.Count
	if o.Probe {
		add(signs(o.random(1), 2, n), 0, probeTolerance)
	}
	// On the rows that a fold leaves out, the residual is the error of its predictions.
	excess := func(system int, r []float64) float64 {
		kept := slices.Clone(r)
		for _, i := range variants[variant[system]] {
			kept[i] = 0
		}
		return shortOf(square(kept), goals[system])
	}
	x, r := linalg.NewRows[float64](y.Count, n), y.Pick(linalg.Count(y.Count))
	it := iteration{
		multiply:     func(dst, v rows, _ []int) error { return multiply(o.Team, fast, noises, dst, v) },
		precondition: func(dst, v rows, which []int) error { return p.apply(o.Team, dst, v, linalg.Pick(variant, which)) },
		excess:       func(system int, r, _ []float64) float64 { return excess(system, r) },
	}
	for done := false; !done; {
		it.proceed = pace(o, limit-float64(it.steps))
		if err := it.run(x, r); err != nil {
			return nil, err
		}
		if err := multiply(o.Team, points, noises, r.Slice(0, fits), x.Slice(0, fits)); err != nil {
			return nil, err
		}
		subtractFrom(r.Slice(0, fits), y)
		done = !slices.ContainsFunc(linalg.Count(fits), func(system int) bool { return !(excess(system, r.Row(system)) < 1.5) })
	}
	c := x.Slice(0, s.Y.Count)
	solution := &Solution{Solver: Iterative, Coefficients: c, Drift: c, ExtraNoise: extra, Iterations: it.steps, Residual: relative(r, s.Y)}
	subtractFrom(r.Slice(0, fits), y)
	for rhs := range s.Y.Count {
		var predicted []float64
		for v, fold := range s.Folds {
			predicted = append(predicted, linalg.Pick(r.Row((v+1)*s.Y.Count+rhs), fold.Scored)...)
		}
		solution.HeldOut.Append(predicted)
	}
	if o.Probe {
		solution.probe(y.Slice(fits, y.Count), x.Slice(fits, y.Count), noises)
	}
	return solution, nil
}

// pace returns the rule that stops an iteration whose rate so far would take it past limit steps.
func pace(o Options, limit float64) func(int, float64) bool {
	var best []float64 // the logarithm of the least excess by each step
	return func(_ int, excess float64) bool {
		steps := len(best)
		if best = append(best, math.Log(excess)); steps > 0 {
			best[steps] = min(best[steps], best[steps-1])
		}
		o.Team.Report(1 - best[steps]/best[0])
		if float64(steps) < max(1, limit/6) {
			return limit > 0
		}
		rate := (best[steps/2] - best[steps]) / float64(steps-steps/2)
		return best[steps] < rate*(1.3*limit-float64(steps))
	}
}

// A preconditioner inverts FFᵀ + R, where R is the covariance of drift and noise, by Woodbury's
// identity: R⁻¹(v − F·(I + FᵀR⁻¹F)⁻¹·FᵀR⁻¹v). It has an R and a core for each variant.
type preconditioner[T linalg.Float] struct {
	f     *linalg.Matrix[T]
	terms int
	steps []drift.Steps
	cores []*linalg.Matrix[T]
}

func newPreconditioner[T linalg.Float](s System, o Options, noises []float64, floor float64) (*preconditioner[T], error) {
	n := s.X.Count
	rank := min(n, int(10*math.Sqrt(float64(n))), max(pivotBlock, int(0.5*o.Memory/linalg.Bytes[T](linalg.Full, n, pivotBlock))*pivotBlock))
	if err := o.reserve(linalg.Bytes[T](linalg.Full, n, rank), "the iterative solver on %d rows", n); err != nil {
		return nil, err
	}
	k := cpu.Compile[T](s.Kernel, s.Names, s.X.Row(n/2))
	low, err := pivoted(o.Team, k, s.X, rank, max(floor, slices.Min(noises)/float64(n)), o.random(2))
	if err != nil {
		return nil, err
	}
	p := &preconditioner[T]{f: low.f, terms: len(s.Drift)}
	noises = slices.Clone(noises)
	floats.AddConst(max(0, floats.Sum(low.residual)/float64(n)), noises) // what F misses acts as noise
	for _, out := range s.variants() {
		steps := drift.NewFilter(s.Drift).Over(s.X, without(noises, out))
		core, err := p.core(o.Team, steps)
		if err != nil {
			return nil, err
		}
		p.steps, p.cores = append(p.steps, steps), append(p.cores, core)
	}
	return p, nil
}

func (p *preconditioner[T]) core(team parallel.Team, steps drift.Steps) (*linalg.Matrix[T], error) {
	rank, h := p.f.Cols, linalg.Height[T]()
	core, block := linalg.New[T](linalg.Lower, rank, rank), newWhitened[T](rank, p.terms)
	for lo := 0; lo < len(steps); lo += rowBlock {
		err := block.load(team, steps[lo:min(lo+rowBlock, len(steps))], func(_, panel int, dst linalg.Rows[T]) {
			for i := range dst.Count {
				p.f.Row(dst.Row(i), lo+i, panel*h)
			}
		})
		if err := errors.Join(err, linalg.Product(team, core, 1, &block.Matrix, &block.Matrix)); err != nil {
			return nil, err
		}
	}
	for i := range rank {
		*core.At(i, i)++
	}
	factor, _, err := factorRobustly(team, core)
	return factor, err
}

func (p *preconditioner[T]) apply(team parallel.Team, dst, v rows, variants []int) error {
	invertNoise := func() {
		for r, variant := range variants {
			p.steps[variant].Lower(p.terms, dst.Row(r))
			p.steps[variant].Upper(p.terms, dst.Row(r))
		}
	}
	for r := range v.Count {
		copy(dst.Row(r), v.Row(r))
	}
	if invertNoise(); p.f.Cols == 0 {
		return nil
	}
	err := atPrecision(dst, dst, func(u linalg.Rows[T]) (linalg.Rows[T], error) { return u, p.project(team, u, variants) })
	subtractFrom(dst, v)
	invertNoise()
	return err
}

// project replaces each row u by F·core⁻¹·Fᵀu.
func (p *preconditioner[T]) project(team parallel.Team, u linalg.Rows[T], variants []int) error {
	const panels = 32
	h, rank := linalg.Height[T](), p.f.Cols
	partial := linalg.NewRows[T]((p.f.Panels()+panels-1)/panels, u.Count*rank)
	err := team.Chunks(p.f.Panels(), panels, func(_, lo, hi int) {
		for panel := lo; panel < hi; panel++ {
			for r := range u.Count {
				p.f.AddColumnDots(partial.Row(lo / panels)[r*rank:][:rank], panel, u.Row(r)[panel*h:])
			}
		}
	})
	for i := 1; i < partial.Count; i++ {
		linalg.Axpy(partial.Row(0), 1, partial.Row(i))
	}
	t := linalg.Rows[T]{Data: partial.Row(0), Count: u.Count, Length: rank, Stride: rank}
	return errors.Join(err,
		team.Try(u.Count, func(r int) error { return linalg.Solve(team.Alone(), p.cores[variants[r]], t.Slice(r, r+1)) }),
		team.For(p.f.Panels(), func(_, panel int) { p.f.Dots(u.Columns(panel*h, (panel+1)*h), panel*h, t) }))
}
