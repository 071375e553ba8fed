package clock

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/table/internal/frame"
)

// whenTaken chooses, among the dates of a lab sheet, the one at which its samples were taken. If
// nothing tells it from another that differs, that one is the search's rival.
func (s *search) whenTaken(dates []*candidate) *candidate {
	dates = slices.DeleteFunc(slices.Clone(dates), func(c *candidate) bool { // times of day that a spreadsheet gave a date
		return slices.ContainsFunc(dates, func(date *candidate) bool { return s.ownClock(date) == c })
	})
	byEvidence := func(a, b *candidate) int { return slices.CompareFunc(s.evidence(a), s.evidence(b), trueFirst) }
	hasClock := func(c *candidate) bool { return c.clocked > 0 || s.ownClock(c) != nil }
	best := slices.MinFunc(dates, func(a, b *candidate) int { return cmp.Or(byEvidence(a, b), trueFirst(hasClock(a), hasClock(b))) })
	for _, other := range dates {
		same := bytes.Equal
		if !hasClock(other) {
			same = sameDay
		}
		agrees := slices.EqualFunc(best.cells, other.cells, same)
		if own, others := s.ownClock(best), s.ownClock(other); own != nil && others != nil {
			agrees = agrees && slices.EqualFunc(own.cells, others.cells, bytes.Equal)
		}
		if byEvidence(best, other) == 0 && !agrees {
			s.rival = other.name
		}
	}
	// A time of sampling that cannot be read is no reason to take that of the analysis.
	for _, c := range s.candidates {
		if frame.Says(best.name, LaterWords) && frame.Says(c.name, takenWords) && saysDate(c.name) && c != best && !frame.Says(c.name, LaterWords) {
			s.rival = c.name
		}
	}
	return best
}

// saysDate reports a name that has the word among any others, as "Date sampled" does.
func saysDate(name string) bool {
	return slices.ContainsFunc(frame.WordsOf(name), func(word string) bool {
		return strings.HasPrefix(word, "date") || strings.HasSuffix(word, "datum") || word == "timestamp"
	})
}

// evidence lists what speaks for a date, the weightiest first.
func (s *search) evidence(c *candidate) []bool {
	isUniversal := frame.Says(c.name, universalWords) || slices.ContainsFunc(c.cells, func(cell []byte) bool { return IsInstant(cell, frame.RoleStamp) })
	varies := slices.ContainsFunc(c.cells, func(cell []byte) bool { return !bytes.Equal(cell, c.cells[0]) })
	return []bool{
		!frame.Says(c.name, LaterWords),
		varies || s.ownClock(c) != nil,
		frame.Says(c.name, takenWords),
		!frame.Says(c.name, EndWords),
		isUniversal == IsUniversal(s.log),
		stemOf(c.name) == "" || slices.ContainsFunc(s.log.Time, func(part frame.TimePart) bool { return part.Column == c.name }),
	}
}

func sameDay(a, b []byte) bool {
	var one, other timeparse.Stamp
	return one.Parse(a) == other.Parse(b) && one.Date == other.Date
}
