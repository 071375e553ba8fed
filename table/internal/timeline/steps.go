package timeline

import (
	"maps"
	"math"
	"slices"
	"time"
)

// Steps counts the lengths of the steps between times.
type Steps struct {
	counts      map[int64]int64
	length, run int64 // the latest steps, all of one length and not yet in counts
}

// A log with more than mostLengths is irregular, and roughDigits of each further length will do.
const (
	mostLengths = 4096
	roughDigits = 3
)

// Add counts a step.
func (s *Steps) Add(length int64) {
	if length != s.length {
		s.flush()
		s.length = length
	}
	s.run++
}

func (s *Steps) flush() {
	if s.run == 0 {
		return
	}
	if s.counts == nil {
		s.counts = map[int64]int64{}
	}
	length := s.length
	if s.counts[length] == 0 && len(s.counts) > mostLengths {
		digits := int(math.Log10(float64(length))) + 1
		unit := int64(math.Pow10(max(0, digits-roughDigits)))
		length = length / unit * unit
	}
	s.counts[length] += s.run
	s.run = 0
}

// Typical returns the median step, or 0 if there is none.
func (s *Steps) Typical() time.Duration {
	s.flush()
	var total, below int64
	for _, n := range s.counts {
		total += n
	}
	for _, length := range slices.Sorted(maps.Keys(s.counts)) {
		below += s.counts[length]
		if 2*below >= total {
			return time.Duration(length)
		}
	}
	return 0
}

// Absent counts the typical steps that would fit into the longer ones.
func (s *Steps) Absent() (n int64) {
	step := int64(s.Typical())
	for length, count := range s.counts {
		n += count * AbsentIn(length, step)
	}
	return n
}

// AbsentIn counts the steps that a gap lacks, to the nearest.
func AbsentIn(gap, step int64) int64 { return max(0, (gap+step/2-1)/step-1) }
