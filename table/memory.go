package table

import (
	"context"

	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/inmemory"
)

// A Table is a [Source] in memory.
type Table struct{ table *inmemory.Table }

// A Field is a column in memory. It has a Name and exactly one of Numbers, Strings and Times.
//
//	Numbers    []float64 NaN is missing
//	Strings    []string  "" is missing
//	Times      []int64   Unix nanoseconds; [NoTime] is missing
//	Walls      []int64   beside Times, what the clock on the wall showed; nil for times without a zone
//	IsCategory bool      the Strings name kinds, even if they look like numbers or hardly repeat
//	IsDuration bool      the Numbers are seconds, whatever unit the name may give
type Field = frame.Field

// NoTime is a missing one among the Times of a [Field].
const NoTime = frame.NoTime

// New returns a table of the fields, taken at their word: Strings are categories, and at most one
// field has Times. To have them read as a file is, give [Open] the option Fields.
// It keeps their slices, which the caller must then leave alone, and copies them only if the times are out of order.
func New(fields ...Field) (*Table, error) {
	t, err := inmemory.New(fields)
	if err != nil {
		return nil, err
	}
	return &Table{t}, nil
}

// Collect reads all of a source into memory. The table keeps the source's notes.
func Collect(ctx context.Context, source Source) (*Table, error) {
	if t, ok := source.(*Table); ok {
		return t, nil
	}
	t, err := inmemory.Collect(ctx, inner(source))
	if err != nil {
		return nil, err
	}
	return &Table{t}, nil
}

// Schema describes the columns.
func (t *Table) Schema() *Schema { return t.table.Schema() }

// All returns every row as one batch, in time order.
func (t *Table) All() *Batch { return t.table.All() }

// Take returns a table of some rows of [Table.All], which must stay in time order. Messages still name each by its own place.
func (t *Table) Take(rows []int32) *Table { return &Table{t.table.Take(rows)} }

// Scan yields the rows in time order.
func (t *Table) Scan(ctx context.Context, yield func(*Batch) error) error {
	return t.table.Scan(ctx, yield)
}
