// Package solve finds the coefficients of kernel ridge regression, and what the same fit would
// predict for rows that it had not seen.
package solve

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/note"
)

// A Solver solves systems on any device.
type Solver interface {
	Solve(System, Options) (*Solution, error)
	// Needs returns the least bytes that it takes for n rows, beside the rows themselves.
	Needs(n int64) float64
}

// The names of the solvers.
const (
	Auto      = "auto"
	Exact     = "exact"
	Iterative = "iterative"
	Nystrom   = "nystrom"
)

// solvers is the one place to add a solver. The conformance suite runs all that are here.
var solvers = map[string]Solver{
	Auto:      autoSolver{},
	Exact:     exactSolver{},
	Iterative: iterativeSolver{},
	Nystrom:   nystromSolver{},
}

// Names lists the solvers.
func Names() []string { return slices.Sorted(maps.Keys(solvers)) }

func named(name string) Solver {
	if solver, ok := solvers[name]; ok {
		return solver
	}
	return solvers[Auto]
}

// Solve solves the system with the solver asked for, or the fastest that keeps the answer.
func Solve(s System, o Options) (*Solution, error) {
	if s.Centres.Count > 0 {
		return solvers[Nystrom].Solve(s, o)
	}
	return named(o.Solver).Solve(s, o)
}

// Options say how to solve.
type Options struct {
	Team        parallel.Team
	Device      device.Device // nil for the processors
	Solver      string
	Centres     int     // for Nystrom; 0 to choose
	MostCentres int     // if not 0, the most to choose
	Memory      float64 // bytes of the host's that the plan may count on
	// Available returns the bytes that are free now. It is asked only before a large allocation.
	Available func() float64
	Seed      uint64
	Averaged  bool // the solution is one of an average, and no estimator that a user has specified
	Rough     bool // three digits are enough
	Probe     bool // also fill in Solution.Dimension and Solution.Smoothed
}

// A Solution is a fitted function for each right-hand side.
type Solution struct {
	Solver string
	Reason string // for an approximation

	Centres      rows // none if they are the rows X
	Coefficients rows // on the centres
	Drift        rows // the drift's coefficients on the rows X
	HeldOut      rows // the predictions for the folds' scored rows, fold after fold

	Totals []float64 // those of the [Sums], if the system is primal

	ExtraNoise float64 // what had to be added to Noise
	Residual   float64 // ‖y − Ac‖/‖y‖, of an iteration
	Iterations int

	Dimension float64 // the trace of S, the matrix that takes labels to fitted values
	Smoothed  rows    // S times white noise, on the first rows
}

func (o Options) open() device.Workspace { return cpu.Or(o.Device).Open() }
func (o Options) traits() device.Traits  { return cpu.Or(o.Device).Traits() }

// Each use of chance has a stream of its own, so that none moves another.
const (
	forProbes = iota + 1
	forPreconditioner
	forCentres
	forWitnesses
)

func (o Options) random(purpose uint64) *rand.Rand { return rand.New(rand.NewPCG(o.Seed, purpose)) }

var (
	errSlow       = note.Fail(note.Unsolvable, "the iteration converges too slowly")
	errIndefinite = note.Fail(note.Unsolvable, "the kernel is not positive definite on these rows; check the kernel, and that λ and any weights are of ordinary sizes")
	errOverflow   = note.Fail(note.Unsolvable, "the kernel's values overflow; use a larger {@Lengthscales}, or leave out {@Raw}")
)
