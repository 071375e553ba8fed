package model

import (
	"time"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/note"
)

// A Turnaround is how long a lab result takes: a Duration, or a number of Rows of its series.
type Turnaround struct {
	Duration time.Duration
	Rows     int
}

// Steps returns it in those of a plan.
func (t Turnaround) Steps(plan *features.Plan) float64 {
	return float64(t.Rows) + float64(t.Duration)/plan.Step
}

// A Track is all that a stream knows beyond its fit. Package live gives the tables their meaning, and checks them.
type Track struct {
	// Rows are the latest, of which the first has the number First. Anchor is the memory before it.
	Rows   rows
	First  int64
	Anchor *features.Memory
	Cut    bool // the rows are not the whole log

	Fitted   int64   // the number of the first row since the last refit
	Offset   float64 // takes a time that is not on the log's clock to one after the log
	OtherRun bool    // no row is on that clock, though their times are those of the log
	Most     int     // labels that a fit keeps

	// Pending are the labels since the last refit, and Transit those that are not yet known or have no row yet.
	Pending, Transit []Sample
	Records          rows // each a target, a series, and its record at the last refit
	Watches          rows // each a series, an input, and what its watch has seen
	Booked, Misses   rows // what is left of a [Book]: its rows; and each a target, a series, a time, a prediction and a label
	Leaps            []Leap
	Events           []Event
}

// A Sample is a label in a stream.
type Sample struct {
	Target, Series int
	Row            int64 // the number of its row, or of a composite's last; −1 if that has yet to come
	// From and To are the times of its first and last rows. Before it has a row, they are those of the
	// sample's start and end.
	From, To float64

	Value  float64
	Side   labels.Side
	Weight float64 // 0 for the usual one
	// Retracts says that the label is to leave the fit.
	Retracts bool

	// It is known once Wait more rows of its series have come, and no earlier than Due.
	// Once it is known, Due is the time of its series' last row then.
	Wait int
	Due  float64

	// These are set once it is known.
	X, Unknown     []float64
	Flags          features.Flags
	Tested, Inside bool // its row had an interval, which held it
}

// A Leap is a gap in a series' times that may yet turn out to be a mistyped time.
type Leap struct {
	Series   int
	From, To float64
	Row      int64 // the number of the first row after it
	Rows     int   // since then
	Before   *features.Series
}

// An Event is something in a stream that a person should look at.
type Event struct {
	// At is when it was seen, in Unix seconds on the log's wall clock or else as a row's number. When words that.
	At    float64 `json:"at"`
	When  string  `json:"when"`
	Group string  `json:"group,omitempty"`
	note.Note
	Text string `json:"text"` // the note's sentence
}

// String gives the event on one line.
func (e Event) String() string {
	if e.Group != "" {
		return e.When + ", " + e.Group + ": " + e.Text
	}
	return e.When + ": " + e.Text
}
