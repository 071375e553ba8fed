package estimate

import (
	"math"

	"github.com/mercer/mercer/internal/model"
)

// deviations returns those of the errors in the target's units, or nil if they were not asked for. Where a
// target is warped or limited, that is half the distance between its values a spread above and below the mean.
func (r *Run) deviations(result model.Result) []float64 {
	if !r.options.Distributions || r.options.Level == 0 {
		return nil
	}
	deviations := make([]float64, len(result.Distributions))
	for i, d := range result.Distributions {
		deviations[i] = math.NaN()
		if d.Target != nil {
			deviations[i] = d.Target.Value(d.Mean+d.Spread)/2 - d.Target.Value(d.Mean-d.Spread)/2
		}
	}
	return deviations
}
