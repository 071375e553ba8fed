package decode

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
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
)

// A textScratch is the memory that decoding a chunk needs only for a while.
type textScratch struct {
	grid  delimited.Grid
	cells []numparse.Cell
}

var textScratches = sync.Pool{New: func() any { return new(textScratch) }}

func (s *textScratch) makeCells(n int) []numparse.Cell {
	s.cells = slices.Grow(s.cells, n)
	return s.cells[:n]
}

// Decode reads a chunk of a part: first its rows and their times, then a column at a time, which
// keeps the loops tight. It keeps as written the columns that keep marks, which may be nil.
func (p *Plan) Decode(from *Part, chunk delimited.Chunk, keep []bool) (Piece, error) {
	chunk.Text = tableformat.AsUTF8(chunk.Text)
	scratch := textScratches.Get().(*textScratch)
	defer textScratches.Put(scratch)
	if piece, ok := p.decodeGrid(from, chunk, keep, scratch); ok {
		return piece, nil
	}
	rows := bytes.Count(chunk.Text, []byte("\n")) + 1
	cells := scratch.makeCells(rows * len(from.ColumnOf))
	d := p.newTextDecoder(from, rows, keep)
	if err := d.readRecords(chunk, cells, rows); err != nil {
		return Piece{}, err
	}
	d.readColumns(chunk.Text, func(i int) []numparse.Cell { return cells[i*rows:][:d.batch.Len] })
	return d.finish(), nil
}

// decodeGrid is the fast way for a chunk whose every line is a row.
func (p *Plan) decodeGrid(from *Part, chunk delimited.Chunk, keep []bool, scratch *textScratch) (Piece, bool) {
	grid := &scratch.grid
	if !grid.Cut(chunk.Text, from.Delimiter, len(from.ColumnOf)) {
		return Piece{}, false
	}
	d := p.newTextDecoder(from, grid.Rows, keep)
	if !d.readGrid(grid, chunk.Line) {
		return Piece{}, false
	}
	cells := scratch.makeCells(grid.Rows)
	d.readColumns(chunk.Text, func(i int) []numparse.Cell {
		for row := range cells {
			cells[row] = cellAt(grid.Span(row, i))
		}
		return cells
	})
	return d.finish(), true
}

func (p *Plan) newTextDecoder(from *Part, rows int, keep []bool) *decoder {
	d := p.newDecoder(from, rows, keep)
	if d.timeAt != nil {
		d.batch.Time = slab.Make[int64](&p.Memory, rows)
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
		first := raw(0)
		startsPlainly := len(first) > 0 && delimited.IsPlain(first[0])
		if !startsPlainly && d.isBlank(grid, row) || sense.StartsComment(first) || d.part.IsName(0, first) {
			return false
		}
		if d.timeAt != nil && d.readTime(raw) >= 0 {
			return false
		}
		d.accept(line + int64(row))
	}
	return true
}

func (d *decoder) isBlank(grid *delimited.Grid, row int) bool {
	for i := range d.cells {
		if len(delimited.Clean(grid.Raw(row, i))) > 0 {
			return false
		}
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

// fewKept is a time and a group. More columns than that are cut from one copy of the whole text.
const fewKept = 2

func (d *decoder) readColumns(text []byte, cellsOf func(i int) []numparse.Cell) {
	kept := 0
	for i := range d.cells {
		if d.cells[i].keeps {
			kept++
		}
	}
	var whole string
	if kept > fewKept {
		whole = string(text)
	}
	for i := range d.cells {
		c := &d.cells[i]
		c.allocate(&d.Memory, d.batch.Len)
		if c.column.Type == frame.Time && !c.keeps {
			continue
		}
		cells := cellsOf(i)
		if c.keeps {
			copyCells(c.written, cells, text, whole)
		}
		if c.column.Type.HoldsNumbers() {
			c.readNumbers(text, cells)
		}
		for row := range c.strings {
			c.readWord(row, delimited.Clean(cells[row].In(text)))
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
		copies.Write(cell.In(text))
		to[row] = copies.String()[copies.Len()-int(cell.Length):]
	}
}

// readNumbers takes runs of plain numbers at once, and the cells between them one by one.
func (c *columnDecoder) readNumbers(text []byte, cells []numparse.Cell) {
	for row := 0; row < len(cells); {
		length := cells[row].Length
		count := 0
		if length > numparse.LongestShort {
			count = numparse.Longs(c.numbers[row:], text, cells[row:], &c.seen.Marks)
		} else if length > 0 && !c.comma {
			count = numparse.Shorts(c.numbers[row:], text, cells[row:], &c.seen.Marks)
		}
		switch {
		case count > 0:
			c.seen.Senses[sense.Number] += int64(count)
		case length == 0:
			c.numbers[row] = math.NaN()
			c.seen.Senses[sense.Blank]++
		default:
			c.readNumber(row, cells[row].In(text))
		}
		row += max(1, count)
	}
	c.noteRange()
}
