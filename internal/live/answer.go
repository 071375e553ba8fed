package live

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/note"
)

// answer returns the estimates for the last row, and enters them in the journal.
func (s *Stream) answer() ([]estimate.Estimate, error) {
	estimates, err := s.estimate()
	for t, e := range estimates {
		entry := s.journal.entry(s.journal.Len()-1, t)
		entry.set(e, s.lane(t, s.rows.raw.Series).held)
		entry[unknownCell] = s.fit.unknownVariance(t, s.reader.Unknown())
		entry[leaptCell] = s.leapt(s.rows.raw.Place, t)
	}
	return estimates, err
}

// estimate returns each target's estimate for the row that the reader is on.
func (s *Stream) estimate() ([]estimate.Estimate, error) {
	place, unknown := s.rows.raw.Place, s.reader.Unknown()
	s.reader.Features(s.x)
	for k, p := range s.fit.predictors {
		adapts := false
		for t, target := range s.fit.targets {
			if l := s.lane(t, place.Series); target.ensemble == k && l.adapts() {
				adapts = true
				s.bankOf(l) // now, since building a bank overwrites the fit's results
			}
		}
		for i, result := range s.fit.evaluate(k, s.x, s.rows.flags, unknown, s.level, !adapts) {
			t := s.content.Index(p.Targets[i].Name)
			l := s.lane(t, place.Series)
			s.estimates[t] = s.corrected(l, result, place, s.fit.unknownVariance(t, unknown))
			if !(math.Abs(s.estimates[t].Value) < math.MaxFloat64) {
				return nil, Refusal{estimate.ErrOverflow, note.MalformedRows}
			}
		}
	}
	return s.estimates, nil
}

// leapt returns how long ago an input that bears on a target last leapt, in the series of the row that the reader is on.
func (s *Stream) leapt(place features.Place, target int) (steps float64) {
	const leastShare = 0.05 // of the target's importance
	for j, w := range s.watches.of(place.Series, s.journal.inputs) {
		matters := func(input summary.Input) bool {
			return input.Name == s.content.Plan.Inputs[j].Name && input.Importance >= leastShare
		}
		if w.leap.since > 0 && (steps == 0 || w.leap.since < steps) && slices.ContainsFunc(s.content.Summary.Targets[target].Inputs, matters) {
			steps = w.leap.since
		}
	}
	return steps
}

// corrected returns the estimate that a lane makes of the fit's result.
func (s *Stream) corrected(l *lane, result model.Result, place features.Place, unknown float64) estimate.Estimate {
	e, d, target := estimate.Of(result, 0), result.Distributions[0], s.fit.targets[l.target]
	if l.adapts() {
		point := target.pointOf(s.onClock(place.Time), result, unknown)
		point.Leapt = s.leapt(place, l.target)
		mean, spread := l.bank.At(point)
		e.Correction = target.Value(mean) - e.Value
		e.Value = target.Value(mean)
		if d.Target != nil {
			fitSpread := math.Sqrt(max(result.Variance[0], math.SmallestNonzeroFloat64))
			d.Mean = target.Held(mean)
			d.Spread = spread * d.Spread / fitSpread
			e.Low, e.High = d.Interval(s.level)
		}
	}
	if limits := s.layout.Limits[l.target]; limits != nil {
		e.OffSpec = d.Outside(*limits)
	}
	if s.options.ValuesOnly {
		e.Low, e.High, e.Status = math.NaN(), math.NaN(), ""
	}
	return e
}
