package inmemory

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sorting"
)

// New returns a table of the fields. It keeps their slices, and copies them only if the times are out of order.
func New(fields []frame.Field) (*Table, error) {
	rows, err := frame.CheckFields(fields)
	if err != nil {
		return nil, err
	}
	t := Of(&frame.Schema{}, &frame.Batch{Len: rows})
	for _, field := range fields {
		if err := t.check(&field); err != nil {
			return nil, frame.BadField(&field, err)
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

// check refuses the values that only reading can mend.
func (t *Table) check(field *frame.Field) error {
	if len(field.Times) > 0 && t.schema.HasTime() {
		return errors.New("only one column can hold the times")
	}
	if i := slices.Index(field.Times, frame.NoTime); i >= 0 {
		return fmt.Errorf("row %d has no time", i+1)
	}
	if i := slices.IndexFunc(field.Numbers, func(x float64) bool { return math.IsInf(x, 0) }); i >= 0 {
		return fmt.Errorf("row %d is infinite; use NaN for a missing value", i+1)
	}
	return nil
}

func (t *Table) add(field *frame.Field) {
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
}
