// Package tally counts what reading has seen. The tallies of chunks add up to that of a file.
package tally

import (
	"maps"
	"math"

	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/table/internal/frame"
)

// A Tally describes some rows.
type Tally struct {
	Rows    int64
	Columns []Column
	Dates   map[timeparse.Date]bool // that left their order open

	BlankRows, ShortRows, Comments, Headers, Remarks, Untimed frame.Sighting
}

// New returns the tally of no rows.
func New(columns int) *Tally {
	t := &Tally{Columns: make([]Column, columns), Dates: map[timeparse.Date]bool{}}
	for j := range t.Columns {
		t.Columns[j].Range = Interval{math.Inf(1), math.Inf(-1)}
	}
	return t
}

// Add counts the rows that follow.
func (t *Tally) Add(later *Tally) {
	t.Rows += later.Rows
	maps.Copy(t.Dates, later.Dates)
	t.BlankRows.Add(later.BlankRows)
	t.ShortRows.Add(later.ShortRows)
	t.Comments.Add(later.Comments)
	t.Headers.Add(later.Headers)
	t.Remarks.Add(later.Remarks)
	t.Untimed.Add(later.Untimed)
	for j := range t.Columns {
		t.Columns[j].add(&later.Columns[j])
	}
}

// An Interval spans some values. That of none has Lo above Hi.
type Interval struct{ Lo, Hi float64 }

// IsEmpty reports whether there are no values.
func (v Interval) IsEmpty() bool { return v.Lo > v.Hi }

// Width is 0 for an empty interval.
func (v Interval) Width() float64 { return max(0, v.Hi-v.Lo) }

// With returns the interval that also spans x.
func (v Interval) With(x float64) Interval { return Interval{min(v.Lo, x), max(v.Hi, x)} }

// Distance is how far outside x lies.
func (v Interval) Distance(x float64) float64 { return max(0, v.Lo-x, x-v.Hi) }
