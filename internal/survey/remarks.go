package survey

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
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
		notes.Add(note.ExcludedRows, "{@Exclude} kept {count:row} out of training and memory.", s.Excluded-s.shutdown())
	}
	return notes.With(s.repairNotes()...)
}

// repairNotes tell what was done to the inputs' readings.
func (s *Survey) repairNotes() (notes note.List) {
	if s.mender == nil {
		return nil
	}
	counts := features.Counts{Stuck: s.mender.Stuck, Wild: s.mender.Wild, Shutdown: s.mender.Shutdown}
	notes = counts.Notes(s.mender.Plan)
	for _, t := range s.candidates {
		if t.repair.Total {
			notes.Add(note.RunningTotal, "{column} is a running total, and is read as its rise in a step.", t.Name)
		}
		for _, step := range t.repair.Steps {
			notes.Add(note.SensorStep, "{column} jumps at {time}, and the labels do not follow. Its earlier readings are multiplied by {gain:figure} and moved by {offset:figure}, to match the later ones.",
				t.Name, s.plan.Moment(step.Time, s.clock.Memory), step.Gain, step.Offset)
		}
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
