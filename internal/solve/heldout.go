package solve

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
)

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
