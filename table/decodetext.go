package table

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/slab"
	"github.com/mercer/mercer/internal/tableformat"
)

// A textScratch is the memory that decoding a chunk needs only for a while.
type textScratch struct {
	grid  delimited.Grid
	cells []numparse.Cell
}

var textScratches = sync.Pool{New: func() any { return new(textScratch) }}

// decode reads a chunk of a part: first its rows and their times, then a column at a time, which
// keeps the loops tight. It keeps as written the columns that keep marks, if there are any.
func (p *plan) decode(from *part, chunk delimited.Chunk, keep []bool) (*Batch, *tally, error) {
	chunk.Text = tableformat.AsUTF8(chunk.Text)
	scratch, width := textScratches.Get().(*textScratch), len(from.columnOf)
	defer textScratches.Put(scratch)
	grid := &scratch.grid
	if grid.Cut(chunk.Text, from.delimiter, width) {
		if d := p.newTextDecoder(from, grid.Rows, keep); d.readGrid(grid, chunk.Line) {
			cells := slices.Grow(scratch.cells, grid.Rows)[:grid.Rows]
			scratch.cells = cells[:0]
			d.readColumns(chunk.Text, func(i int) []numparse.Cell {
				for row := range cells {
					cells[row] = cellAt(grid.Span(row, i))
				}
				return cells
			})
			return d.finish(), d.seen, nil
		}
	}
	rows := bytes.Count(chunk.Text, []byte("\n")) + 1
	scratch.cells = slices.Grow(scratch.cells, rows*width)
	d, cells := p.newTextDecoder(from, rows, keep), scratch.cells[:rows*width]
	if err := d.readRecords(chunk, cells, rows); err != nil {
		return nil, nil, err
	}
	d.readColumns(chunk.Text, func(i int) []numparse.Cell { return cells[i*rows:][:d.batch.Len] })
	return d.finish(), d.seen, nil
}

func (p *plan) newTextDecoder(from *part, rows int, keep []bool) *decoder {
	d := p.newDecoder(from, rows, keep)
	if d.timeAt != nil {
		d.batch.Time = slab.Make[int64](&p.memory, rows)
	}
	return d
}

func cellAt(span delimited.Span) numparse.Cell {
	return numparse.Cell{Start: uint32(span.Lo), Length: uint32(span.Hi - span.Lo)}
}

// readGrid reads the times. It gives up at a line that may be no row, or that has no time.
func (d *decoder) readGrid(grid *delimited.Grid, line int64) bool {
	for row := range grid.Rows {
		raw := func(i int) []byte { return grid.Raw(row, i) }
		first, blanks := raw(0), 0
		for (len(first) == 0 || first[0]-'#' > 'z'-'#') && blanks < len(d.cells) && len(delimited.Clean(raw(blanks))) == 0 {
			blanks++
		}
		if blanks == len(d.cells) || isComment(first) || d.part.isName(0, first) {
			return false
		}
		if d.timeAt != nil && d.readTime(raw) >= 0 {
			return false
		}
		d.batch.places[row] = placeOf(d.part.number, line+int64(row))
		d.batch.Len++
	}
	return true
}

// readTime is setTime for a row of text, whose cells raw returns. It accepts any row of a log without times.
func (d *decoder) readTime(raw func(i int) []byte) (bad int) {
	if d.timeAt == nil {
		return -1
	}
	for k, i := range d.timeAt {
		d.timeCells[k] = delimited.Clean(raw(i))
	}
	return d.setTime()
}

func (d *decoder) readColumns(text []byte, cellsOf func(i int) []numparse.Cell) {
	kept := 0
	for i := range d.cells {
		if d.cells[i].keeps {
			kept++
		}
	}
	var whole string
	if kept > 2 { // and not just a time or a group
		whole = string(text)
	}
	for i := range d.cells {
		c := &d.cells[i]
		if c.allocate(&d.memory, d.batch.Len); c.column.Type == Time && !c.keeps {
			continue
		}
		cells := cellsOf(i)
		if c.keeps {
			copyCells(c.written, cells, text, whole)
		}
		if c.column.Type.HoldsNumbers() {
			c.readNumbers(text, cells)
		}
		for row := range c.Strings {
			c.readWord(row, delimited.Clean(text[cells[row].Start:][:cells[row].Length]))
		}
	}
}

// copyCells cuts the cells out of the whole text as a string, or if that is "" out of a copy of them alone.
func copyCells(to []string, cells []numparse.Cell, text []byte, whole string) {
	if whole != "" {
		for row, cell := range cells {
			to[row] = whole[cell.Start:][:cell.Length]
		}
		return
	}
	size := 0
	for _, cell := range cells {
		size += int(cell.Length)
	}
	var copies strings.Builder
	copies.Grow(size)
	for row, cell := range cells {
		copies.Write(text[cell.Start:][:cell.Length])
		to[row] = copies.String()[copies.Len()-int(cell.Length):]
	}
}

func (c *columnDecoder) readNumbers(text []byte, cells []numparse.Cell) {
	for row := 0; row < len(cells); row++ {
		count := 0
		if cells[row].Length > 9 {
			count = numparse.Longs(c.Numbers[row:], text, cells[row:], &c.marks)
		} else if cells[row].Length > 0 && !c.comma {
			count = numparse.Shorts(c.Numbers[row:], text, cells[row:], &c.marks)
		}
		if c.senses[senseNumber] += int64(count); count > 0 {
			row += count - 1
			continue
		}
		if cells[row].Length == 0 {
			c.Numbers[row] = math.NaN()
			c.senses[senseBlank]++
		} else {
			c.readNumber(row, text[cells[row].Start:][:cells[row].Length])
		}
	}
	c.noteRange(c.Numbers)
}
