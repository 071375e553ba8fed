package tune

import (
	"math"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A curvature is an information matrix H.
type curvature interface {
	// solve returns (H + diag(raise))⁻¹g, with H's own diagonal raised by its rounding.
	solve(team parallel.Team, raise, g []float64) ([]float64, error)
	// along returns vᵀHv.
	along(v []float64) float64
}

// rounding is that of information that came in float32.
const rounding = 1e-5

// leastWide is the shifts up to which their whole information matrix is small anyway.
const leastWide = 512

// isWide reports whether the information, whose rank is at most the number of rows, is better kept factored.
func (p *Process) isWide(rows int) bool { return len(p.shifts) > max(leastWide, rows) }

type dense struct{ h linalg.Rows[float64] }

func (d dense) solve(team parallel.Team, raise, g []float64) ([]float64, error) {
	h := linalg.New[float64](linalg.Lower, len(g), len(g))
	for i := range g {
		h.SetRow(i, d.h.Row(i)[:i+1])
		*h.At(i, i) = *h.At(i, i)*(1+rounding) + raise[i]
	}
	return solveDefinite(team, h, g)
}

func (d dense) along(v []float64) (sum float64) {
	for i := range v {
		sum += v[i] * linalg.Dot(v, d.h.Row(i))
	}
	return sum
}

// factored is H = UUᵀ.
type factored struct{ u linalg.Rows[float64] }

// solve uses Woodbury's identity: with D the diagonal, W = D^−½·U and b = D^−½·g,
//
//	(D + UUᵀ)⁻¹g = D^−½·(b − W(I + WᵀW)⁻¹Wᵀb).
func (f factored) solve(team parallel.Team, raise, g []float64) ([]float64, error) {
	rank := f.u.Length
	scales, row, projected := make([]float64, len(g)), make([]float64, rank), make([]float64, rank)
	wt := linalg.New[float64](linalg.Full, rank, len(g))
	for i := range g {
		copy(row, f.u.Row(i))
		scales[i] = 1 / math.Sqrt(raise[i]+rounding*linalg.Dot(row, row))
		linalg.Scale(row, scales[i])
		wt.SetColumn(i, row)
		linalg.Axpy(projected, scales[i]*g[i], row)
	}
	inner := linalg.New[float64](linalg.Lower, rank, rank)
	if err := linalg.Product(team, inner, 1, wt, wt); err != nil {
		return nil, err
	}
	for i := range rank {
		*inner.At(i, i)++
	}
	y, err := solveDefinite(team, inner, projected)
	if err != nil {
		return nil, err
	}
	x := make([]float64, len(g))
	for i := range x {
		x[i] = scales[i] * scales[i] * (g[i] - linalg.Dot(f.u.Row(i), y))
	}
	return x, nil
}

func (f factored) along(v []float64) float64 {
	projected := make([]float64, f.u.Length)
	for i := range v {
		linalg.Axpy(projected, v[i], f.u.Row(i))
	}
	return linalg.Dot(projected, projected)
}

// solveDefinite returns A⁻¹b, and overwrites the lower matrix a.
func solveDefinite(team parallel.Team, a *linalg.Matrix[float64], b []float64) ([]float64, error) {
	if err := linalg.Cholesky(team, a, nil); err != nil {
		return nil, err
	}
	x := linalg.NewRows[float64](1, linalg.Padded[float64](len(b)))
	copy(x.Data, b)
	return x.Data[:len(b)], linalg.Solve(team, a, x)
}
