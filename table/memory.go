package table

import (
	"context"

	"github.com/mercer/mercer/table/internal/inmemory"
)

// A Table is a [Source] in memory.
type Table struct{ table *inmemory.Table }

// A Field is a column for [New]. It has a Name and exactly one of Numbers, Strings and Times.
//
//	Numbers []float64 NaN is missing
//	Strings []string  categories; "" is missing
//	Times   []int64   Unix nanoseconds; at most one field has them
//	Walls   []int64   beside Times, what the clock on the wall showed; nil for UTC
type Field = inmemory.Field

// New returns a table of the fields. It keeps their slices, which the caller must then leave
// alone, and copies them only if the times are out of order.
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

// Scan yields the rows in time order.
func (t *Table) Scan(ctx context.Context, yield func(*Batch) error) error {
	return t.table.Scan(ctx, yield)
}
