package features

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/exclude"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A Decoder turns the batches of one table into raw rows.
type Decoder struct {
	*Reader
	// InputColumns and GroupColumn, which is −1 for none, are places in the table.
	InputColumns []int
	GroupColumn  int
	Exclusion    *exclude.Rules

	tile  rows        // the inputs of a few rows
	codes [][]float64 // that stand for a blank in each input; it may be nil
}

// NewDecoder finds the plan's columns in a table, whose rows are excluded by the conditions.
// It goes on from the memory, and changes it.
func NewDecoder(plan *Plan, memory *Memory, schema *table.Schema, conditions []string) (*Decoder, error) {
	d := &Decoder{Reader: NewReader(plan, memory), GroupColumn: -1}
	d.local = !schema.Zoned
	columns := NewFinder(schema)
	for _, input := range plan.Inputs {
		j, err := columns.Find(input.Name)
		if err != nil {
			return nil, note.Fail(note.Mismatch, "the model needs the input {column:quoted}: {cause}", input.Name, err)
		}
		kind := schema.Columns[j].Type
		if kind != table.Empty && (kind == table.Time || kind.HoldsStrings() && input.Levels == nil) {
			return nil, note.Fail(note.Mismatch, "column {column:quoted} has the type {type}, unlike in the model's training rows", input.Name, string(kind))
		}
		d.InputColumns = append(d.InputColumns, j)
	}
	var err error
	if plan.Group != "" {
		if d.GroupColumn, err = schema.Find(plan.Group); err != nil {
			return nil, note.Fail(note.Mismatch, "the model needs the group {column:quoted}: {cause}", plan.Group, err)
		}
	}
	if len(conditions) > 0 {
		d.Exclusion, err = exclude.Parse(schema, conditions)
	}
	return d, err
}

// BlankCodes makes the training log's missing-value codes blanks, also in a table that was not opened like that log.
func (d *Decoder) BlankCodes(trained *table.Schema) {
	for _, column := range trained.Columns {
		if column.Missing == nil {
			continue
		}
		if d.codes == nil {
			d.codes = make([][]float64, len(d.Plan.Inputs))
		}
		if j := slices.IndexFunc(d.Plan.Inputs, func(input Input) bool { return input.Name == column.Name }); j >= 0 {
			d.codes[j] = column.Missing
		}
	}
}

// Grouping returns a function that numbers the series of a batch's rows, taken in turn.
func (d *Decoder) Grouping(b *table.Batch) func(i int) int {
	series := -1
	if d.GroupColumn < 0 {
		return func(int) int {
			if series < 0 {
				series = d.SeriesOf("")
			}
			return series
		}
	}
	column := b.Columns[d.GroupColumn]
	return func(i int) int {
		if series < 0 || column.Numbers == nil || column.Numbers[i] != column.Numbers[i-1] {
			series = d.SeriesOf(column.Word(i))
		}
		return series
	}
}

// tileRows is how many rows are copied column by column, while they stay in cache.
const tileRows = 128

// Rows returns a function that gives the raw rows of a batch in turn. Each lasts until the next.
func (d *Decoder) Rows(b *table.Batch) func() *Raw {
	d.tile.Resize(min(tileRows, b.Len), len(d.InputColumns))
	marks, seriesOf := d.Exclusion.Mark(b), d.Grouping(b)
	timed := d.Plan.Timed && b.Time != nil
	var raw Raw
	i := 0
	return func() *Raw {
		if i%tileRows == 0 {
			d.copyInputs(b, i, min(i+tileRows, b.Len))
		}
		excluded := marks != nil && marks[i]
		if timed {
			raw.Stamp = d.Stamp(seriesOf(i), b.Time[i], b.Wall(i), excluded)
		} else {
			raw.Stamp = d.StampNext(seriesOf(i), excluded)
		}
		raw.Inputs = d.tile.Row(i % tileRows)
		i++
		return &raw
	}
}

func (d *Decoder) copyInputs(b *table.Batch, lo, hi int) {
	width := d.tile.Stride
	for j, index := range d.InputColumns {
		column, cells := &b.Columns[index], d.tile.Data[j:]
		if d.Plan.Inputs[j].Levels != nil {
			for i := range hi - lo {
				cells[i*width] = d.Level(j, column.Word(lo+i))
			}
			continue
		}
		for i, x := range column.Numbers[lo:hi] {
			cells[i*width] = x
		}
		if d.codes == nil || d.codes[j] == nil {
			continue
		}
		for i, x := range column.Numbers[lo:hi] {
			if slices.Contains(d.codes[j], x) {
				cells[i*width] = math.NaN()
			}
		}
	}
}

// A Row is the one that a decoder is on.
type Row struct {
	*Raw
	Flags Flags
	Batch *table.Batch
	Index int // in the batch
}

// Each returns what a scan does with a batch: it advances through the rows, and visits each.
func (d *Decoder) Each(visit func(Row) error) func(*table.Batch) error {
	return func(b *table.Batch) error {
		next := d.Rows(b)
		for i := range b.Len {
			raw := next()
			if err := visit(Row{raw, d.Advance(raw), b, i}); err != nil {
				return err
			}
		}
		return nil
	}
}
