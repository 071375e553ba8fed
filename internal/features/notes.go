package features

import (
	"fmt"
	"strings"
	"time"

	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
)

// Counts hold, for each input, the rows where it was blank, stuck or out of range.
type Counts struct{ Filled, Stuck, Outside []int64 }

// Notes words the counts that are not 0.
func (c Counts) Notes(p *Plan) (notes note.List) {
	add := func(kind note.Kind, template string, counts []int64) {
		var inputs []string
		for j, count := range counts {
			if count > 0 {
				inputs = append(inputs, fmt.Sprintf("%s (%s)", p.Inputs[j].Name, phrase.Counted(count, "row")))
			}
		}
		if inputs != nil {
			notes.Add(kind, template, strings.Join(inputs, ", "))
		}
	}
	if len(p.Inputs) > 0 && p.Inputs[0].StaleAfter == 0 {
		add(note.BlankInputs, "Blank inputs were taken as their mean: {inputs}.", c.Filled)
	} else {
		add(note.BlankInputs, "Blank inputs were carried forward until stale: {inputs}.", c.Filled)
	}
	add(note.StuckInputs, "Inputs were stuck at one value for far longer than in the training log, and count as stale: {inputs}.", c.Stuck)
	add(note.OutsideInputs, "Inputs left the range that the model has seen: {inputs}.", c.Outside)
	return notes
}

// Moment words a time in steps, on the wall clock of a memory's first series.
func (p *Plan) Moment(steps float64, m *Memory) string {
	if !p.Calendar {
		return "step " + phrase.Figure(steps)
	}
	wall := p.Origin + int64(steps*p.Step+m.Series[0].Zone)
	return time.Unix(0, wall).UTC().Round(time.Second).Format(time.DateTime)
}
