package features

import (
	"math"
	"slices"
)

// Unknown returns, for each feature of the last row, the share of its variance that failed readings
// leave unknown. It returns nil if they leave none, and its result lasts until the next row.
func (r *Reader) Unknown() []float64 {
	if !slices.ContainsFunc(r.filled, math.IsNaN) {
		return nil
	}
	r.unknown = r.unknown[:0]
	for i, f := range r.Plan.Features {
		if input := r.Plan.InputOf(f); input >= 0 && math.IsNaN(r.filled[input]) {
			r.unknown = append(r.unknown, make([]float64, len(r.Plan.Features)-len(r.unknown))...)
			r.unknown[i] = 1
		}
	}
	if len(r.unknown) == 0 {
		return nil
	}
	return r.unknown
}
