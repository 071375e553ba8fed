package survey

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
)

// DependenceOf returns what the survey behind a plan found, before any labels were given.
func DependenceOf(plan *features.Plan) Dependence {
	inputs := slices.ContainsFunc(plan.Inputs, func(in features.Input) bool { return in.CorrelationLength > dependentLength })
	return Dependence{Ordered: !plan.Independent, Timed: plan.Timed, Inputs: inputs}
}

// InputLengthOf returns the [Survey.InputCorrelationLength] behind a plan.
func InputLengthOf(plan *features.Plan) float64 {
	lengths := []float64{0}
	for _, input := range plan.Inputs {
		lengths = append(lengths, input.CorrelationLength)
	}
	slices.Sort(lengths)
	return lengths[len(lengths)/2]
}
