package solve

import (
	"errors"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// largestPeak leaves room to square a kernel's values.
const largestPeak = 1e150

// peak returns the largest diagonal element of the kernel's matrix.
func peak(k *device.Kernel, x rows) (float64, error) {
	largest := max(math.SmallestNonzeroFloat32, slices.Max(device.Diagonal[float64](k, x)))
	if !(largest < largestPeak) {
		return 0, errOverflow
	}
	return largest, nil
}

// SuitsFloat32 reports whether the noise exceeds float32's rounding of a kernel matrix by a margin.
// Those errors have a spectral norm of about 10⁻⁷·peak·√n.
func SuitsFloat32(noises []float64, peak, margin float64) bool {
	const rounding = 1e-7
	const leastPeak, mostPeak, mostNoise = 1e-12, 1e12, 1e25 // products of these stay within float32's range
	inRange := peak > leastPeak && peak < mostPeak && slices.Max(noises) < mostNoise
	return inRange && slices.Min(noises) > margin*rounding*peak*math.Sqrt(float64(len(noises)))
}

// factorRobustly returns the Cholesky factor of a, after raising its diagonal by the least share that
// lets the factorisation succeed.
func factorRobustly[T linalg.Float](team parallel.Team, w device.Workspace, a device.Matrix[T]) (l device.Matrix[T], share float64, err error) {
	const leastShare = 1e-15   // a few roundings
	const leastElement = 1e-20 // so that a zero is raised too
	diagonal, err := a.Diagonal()
	if err != nil {
		return nil, 0, err
	}
	l = empty[T](w)
	raised := make([]T, len(diagonal))
	for ; share < 1; share = max(10*share, leastShare) {
		for i, v := range diagonal {
			raised[i] = v + T(share)*max(v, leastElement)
		}
		l.Set(a)
		l.SetDiagonal(raised)
		if err := l.Cholesky(team); !errors.Is(err, linalg.ErrIndefinite) {
			return l, share, err
		}
	}
	return nil, 0, errIndefinite
}

// empty returns a matrix that is yet to be given a size.
func empty[T linalg.Float](w device.Workspace) device.Matrix[T] {
	return device.At[T](w).Matrix(linalg.Full, 0, 0)
}

// raiseDiagonal adds the identity.
func raiseDiagonal[T linalg.Float](m device.Matrix[T]) error {
	diagonal, err := m.Diagonal()
	for i := range diagonal {
		diagonal[i]++
	}
	m.SetDiagonal(diagonal)
	return err
}
