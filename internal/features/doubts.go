package features

import (
	"fmt"
	"slices"
)

// Doubts are signs that a table is not what it is taken for. Each has another reading, so only its user can tell.
func (s *Survey) Doubts() (doubts []string) {
	for _, t := range s.Targets {
		if t.Held > 0 {
			doubts = append(doubts, fmt.Sprintf("%s keeps each value for about %d rows. If those are lab values held until the next, blank the copies: the fit takes each for a measurement.", t.Name, t.Held))
		}
	}
	if s.falling != "" && !s.plan.Timed && s.InputsDepend() {
		doubts = append(doubts, fmt.Sprintf("%s counts down, so the rows may be newest first. Without times they are taken as oldest first; if that is wrong, reverse them.", s.falling))
	}
	return doubts
}

// heldFor returns the usual length of a series' runs of one value, if they are long and most are about
// that long, and otherwise 0. The runs of a coarse reading of a slow signal have all lengths.
func heldFor(series []float64) int {
	var runs []int
	for i, start := 1, 0; i < len(series); i++ {
		if series[i] != series[start] {
			runs, start = append(runs, i-start), i
		}
	}
	if len(runs) < 10 {
		return 0
	}
	slices.Sort(runs)
	if usual := runs[len(runs)/2]; usual >= 3 && 2*runs[len(runs)/5] >= usual {
		return usual
	}
	return 0
}
