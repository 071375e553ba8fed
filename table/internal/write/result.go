package write

import (
	"context"
	"slices"

	"github.com/mercer/mercer/table/internal/frame"
)

// A Result is an annotated table in memory.
type Result struct {
	// ComputedOnly, which the caller sets, spares the copies of the source's own cells. A column
	// of Fill then has NaN wherever it keeps its cell.
	ComputedOnly bool

	Columns []frame.Column
	Dropped []string     // the names of the source's columns that the annotation drops
	All     *frame.Batch // every row, in time order; flags are the strings "true" and "false"
	Rows    []int64      // where each stands in a source that was read from fields, from 0
}

func (a *Annotation) collect(ctx context.Context, source frame.Source, into *Result) error {
	into.describe(source.Schema(), a)
	var parts []*frame.Batch
	err := source.Scan(ctx, func(b *frame.Batch) error {
		computed, err := a.compute(b)
		if err != nil {
			return err
		}
		part := b.Slice(0, b.Len)
		part.Columns = computed
		if !into.ComputedOnly {
			part.Columns = append(a.copies(b, computed), computed[len(a.Fill):]...)
		}
		parts = append(parts, part)
		return nil
	})
	if err != nil {
		return err
	}
	into.All = frame.Concat(parts)
	if len(parts) == 0 {
		into.All.Columns = make([]frame.Values, len(into.Columns))
	}
	origin := frame.OriginOf(into.All)
	into.Rows = origin.Rows
	if origin.Places != nil { // which also count the rows that had no time
		into.Rows = make([]int64, into.All.Len)
		for i, place := range origin.Places {
			into.Rows[i] = place.Line() - 1
		}
	}
	return nil
}

// describe names the columns as a file would have them.
func (r *Result) describe(schema *frame.Schema, a *Annotation) {
	var all []frame.Column
	for _, j := range a.Keep {
		all = append(all, schema.Columns[j])
	}
	all = append(all, a.Add...)
	names := make([]string, len(all))
	for k, column := range all {
		names[k] = column.Name
	}
	for k, name := range frame.DistinctNames(names) {
		all[k].Name = name
	}
	r.Columns, r.Dropped = all, nil
	if r.ComputedOnly {
		r.Columns = nil
		for _, j := range a.Fill {
			r.Columns = append(r.Columns, schema.Columns[j])
		}
		r.Columns = append(r.Columns, all[len(a.Keep):]...)
	}
	for _, j := range a.Drop {
		r.Dropped = append(r.Dropped, schema.Columns[j].Name)
	}
}

// copies returns the values of the columns to keep, with the computed cells of those to fill.
func (a *Annotation) copies(b *frame.Batch, computed []frame.Values) (columns []frame.Values) {
	for _, j := range a.Keep {
		values := frame.Values{Numbers: b.Columns[j].Numbers, Strings: b.Columns[j].Strings}
		if k := slices.Index(a.Fill, j); k >= 0 {
			values.Numbers = overlaid(values.Numbers, computed[k].Numbers)
		}
		columns = append(columns, values)
	}
	return columns
}
