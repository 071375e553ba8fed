package decode

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/slab"
	"github.com/mercer/mercer/table/internal/clock"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
	"github.com/mercer/mercer/table/internal/tally"
)

// A decoder turns some rows of a file into a piece. It holds what text and vectors have in common.
type decoder struct {
	*Plan
	part   *Part
	batch  *frame.Batch
	origin *frame.Origin // of the batch
	seen   *tally.Tally
	asides []frame.Aside
	cells  []columnDecoder // for each cell of a row
	keeps  bool            // some of them as written

	clock     clock.Reader
	timeAt    []int // for each part of the time, its cell in a row
	timeCells [][]byte
}

// newDecoder makes room for at most so many rows, but leaves each column to allocate its own.
func (p *Plan) newDecoder(from *Part, rows int, keep []bool) *decoder {
	d := &decoder{
		Plan:  p,
		part:  from,
		batch: &frame.Batch{Columns: make([]frame.Values, len(p.Schema.Columns))},
		seen:  tally.New(len(p.Schema.Columns)),
		cells: make([]columnDecoder, len(from.ColumnOf)),
		keeps: slices.Contains(keep, true),
	}
	d.origin = frame.OriginOf(d.batch)
	d.origin.Places = slab.Make[frame.Place](&p.Memory, rows)
	d.origin.Files = p.Files
	for i, j := range from.ColumnOf {
		d.cells[i] = d.newColumn(j, keep)
	}
	for j, has := range from.Has {
		if has {
			continue
		}
		absent := d.newColumn(j, keep)
		if absent.column.Type.HoldsNumbers() {
			absent.numbers = linalg.Filled(rows, math.NaN())
		}
		absent.allocate(&p.Memory, rows)
		d.batch.Columns[j] = absent.values()
	}
	if p.Schema.HasTime() {
		d.clock = clock.NewReader(&p.Schema, from.Comma, d.seen.Dates)
		d.timeCells = make([][]byte, len(p.TimeColumns))
		for _, j := range p.TimeColumns {
			d.timeAt = append(d.timeAt, slices.Index(from.ColumnOf, j))
		}
	}
	return d
}

func (d *decoder) newColumn(j int, keep []bool) columnDecoder {
	column := &d.Schema.Columns[j]
	return columnDecoder{
		seen:     &d.seen.Columns[j],
		column:   column,
		places:   d.origin.Places,
		keeps:    d.keeps && keep[j],
		comma:    d.part.Commas[j],
		flags:    slices.Contains(d.FlagsAsNumbers, j),
		crowded:  column.Type.HoldsStrings() && d.Crowded[j].Load(),
		declared: slices.ContainsFunc(column.Missing, func(code float64) bool { return !sense.IsCode(code) }),
	}
}

// at is one sighting on a line of the part.
func (d *decoder) at(line int64) frame.Sighting {
	return frame.Sighting{Count: 1, Place: frame.PlaceOf(d.part.Number, line)}
}

// accept makes a line the next row.
func (d *decoder) accept(line int64) {
	d.origin.Places[d.batch.Len] = frame.PlaceOf(d.part.Number, line)
	d.batch.Len++
}

// setTime gives the next row the time that timeCells spell. If they do not, it returns the index
// of the one at fault, and otherwise -1.
func (d *decoder) setTime() (bad int) {
	wall, offset, bad := d.clock.Read(d.timeCells)
	if bad >= 0 {
		return bad
	}
	if offset != 0 {
		frame.SeparateWalls(d.batch)
	}
	d.batch.Time[d.batch.Len] = wall - offset
	if d.origin.Walls != nil {
		d.origin.Walls[d.batch.Len] = wall
	}
	return -1
}

// setAside notes a row that has no time. written returns its cells.
func (d *decoder) setAside(line int64, bad int, written func(i int) []byte) {
	at := d.at(line)
	at.Column = d.TimeColumns[bad]
	at.Cell = string(d.timeCells[bad])
	d.seen.Untimed.Add(at)
	if !d.keeps {
		return
	}
	row := frame.Aside{Before: int64(d.batch.Len), Written: make([]string, len(d.Schema.Columns))}
	for i, j := range d.part.ColumnOf {
		row.Written[j] = string(written(i))
	}
	d.asides = append(d.asides, row)
}

// finish returns the rows that were read.
func (d *decoder) finish() Piece {
	d.seen.Rows = int64(d.batch.Len)
	for j, has := range d.part.Has {
		if !has {
			d.seen.Columns[j].Senses[sense.Blank] = d.seen.Rows
		}
	}
	for i, j := range d.part.ColumnOf {
		d.batch.Columns[j] = d.cells[i].values()
	}
	if d.DropsZone && d.origin.Walls != nil {
		d.batch.Time, d.origin.Walls = d.origin.Walls, nil
	}
	batch := d.batch.Slice(0, d.batch.Len)
	d.BlankCodes(batch)
	return Piece{Part: d.part.Number, Batch: batch, Seen: d.seen, Asides: d.asides, Bytes: frame.Bytes(batch)}
}
