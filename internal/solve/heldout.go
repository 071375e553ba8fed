package solve

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// heldOut predicts each fold's rows from the rest, without another fit. With A = LLᵀ, the residuals
// of the rows B are (A⁻¹)_BB⁻¹·c_B. If B is all the rows from some row on, the fold is forward, and
// row i's prediction is Σⱼ Lᵢⱼ·(L⁻¹y)ⱼ over the rows j before B.
func heldOut[T linalg.Float](s System, o Options, w device.Workspace, l device.Matrix[T], c rows) (rows, error) {
	n := s.X.Count
	isForward := func(f Fold) bool { return f.Out[0]+len(f.Out) == n }
	inverse, err := invertOn(o.Team, w, l, slices.DeleteFunc(slices.Clone(s.Folds), isForward))
	if err != nil {
		return rows{}, err
	}
	defer inverse.matrix.Free()
	innovations := padded[T](s.Y)
	if slices.ContainsFunc(s.Folds, isForward) {
		if err := l.SolveLower(innovations); err != nil {
			return rows{}, err
		}
	}
	starts := []int{0}
	for i, f := range s.Folds {
		starts = append(starts, starts[i]+len(f.Scored))
	}
	predicted := linalg.NewRows[float64](s.Y.Count, starts[len(s.Folds)])
	return predicted, o.Team.Try(len(s.Folds), func(i int) error {
		f := s.Folds[i]
		dst := predicted.Columns(starts[i], starts[i+1])
		if isForward(f) {
			dots, err := l.RowDots(f.Scored, innovations.Columns(0, f.Out[0]))
			unpad(dst, dots)
			return err
		}
		residuals := c.PickColumns(f.Out)
		err := inverse.solveBlock(o.Team.Alone(), f.Out, residuals)
		for j, row := range f.Scored {
			at, _ := slices.BinarySearch(f.Out, row)
			for r := range dst.Count {
				dst.Row(r)[j] = s.Y.Row(r)[row] - residuals.Row(r)[at]
			}
		}
		return err
	})
}

// A partialInverse is A⁻¹ on the rows that some folds leave out, as far from the diagonal as any fold reaches.
type partialInverse[T linalg.Float] struct {
	matrix   device.Matrix[T]
	diagonal []T
	places   []int // of the system's rows in it
}

func invertOn[T linalg.Float](team parallel.Team, w device.Workspace, l device.Matrix[T], folds []Fold) (inverse partialInverse[T], err error) {
	inverse.matrix = empty[T](w)
	if len(folds) == 0 {
		return inverse, nil
	}
	n, _ := l.Size()
	isOut := make([]bool, n)
	for _, f := range folds {
		for _, i := range f.Out {
			isOut[i] = true
		}
	}
	var union []int
	inverse.places = make([]int, n)
	for i, out := range isOut {
		inverse.places[i] = len(union)
		if out {
			union = append(union, i)
		}
	}
	band := 0
	for _, f := range folds {
		band = max(band, inverse.places[f.Out[len(f.Out)-1]]-inverse.places[f.Out[0]])
	}
	scratch := empty[T](w)
	defer scratch.Free()
	if err := l.Invert(team, inverse.matrix, scratch, union, band); err != nil {
		return inverse, err
	}
	inverse.diagonal, err = inverse.matrix.Diagonal()
	return inverse, err
}

// solveBlock replaces c_B by (A⁻¹)_BB⁻¹·c_B, for the rows B that a fold leaves out.
func (inverse partialInverse[T]) solveBlock(team parallel.Team, out []int, c rows) error {
	places := linalg.Pick(inverse.places, out)
	if len(places) == 1 {
		linalg.Scale(c.Data, 1/math.Abs(float64(inverse.diagonal[places[0]])))
		return nil
	}
	block := inverse.matrix.Principal(places)
	defer block.Free()
	if err := block.Cholesky(team); err != nil {
		return err
	}
	return solveWith(team, block, c, c)
}
