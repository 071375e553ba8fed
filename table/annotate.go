package table

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/internal/tableformat"
)

// An Annotation says what [Annotate] writes.
type Annotation struct {
	// KeepAll copies every column, and in text the dialect, titles and units too. Otherwise Keep lists the columns to
	// copy, by their indices in the schema.
	KeepAll bool
	Keep    []int
	// Fill lists copied columns of numbers in which Compute may replace cells.
	Fill []int
	// Add lists the new columns, of type [Number], [Flag] or [Category]. A name that is taken gets
	// a number at its end.
	Add []Column
	// Compute is called with each batch, in time order. It returns the cells for each column of
	// Fill and then of Add, and must not change them afterwards. It may be nil if there are none.
	Compute func(*Batch) ([]Cells, error)
}

// Cells are a computed column's values for the rows of one batch. Its type says which slice is set.
type Cells struct {
	Numbers []float64 // NaN is written as a blank, or in a column of Fill leaves the cell as it was
	Flags   []bool
	Strings []string
}

// Annotate writes one row for each row of the source, in the order of the input: copied cells as
// they were written, then computed ones. The rows of a [Stream] are written as they arrive.
// A row that was left out for want of a readable time is copied too, with no computed cells.
func Annotate(ctx context.Context, source Source, to Destination, a Annotation) error {
	schema := source.Schema()
	if a.KeepAll {
		a.Keep = make([]int, len(schema.Columns))
		for j := range a.Keep {
			a.Keep[j] = j
		}
	}
	if err := a.check(schema); err != nil {
		return err
	}
	keep := make([]bool, len(schema.Columns))
	for _, j := range a.Keep {
		keep[j] = true
	}
	format, _, _ := tableformat.Named(to.Path)
	t := transcribe(source, request{keep, format == tableformat.Text})
	return to.write(ctx, a.layout(schema, t), func(yield func(*Batch) error) error {
		computed := func(each func(*Batch) error) error { return a.scan(ctx, t, each) }
		place := func(b *Batch) error { return a.interleave(t, b, yield) }
		var err error
		if t.shuffled {
			err = reordered(ctx, byInput, t.memory, computed, place)
		} else {
			err = computed(place)
		}
		if err != nil {
			return err
		}
		return a.interleave(t, &Batch{}, yield)
	})
}

// interleave yields the batch with the asides that belong among its rows, or if it is empty with
// all that are left.
func (a *Annotation) interleave(t *transcript, b *Batch, yield func(*Batch) error) error {
	for len(t.asides) > 0 {
		next := t.asides[0]
		above, _ := slices.BinarySearch(b.rows, next.before)
		if above == b.Len && b.Len > 0 {
			break
		}
		row := &Batch{Len: 1, Columns: slices.Repeat([]Values{{written: []string{""}}}, len(a.Keep)+len(a.Add))}
		for k, j := range a.Keep {
			if j < len(next.written) {
				row.Columns[k].written = next.written[j : j+1]
			}
		}
		for _, piece := range []*Batch{b.Slice(0, above), row} {
			if err := yield(piece); err != nil {
				return err
			}
		}
		b, t.asides = b.Slice(above, b.Len), t.asides[1:]
	}
	return yield(b)
}

func (a *Annotation) check(schema *Schema) error {
	for _, j := range a.Keep {
		if j < 0 || j >= len(schema.Columns) {
			return fmt.Errorf("there is no column %d to copy", j)
		}
	}
	for _, j := range a.Fill {
		if !slices.Contains(a.Keep, j) || !schema.Columns[j].Type.HoldsNumbers() {
			return fmt.Errorf("column %d cannot be filled, as it is not a copied column of numbers", j)
		}
	}
	return nil
}

// layout describes the columns of the batches that scan yields.
func (a *Annotation) layout(schema *Schema, t *transcript) *layout {
	l := &layout{from: t, dialect: dialect{delimiter: ','}}
	if a.KeepAll {
		l.dialect, l.titles, l.units = t.dialect, t.heading.titles, t.heading.units
	}
	var names []string
	for _, j := range a.Keep {
		column := t.columns[j]
		if slices.Contains(a.Fill, j) {
			column.stored = tableformat.Float
		}
		if !a.KeepAll {
			column.heading = nil
		}
		l.columns, names = append(l.columns, column), append(names, schema.Columns[j].Name)
	}
	for _, column := range a.Add {
		l.columns, names = append(l.columns, newOutputColumn(column)), append(names, column.Name)
	}
	for k, name := range distinctNames(names) {
		l.columns[k].name = name
	}
	return l
}

// scan yields the rows to be written, in time order. A cell is its number if it has one, or else
// its string, or else as it was written.
func (a *Annotation) scan(ctx context.Context, t *transcript, yield func(*Batch) error) error {
	var last, count int64
	return t.scan(ctx, func(b *Batch) error {
		computed, err := a.compute(b)
		if err != nil {
			return err
		}
		out := &Batch{Len: b.Len, Time: b.Time, wall: b.wall, rows: make([]int64, b.Len), places: make([]place, b.Len)}
		for i := range b.Len {
			switch count++; {
			case b.Row(i) >= 0:
				out.rows[i] = b.Row(i)
			case t.newestFirst: // an inserted row goes beside the next in time of its series
				out.rows[i], out.places[i] = ^b.rows[i], math.MaxInt64-count
			case t.shuffled:
				out.rows[i], out.places[i] = ^b.rows[i], math.MinInt64+count
			default:
				out.rows[i] = last
			}
			last = out.rows[i]
		}
		for _, j := range a.Keep {
			values := b.Columns[j]
			if values.written != nil {
				values = Values{written: values.written}
			}
			if k := slices.Index(a.Fill, j); k >= 0 {
				values.Numbers = overlaid(values.Numbers, computed[k].Numbers)
			}
			out.Columns = append(out.Columns, values)
		}
		out.Columns = append(out.Columns, computed[len(a.Fill):]...)
		return yield(out)
	})
}

func (a *Annotation) compute(b *Batch) ([]Values, error) {
	var all []Cells
	if a.Compute != nil {
		var err error
		if all, err = a.Compute(b); err != nil {
			return nil, err
		}
	}
	if want := len(a.Fill) + len(a.Add); len(all) != want {
		return nil, fmt.Errorf("%s computed where %d are to be written", phrase.Counted(int64(len(all)), "column"), want)
	}
	computed := make([]Values, len(all))
	for k, cells := range all {
		kind := Number
		if k >= len(a.Fill) {
			kind = a.Add[k-len(a.Fill)].Type
		}
		switch v := &computed[k]; {
		case kind == Number && len(cells.Numbers) == b.Len:
			v.Numbers = cells.Numbers
		case kind == Flag && len(cells.Flags) == b.Len:
			v.Strings = linalg.Filled(b.Len, "false")
			for i, set := range cells.Flags {
				if set {
					v.Strings[i] = "true"
				}
			}
		case kind.HoldsStrings() && len(cells.Strings) == b.Len:
			v.Strings = cells.Strings
		default:
			return nil, fmt.Errorf("computed column %d does not hold %d cells of type %q", k, b.Len, kind)
		}
	}
	return computed, nil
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
