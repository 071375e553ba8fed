package survey

import (
	"cmp"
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
		s.Dependence = s.dependence()
		s.candidates = slices.DeleteFunc(s.candidates, s.cannotServe)
		s.Dependence = s.dependence() // which decides what a blank costs
		s.candidates = slices.DeleteFunc(s.candidates, s.costsLabels)
	}
	s.Dependence = s.dependence()
	for target := 0; s.Roles.Mends && target < len(s.Targets); target++ {
		s.sortInputs(target, len(s.Roles.Features) == 0 && !onlyOne)
	}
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
	case s.bars(t, s.isHeldLabValue):
		reason = note.New(note.OtherLabValue, "another lab value, held from one sample to the next")
	case s.bars(t, s.isLabValue):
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
		if !beside || !slices.Contains([]string{"_filled", "_low", "_high", "_status", "_p_outside"}, suffix) {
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

func farExceeds(a, b float64) bool { return a > farRatio*b+farMargin }

// bars reports whether a test of a column and a target keeps the column out. It does so for any one target
// unless the method can give each its own inputs, and then only if no target can use the column.
func (s *Survey) bars(t *tally, test func(*tally, int) bool) (barred bool) {
	for target := range s.Targets {
		if s.Roles.Mends && !s.isUnfit(t, target) {
			return false
		}
		barred = barred || test(t, target)
	}
	return barred
}

func (s *Survey) isUnfit(t *tally, target int) bool {
	return s.isLabValue(t, target) || s.isHeldLabValue(t, target) || s.missesLabels(t, target)
}

// isLabValue reports a column that is there mostly when a target is, and so will be blank when it is needed.
func (s *Survey) isLabValue(t *tally, target int) bool {
	live, blanks := s.live[target], t.blanks[target]
	if live.unlabelled < leastUnlabelled || live.labelled == 0 {
		return false
	}
	// A sensor that was installed late is on every row for a while, labelled or not.
	late := t.interval == 1 && live.unlabelled-blanks.unlabelled > 2*(live.labelled-blanks.labelled)
	if late || t.isSlow(t.count, live.labelled, float64(t.interval)) {
		return false
	}
	without := float64(blanks.unlabelled) / float64(live.unlabelled)
	with := float64(blanks.labelled) / float64(live.labelled)
	return without > leastBlankShare && farExceeds(without, with) || farExceeds(1-with, 1-without)
}

// isSlow reports a sensor whose values come far more often than labels, and stay good until the next.
func (t *tally) isSlow(values, labels int64, interval float64) bool {
	return values >= 2*labels && 2*interval <= t.correlationLength
}

// isHeldLabValue reports a column that changes mostly when a target is labelled. It is fresh on those rows, and old when it is needed.
func (s *Survey) isHeldLabValue(t *tally, target int) bool {
	const leastChanges = 8
	if s.Roles.Independent || t.head == nil {
		return false
	}
	labels := s.headLabels[target]
	var rows, changes split[int64]
	for i, x := range t.head {
		if !math.IsNaN(x) {
			*rows.of(labels[i])++
		}
	}
	if rows.unlabelled < leastUnlabelled {
		return false
	}
	eachChange(t.head, func(i int, _, _ float64) { *changes.of(labels[i])++ })
	all := changes.labelled + changes.unlabelled
	if changes.labelled < leastChanges {
		return false
	}
	with, without := float64(changes.labelled)/float64(rows.labelled), float64(changes.unlabelled)/float64(rows.unlabelled)
	return farExceeds(with, without) && !t.isSlow(all, rows.labelled, float64(rows.labelled+rows.unlabelled)/float64(all))
}

// missesLabels reports a column that has a reading for too few of a target's labels to learn from.
func (s *Survey) missesLabels(t *tally, target int) bool {
	const enough, leastShare = 20, 0.25 // either will do
	labels := s.live[target].labelled
	known := labels - t.failed(target, s.Dependence.carriesBlanks())
	return known < enough && float64(known) < leastShare*float64(labels)
}

// failed counts a target's labels for which the column is stale or, if its values are not carried, blank.
func (t *tally) failed(target int, carried bool) int64 {
	if carried {
		return t.stale[target]
	}
	return t.blanks[target].labelled
}

// A target's patchy inputs are the mostPatchy that fail on most of its labels: at least leastPatchy, and one in labelsPerPatchy.
const mostPatchy, leastPatchy, labelsPerPatchy = 8, 8, 25

// sortInputs lists a target's patchy inputs and, if any may be left out, its unfit ones.
func (s *Survey) sortInputs(index int, chooses bool) {
	target := &s.Targets[index]
	// A slow sensor's regular blanks say nothing.
	failed := func(j int) int64 { return s.candidates[j].failed(index, s.candidates[j].interval > 1) }
	for j, t := range s.candidates {
		switch {
		case chooses && s.isUnfit(t, index):
			target.Unfit = append(target.Unfit, j)
		case failed(j) >= max(leastPatchy, target.Labelled/labelsPerPatchy):
			target.Patchy = append(target.Patchy, j)
		}
	}
	slices.SortStableFunc(target.Patchy, func(a, b int) int { return cmp.Compare(failed(b), failed(a)) })
	target.Patchy = target.Patchy[:min(mostPatchy, len(target.Patchy))]
}

const (
	// mostLostShare is the share of the labels that one column's blanks may cost.
	mostLostShare = 0.3
	// blanksPerLoss is how many blanks are as bad as a lost label, where a blank is just the mean.
	blanksPerLoss = 3
)

// costsLabels reports a column that is blank on too many labelled rows, and notes that.
func (s *Survey) costsLabels(t *tally) bool {
	lost := t.staleLabelled
	if !s.Dependence.carriesBlanks() {
		lost = t.blankLabelled / blanksPerLoss
	}
	costly := float64(lost) > mostLostShare*float64(s.labelled)
	if s.Roles.Mends { // and so loses no label
		costly = s.bars(t, s.missesLabels)
	}
	if !costly {
		return false
	}
	percent := math.RoundToEven(100 * float64(t.blankLabelled) / float64(s.labelled))
	s.Ignored = append(s.Ignored, Ignored{t.Name, note.New(note.OftenBlank, "blank on {percent}% of the labelled rows; {@Features} keeps it", percent)})
	return true
}
