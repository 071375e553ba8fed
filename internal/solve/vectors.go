package solve

import (
	"math"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// atPrecision applies a linear map that works on padded rows of another precision.
func atPrecision[T linalg.Float](dst, v rows, apply func(linalg.Rows[T]) (linalg.Rows[T], error)) error {
	in := linalg.NewRows[T](v.Count, linalg.Padded[T](v.Length))
	for r := range v.Count {
		linalg.Convert(in.Row(r), v.Row(r))
	}
	out, err := apply(in)
	for r := 0; r < v.Count && err == nil; r++ {
		linalg.Convert(dst.Row(r), out.Row(r)[:dst.Length])
	}
	return err
}

// solveWith sets each row of dst to (LLᵀ)⁻¹ times that row of v.
func solveWith[T linalg.Float](team parallel.Team, l *linalg.Matrix[T], dst, v rows) error {
	return atPrecision(dst, v, func(x linalg.Rows[T]) (linalg.Rows[T], error) { return x, linalg.Solve(team, l, x) })
}

// multiply sets each row of dst to (K + diag(noises)) times that row of v.
func multiply[T linalg.Float](team parallel.Team, points *cpu.Points[T], noises []float64, dst, v rows) error {
	err := atPrecision(dst, v, func(x linalg.Rows[T]) (linalg.Rows[T], error) {
		product := linalg.NewRows[T](x.Count, x.Length)
		return product, points.Multiply(team, product, x)
	})
	for r := range v.Count {
		out := dst.Row(r)
		for i, value := range v.Row(r) {
			out[i] += noises[i] * value
		}
	}
	return err
}

// subtractFrom replaces each row of a by that row of b, less it.
func subtractFrom(a, b rows) {
	for r := range a.Count {
		linalg.Scale(a.Row(r), -1)
		linalg.Axpy(a.Row(r), 1, b.Row(r))
	}
}

// relative returns the largest ‖residual‖/‖y‖ among the rows.
func relative(residual, y rows) (worst float64) {
	for r := range y.Count {
		worst = max(worst, math.Sqrt(square(residual.Row(r))/max(square(y.Row(r)), 1e-300)))
	}
	return worst
}

func square(v []float64) float64 { return linalg.Dot(v, v) }
