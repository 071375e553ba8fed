package features

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
)

// Counts say what was unusual about some rows.
type Counts struct {
	// For each input, the rows where it was blank, stuck, wild or out of range.
	Filled, Stuck, Wild, Outside []int64
	// The rows of a shutdown, of another run, and of another time zone.
	Shutdown, Foreign, Rezoned int64
}

func newCounts(inputs int) Counts {
	return Counts{Filled: make([]int64, inputs), Stuck: make([]int64, inputs), Wild: make([]int64, inputs), Outside: make([]int64, inputs)}
}

// Notes words the counts that are not 0.
func (c Counts) Notes(p *Plan) (notes note.List) {
	add := func(kind note.Kind, template string, counts []int64) {
		if inputs := p.counted(counts); inputs != "" {
			n := note.New(kind, template, inputs)
			n.Fields["rows"] = float64(slices.Max(counts)) // of the input that has most
			notes = append(notes, n)
		}
	}
	switch {
	case slices.ContainsFunc(p.Inputs, func(input Input) bool { return input.Estimate != nil }):
		add(note.BlankInputs, "Blank inputs were estimated from the readings at hand: {inputs}.", c.Filled)
	case len(p.Inputs) > 0 && p.Inputs[0].StaleAfter == 0:
		add(note.BlankInputs, "Blank inputs were taken as their mean: {inputs}.", c.Filled)
	default:
		add(note.BlankInputs, "Blank inputs were carried forward until stale: {inputs}.", c.Filled)
	}
	add(note.StuckInputs, "Inputs were stuck at one value for far longer than is usual for them, and count as stale: {inputs}.", c.Stuck)
	add(note.WildInputs, "Inputs dropped to 0 or leapt far beyond their other readings, and count as stale: {inputs}.", c.Wild)
	add(note.OutsideInputs, "Inputs left the range that the model has seen: {inputs}.", c.Outside)
	if c.Shutdown > 0 {
		notes.Add(note.Shutdown, "A shutdown is excluded: on {count:row}, most of the sensors that otherwise keep clear of 0 read 0.", c.Shutdown)
	}
	if c.Foreign > 0 {
		notes.Add(note.OtherRun, "The training log's drift is not applied to {count:row} of another run, with its elapsed times and other readings.", c.Foreign)
	}
	if c.Rezoned > 0 {
		notes.Add(note.OtherZone, "The time of day of {count:row} was read in the training log's time zone.", c.Rezoned)
	}
	return notes
}

// mostNamed is how many inputs a note names. A spectrum has thousands.
const mostNamed = 30

// counted names the inputs whose count of rows is not 0 or, if they are too many, those with the most rows.
func (p *Plan) counted(counts []int64) string {
	found := slices.DeleteFunc(linalg.Count(len(counts)), func(j int) bool { return counts[j] == 0 })
	if len(found) > mostNamed {
		slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	}
	var inputs []string
	for _, j := range found[:min(len(found), mostNamed)] {
		inputs = append(inputs, fmt.Sprintf("%s (%s)", p.Inputs[j].Name, phrase.Counted(counts[j], "row")))
	}
	if len(found) > mostNamed {
		inputs = append(inputs, fmt.Sprintf("and %d more", len(found)-mostNamed))
	}
	return strings.Join(inputs, ", ")
}

// Moment words a time in steps, on the wall clock of a memory's first series.
func (p *Plan) Moment(steps float64, m *Memory) string {
	if !p.Calendar {
		return "step " + phrase.Figure(steps)
	}
	wall := p.Origin + int64(steps*p.Step+m.Series[0].Zone)
	return time.Unix(0, wall).UTC().Round(time.Second).Format(time.DateTime)
}
