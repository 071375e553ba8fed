package solve

import "errors"

// nystromSolver restricts the fit to the span of the kernel at some centres:
//
//	(ΦᵀR⁻¹Φ + Kₘₘ)c = ΦᵀR⁻¹y
//
// where Φ is the kernel between rows and centres, and R the covariance of drift and noise.
type nystromSolver struct{}

// Needs is 0, since the centres can always be fewer.
func (nystromSolver) Needs(int64) float64 { return 0 }

func (nystromSolver) Solve(s System, o Options) (solution *Solution, err error) {
	switch {
	case s.Centres.Count > 0:
	case s.IsPrimal():
		return primal(s, o)
	case o.Centres == 0:
		grown, _, err := growCentres(s, o, false)
		return grown.Solution, err
	default:
		s.Centres, err = ChooseCentres(s, o, o.Centres)
		if err != nil {
			return nil, err
		}
	}
	return onCentres(s, o)
}

// When to iterate on centres. An iteration needs a dozen steps, and more as λ falls.
const (
	leastCentreSteps   = 14  // that the sums would pay for
	leastRowsPerCentre = 20  // so that the preconditioner's sample is a small share
	centrePatience     = 1.5 // on those steps
)

// onCentres solves a system that has its centres, by an iteration if that promises to beat the sums.
func onCentres(s System, o Options) (*Solution, error) {
	m := s.Centres.Count
	steps := float64(m) / s.valueCost(s.bind(s.Kernel, s.X), 1+len(s.Folds)) // the sums cost m flops for each value of Φ
	if len(s.Drift) == 0 && steps > leastCentreSteps && s.X.Count > leastRowsPerCentre*m && !s.IsDelicate() {
		solution, err := iterateOnCentres(s, o, centrePatience*steps)
		if !errors.Is(err, errSlow) {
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
	defer sums.Close()
	if s.IsDelicate() && !s.IsPrimal() && !o.Averaged {
		if err := sums.Orthonormalise(o.Team); err != nil {
			return nil, err
		}
	}
	if err := sums.Add(o.Team, s.X, s.Y, s.Weights, Masks(s.Folds, s.X.Count)); err != nil {
		return nil, err
	}
	return sums.Solve(s, o)
}
