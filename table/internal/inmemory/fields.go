package inmemory

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sorting"
)

// A Field is a named column. Exactly one of Numbers, Strings and Times is set.
type Field struct {
	Name    string
	Numbers []float64 // NaN is missing
	Strings []string  // categories; "" is missing
	Times   []int64   // Unix nanoseconds; at most one field has them
	Walls   []int64   // beside Times, what [frame.Batch.Wall] returns; nil for UTC
}

func (f *Field) rows() int { return len(f.Numbers) + len(f.Strings) + len(f.Times) }

// New returns a table of the fields. It keeps their slices, and copies them only if the times are out of order.
func New(fields []Field) (*Table, error) {
	if len(fields) == 0 {
		return nil, note.Fail(note.BadData, "a table needs at least one column")
	}
	t := Of(&frame.Schema{}, &frame.Batch{})
	for _, field := range fields {
		if err := t.check(&field); err != nil {
			return nil, note.Fail(note.BadData, "column {column:quoted}: {problem}", field.Name, err)
		}
		t.add(&field)
	}
	t.all = frame.Renumbered(t.all, 0)
	t.shuffled = !slices.IsSorted(t.all.Time)
	if t.shuffled {
		newestFirst := slices.IsSortedFunc(t.all.Time, func(a, b int64) int { return cmp.Compare(b, a) })
		t.all = sorting.Sorted(sorting.ByTime(newestFirst), t.all)
	}
	return t, nil
}

func (t *Table) check(field *Field) error {
	switch rows := field.rows(); {
	case rows != max(len(field.Numbers), len(field.Strings), len(field.Times)):
		return errors.New("set only one of Numbers, Strings and Times")
	case len(t.schema.Columns) > 0 && rows != t.all.Len:
		return fmt.Errorf("it has %s where the first column has %d", phrase.Counted(int64(rows), "row"), t.all.Len)
	case slices.ContainsFunc(t.schema.Columns, func(c frame.Column) bool { return c.Name == field.Name }):
		return errors.New("two columns have this name")
	case len(field.Times) > 0 && t.schema.HasTime():
		return errors.New("only one column can hold the times")
	case field.Walls != nil && len(field.Walls) != len(field.Times):
		return errors.New("it needs as many Walls as Times")
	}
	if i := slices.IndexFunc(field.Numbers, func(x float64) bool { return math.IsInf(x, 0) }); i >= 0 {
		return fmt.Errorf("row %d is infinite; use NaN for a missing value", i+1)
	}
	return nil
}

func (t *Table) add(field *Field) {
	column := frame.Column{Name: field.Name}
	var values frame.Values
	switch {
	case len(field.Times) > 0:
		column.Type = frame.Time
		t.schema.Time = []frame.TimePart{{Column: field.Name, Role: frame.RoleStamp}}
		t.schema.Zoned = field.Walls != nil
		t.all.Time = field.Times
		frame.OriginOf(t.all).Walls = field.Walls
	case len(field.Strings) > 0:
		column.Type = frame.Category
		values.Strings = field.Strings
	default:
		column.Type = frame.Number
		values.Numbers = field.Numbers
	}
	t.schema.Columns = append(t.schema.Columns, column)
	t.all.Columns = append(t.all.Columns, values)
	t.all.Len = field.rows()
}
