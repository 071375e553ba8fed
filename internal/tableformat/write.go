package tableformat

import (
	"io"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/note"
)

// A Value is one cell. Int holds an Integer, a Bool, any time in Unix nanoseconds, or the bits of
// a Float, which keeps a value small enough for registers.
type Value struct {
	Kind Kind
	Int  int64
	Text string
}

// FloatValue returns the cell that holds x.
func FloatValue(x float64) Value { return Value{Kind: Float, Int: int64(math.Float64bits(x))} }

func (v Value) float() float64  { return math.Float64frombits(uint64(v.Int)) }
func (v Value) time() time.Time { return time.Unix(0, v.Int).UTC() }

// A Column names a column to be written. A columnar format blanks a value of another kind.
type Column struct {
	Name string
	Kind Kind
	// Place is its column in the first of a table's originals, from 1, or 0 if it is new.
	Place int
	// IsCopy says that no cell differs from the originals'.
	IsCopy bool
}

// An Original is an input file whose rows a table has, all of them and in their order.
type Original struct {
	Header
	Format   *Format
	Content  *io.SectionReader
	DataLine int64
}

// A Block is some rows to be written. Cell is called from several goroutines at once.
type Block struct {
	Len  int
	Cell func(row, column int) Value
	// Lines gives the line of a row in its original. It is nil for rows that were left out for their time.
	Lines func(row int) int64
}

// A Table is what is to be written.
type Table struct {
	Columns       []Column
	Titles, Units [][]Value // the rows that a workbook has above and below the names
	Blocks        func(yield func(Block) error) error
	Team          parallel.Team
	Memory        int64 // for rows that must wait; the rest wait on disk

	// Originals, if there are any and they have the format that is written, are amended and not written anew.
	Originals  []Original
	Dropped    []int // the places of their columns that the table lacks
	HeaderLine int64 // 0 if there is none
}

// Write stores the table in a format other than Text.
func (t *Table) Write(w io.Writer, format *Format) error {
	if len(t.Columns) == 0 {
		return note.Fail(note.BadData, "there is no column to write")
	}
	isOther := func(o Original) bool { return o.Format != format }
	if format.amend != nil && t.Originals != nil && !slices.ContainsFunc(t.Originals, isOther) {
		return format.amend(t, w)
	}
	return format.write(t, w)
}
