package labels

import (
	"slices"

	"github.com/mercer/mercer/internal/linalg"
)

// LeastValues is the fewest labels that are worth setting apart from bounds and copies.
const LeastValues = 5

// ForTuning lists the rows whose labels can show how large the noise is. A bound that is not telling has
// its value from the kernel, and would only confirm it. The series that share a measurement would show no noise
// between them, so they take turns to have it.
func (s *Set) ForTuning() []int {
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
	if len(kept) < LeastValues {
		return linalg.Count(s.Len())
	}
	return kept
}
