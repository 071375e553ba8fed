package theory

import (
	"cmp"
	"math"
)

// maxLog10Rows is the logarithm of the most rows that a schedule states as a count.
const maxLog10Rows = 15

// A Schedule is a theorem's choice of the penalty for m labels, λ = m^(−Theta), under which
// the error is of order m^(−Rate)·(ln m)^LogPower. It fixes exponents and no constant.
type Schedule struct {
	Lambda   float64
	Theta    float64
	Rate     float64
	LogPower float64
	Exponent float64 // the p at which the proof applies the covariance inequality

	// Unlabelled is the least number of unlabelled rows that the theorem asks for.
	// With Overflow, there are over 10¹⁵ rows in all and only Log10Rows says how many.
	Unlabelled int64
	Overflow   bool
	Log10Rows  float64
}

func newSchedule(labels, smoothness, theta float64) Schedule {
	return Schedule{
		Lambda: math.Pow(labels, -theta), Theta: theta, Rate: theta * smoothness,
		Exponent: 1, Log10Rows: math.Log10(labels),
	}
}

// SunWuSchedule returns the schedule for ridge regression on α-mixing rows (Corollaries 2.4 to 2.6):
//
//	                    r < ½                      r ≥ ½
//	iid, geometric      θ = 2/(3+2r)               θ = 1/(1+2r)
//	polynomial, t ≥ 1   θ = 2t/((2r+3)t + 1 − 2r)  θ = 1/(1+2r)
//	polynomial, t < 1   θ = t/2                    θ = t/(1+2r)
//
// A finite list counts as iid, and so does any φ-mixing process for which Σ√φᵢ is finite.
func SunWuSchedule(labels, smoothness float64, alpha Mixing) (Schedule, error) {
	if err := cmp.Or(checkLabels(labels), checkSmoothness(smoothness), alpha.check()); err != nil {
		return Schedule{}, err
	}
	r, t := smoothness, alpha.T
	rough := r < 0.5
	theta := 1 / (1 + 2*r)
	p := 1.0
	var logPower float64
	if rough {
		theta = 2 / (3 + 2*r)
	}
	switch {
	case alpha.Law == Geometric && rough:
		if err := checkLogLabels(labels); err != nil {
			return Schedule{}, err
		}
		p = 1 / math.Log(labels)
		logPower = 1 / (2 * t)
	case alpha.Law != Polynomial:
	case rough && t < 1:
		theta = t / 2
	case t < 1:
		theta *= t
	case rough:
		theta = 2 * t / ((2*r+3)*t + 1 - 2*r)
		p = 1 / t
		logPower = 0.5
	}
	if alpha.Law == Polynomial && t == 1 {
		logPower = 1
		if r > 0.5 {
			logPower = 0.5
		}
	}
	s := newSchedule(labels, r, theta)
	s.Exponent, s.LogPower = p, logPower
	return s, nil
}

// TongNgSchedule returns the schedule of the semi-supervised estimator (Theorem 3.1):
// θ = 1/(2r+β), and for r < ½ at least m^((1+β)/(2r+β)) rows in all.
// Its LogPower is that of independent rows, 0.
func TongNgSchedule(labels, smoothness, capacity float64) (Schedule, error) {
	if err := cmp.Or(checkLabels(labels), checkSmoothness(smoothness), exponent("the capacity β", capacity)); err != nil {
		return Schedule{}, err
	}
	s := newSchedule(labels, smoothness, 1/(2*smoothness+capacity))
	if smoothness < 0.5 {
		power := (1 + capacity) * s.Theta
		s.Log10Rows *= power
		s.Overflow = s.Log10Rows > maxLog10Rows
		if !s.Overflow {
			s.Unlabelled = int64(ceil(math.Pow(labels, power)) - math.Floor(labels))
		}
	}
	return s, nil
}
