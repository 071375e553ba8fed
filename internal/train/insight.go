package train

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
)

// giveaways returns the one or two inputs of which the first target is all but a linear function.
// The plan's first features must be its channels. A pair explains (a² + b² − 2abρ)/(1 − ρ²) of the
// variance, where a and b are their correlations with the target, and ρ that with each other.
func giveaways(set *labels.Set, plan *features.Plan) (inputs []int) {
	const explained, leastRows, mostRows, collinear = 0.99, 30, 1000, 1 - 1e-9
	// Only the most correlated channels are tried with every other: so many, or more while the pairs are few.
	const leastPaired, fewPairs = 16, 20_000
	which := linalg.Spread(set.Len(), mostRows)
	if len(which) < leastRows {
		return nil
	}
	columns := set.X.Columns(features.Column(0), features.Column(len(plan.Channels))).Pick(which).Transposed()
	columns.Append(linalg.Pick(set.Y.Row(0), which))
	for c := range columns.Count {
		normalise(columns.Row(c))
	}
	y := columns.Row(len(plan.Channels))
	correlations := make([]float64, len(plan.Channels))
	for i := range correlations {
		correlations[i] = linalg.Dot(columns.Row(i), y)
		if correlations[i]*correlations[i] > explained {
			return []int{plan.Channels[i].Input}
		}
	}
	// Of a pair that explains so much, one is among the most correlated unless both nearly cancel.
	order := linalg.Count(len(correlations))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(math.Abs(correlations[j]), math.Abs(correlations[i])) })
	best := explained
	for at, i := range order[:min(max(leastPaired, fewPairs/max(1, len(order))), len(order))] {
		for _, j := range order[at+1:] {
			a, b, rho := correlations[i], correlations[j], linalg.Dot(columns.Row(i), columns.Row(j))
			if both := (a*a + b*b - 2*a*b*rho) / (1 - rho*rho); both > best && rho*rho < collinear {
				best = both
				inputs = slices.Compact([]int{plan.Channels[min(i, j)].Input, plan.Channels[max(i, j)].Input})
			}
		}
	}
	return inputs
}

// normalise gives values the mean 0 and the length 1, so that products are correlations.
func normalise(values []float64) {
	floats.AddConst(-floats.Sum(values)/float64(len(values)), values)
	linalg.Scale(values, 1/math.Sqrt(linalg.Dot(values, values)))
}
