package solve

import (
	"errors"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A basis is the Cholesky factor L of the kernel among the centres. The features ΦL⁻ᵀ are orthonormal
// in the kernel's space, so their normal equations have a condition number of about 1/λ, where those
// of Φ have that times the centres' own. The nil basis is Φ itself.
type basis struct {
	factor *linalg.Matrix[float64]
	turned linalg.Matrix[float64]
}

// Orthonormalise makes empty sums take their rows in the orthonormal basis. That doubles the work,
// and keeps the order of the additions from showing in the predictions.
func (s *Sums) Orthonormalise(team parallel.Team) error {
	k, err := s.penalty(team)
	if err != nil {
		return err
	}
	s.basis = new(basis)
	s.basis.factor, _, err = factorRobustly(team, k)
	return err
}

// penalty returns the kernel's inner products among the features.
func (s *Sums) penalty(team parallel.Team) (*linalg.Matrix[float64], error) {
	k := linalg.New[float64](linalg.Lower, s.centres.Count, s.centres.Count)
	if s.basis == nil {
		return k, s.centres.Fill(team, k, s.centres)
	}
	for i := range k.Rows {
		*k.At(i, i) = 1
	}
	return k, nil
}

// express replaces each column φ by L⁻¹φ.
func (b *basis) express(team parallel.Team, features *linalg.Matrix[float64]) error {
	if b == nil {
		return nil
	}
	return errors.Join(b.turned.Transpose(team, features), linalg.SolveRight(team, &b.turned, b.factor), features.Transpose(team, &b.turned))
}

// onCentres replaces each row of coefficients in the basis by those on the centres.
func (b *basis) onCentres(c rows) {
	if b != nil {
		_ = atPrecision(c, c, func(x rows) (rows, error) { // this map cannot fail
			linalg.SolveUpper(b.factor, x)
			return x, nil
		})
	}
}
