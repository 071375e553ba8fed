package survey

import (
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// chooseInputs leaves out the columns that cannot serve, unless they were asked for or are all there is.
func (s *Survey) chooseInputs() {
	onlyOne := len(s.candidates) == 1 && s.candidates[0].Type == table.Number && s.candidates[0].low < s.candidates[0].high
	if len(s.Roles.Features) == 0 && !onlyOne {
		s.candidates = slices.DeleteFunc(s.candidates, s.cannotServe)
		s.Dependence = s.dependence() // which decides what a blank costs
		s.candidates = slices.DeleteFunc(s.candidates, s.costsLabels)
	}
	s.Dependence = s.dependence()
	slices.SortFunc(s.Ignored, func(a, b Ignored) int { return strings.Compare(a.Column, b.Column) })
}

// cannotServe reports such a column, and notes why.
func (s *Survey) cannotServe(t *tally) bool {
	var reason note.Note
	switch {
	case t.count == 0:
		reason = note.New(note.EmptyColumn, "empty")
	case s.isOutput(t.Name):
		reason = note.New(note.EarlierOutput, "written by an earlier fill")
	case t.Type == table.Text:
		reason = note.New(note.FreeText, "free text")
	case t.low == t.high || len(t.words) == 1:
		reason = note.New(note.Constant, "constant")
	case t.isCounter():
		reason = note.New(note.RowCounter, "row counter")
	case s.isLabValue(t):
		reason = note.New(note.OtherLabValue, "another lab value, blank where the target is")
	default:
		return false
	}
	s.Ignored = append(s.Ignored, Ignored{t.Name, reason})
	if t.isCounter() && t.falling {
		s.falling = t.Name
	}
	return true
}

// isOutput reports a column that fill adds beside a target.
func (s *Survey) isOutput(name string) bool {
	return slices.ContainsFunc(s.Targets, func(t Target) bool {
		suffix, beside := strings.CutPrefix(name, t.Name)
		if !beside || !slices.Contains([]string{"_filled", "_low", "_high", "_status"}, suffix) {
			return false
		}
		_, err := s.Data.Schema().Find(t.Name + "_filled")
		return err == nil
	})
}

// Set by judgement.
const (
	leastUnlabelled = 10   // rows, for their share of blanks to mean something
	leastBlankShare = 0.25 // of the unlabelled rows, for a lab value
	// One share far exceeds another if it is over farRatio times that, and farMargin more.
	farRatio, farMargin = 3, 0.15
)

// isLabValue reports a column that is there mostly when a target is, and so will be blank when it is needed.
func (s *Survey) isLabValue(t *tally) bool {
	farExceeds := func(a, b float64) bool { return a > farRatio*b+farMargin }
	for target, live := range s.live {
		if live.unlabelled < leastUnlabelled || live.labelled == 0 {
			continue
		}
		blanks := t.blanks[target]
		// A sensor that was installed late is on every row for a while, labelled or not.
		late := t.interval == 1 && live.unlabelled-blanks.unlabelled > 2*(live.labelled-blanks.labelled)
		// A slow sensor comes far more often than labels, and its last value stays good until its next.
		slow := t.count >= 2*live.labelled && 2*float64(t.interval) <= t.correlationLength
		if late || slow {
			continue
		}
		without := float64(blanks.unlabelled) / float64(live.unlabelled)
		with := float64(blanks.labelled) / float64(live.labelled)
		if without > leastBlankShare && farExceeds(without, with) || farExceeds(1-with, 1-without) {
			return true
		}
	}
	return false
}

const (
	// mostLostShare is the share of the labels that one column's blanks may cost.
	mostLostShare = 0.3
	// blanksPerLoss is how many blanks are as bad as a lost label, where a blank is just the mean.
	blanksPerLoss = 3
)

// costsLabels reports a column that is blank on too many labelled rows, and notes that.
func (s *Survey) costsLabels(t *tally) bool {
	lost := t.stale
	if !s.Dependence.carriesBlanks() {
		lost = t.blankLabelled / blanksPerLoss
	}
	if float64(lost) <= mostLostShare*float64(s.labelled) {
		return false
	}
	percent := math.RoundToEven(100 * float64(t.blankLabelled) / float64(s.labelled))
	s.Ignored = append(s.Ignored, Ignored{t.Name, note.New(note.OftenBlank, "blank on {percent}% of the labelled rows; {@Features} keeps it", percent)})
	return true
}
