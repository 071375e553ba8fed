// Package records reads a few rows of text cells by a model's schema, strictly and without any inference.
package records

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/internal/word"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/clock"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
)

// A Reader is the one that package table describes.
type Reader struct {
	local, zoned frame.Schema // for times without a zone, and with one
	needed       []string

	// The names of the last call, with the place among them of each column, or −1, and of each part of the time.
	names         []string
	places, parts []int
}

// New returns a reader.
func New(like *frame.Schema, needed []string) *Reader {
	r := &Reader{local: *like, needed: slices.Clone(needed)}
	r.local.Columns = slices.Clone(like.Columns)
	for j := range r.local.Columns {
		r.local.Columns[j].Joined = false // these rows have been through no join
	}
	for _, part := range like.Time {
		r.needed = append(r.needed, part.Column)
	}
	r.zoned = r.local
	r.local.Zoned, r.zoned.Zoned = false, true
	return r
}

func (r *Reader) bind(names []string) error {
	if r.names != nil && slices.Equal(names, r.names) {
		return nil
	}
	given := frame.Naming(names)
	for _, name := range r.needed {
		if _, err := given.Find(name); err != nil {
			return note.Fail(note.Mismatch, "row 1: column {column:quoted} is needed, if only as a blank: {cause}", name, err)
		}
	}
	r.names, r.places, r.parts = slices.Clone(names), nil, nil
	for _, column := range r.local.Columns {
		r.places = append(r.places, frame.Index(given, column.Name))
	}
	for _, part := range r.local.Time {
		r.parts = append(r.parts, frame.Index(given, part.Column))
	}
	return nil
}

// Read returns the rows as a source of one batch, and that batch. Each row has a cell for each name.
func (r *Reader) Read(names []string, rows [][]string, comma bool) (frame.Source, *frame.Batch, error) {
	if err := r.bind(names); err != nil {
		return nil, nil, err
	}
	read := one{&r.local, &frame.Batch{Len: len(rows), Columns: make([]frame.Values, len(r.places))}}
	zoned, err := r.readTimes(read.batch, rows, comma)
	if err != nil {
		return nil, nil, err
	}
	if zoned {
		read.schema = &r.zoned
	}
	for j := range r.local.Columns {
		if err := r.readColumn(&read.batch.Columns[j], j, rows, comma); err != nil {
			return nil, nil, err
		}
	}
	if times := read.batch.Time; !slices.IsSorted(times) {
		frame.OriginOf(read.batch).Rows = frame.Count(make([]int64, len(rows)), 0)
		order := frame.Count(make([]int32, len(rows)), 0)
		slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(times[a], times[b]) })
		read.batch = frame.Take(read.batch, order)
	}
	return read, read.batch, nil
}

func badCell(row int, column, cell, problem string) error {
	return note.Fail(note.BadData, "row {row}: column {column:quoted}: {value:quoted} "+problem, row+1, column, frame.Shortened(cell))
}

func (r *Reader) readTimes(b *frame.Batch, rows [][]string, comma bool) (zoned bool, _ error) {
	if len(r.parts) == 0 {
		return false, nil
	}
	open := map[timeparse.Date]bool{}
	reader, cells, walls := clock.NewReader(&r.local, comma, open), make([][]byte, len(r.parts)), make([]int64, len(rows))
	b.Time, frame.OriginOf(b).Walls = make([]int64, len(rows)), walls
	for i, row := range rows {
		isInstant := false
		for k, place := range r.parts {
			cells[k] = []byte(strings.TrimSpace(row[place]))
			isInstant = isInstant || clock.IsInstant(cells[k], r.local.Time[k].Role)
		}
		wall, offset, bad := reader.Read(cells)
		switch first := r.local.Time[0].Column; {
		case bad >= 0:
			return false, badCell(i, r.local.Time[bad].Column, string(cells[bad]), "is no time; write it as the training log does")
		case len(open) > 0 && r.local.DateOrder == "":
			return false, badCell(i, first, string(cells[0]), "does not show which is the day and which the month; put the year first")
		case i > 0 && isInstant != zoned:
			return false, badCell(i, first, string(cells[0]), "differs from the rows before in having a zone; give all rows one, or none")
		}
		b.Time[i], walls[i], zoned = wall-offset, wall, isInstant
	}
	return zoned, nil
}

func (r *Reader) readColumn(v *frame.Values, j int, rows [][]string, comma bool) error {
	column := &r.local.Columns[j]
	switch {
	case column.Type.HoldsStrings():
		v.Strings = make([]string, len(rows))
	case column.Type.HoldsNumbers():
		v.Numbers = slices.Repeat([]float64{math.NaN()}, len(rows))
	default:
		return nil
	}
	for i := 0; i < len(rows) && r.places[j] >= 0; i++ {
		cell := strings.TrimSpace(rows[i][r.places[j]])
		if v.Numbers != nil && word.IsFlag(cell) {
			cell = word.AsNumber(cell)
		}
		meaning, x, _ := sense.Of([]byte(cell), comma)
		isCode := meaning == sense.Number && slices.Contains(column.Missing, x) ||
			slices.ContainsFunc(column.MissingWords, func(code string) bool { return strings.EqualFold(code, cell) })
		switch {
		case isCode || meaning == sense.Blank || meaning == sense.Absent:
		case v.Strings != nil:
			v.Strings[i] = word.Plain(cell)
		case meaning == sense.Word || math.IsInf(x, 0):
			return badCell(i, column.Name, cell, "is not a number; send null for a blank")
		case meaning.HasValue():
			v.Numbers[i] = x
			frame.Qualify(v, i, meaning.Qualifier(cell))
		case meaning == sense.Undetected && column.DetectionLimit != nil:
			v.Numbers[i] = frame.Halved(*column.DetectionLimit)
			frame.Qualify(v, i, frame.Below)
		case meaning == sense.Undetected && slices.Contains(r.local.Targets, column.Name):
			return badCell(i, column.Name, cell, "needs a limit, which the training log did not give; write it as in <0.05")
		}
	}
	return nil
}

// one is a source of one batch.
type one struct {
	schema *frame.Schema
	batch  *frame.Batch
}

func (o one) Schema() *frame.Schema { return o.schema }

func (o one) Scan(_ context.Context, yield func(*frame.Batch) error) error { return yield(o.batch) }
