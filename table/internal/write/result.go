package write

import (
	"context"
	"slices"

	"github.com/mercer/mercer/table/internal/frame"
)

// A Result is an annotated table in memory.
type Result struct {
	// ComputedOnly, which the caller sets, leaves out the source's columns but for those to fill.
	ComputedOnly bool

	Columns []frame.Column
	Dropped []string     // the names of the source's columns that the annotation drops
	All     *frame.Batch // every row, in time order; flags are the strings "true" and "false"
	Rows    []int64      // where each stands in a source that was read from fields, from 0
}

func (a *Annotation) collect(ctx context.Context, source frame.Source, into *Result) error {
	schema, copied := source.Schema(), a.Keep
	if into.ComputedOnly {
		copied = a.Fill
	}
	into.describe(schema, a, copied)
	var parts []*frame.Batch
	err := source.Scan(ctx, func(b *frame.Batch) error {
		computed, err := a.compute(b)
		if err != nil {
			return err
		}
		part := b.Slice(0, b.Len)
		part.Columns = nil
		for _, j := range copied {
			values := frame.Values{Numbers: b.Columns[j].Numbers, Strings: b.Columns[j].Strings}
			if k := slices.Index(a.Fill, j); k >= 0 {
				values.Numbers = overlaid(values.Numbers, computed[k].Numbers)
			}
			part.Columns = append(part.Columns, values)
		}
		part.Columns = append(part.Columns, computed[len(a.Fill):]...)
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
func (r *Result) describe(schema *frame.Schema, a *Annotation, copied []int) {
	var names []string
	for _, j := range a.Keep {
		names = append(names, schema.Columns[j].Name)
	}
	for _, column := range a.Add {
		names = append(names, column.Name)
	}
	r.Columns, r.Dropped = nil, nil
	for _, j := range copied {
		r.Columns = append(r.Columns, schema.Columns[j])
	}
	for k, name := range frame.DistinctNames(names)[len(a.Keep):] {
		r.Columns = append(r.Columns, frame.Column{Name: name, Type: a.Add[k].Type})
	}
	for _, j := range a.Drop {
		r.Dropped = append(r.Dropped, schema.Columns[j].Name)
	}
}
