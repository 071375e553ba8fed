package solve

import (
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A basis is the Cholesky factor L of the kernel among the centres. The features ΦL⁻ᵀ are orthonormal
// in the kernel's space, so their normal equations have a condition number of about 1/λ, where those
// of Φ have that times the centres' own. The nil basis is Φ itself.
type basis struct{ factor, scratch device.Matrix[float64] }

// Orthonormalise makes empty sums take their rows in the orthonormal basis. That doubles the work,
// and keeps the order of the additions from showing in the predictions.
func (s *Sums) Orthonormalise(team parallel.Team) error {
	k, err := s.penalty(team)
	if err != nil {
		return err
	}
	defer k.Free()
	factor, _, err := factorRobustly(team, s.work, k)
	s.basis = &basis{factor, empty[float64](s.work)}
	return err
}

// penalty returns the kernel's inner products among the features.
func (s *Sums) penalty(team parallel.Team) (device.Matrix[float64], error) {
	k := s.work.Double().Matrix(linalg.Lower, s.count, s.count)
	if s.basis == nil {
		return k, s.centres.Fill(team, k, s.centres)
	}
	return k, raiseDiagonal(k)
}

// express replaces each column φ by L⁻¹φ.
func (b *basis) express(team parallel.Team, features device.Matrix[float64]) error {
	if b == nil {
		return nil
	}
	return b.factor.SolveColumns(team, features, b.scratch)
}

// onCentres replaces each row of coefficients in the basis by those on the centres.
func (b *basis) onCentres(c rows) error {
	if b == nil {
		return nil
	}
	x := padded[float64](c)
	err := b.factor.SolveUpper(x)
	unpad(c, x)
	return err
}
