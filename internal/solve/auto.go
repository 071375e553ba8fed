package solve

import (
	"errors"

	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/note"
)

// Row counts at which the choice of a solver changes.
const (
	alwaysExact   = 10_000  // up to here, if it fits in memory
	averagedExact = 3000    // the same for an Averaged system. Beyond here it tries Nyström first.
	nystromFirst  = 30_000  // beyond here any other does
	alwaysNystrom = 150_000 // beyond here, unless another is asked for
)

// rowsPerCentre bounds an Averaged system's centres, to where they cost a good part of the full solution.
const rowsPerCentre = 4

// autoSolver takes the fastest solver that keeps the answer.
type autoSolver struct{}

func (autoSolver) Needs(n int64) float64 { return nystromSolver{}.Needs(n) }

// HasClosedForms reports whether n rows will be solved exactly, so that many small folds are cheap.
// That does not depend on the device.
func (o Options) HasClosedForms(n int) bool {
	return o.Solver == Exact || o.Solver == Auto && n <= o.mostExact() && exactBytes[float64](n) <= o.Memory
}

func (o Options) mostExact() int {
	if o.Averaged {
		return averagedExact
	}
	return alwaysExact
}

// Solve tries the solvers from the cheapest on. Nyström comes first only where the rows are many.
func (autoSolver) Solve(s System, o Options) (*Solution, error) {
	n := s.X.Count
	if s.IsPrimal() || o.HasClosedForms(n) {
		return exactSolver{}.Solve(s, o)
	}
	var approximate *Solution
	tolerance := solutionTolerance
	grow := func() (*Solution, error) {
		bounded := o
		if o.Averaged {
			bounded.MostCentres = n / rowsPerCentre
		}
		grown, end, err := growCentres(s, bounded, o.Averaged && n <= alwaysNystrom)
		if err != nil || end == enough || n > alwaysNystrom {
			return grown.Solution, err
		}
		if end == limited {
			approximate = grown.Solution
		}
		if o.Averaged {
			tolerance = grown.tolerance()
		}
		return nil, errSlow
	}
	iterate := func() (*Solution, error) { return iterative(s, o, tolerance, o.iterationBudget(n)) }
	factorise := func() (*Solution, error) { return exact(s, o) }

	var attempts []func() (*Solution, error)
	if n <= o.traits().ExactRows {
		attempts = append(attempts, factorise)
	}
	if o.Averaged || n > nystromFirst {
		attempts = append(attempts, grow)
	}
	attempts = append(attempts, iterate)
	if o.mayFactorise(n) {
		attempts = append(attempts, factorise)
	}
	for _, attempt := range attempts {
		solution, err := attempt()
		if !errors.Is(err, errSlow) && note.KindOf(err) != note.TooLarge {
			return solution, err
		}
	}
	if approximate != nil {
		return approximate, nil
	}
	return nystromSolver{}.Solve(s, o)
}

// iterationBudget is the flops within which an iteration beats a factorisation, or is worth its
// while where that does not fit.
func (o Options) iterationBudget(rows int) float64 {
	const (
		toBeat           = 0.7    // of a factorisation's n³/3: the preconditioner takes the rest
		patience         = 4      // times that, where there is no other way to the full solution
		leastPatience    = 1e14   // some minutes
		averagedPatience = 1.5e13 // about a minute, where the centres are the other way
	)
	n := float64(rows)
	factorising := n * n * n / 3
	switch {
	case !o.mayFactorise(rows):
		return max(averagedPatience, toBeat*factorising)
	case exactBytes[float32](rows) > o.room():
		return max(leastPatience, patience*factorising)
	}
	return toBeat * factorising
}

// mayFactorise reports whether a factorisation is the last resort. An Averaged system of many rows keeps to centres.
func (o Options) mayFactorise(rows int) bool { return !o.Averaged || rows <= alwaysExact }

// Work estimates the flops of a solve on so many rows, for choosing a device. Centres are 0 unless
// their number is fixed. A user's own kernel gives no work to any device but the processors.
func Work(k kernel.Kernel, rows int64, centres int) float64 {
	isOwn := false
	k.Map(func(leaf kernel.Kernel) kernel.Kernel {
		isOwn = isOwn || leaf.Kind == kernel.KindNamed
		return leaf
	})
	n, m := float64(rows), float64(centres)
	switch {
	case isOwn || k.Kind == kernel.KindLinear: // which takes no longer than its rows take to read
		return 0
	case centres > 0:
		return n * min(n, m) * min(n, m)
	}
	const iteration = 3000 // flops on each element: some dozens of steps, on half of the matrix
	return n * n * min(n/3, iteration)
}
