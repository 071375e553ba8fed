package model

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
)

// A constancy is a column that is all but constant on the labelled rows, such as the time of day where
// every sample is taken at eight. No kernel can learn how much it matters.
type constancy struct {
	column    int
	low, high float64 // beyond which a row is outside
}

// constancies returns those of an ensemble whose features have about the spread 1.
func (e *Ensemble) constancies() (found []constancy) {
	const mostRange, reach = 0.5, 1
	x := e.Store.Set().X
	for j := features.Column(0); e.Estimator.Process && x.Count > 0 && j < x.Length; j++ {
		values := x.Column(j)
		if low, high := slices.Min(values), slices.Max(values); high-low < mostRange {
			found = append(found, constancy{j, low - reach, high + reach})
		}
	}
	return found
}

// unseen returns the flag Outside if a row has left one of the constancies.
func (p *Predictor) unseen(row []float64) features.Flags {
	for _, c := range p.constant {
		if row[c.column] < c.low || row[c.column] > c.high {
			return features.Outside
		}
	}
	return 0
}
