package write

import (
	"math"
	"slices"
	"strconv"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
)

// Cells are a computed column's values for the rows of one batch. Its type says which slice is set.
type Cells struct {
	Numbers []float64 // NaN is written as a blank, or in a column of Fill leaves the cell as it was
	Flags   []bool
	Strings []string
}

// columns returns those to be written for a batch. A cell is its number if it has one, or else its
// string, or else as it was written.
func (a *Annotation) columns(b *frame.Batch) ([]frame.Values, error) {
	computed, err := a.compute(b)
	if err != nil {
		return nil, err
	}
	var columns []frame.Values
	for _, j := range a.Keep {
		values := b.Columns[j]
		if frame.Written(&values) != nil {
			values.Numbers, values.Strings = nil, nil
		}
		if k := slices.Index(a.Fill, j); k >= 0 {
			values.Numbers = overlaid(values.Numbers, computed[k].Numbers)
		}
		columns = append(columns, values)
	}
	return append(columns, computed[len(a.Fill):]...), nil
}

func (a *Annotation) compute(b *frame.Batch) (_ []frame.Values, err error) {
	var all []Cells
	if a.Compute != nil {
		if all, err = a.Compute(b); err != nil {
			return nil, err
		}
	}
	if want := len(a.Fill) + len(a.Add); len(all) != want {
		return nil, note.Fail(note.Mismatch, "{computed:column} computed where {wanted} are to be written", len(all), want)
	}
	computed := make([]frame.Values, len(all))
	for k, cells := range all {
		kind := frame.Number
		if k >= len(a.Fill) {
			kind = a.Add[k-len(a.Fill)].Type
		}
		switch {
		case kind == frame.Number && len(cells.Numbers) == b.Len:
			computed[k].Numbers = cells.Numbers
		case kind == frame.Flag && len(cells.Flags) == b.Len:
			computed[k].Strings = spelled(cells.Flags)
		case kind.HoldsStrings() && len(cells.Strings) == b.Len:
			computed[k].Strings = cells.Strings
		default:
			return nil, note.Fail(note.Mismatch, "computed column {index} does not hold {rows} cells of type {type:quoted}", k, b.Len, kind)
		}
	}
	return computed, nil
}

func spelled(flags []bool) []string {
	words := make([]string, len(flags))
	for i, set := range flags {
		words[i] = strconv.FormatBool(set)
	}
	return words
}

// overlaid returns over, with the numbers of under wherever it has none.
func overlaid(under, over []float64) []float64 {
	if under == nil {
		return over
	}
	both := slices.Clone(over)
	for i, x := range both {
		if math.IsNaN(x) {
			both[i] = under[i]
		}
	}
	return both
}
