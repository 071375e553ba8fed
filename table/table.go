// Package table reads logs into columns and writes results back beside them.
//
// A [Source] yields rows in batches, in time order. [Open] makes one from files, [NewStream] from
// live input and [New] from slices. [JoinLabels] and [Regular] wrap one, and [Annotate] writes one
// out with computed columns.
package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/phrase"
)

// A Table is a [Source] in memory.
type Table struct {
	schema   *Schema
	all      *Batch
	shuffled bool // time order is not the order in which the rows were given
}

// A Field is a named column for [New]. Exactly one of Numbers, Strings and Times is set.
type Field struct {
	Name    string
	Numbers []float64 // NaN is missing
	Strings []string  // categories; "" is missing
	Times   []int64   // Unix nanoseconds; at most one field has them
	Walls   []int64   // beside Times, what [Batch.Wall] returns; nil for UTC
}

// New returns a table of the fields. It keeps their slices, which the caller must then leave
// alone, and copies them only if the times are out of order.
func New(fields ...Field) (*Table, error) {
	if len(fields) == 0 {
		return nil, errors.New("a table needs at least one column")
	}
	t := &Table{schema: &Schema{}, all: &Batch{}}
	for _, field := range fields {
		if err := t.addField(field); err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
	}
	t.all.rows = countFrom(0, t.all.Len)
	if t.shuffled = !slices.IsSorted(t.all.Time); t.shuffled {
		backwards := slices.Clone(t.all.Time)
		slices.Reverse(backwards)
		t.all = sorted(t.all, byTime(slices.IsSorted(backwards)))
	}
	return t, nil
}

func (t *Table) addField(field Field) error {
	rows := len(field.Numbers) + len(field.Strings) + len(field.Times)
	kind := Number
	switch {
	case rows != max(len(field.Numbers), len(field.Strings), len(field.Times)):
		return errors.New("set only one of Numbers, Strings and Times")
	case len(t.schema.Columns) > 0 && rows != t.all.Len:
		return fmt.Errorf("it has %s where the first column has %d", phrase.Counted(int64(rows), "row"), t.all.Len)
	case slices.ContainsFunc(t.schema.Columns, func(c Column) bool { return c.Name == field.Name }):
		return errors.New("two columns have this name")
	case len(field.Times) > 0 && t.schema.HasTime():
		return errors.New("only one column can hold the times")
	case field.Walls != nil && len(field.Walls) != len(field.Times):
		return errors.New("it needs as many Walls as Times")
	case len(field.Times) > 0:
		t.all.wall = field.Walls
		kind, t.all.Time, t.schema.Time = Time, field.Times, []TimePart{{field.Name, roleStamp}}
	case len(field.Strings) > 0:
		kind = Category
	}
	if i := slices.IndexFunc(field.Numbers, func(x float64) bool { return math.IsInf(x, 0) }); i >= 0 {
		return fmt.Errorf("row %d is infinite; use NaN for a missing value", i+1)
	}
	var values Values
	switch kind {
	case Number:
		values.Numbers = field.Numbers
	case Category:
		values.Strings = field.Strings
	}
	t.schema.Columns = append(t.schema.Columns, Column{Name: field.Name, Type: kind})
	t.all.Columns, t.all.Len = append(t.all.Columns, values), rows
	return nil
}

// Collect reads all of a source into memory.
func Collect(ctx context.Context, source Source) (*Table, error) {
	if t, ok := source.(*Table); ok {
		return t, nil
	}
	var parts []*Batch
	scan := source.Scan
	if f, ok := source.(*File); ok { // whose pieces need not be joined twice
		scan = func(ctx context.Context, yield func(*Batch) error) error { return f.pieces(ctx, nil, yield) }
	}
	if err := scan(ctx, func(b *Batch) error {
		parts = append(parts, b)
		return nil
	}); err != nil {
		return nil, err
	}
	t := &Table{schema: source.Schema(), all: concatenated(parts)}
	if len(t.all.Columns) == 0 {
		t.all.Columns = make([]Values, len(t.schema.Columns))
	}
	if t.all.rows == nil || slices.ContainsFunc(t.all.rows, func(row int64) bool { return row < 0 }) {
		t.all = t.all.Slice(0, t.all.Len)
		t.all.rows = countFrom(0, t.all.Len)
	}
	t.shuffled = !slices.IsSorted(t.all.rows)
	return t, nil
}

// Schema describes the columns.
func (t *Table) Schema() *Schema { return t.schema }

// All returns every row as one batch, in time order.
func (t *Table) All() *Batch { return t.all }

// Scan yields the rows in time order.
func (t *Table) Scan(ctx context.Context, yield func(*Batch) error) error {
	return inBatches(ctx, func(piece func(*Batch) error) error { return piece(t.all) }, yield)
}
