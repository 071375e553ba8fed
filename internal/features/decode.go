package features

import (
	"context"
	"fmt"
	"math"

	"github.com/mercer/mercer/internal/exclude"
	"github.com/mercer/mercer/table"
)

// A Decoder turns the batches of one table into raw rows.
type Decoder struct {
	*Reader
	// Each passes the rows for which IsOld holds to Seen, and no further. Either may be nil.
	IsOld func(raw []float64) bool
	Seen  func(b *table.Batch, i int, raw []float64) error

	inputs        []int
	group, weight int // −1 for none
	exclusion     *exclude.Rules
	raws          rows
}

// Bind finds the plan's columns in a table. Conditions are what the table's rows are excluded by.
func (r *Reader) Bind(schema *table.Schema, conditions []string) (*Decoder, error) {
	d := &Decoder{Reader: r, group: -1, weight: -1}
	for _, input := range r.Plan.Inputs {
		j, err := schema.Find(input.Name)
		if err != nil {
			return nil, fmt.Errorf("the model needs the input %q: %w", input.Name, err)
		}
		if kind := schema.Columns[j].Type; kind != table.Empty && (kind == table.Time || kind.HoldsStrings() != (input.Levels != nil)) {
			return nil, fmt.Errorf("column %q has the type %s, unlike in the model's training rows", input.Name, kind)
		}
		d.inputs = append(d.inputs, j)
	}
	var err error
	if r.Plan.Group != "" {
		if d.group, err = schema.Find(r.Plan.Group); err != nil {
			return nil, fmt.Errorf("the model needs the group %q: %w", r.Plan.Group, err)
		}
	}
	if j, err := schema.Find(r.Plan.Weight); err == nil && r.Plan.Weight != "" {
		d.weight = j
	}
	if len(conditions) > 0 {
		d.exclusion, err = exclude.Parse(schema, conditions)
	}
	return d, err
}

// GroupColumn is the index of the group's column, or −1.
func (d *Decoder) GroupColumn() int { return d.group }

// Excluded marks the rows of a batch that are. It returns nil if none is.
func (d *Decoder) Excluded(b *table.Batch) []bool { return d.exclusion.Mark(b) }

// A grouping numbers the series of a batch's rows.
func (r *Reader) grouping(b *table.Batch, group int) func(i int) int {
	series := -1
	return func(i int) int {
		if group < 0 {
			if series < 0 {
				series = r.SeriesOf("")
			}
		} else if column := b.Columns[group]; series < 0 || column.Numbers == nil || column.Numbers[i] != column.Numbers[i-1] {
			series = r.SeriesOf(column.Word(i))
		}
		return series
	}
}

func (r *Reader) stamp(raw []float64, series int, b *table.Batch, i int, excluded bool) {
	if r.Plan.Timed && b.Time != nil {
		r.Stamp(raw, series, b.Time[i], b.Wall(i), excluded)
	} else {
		r.StampNext(raw, series, excluded)
	}
}

// Rows returns a function that gives the raw rows of a batch in turn. Each lasts until the next.
func (d *Decoder) Rows(b *table.Batch) func() []float64 {
	tile := min(128, max(1, b.Len)) // rows that are copied column by column, while they stay in cache
	d.raws.Resize(tile, d.Plan.RawWidth())
	excluded, seriesOf, i, first := d.exclusion.Mark(b), d.grouping(b, d.group), 0, -tile
	return func() []float64 {
		if i == first+tile {
			first = i
			d.copyInputs(b, i, min(i+tile, b.Len))
		}
		raw := d.raws.Row(i - first)
		d.stamp(raw, seriesOf(i), b, i, excluded != nil && excluded[i])
		i++
		return raw
	}
}

func (d *Decoder) copyInputs(b *table.Batch, lo, hi int) {
	width := d.raws.Stride
	for j, index := range d.inputs {
		column, cells := &b.Columns[index], d.raws.Data[firstInput+j:]
		if column.Strings != nil {
			for i, word := range column.Strings[lo:hi] {
				cells[i*width] = d.Level(j, word)
			}
			continue
		}
		for i, x := range column.Numbers[lo:hi] {
			cells[i*width] = x
		}
	}
}

// Weight returns a row's weight. A blank one is 1 on an unlabelled row.
func (d *Decoder) Weight(b *table.Batch, i int, labelled bool) (float64, error) {
	if d.weight < 0 {
		return 1, nil
	}
	w := b.Columns[d.weight].Numbers[i]
	switch {
	case math.IsNaN(w) && !labelled:
		return 1, nil
	case w > 1e100:
		return 0, fmt.Errorf("%s: column %q: a weight above 1e100 is too large; only their ratios matter", b.Where(i), d.Plan.Weight)
	case !(w >= 0):
		return 0, fmt.Errorf("%s: column %q: a labelled row's weight is blank or negative; give 0 or more", b.Where(i), d.Plan.Weight)
	}
	return w, nil
}

// Each advances through a table, and calls visit after each row.
func (d *Decoder) Each(ctx context.Context, source table.Source, visit func(b *table.Batch, i int, raw []float64, flags Flags) error) error {
	return source.Scan(ctx, func(b *table.Batch) error {
		next := d.Rows(b)
		for i := range b.Len {
			var err error
			if raw := next(); d.IsOld == nil || !d.IsOld(raw) {
				err = visit(b, i, raw, d.Advance(raw))
			} else if d.Seen != nil {
				err = d.Seen(b, i, raw)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
