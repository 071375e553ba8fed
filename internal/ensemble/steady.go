package ensemble

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
)

// Steady returns a target's mean prediction over some training rows, had one input always had the given raw value.
func (p *Predictor) Steady(plan *features.Plan, target, input int, value float64, s *Scratch) float64 {
	// A memory that starts at a row takes that row for all of its past.
	reader, raw := features.NewReader(plan, new(features.State)), linalg.Filled(plan.RawWidth(), math.NaN())
	reader.StampNext(raw, reader.SeriesOf(""), false)
	features.RawInputs(raw)[input] = value
	reader.Advance(raw)
	steady, x := make([]float64, plan.Width()), p.X.Pick(linalg.Spread(p.X.Count, 64))
	reader.Features(steady)
	for k, f := range plan.Features {
		for i := 0; plan.InputOf(f) == input && i < x.Count; i++ {
			x.Row(i)[features.Column(k)] = steady[features.Column(k)]
		}
	}
	results := make([]Result, len(p.Targets))
	for t := range results {
		results[t] = NewResult(x.Count, false)
	}
	p.Predict(results, x, make([]features.Flags, x.Count), 0, s)
	return stat.Mean(results[target].Value, nil)
}
