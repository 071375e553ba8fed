package solve

import (
	"math"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// padded returns a copy of the rows as a device takes them.
func padded[T linalg.Float](v rows) linalg.Rows[T] {
	x := linalg.NewRows[T](v.Count, linalg.Padded[T](v.Length))
	for r := range v.Count {
		linalg.Convert(x.Row(r), v.Row(r))
	}
	return x
}

// unpad undoes padded.
func unpad[T linalg.Float](dst rows, x linalg.Rows[T]) {
	for r := range x.Count {
		linalg.Convert(dst.Row(r), x.Row(r)[:dst.Length])
	}
}

// solveWith sets each row of dst to (LLᵀ)⁻¹ times that row of v.
func solveWith[T linalg.Float](team parallel.Team, l device.Matrix[T], dst, v rows) error {
	x := padded[T](v)
	err := l.Solve(team, x)
	unpad(dst, x)
	return err
}

// multiply sets each row of dst to (K + diag(noises)) times that row of v.
func multiply[T linalg.Float](team parallel.Team, points device.Points[T], noises []float64, dst, v rows) error {
	x := padded[T](v)
	product := linalg.NewRows[T](x.Count, x.Length)
	err := points.Multiply(team, product, x)
	unpad(dst, product)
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
		worst = max(worst, math.Sqrt(square(residual.Row(r))/max(square(y.Row(r)), leastSquare)))
	}
	return worst
}

func square(v []float64) float64 { return linalg.Dot(v, v) }

// leastSquare stands in for a squared size of 0 that would be divided by.
const leastSquare = 1e-300
