package train

import (
	"slices"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/train/views"
	"github.com/mercer/mercer/note"
)

// sharing returns the weights at which the k rows that share a measurement count as one. A member takes
// the noise σ²/w and the quickest drift d of each series for its own, so that they would average out. Each row
// therefore gets the noise kσ²/w + (k − 1)d.
func sharing(e *model.Ensemble, m *model.Member, set *labels.Set) []float64 {
	if !e.Estimator.Process || !e.Store.Whole() || len(m.Drift) == 0 {
		return set.Weights
	}
	var drift float64
	if views.Drifts(*m) {
		drift = m.Drift[0].Variance
	}
	weights := slices.Clone(set.Weights)
	for _, same := range set.Shared() {
		k := float64(len(same))
		for _, i := range same {
			weights[i] /= k + (k-1)*drift*weights[i]/m.Noise
		}
	}
	return weights
}

// copiesPerLabel is the mean number of rows that have each measurement.
func copiesPerLabel(set *labels.Set) float64 {
	measurements := set.Len()
	for _, same := range set.Shared() {
		measurements -= len(same) - 1
	}
	return float64(set.Len()) / float64(measurements)
}

// labNotes say which labels of a target were not plain values of their own rows.
func labNotes(e *model.Ensemble) (notes note.List) {
	set, name := e.Store.Set(), e.Targets[0].Name
	switch count := set.BoundCount(); {
	case count == 0:
	case set.Len()-count < labels.LeastValues:
		notes.Add(note.BoundLabels, "{target} is known only as a bound in {count:label}. Too few are values to tell how far beyond the limit it lies, so read an estimate near the limit, and its interval, as that bound.", name, count)
	default:
		notes.Add(note.BoundLabels, "{target} is known only as a bound in {count:label}. No label can test an estimate beyond such a limit, so the errors are measured within it.", name, count)
	}
	if !e.Estimator.Process {
		return notes
	}
	if shared := set.Shared(); shared != nil {
		notes.Add(note.SharedLabels, "Several series have the same label of {target} at one time, as from one reference. Each of {count:such value} counts as one measurement.", name, len(shared))
	}
	return notes
}
