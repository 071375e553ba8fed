// Package profile describes what was read: in figures, and in notes on what was skipped, repaired
// or read as missing.
package profile

import (
	"time"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/infer"
	"github.com/mercer/mercer/table/internal/sense"
	"github.com/mercer/mercer/table/internal/tally"
	"github.com/mercer/mercer/table/internal/timeline"
)

// A Profile describes what files hold and how they were read.
type Profile struct {
	Rows int64 `json:"rows"`
	// Time names the time's columns. It is nil without one, and Start and End without a calendar.
	Time  *string    `json:"time"`
	Start *time.Time `json:"start"`
	End   *time.Time `json:"end"`

	Step     float64 `json:"step_seconds"`   // the median step between distinct times
	Absent   int64   `json:"absent_steps"`   // steps of that length that have no row
	Backward int64   `json:"backward_steps"` // rows that are earlier than the one above them
	Repeated int64   `json:"repeated_times"` // rows that have the time of another

	Columns []Column `json:"columns"`
	// Notes says in plain words what was skipped, repaired or read as missing.
	Notes []string `json:"notes"`
}

// A Column describes the values of one column.
type Column struct {
	Name    string     `json:"name"`
	Type    frame.Type `json:"type"`
	Missing int64      `json:"missing"`
	Min     *float64   `json:"min"` // nil unless the column has numbers
	Max     *float64   `json:"max"`
	// Distinct counts the words of a category or a text, up to 10,000.
	Distinct int `json:"distinct,omitempty"`
}

// Describe takes the times as the files have them and as they are yielded.
func Describe(plan *infer.Plan, seen *tally.Tally, filed, yielded *timeline.Timeline) (*Profile, note.List) {
	schema := &plan.Schema
	p := &Profile{Rows: seen.Rows, Backward: filed.Backward.Count}
	for j := range schema.Columns {
		p.Columns = append(p.Columns, describeColumn(&schema.Columns[j], &seen.Columns[j], seen.Rows))
	}
	if schema.HasTime() {
		p.Time = new(schema.TimeName())
	}
	if schema.HasCalendar() && seen.Rows > 0 {
		p.Start, p.End = new(filed.Earliest.InZone()), new(filed.Latest.InZone())
	}
	if yielded.Backward.Count == 0 {
		p.Step = yielded.Steps.Typical().Seconds()
		p.Absent = yielded.Steps.Absent()
		p.Repeated = yielded.Repeated
	}
	n := notes{Plan: plan}
	n.onFiles()
	n.onRows(seen)
	n.onTimes(filed)
	if plan.Settings.Log == nil {
		n.onSteps(filed, p, yielded.Steps.Typical())
	}
	n.onColumns(seen)
	p.Notes = n.list.Spell(note.InGo)
	return p, n.list
}

// OfLong says what was skipped in a long table. Its values are described once they have their columns.
func OfLong(plan *infer.Plan, seen *tally.Tally) note.List {
	n := notes{Plan: plan}
	n.onFiles()
	n.onRows(seen)
	n.onTimes(&timeline.Timeline{})
	return n.list
}

func describeColumn(column *frame.Column, c *tally.Column, rows int64) Column {
	described := Column{Name: column.Name, Type: column.Type}
	switch {
	case column.Type.HoldsStrings():
		described.Missing = c.Senses[sense.Blank] + c.Senses[sense.Absent]
		described.Distinct = len(c.Words) - len(c.WordsOf(sense.Absent))
	case column.Type.HoldsNumbers():
		span, n := c.Values(column.Missing)
		described.Missing = rows - n
		if n > 0 {
			described.Min, described.Max = &span.Lo, &span.Hi
		}
	}
	return described
}
