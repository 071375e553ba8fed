package solve

import (
	"errors"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/cpu"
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
	margin, least := 10.0, 200
	if o.Rough { // nothing corrects the rounding, so take it only where it saves much time
		margin, least = 50, 1000
	}
	if s.X.Count > least && SuitsFloat32(s.noises(0), top, margin) {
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
			return solveAndCheck(s, o, points, extra, l, c)
		})
		if !errors.Is(err, linalg.ErrIndefinite) {
			return solution, err
		}
	}
	return nil, errors.New("the kernel is not positive definite on these rows")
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

// heldOut predicts each fold's rows from the rest, without another fit. With A = LLᵀ, the residuals
// of the rows B are (A⁻¹)_BB⁻¹·c_B. If B is all the rows from some row on, row i's prediction is
// Σⱼ Lᵢⱼ·(L⁻¹y)ⱼ over the rows j before B.
func heldOut[T linalg.Float](s System, o Options, l *linalg.Matrix[T], c rows) (rows, error) {
	n, starts, band := s.X.Count, []int{0}, 0
	isForward := func(f Fold) bool { return f.Out[0]+len(f.Out) == n }
	places := make([]int, n) // of the rows that the other folds leave out, among those rows
	for _, f := range s.Folds {
		starts = append(starts, starts[len(starts)-1]+len(f.Scored))
		for i := 0; i < len(f.Out) && !isForward(f); i++ {
			places[f.Out[i]] = 1
		}
	}
	var union []int
	for i, out := range places {
		if places[i] = len(union); out == 1 {
			union = append(union, i)
		}
	}
	for _, f := range s.Folds {
		if !isForward(f) {
			band = max(band, places[f.Out[len(f.Out)-1]]-places[f.Out[0]])
		}
	}
	inverse, innovations := new(linalg.Matrix[T]), linalg.NewRows[T](s.Y.Count, linalg.Padded[T](n))
	if len(union) > 0 {
		if err := linalg.Invert(o.Team, inverse, new(linalg.Matrix[T]), l, union, band); err != nil {
			return rows{}, err
		}
	}
	if slices.ContainsFunc(s.Folds, isForward) {
		for r := range s.Y.Count {
			linalg.Convert(innovations.Row(r), s.Y.Row(r))
		}
		linalg.SolveLower(l, innovations)
	}
	predicted := linalg.NewRows[float64](s.Y.Count, starts[len(s.Folds)])
	return predicted, o.Team.Try(len(s.Folds), func(i int) error {
		f, dst := s.Folds[i], predicted.Columns(starts[i], starts[i+1])
		if isForward(f) {
			predictForward(dst, f.Scored, l, innovations.Columns(0, f.Out[0]))
			return nil
		}
		residuals, err := blockResiduals(o, c.PickColumns(f.Out), inverse, linalg.Pick(places, f.Out))
		for j, row := range f.Scored {
			at, _ := slices.BinarySearch(f.Out, row)
			for r := range dst.Count {
				dst.Row(r)[j] = s.Y.Row(r)[row] - residuals.Row(r)[at]
			}
		}
		return err
	})
}

func predictForward[T linalg.Float](dst rows, scored []int, l *linalg.Matrix[T], innovations linalg.Rows[T]) {
	h := linalg.Height[T]()
	panel := linalg.NewRows[T](dst.Count, h)
	for j, row := range scored {
		if j == 0 || row/h != scored[j-1]/h {
			l.Dots(panel, row/h*h, innovations)
		}
		for r := range dst.Count {
			dst.Row(r)[j] = float64(panel.Row(r)[row%h])
		}
	}
}

// blockResiduals replaces c_B by (A⁻¹)_BB⁻¹·c_B.
func blockResiduals[T linalg.Float](o Options, c rows, inverse *linalg.Matrix[T], places []int) (rows, error) {
	if len(places) == 1 {
		linalg.Scale(c.Data, 1/math.Abs(float64(*inverse.At(places[0], places[0]))))
		return c, nil
	}
	block := linalg.New[float64](linalg.Lower, len(places), len(places))
	row, picked := make([]T, places[len(places)-1]-places[0]+1), make([]float64, len(places))
	for i, place := range places {
		inverse.Row(row[:place-places[0]+1], place, places[0])
		for j, other := range places[:i+1] {
			picked[j] = float64(row[other-places[0]])
		}
		block.SetRow(i, picked[:i+1])
	}
	if err := linalg.Cholesky(o.Team.Alone(), block, nil); err != nil {
		return c, err
	}
	return c, solveWith(o.Team.Alone(), block, c, c)
}
