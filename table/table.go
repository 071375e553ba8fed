// Package table reads logs into columns and writes results back beside them.
//
// A [Source] yields rows in batches, in time order. [Open] makes one from files, [NewStream] from
// live input and [New] from slices. [JoinLabels] and [Regular] wrap one, [NotesOf] says what
// happened to its rows on the way, and [Annotate] writes one out with computed columns.
package table

import (
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
)

// A Source is a table that can be read, and read again, a batch at a time.
//
//	Schema() *Schema
//	Scan(ctx context.Context, yield func(*Batch) error) error
//
// Scan calls yield with each batch, in time order, and stops at the first error. The caller may
// keep a batch, but must change neither it nor the schema.
type Source = frame.Source

// A Batch is a run of Len consecutive rows. Its Columns are parallel to the schema's, and its Time
// is in Unix nanoseconds, or nil if the rows have no time.
//
// Wall(i) is the time of row i as the clock on the wall showed it, Row(i) its position in the input,
// and Where(i) its name for a message. Slice(lo, hi) gives some of the rows, and SetTime(i, t) is for
// a batch's maker.
type Batch = frame.Batch

// Values is one column of a [Batch]: Numbers, where NaN is missing, or Strings, where "" is. A
// column of type [Time] has neither.
type Values = frame.Values

// A Schema says how the Columns of a [Source] are read, and which make up its Time. It names no
// file, so a model can hold it. Find(name) returns the index of a column.
type Schema = frame.Schema

// A Column has a Name, a [Type], and the codes that stand for no value in it.
type Column = frame.Column

// A TimePart is one of the columns whose sum is a row's time, with its Role in that sum.
type TimePart = frame.TimePart

// A Pivot is how a long table was given a column for each tag. A [Schema] has it, and so a model.
type Pivot = frame.Pivot

// A Type says what a column holds.
type Type = frame.Type

// The types of column.
const (
	Number   = frame.Number
	Category = frame.Category // words that repeat
	Time     = frame.Time     // the rows' time, or a part of it
	Text     = frame.Text     // words that hardly repeat
	Empty    = frame.Empty    // no value in any row
	Flag     = frame.Flag     // true or false; only for a column that [Annotate] adds
)

// An OptionError reports an Option, by its name in Go, whose Value is invalid or cannot apply to the
// input. It wraps an error of the kind [note.BadOption].
type OptionError = frame.OptionError

// A CellError reports an unreadable cell by its File, Line, Column and Value, with a Remedy. It wraps
// an error of the kind [note.BadData].
type CellError = frame.CellError

// NotesOf returns what is worth saying of how a source was read, joined or completed, in that order.
// A source of another package has notes if it has the method Notes() note.List.
func NotesOf(source Source) note.List { return frame.NotesOf(inner(source)) }

// inner returns the source behind one of this package, which offers the other steps more than its rows.
func inner(source Source) Source {
	switch s := source.(type) {
	case *File:
		return s.file
	case *Stream:
		return s.stream
	case *Table:
		return s.table
	case *Joined:
		return s.joined
	case *Completed:
		return s.completed
	}
	return source
}
