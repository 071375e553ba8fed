package survey

import (
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/note"
)

// remarks tell of excluded rows, and of signs that a table is not what it is taken for. Each sign has
// another reading, so only its user can tell.
func (s *Survey) remarks() (notes note.List) {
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
