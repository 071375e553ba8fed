package table

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/slab"
	"github.com/mercer/mercer/internal/timeparse"
)

// A decoder turns a piece of a file into a batch, and tallies what it sees. It holds what text and
// vectors have in common.
type decoder struct {
	*plan
	part  *part
	batch *Batch
	seen  *tally
	cells []columnDecoder // for each cell of a row
	keeps bool            // some of them as written

	clock     clock
	timeAt    []int // for each part of the time, its cell in a row
	timeCells [][]byte
}

// newDecoder makes room for at most so many rows, but leaves each column to allocate its own.
func (p *plan) newDecoder(from *part, rows int, keep []bool) *decoder {
	d := &decoder{plan: p, part: from, seen: newTally(len(p.schema.Columns)), keeps: slices.Contains(keep, true)}
	d.batch = &Batch{Columns: make([]Values, len(p.schema.Columns)), places: slab.Make[place](&p.memory, rows), files: p.files}
	columnDecoderOf := func(j int) columnDecoder {
		column := &p.schema.Columns[j]
		return columnDecoder{
			columnTally: &d.seen.columns[j], column: column, places: d.batch.places, keeps: d.keeps && keep[j], comma: from.commas[j],
			crowded:  column.Type.HoldsStrings() && p.crowded[j].Load(),
			declared: slices.ContainsFunc(column.Missing, func(code float64) bool { return !isConventional(code) }),
		}
	}
	d.cells = make([]columnDecoder, len(from.columnOf))
	for i, j := range from.columnOf {
		d.cells[i] = columnDecoderOf(j)
	}
	for j, has := range from.has {
		if !has {
			absent := columnDecoderOf(j)
			if absent.column.Type.HoldsNumbers() {
				absent.Numbers = linalg.Filled(rows, math.NaN())
			}
			absent.allocate(&p.memory, rows)
			d.batch.Columns[j] = absent.Values
		}
	}
	if p.schema.HasTime() {
		d.timeCells = make([][]byte, len(p.timeColumns))
		d.clock = clock{parts: p.schema.Time, order: timeparse.Order(p.schema.DateOrder), comma: from.comma, dates: d.seen.dates}
		for _, j := range p.timeColumns {
			d.timeAt = append(d.timeAt, slices.Index(from.columnOf, j))
		}
	}
	return d
}

// setTime gives the next row the time that timeCells spell. If they do not, it returns the index
// of the one at fault, and otherwise -1.
func (d *decoder) setTime() (bad int) {
	wall, offset, bad := d.clock.read(d.timeCells)
	if b := d.batch; bad < 0 {
		if b.wall == nil && offset != 0 {
			b.wall = slices.Clone(b.Time)
		}
		if b.Time[b.Len] = wall - offset; b.wall != nil {
			b.wall[b.Len] = wall
		}
	}
	return bad
}

// setAside notes a row that has no time. written returns its cells.
func (d *decoder) setAside(at sighting, bad int, written func(i int) []byte) {
	at.column, at.cell = d.timeColumns[bad], string(d.timeCells[bad])
	if d.seen.untimed.add(at); !d.keeps {
		return
	}
	row := aside{int64(d.batch.Len), make([]string, len(d.schema.Columns))}
	for i, j := range d.part.columnOf {
		row.written[j] = string(written(i))
	}
	d.seen.asides = append(d.seen.asides, row)
}

// finish returns the rows that were read.
func (d *decoder) finish() *Batch {
	d.seen.rows = int64(d.batch.Len)
	for j, has := range d.part.has {
		if !has {
			d.seen.columns[j].senses[senseBlank] = d.seen.rows
		}
	}
	for i, j := range d.part.columnOf {
		d.batch.Columns[j] = d.cells[i].Values
	}
	batch := d.batch.Slice(0, d.batch.Len)
	blankCodes(batch, &d.schema)
	return batch
}
