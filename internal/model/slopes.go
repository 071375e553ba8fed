package model

import (
	"cmp"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/kernel"
)

// curvatures are −k″(0) for the kernels of a distance, at the lengthscale 1. Any other counts as 1.
var curvatures = map[kernel.Kind]float64{kernel.KindMatern32: 3, kernel.KindMatern52: 5.0 / 3}

// Slopes returns, for each column of a row, the square of the slope along it that the member's kernel expects.
func (m *Member) Slopes(names []string) []float64 {
	byName := map[string]float64{}
	var add func(k kernel.Kernel, variance float64)
	add = func(k kernel.Kernel, variance float64) {
		variance *= k.Factor()
		for _, part := range k.Parts {
			add(part, variance)
		}
		for i, name := range k.Columns {
			lengthscale := 1.0
			if len(k.Lengthscales) > 0 {
				lengthscale = k.Lengthscales[min(i, len(k.Lengthscales)-1)]
			}
			byName[name] += variance * cmp.Or(curvatures[k.Kind], 1) / (lengthscale * lengthscale)
		}
	}
	add(m.Kernel, 1)
	slopes := make([]float64, len(names))
	for j, name := range names {
		slopes[j] = byName[name]
	}
	return slopes
}

// Costs returns what each feature's being unknown costs a label, for a member with its own noise.
// No feature explains more than the whole variance of the target.
func (m *Member) Costs(names []string) labels.Costs {
	costs := m.Slopes(names)[features.Column(0):]
	for i, slope := range costs {
		costs[i] = min(slope, 1)
	}
	linalg.Scale(costs, 1/m.Noise)
	return costs
}

// Sensitivity shares each source's variance among the columns of its features, in given proportions.
func Sensitivity(plan *features.Plan, variances, proportions []float64) []float64 {
	totals, shared := make([]float64, plan.Sources()), make([]float64, plan.Width())
	for i, f := range plan.Features {
		if source := plan.SourceOf(f); source >= 0 {
			totals[source] += proportions[features.Column(i)]
		}
	}
	for i, f := range plan.Features {
		if source := plan.SourceOf(f); source >= 0 && totals[source] > 0 {
			shared[features.Column(i)] = variances[source] * (proportions[features.Column(i)] / totals[source])
		}
	}
	return shared
}
