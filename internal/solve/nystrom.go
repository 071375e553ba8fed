package solve

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/kernel"
)

// maxCentres is the most centres taken unless more are asked for.
const maxCentres = 3072

// nystrom restricts the fit to the span of the kernel at some centres:
//
//	(ΦᵀR⁻¹Φ + Kₘₘ)c = ΦᵀR⁻¹y
//
// where Φ is the kernel between rows and centres, and R the covariance of drift and noise.
func nystrom(s System, o Options) (solution *Solution, err error) {
	switch {
	case s.Centres.Count > 0:
	case s.IsPrimal():
		return primal(s, o)
	case o.Centres == 0:
		solution, _, err = growCentres(s, o)
		return solution, err
	default:
		if s.Centres, err = ChooseCentres(s, o, o.Centres); err != nil {
			return nil, err
		}
	}
	// The sums cost m flops for each value of Φ. An iteration needs a dozen steps, and more as λ falls.
	m := s.Centres.Count
	if steps := float64(m) / s.valueCost(s.Kernel, 1+len(s.Folds)); len(s.Drift) == 0 && steps > 14 && s.X.Count > 20*m && !s.IsDelicate() {
		if solution, err := iterateOnCentres(s, o, 1.5*steps); !errors.Is(err, errSlow) {
			return solution, err
		}
	}
	return sumAndSolve(s, o)
}

func sumAndSolve(s System, o Options) (*Solution, error) {
	sums, err := NewSums(s, o, true)
	if err != nil {
		return nil, err
	}
	if s.IsDelicate() && !s.IsPrimal() {
		if err := sums.Orthonormalise(o.Team); err != nil {
			return nil, err
		}
	}
	if err := sums.Add(o.Team, s.X, s.Y, s.Weights, Masks(s.Folds, s.X.Count)); err != nil {
		return nil, err
	}
	return sums.Solve(s, o)
}

// IsDelicate reports a penalty so small that the plain normal equations lose it in rounding.
func (s System) IsDelicate() bool { return s.Noise < 1e-7*float64(s.X.Count) }

// IsPrimal reports whether the kernel is linear in fewer columns than there are rows. Unit vectors
// as centres then give the full solution, and stay accurate as the penalty vanishes.
func (s System) IsPrimal() bool {
	return s.Kernel.Kind == kernel.KindLinear && s.X.Count > len(s.primalColumns()) && len(s.Folds) <= MaxFolds
}

func (s System) primalColumns() (columns []int) {
	for j, name := range s.Names {
		if slices.Contains(s.Kernel.Columns, name) {
			columns = append(columns, j)
		}
	}
	return columns
}

func primal(s System, o Options) (*Solution, error) {
	columns := s.primalColumns()
	s.Centres = linalg.NewRows[float64](len(columns), s.X.Length)
	for i, j := range columns {
		s.Centres.Row(i)[j] = 1
	}
	solution, err := sumAndSolve(s, o)
	if err == nil && o.Solver != Nystrom {
		solution.Solver = Exact
	}
	return solution, err
}

// ChooseCentres draws up to count centres from the rows and the pool, by randomly pivoted Cholesky.
// It returns fewer where the rest would all but coincide with them.
func ChooseCentres(s System, o Options, count int) (linalg.Rows[float64], error) {
	candidates, low, err := spanningRows(s, o, count)
	if err != nil {
		return rows{}, err
	}
	if len(low.pivots) == 0 {
		return candidates.Slice(0, 1), nil
	}
	return candidates.Pick(low.pivots), nil
}

func spanningRows(s System, o Options, count int) (candidates rows, low *lowRank[float64], err error) {
	// Many centres are an even sample: a choice among more would favour outlying rows, where there is little to fit.
	wanted := max(count, min(2000, 3*count, int(o.Memory/float64(16*(count+pivotBlock)))))
	for _, i := range linalg.Spread(s.Pool.Count, max(wanted/2, wanted-s.X.Count)) {
		candidates.Append(s.Pool.Row(i))
	}
	for _, i := range linalg.Spread(s.X.Count, wanted-candidates.Count) {
		candidates.Append(s.X.Row(i))
	}
	count = min(count, candidates.Count)
	if err := o.reserve(linalg.Bytes[float64](linalg.Full, candidates.Count, count), "choosing %d centres", count); err != nil {
		return rows{}, nil, err
	}
	k := cpu.Compile[float64](s.Kernel, s.Names, candidates.Row(0))
	top, err := peak(k.Pack(nil, candidates))
	if err != nil {
		return rows{}, nil, err
	}
	floor := 1e-10 * top
	if s.IsDelicate() {
		floor /= 1000
	}
	low, err = pivoted(o.Team, k, candidates, count, floor, o.random(3))
	return candidates, low, err
}

// firstCentres returns twice the effective dimension Σ μ/(μ+λ), as far as the first pivots show it.
// The mean square of a column of their factor stands for an eigenvalue μ.
func firstCentres(s System, o Options) (int, error) {
	_, low, err := spanningRows(s, o, 4*pivotBlock)
	if err != nil {
		return 0, err
	}
	lambda, dimension := (s.Noise+s.Drift.Variance())/float64(s.X.Count), 0.0
	for j := range low.f.Cols {
		var mu float64
		for p := range low.f.Panels() {
			mu += square(low.f.Panel(p, j, j+1)) / float64(low.f.Rows)
		}
		dimension += mu / (mu + lambda)
	}
	count := 2 * pivotBlock
	for float64(count) < 2*dimension {
		count *= 2
	}
	return count, nil
}

// growCentres doubles the centres until that gains under 1% on held-out rows, and reports whether
// it came to that before size stopped it.
func growCentres(s System, o Options) (solution *Solution, enough bool, err error) {
	count, err := firstCentres(s, o)
	if err != nil {
		return nil, false, err
	}
	trial, n := s, s.X.Count
	if len(s.Folds) == 0 && n >= 10 {
		last := linalg.Count(n)[n-n/10:]
		trial.Folds = []Fold{{last, last}}
	}
	most := min(maxCentres, int(math.Sqrt(o.Memory/float64(4*len(trial.Folds)+24))))
	if o.MostCentres > 0 {
		most = min(most, o.MostCentres)
	}
	truth := s.Y.PickColumns(Scored(trial.Folds))
	for count, before := max(1, min(count, most)/2), math.Inf(1); ; count *= 2 {
		if trial.Centres, err = ChooseCentres(s, o, count); err != nil {
			return nil, false, err
		}
		if solution, err = nystrom(trial, o); err != nil {
			return nil, false, err
		}
		misses := solution.HeldOut.Pick(linalg.Count(truth.Count))
		subtractFrom(misses, truth)
		now := relative(misses.Slice(0, 1), truth.Slice(0, 1))
		switch {
		case trial.Centres.Count < count*3/4 || trial.Centres.Count >= n:
			solution.Reason = fmt.Sprintf("%d centres span the rows", trial.Centres.Count)
		case now > 0.99*before:
			solution.Reason = fmt.Sprintf("doubling the centres to %d gained under 1%% on held-out rows", count)
		case 2*count > most:
			solution.Reason = fmt.Sprintf("size limits the centres to %d, and more might gain", count)
			return solution, false, nil
		default:
			before = now
			continue
		}
		return solution, true, nil
	}
}

// iterateOnCentres solves the Nyström system by conjugate gradients, in the manner of Falkon (Rudi,
// Carratino and Rosasco 2017), with the sums over a sample of the rows as the preconditioner.
// It gives up with errSlow as soon as it expects to need more than limit steps.
func iterateOnCentres(s System, o Options, limit float64) (*Solution, error) {
	n, m, sides := s.X.Count, s.Centres.Count, s.Y.Count
	sample, masks := linalg.Spread(n, 8*m), Masks(s.Folds, n)
	scale := float64(n) / float64(len(sample))
	sums, err := NewSums(s, o, false)
	if err != nil {
		return nil, err
	}
	if err := sums.Add(o.Team.Watched(nil), s.X.Pick(sample), s.Y.PickColumns(sample), linalg.Pick(s.Weights, sample), linalg.Pick(masks, sample)); err != nil {
		return nil, err
	}
	factors := make([]*linalg.Matrix[float64], len(sums.parts))
	for v := range factors {
		if factors[v], _, err = sums.factor(o.Team, v, scale, s.Noise); err != nil {
			return nil, err
		}
	}
	weight := func(system, row int) float64 {
		switch {
		case masks[row]<<1>>(system/sides)&1 == 1:
			return 0
		case s.Weights == nil:
			return 1
		}
		return s.Weights[row]
	}
	c := linalg.NewRows[float64](len(factors)*sides, m)
	r, err := sums.centres.Normal(o.Team, c, s.X, func(system, row int, _ float64) float64 { return weight(system, row) * s.Y.Row(system % sides)[row] })
	if err != nil {
		return nil, err
	}
	solution, first, none := &Solution{Solver: Nystrom, Centres: s.Centres}, make([]float64, c.Count), make([]float64, m)
	it := iteration{
		multiply: func(dst, v rows, which []int) error {
			normal, err := sums.centres.Normal(o.Team, v, s.X, func(r, row int, fitted float64) float64 { return weight(which[r], row) * fitted })
			err = errors.Join(err, multiply(o.Team, sums.centres, none, dst, v))
			linalg.Scale(dst.Data[:len(normal.Data)], s.Noise)
			linalg.Axpy(dst.Data, 1, normal.Data)
			return err
		},
		precondition: func(dst, v rows, which []int) error {
			return o.Team.Try(v.Count, func(r int) error {
				return solveWith(o.Team.Alone(), factors[which[r]/sides], dst.Slice(r, r+1), v.Slice(r, r+1))
			})
		},
		// rᵀH⁻¹r is about the squared error of the fitted values.
		excess: func(system int, r, z []float64) float64 {
			if first[system] == 0 {
				first[system] = square(s.Y.Row(system % sides))
			}
			size := shortOf(linalg.Dot(r, z), first[system])
			if system == 0 {
				solution.Residual = size
			}
			return size / centresTolerance
		},
		proceed: pace(o, limit),
	}
	if err := it.run(c, r); err != nil {
		return nil, err
	}
	if solution.Iterations = it.steps; o.Probe {
		if err := sums.probe(solution, s, o, factors[0], scale); err != nil {
			return nil, err
		}
	}
	return solution, sums.finish(solution, s, o, c)
}

// centresTolerance lies far below the error of the approximation itself.
const centresTolerance = 3e-4
