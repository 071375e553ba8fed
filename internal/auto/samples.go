package auto

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/linalg"
)

// runs returns at most so many of n rows, in runs of a length that are spread evenly. Those of
// different phases, from 0 to 1, differ.
func runs(n, most, length int, phase float64) (picked []int) {
	if n <= most {
		return linalg.Count(n)
	}
	count := max(1, most/length)
	for k := range count {
		lo, hi := k*n/count, (k+1)*n/count
		// The golden ratio keeps runs from falling in step with a cycle.
		_, place := math.Modf(phase + float64(k)*math.Phi)
		start := lo + int(place*float64(hi-lo-length+1))
		for i := start; i < min(hi, start+length); i++ {
			picked = append(picked, i)
		}
	}
	return picked
}

// samples returns the blocks of the second tuning.
func (s *Study) samples(e *ensemble.Ensemble) [][]int {
	n := e.X.Count
	if !s.Drifting && n <= 3*neighbourhood/2 {
		return [][]int{linalg.Count(n)}
	}
	var samples [][]int
	if !s.Drifting {
		for _, row := range linalg.Spread(n, min(3, n/neighbourhood)) {
			samples = append(samples, s.neighbours(e, row, neighbourhood))
		}
		return samples
	}
	// Longer runs would have the inputs' kernel learn what holds only for a while.
	for k, count := 0, min(5, (n+firstSample/2)/firstSample); k < count; k++ {
		samples = append(samples, runs(n, firstSample, 3, float64(k)/float64(count)))
	}
	return samples
}

const neighbourhood = 1000

// neighbours returns the rows nearest to one row, by the first candidate's lengthscales. They are
// as dense as all the rows, and show the fine detail that a scattered sample misses.
func (s *Study) neighbours(e *ensemble.Ensemble, row, count int) []int {
	distances := make([]float64, e.X.Count)
	if terms := s.candidates[0].Terms(); len(terms) > 0 {
		shape := terms[0].Parts[0]
		for j, name := range s.names {
			k := slices.Index(shape.Columns, name)
			for i := 0; k >= 0 && i < e.X.Count; i++ {
				step := (e.X.Row(i)[j] - e.X.Row(row)[j]) / shape.Lengthscales[k]
				distances[i] += step * step
			}
		}
	}
	order := linalg.Count(e.X.Count)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
	return slices.Sorted(slices.Values(order[:count]))
}
