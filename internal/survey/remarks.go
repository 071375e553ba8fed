package survey

import (
	"slices"

	"github.com/mercer/mercer/note"
)

// remarks tell of excluded rows, and of signs that a table is not what it is taken for. Each sign has
// another reading, so only its user can tell.
func (s *Survey) remarks() (notes note.List) {
	for _, t := range s.Targets {
		if t.Held > 0 {
			notes.Add(note.HeldLabels, "{target} keeps each value for about {rows} rows. If those are lab values held until the next, blank the copies: the fit takes each for a measurement.",
				t.Name, t.Held)
		}
	}
	if s.falling != "" && !s.plan.Timed && s.Dependence.Inputs {
		notes.Add(note.NewestFirst, "{column} counts down, so the rows may be newest first. Without times they are taken as oldest first; if that is wrong, reverse them.", s.falling)
	}
	if len(s.Roles.Exclude) > 0 {
		notes.Add(note.ExcludedRows, "{@Exclude} kept {count:row} out of training and memory.", s.Excluded)
	}
	return notes
}

// heldFor returns the usual length of a series' runs of one value, if they are long and four in five are
// at least half that long, and otherwise 0. The runs of a coarse reading of a slow signal have all lengths.
func heldFor(series []float64) int {
	const leastRuns, leastLength = 10, 3
	var runs []int
	start := 0
	for i := 1; i < len(series); i++ {
		if series[i] != series[start] {
			runs = append(runs, i-start)
			start = i
		}
	}
	if len(runs) < leastRuns {
		return 0
	}
	slices.Sort(runs)
	usual, short := runs[len(runs)/2], runs[len(runs)/5]
	if usual >= leastLength && 2*short >= usual {
		return usual
	}
	return 0
}
