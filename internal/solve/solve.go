// Package solve finds the coefficients of kernel ridge regression, and what the same fit would
// predict for rows that it had not seen.
package solve

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
)

type rows = linalg.Rows[float64]

// A System is (K + D + Noise·W⁻¹)c = y, where K is the kernel's matrix on the rows X, D that of the
// drift and W the diagonal matrix of the weights.
type System struct {
	Kernel  kernel.Kernel
	Drift   drift.Terms
	Names   []string  // of the columns of X
	X       rows      // in time order
	Y       rows      // a row for each right-hand side
	Weights []float64 // positive; nil for ones
	Noise   float64
	Folds   []Fold
	Pool    rows // more rows from which centres may be drawn
	Centres rows // if set, the Nyström solver takes these
}

// A Fold leaves out some rows and predicts some of those. Both lists ascend.
type Fold struct{ Out, Scored []int }

// The solvers.
const (
	Auto      = "auto"
	Exact     = "exact"
	Iterative = "iterative"
	Nystrom   = "nystrom"
)

// Options say how to solve.
type Options struct {
	Team        parallel.Team
	Solver      string
	Centres     int     // for Nystrom; 0 to choose
	MostCentres int     // if not 0, the most to choose
	Memory      float64 // bytes that the plan may count on
	// Available returns the bytes that are free now. It is asked only before a large allocation.
	Available func() float64
	Seed      uint64
	Systems   int  // how many like this one the fit solves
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

	ExtraNoise float64 // what had to be added to Noise
	Residual   float64 // ‖y − Ac‖/‖y‖, of an iteration
	Iterations int

	Dimension float64 // the trace of S, the matrix that takes labels to fitted values
	Smoothed  rows    // S times white noise, on the first rows
}

// Row counts at which the choice of a solver changes.
const (
	alwaysExact   = 10_000  // up to here, if it fits in memory
	nystromSecond = 20_000  // beyond here an Averaged system may take it in place of a factorisation
	nystromFirst  = 30_000  // beyond here, or sooner with several systems, it is tried first
	alwaysNystrom = 150_000 // beyond here, unless another is asked for
)

var (
	errSlow       = errors.New("the iteration converges too slowly")
	errIndefinite = errors.New("the kernel is not positive definite on these rows; check the kernel, and that λ and any weights are of ordinary sizes")
)

// Solve solves the system with the solver asked for, or the fastest that keeps the answer.
func Solve(s System, o Options) (*Solution, error) {
	n := s.X.Count
	switch {
	case o.Solver == Nystrom || s.Centres.Count > 0:
		return nystrom(s, o)
	case o.Solver == Iterative:
		return iterative(s, o, math.Inf(1))
	case s.IsPrimal():
		return primal(s, o)
	case o.Solver == Exact || o.HasClosedForms(n):
		return exact(s, o)
	}
	return solveLarge(s, o)
}

// solveLarge tries the solvers from the cheapest on. Nyström comes first only where the rows are many.
func solveLarge(s System, o Options) (*Solution, error) {
	var approximate *Solution
	grow := func() (*Solution, error) {
		solution, enough, err := growCentres(s, o)
		if approximate = solution; err == nil && !enough && s.X.Count <= alwaysNystrom {
			err = errSlow
		}
		return solution, err
	}
	iterate := func() (*Solution, error) { return iterative(s, o, iterationBudget(s.X.Count, o.Memory)) }
	attempts := []func() (*Solution, error){iterate, func() (*Solution, error) { return exact(s, o) }}
	if n := float64(s.X.Count); n*math.Cbrt(float64(max(1, o.Systems))) > nystromFirst {
		attempts = slices.Insert(attempts, 0, grow)
	} else if o.Averaged && n > nystromSecond {
		attempts = slices.Insert(attempts, 1, grow)
	}
	for _, attempt := range attempts {
		if solution, err := attempt(); !errors.Is(err, errSlow) && !errors.As(err, new(*MemoryError)) {
			return solution, err
		}
	}
	if approximate != nil {
		return approximate, nil
	}
	return nystrom(s, o)
}

// iterationBudget is the flops within which an iteration beats a factorisation, or is worth its
// while where that does not fit.
func iterationBudget(rows int, memory float64) float64 {
	n := float64(rows)
	if exactBytes[float32](rows) > memory {
		return max(1e14, 4*n*n*n/3)
	}
	return 0.7 * n * n * n / 3
}

// valueCost estimates the flops that an iteration on so many variants spends on one value of a kernel.
func (s System) valueCost(k kernel.Kernel, variants int) float64 {
	const perSystem = 6
	return cpu.Compile[float32](k, s.Names, s.X.Row(0)).Cost() + perSystem*float64(s.Y.Count*variants-1)
}

// HasClosedForms reports whether n rows will be solved exactly, so that many small folds are cheap.
func (o Options) HasClosedForms(n int) bool {
	return o.Solver == Exact || o.Solver == Auto && n <= alwaysExact && exactBytes[float64](n) <= o.Memory
}

func (o Options) random(purpose uint64) *rand.Rand { return rand.New(rand.NewPCG(o.Seed, purpose)) }

// noises returns the variance of each row's own noise, given that of a row of weight 1.
func noises(n int, noise float64, weights []float64) []float64 {
	const most = 1e250 // as good as infinite, and safe to compute with
	each := linalg.Filled(n, min(noise, most))
	for i, w := range weights {
		each[i] = min(noise/w, most)
	}
	return each
}

func (s System) noises(extra float64) []float64 { return noises(s.X.Count, s.Noise+extra, s.Weights) }

// without returns the noises with those of some rows infinite, which is the same as leaving them out.
func without(noises []float64, out []int) []float64 {
	noises = slices.Clone(noises)
	for _, i := range out {
		noises[i] = math.Inf(1)
	}
	return noises
}

// variants lists what each fit leaves out: nothing, and then each fold's rows.
func (s System) variants() [][]int {
	all := [][]int{nil}
	for _, fold := range s.Folds {
		all = append(all, fold.Out)
	}
	return all
}

// Scored lists the folds' scored rows, fold after fold.
func Scored(folds []Fold) (all []int) {
	for _, fold := range folds {
		all = append(all, fold.Scored...)
	}
	return all
}

func pack[T linalg.Float](k kernel.Kernel, names []string, x rows) *cpu.Points[T] {
	return cpu.Compile[T](k, names, x.Row(x.Count/2)).Pack(nil, x)
}

// peak returns the largest diagonal element of the kernel's matrix.
func peak(points *cpu.Points[float64]) (float64, error) {
	largest := math.SmallestNonzeroFloat32
	for i := range points.Count {
		largest = max(largest, points.Diagonal(i))
	}
	if !(largest < 1e150) {
		return 0, errors.New("the kernel's values overflow; use a larger --lengthscale, or leave out --raw")
	}
	return largest, nil
}

// SuitsFloat32 reports whether the noise exceeds float32's rounding of a kernel matrix by a margin.
// Those errors have a spectral norm of about 10⁻⁷·peak·√n.
func SuitsFloat32(noises []float64, peak, margin float64) bool {
	return peak > 1e-12 && peak < 1e12 && slices.Max(noises) < 1e25 &&
		slices.Min(noises) > margin*1e-7*peak*math.Sqrt(float64(len(noises)))
}

// signs returns white noise of ±1.
func signs(random *rand.Rand, count, length int) rows {
	z := linalg.NewRows[float64](count, length)
	for i := range z.Data {
		z.Data[i] = float64(2*random.IntN(2) - 1)
	}
	return z
}

// probe sets the dimension to the mean of zᵀSz, which estimates tr S, from solved = A⁻¹z.
// Since S = I − noise·A⁻¹, it turns solved into Sz.
func (solution *Solution) probe(z, solved rows, noises []float64) {
	for r := range z.Count {
		row := solved.Row(r)
		for i, v := range z.Row(r) {
			row[i] = v - noises[i]*row[i]
		}
		solution.Dimension += linalg.Dot(z.Row(r), row) / float64(z.Count)
	}
	solution.Smoothed, solution.Dimension = solved, max(0, solution.Dimension)
}
