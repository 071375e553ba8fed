package labels

import (
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
)

// Labels are shared if, when a series' label changes, another series has the new value at that time
// more often than at the time before, by leastShared of all such changes. These were set by judgement.
const leastShared, leastChanges = 0.4, 10

// Shared lists the rows of each measurement that several series have at one time, as the units of a fleet
// have the reading of a reference. It is nil if the series agree no more than by chance.
func (s *Set) Shared() (measurements [][]int) {
	var changes, beyondChance int
	var before map[float64][]int
	last := map[int]float64{}
	time := func(i int) float64 { return s.X.Row(i)[drift.TimeColumn] }
	for lo, hi := 0, 0; lo < s.Len(); lo = hi {
		for hi < s.Len() && time(hi) == time(lo) {
			hi++
		}
		if hi-lo == 1 {
			continue
		}
		byValue := s.byValue(lo, hi)
		for i := lo; i < hi; i++ {
			label := s.Slip(i)
			same := byValue[label.Value]
			if len(same) > 1 && same[0] == i {
				measurements = append(measurements, same)
			}
			if was, known := last[label.Series]; known && was != label.Value {
				changes++
				beyondChance += min(1, max(0, len(same)-1)) - min(1, len(before[label.Value]))
			}
			last[label.Series] = label.Value
		}
		before = byValue
	}
	if changes < leastChanges || float64(beyondChance) < leastShared*float64(changes) {
		return nil
	}
	return measurements
}

// byValue sorts some rows by their labels, with only the first of each series.
func (s *Set) byValue(lo, hi int) map[float64][]int {
	found, seen := map[float64][]int{}, map[features.Place]bool{}
	for i := lo; i < hi; i++ {
		if label := s.Slip(i); !seen[label.Place] {
			seen[label.Place] = true
			found[label.Value] = append(found[label.Value], i)
		}
	}
	return found
}
