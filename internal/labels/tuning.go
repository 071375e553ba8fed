package labels

import (
	"slices"

	"github.com/mercer/mercer/internal/linalg"
)

// ForTuning lists the rows whose labels can show how large the noise is. A bound that is not telling has
// its value from the kernel, and would only confirm it. The series that share a measurement would show no noise
// between them, so they take turns to have it.
func (s *Set) ForTuning() []int {
	const leastLabels = 5 // with fewer, any are better
	spare := make([]bool, s.Len())
	for i, b := range s.Bounds {
		spare[i] = b.Side != At && !b.Telling
	}
	for turn, same := range s.Shared() {
		for k, i := range same {
			spare[i] = spare[i] || k != turn%len(same)
		}
	}
	kept := slices.DeleteFunc(linalg.Count(s.Len()), func(i int) bool { return spare[i] })
	if len(kept) < leastLabels {
		return linalg.Count(s.Len())
	}
	return kept
}
