package model

import (
	"math"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/validate"
)

// Signs are what a row shows of how wrong its prediction may be. Held-out labels have them too.
type Signs struct {
	Novelty float64
	Dissent float64   // the variance of the members about their mean
	Unknown []float64 // see [features.Reader.Unknown]
}

// The doubts, as shares of the baseline's variance. The first three were chosen on the logs of
// docs/accuracy.md. The rest are for what no held-out label shows, and were set by judgement.
const (
	novelShare  = 0.5
	mostNovel   = 4
	mostDissent = 0.5

	coldShare     = 0.4 // without any history; it falls as the square of what the memory still lacks
	excludedShare = 1
	newcomerShare = 0.5 // in a series whose own level is not yet known
	// doubtedRatio multiplies the variance of a row that is not OK, to which the calibration may not apply.
	doubtedRatio = 1.5
	// testedUnseen is the share of validation's errors that must be in series without a label, for them to speak for a new one.
	testedUnseen = 0.1
)

// Doubt returns the variance that the signs add to a prediction of a target:
//
//	baseline·(novelty − the usual)/2 + dissent + Σ sensitivity·unknown
func (e *Ensemble) Doubt(t *Target, s Signs) float64 {
	doubt := min(s.Dissent, mostDissent*t.Baseline)
	if n := e.Novelty; n != nil {
		doubt += t.Baseline * min(mostNovel, novelShare*max(0, s.Novelty-n.Usual)/n.Unit)
	}
	return doubt + t.unknownVariance(s.Unknown)
}

func (t *Target) unknownVariance(shares []float64) float64 {
	if shares == nil {
		return 0
	}
	return linalg.Dot(shares, t.Sensitivity[features.Column(0):])
}

// A forecast is a standardised prediction with all that bears on its error.
type forecast struct {
	Signs
	situation
	row    []float64
	mean   float64
	status Status
}

// variance returns that of a forecast's error, how far it counts as a later row, and its status for the target.
func (p *Predictor) variance(t *Target, f *forecast) (variance, later float64, status Status) {
	s := validate.Situation{Prediction: f.mean, Row: f.row, Distance: math.Inf(1), Later: f.later, Doubt: p.Doubt(t, f.Signs)}
	if f.placed {
		s.Distance = f.Distance()
	}
	status = f.status
	if age := f.row[features.AgeColumn]; age < p.warm {
		lacking := 1 - age/p.warm
		s.Doubt += coldShare * lacking * lacking * t.Baseline
	}
	if status == Excluded {
		s.Doubt += excludedShare * t.Baseline
	}
	if f.Count < p.settled && t.Calibration.Unseen < testedUnseen {
		s.Doubt += newcomerShare * t.Baseline
		status = status.raised(Outside)
	}
	return t.Calibration.Variance(&s), t.Calibration.Lateness(&s), status
}

// interval fills in row i of a result.
func (p *Predictor) interval(r Result, i int, t *Target, f *forecast, level float64) {
	if t.Calibration == nil {
		r.Low[i], r.High[i], r.Status[i] = math.NaN(), math.NaN(), f.status
		return
	}
	variance, later, status := p.variance(t, f)
	if r.Variance != nil {
		r.Variance[i] = variance
	}
	switch status {
	case OK:
	case Stale: // only what it leaves unknown is untested, so a minor sensor that dies costs nothing
		variance += (doubtedRatio - 1) * t.unknownVariance(f.Unknown)
	default:
		variance *= doubtedRatio
	}
	d := Distribution{Target: t, Mean: f.mean, Spread: math.Sqrt(variance), Later: later}
	if r.Distributions != nil {
		r.Distributions[i] = d
	}
	r.Low[i], r.High[i] = d.Interval(level)
	r.Status[i] = status
}
