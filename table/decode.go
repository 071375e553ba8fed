package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/internal/timeparse"
)

// A decoder turns one chunk of a file into a batch, and tallies what it sees.
type decoder struct {
	*plan
	part    *part
	records *delimited.Records
	text    string // of the chunk, if cells are kept as written
	batch   *Batch
	seen    *tally
	cells   []columnDecoder // for each cell of a row

	clock     clock
	timeAt    []int // for each part of the time, its cell in a row
	timeCells [][]byte
}

// A columnDecoder is the state of one column, side by side for the inner loop.
type columnDecoder struct {
	Values
	*columnTally
	column   *Column
	pending  []numparse.Cell // for each row, until readNumbers
	comma    bool
	declared bool // it has codes that are not conventional
}

var pendingCells = sync.Pool{New: func() any { return new([]numparse.Cell) }}

// decode reads a chunk of a part. It keeps as written the columns that keep marks, if there are any.
func (p *plan) decode(from *part, chunk delimited.Chunk, keep []bool) (*Batch, *tally, error) {
	chunk.Text = asUTF8(chunk.Text)
	d := &decoder{plan: p, part: from, records: delimited.NewRecords(chunk, from.delimiter), seen: newTally(len(p.schema.Columns))}
	if slices.Contains(keep, true) {
		d.text = string(chunk.Text)
	}
	rows, pending := bytes.Count(chunk.Text, []byte("\n"))+1, pendingCells.Get().(*[]numparse.Cell)
	defer pendingCells.Put(pending)
	*pending = slices.Grow(*pending, rows*len(from.columnOf))
	d.allocate(rows, keep, (*pending)[:cap(*pending)])
	for d.records.Next() {
		from.aligned.apply(d.records)
		isRow, err := d.screen()
		if err != nil {
			return nil, nil, err
		}
		if isRow && d.readTime() {
			d.readRow()
		}
	}
	for i := range d.cells {
		if d.cells[i].Numbers != nil {
			d.readNumbers(&d.cells[i])
		}
	}
	d.seen.rows = int64(d.batch.Len)
	for j := range d.seen.columns {
		if !from.has[j] {
			d.seen.columns[j].senses[senseBlank] = d.seen.rows
		}
	}
	batch := d.batch.Slice(0, d.batch.Len)
	blankCodes(batch, &p.schema)
	return batch, d.seen, nil
}

func (d *decoder) allocate(rows int, keep []bool, pending []numparse.Cell) {
	d.batch = &Batch{Columns: make([]Values, len(d.schema.Columns)), places: make([]place, rows), files: d.files}
	for j, column := range d.schema.Columns {
		values := &d.batch.Columns[j]
		switch {
		case column.Type.HoldsStrings():
			values.Strings = make([]string, rows)
		case column.Type.HoldsNumbers() && d.part.has[j]:
			values.Numbers = make([]float64, rows)
		case column.Type.HoldsNumbers():
			values.Numbers = filled(rows, math.NaN())
		}
		if keep != nil && keep[j] {
			values.written = make([]string, rows)
		}
	}
	d.cells = make([]columnDecoder, len(d.part.columnOf))
	for i, j := range d.part.columnOf {
		column := &d.schema.Columns[j]
		declared := slices.ContainsFunc(column.Missing, func(code float64) bool { return !isConventional(code) })
		d.cells[i] = columnDecoder{d.batch.Columns[j], &d.seen.columns[j], column, pending[i*rows:][:rows], d.part.commas[j], declared}
	}
	if d.schema.HasTime() {
		d.batch.Time, d.timeCells = make([]int64, rows), make([][]byte, len(d.timeColumns))
		d.clock = clock{parts: d.schema.Time, order: timeparse.Order(d.schema.DateOrder), comma: d.part.comma, dates: d.seen.dates}
		for _, j := range d.timeColumns {
			d.timeAt = append(d.timeAt, slices.Index(d.part.columnOf, j))
		}
	}
}

func (d *decoder) here() sighting {
	return sighting{count: 1, place: placeOf(d.part.number, d.records.Line)}
}

// screen reports whether the current record is a row of the table, and refuses one that does not fit.
func (d *decoder) screen() (isRow bool, err error) {
	r, width := d.records, len(d.cells)
	first, isText := r.Raw(0), d.part.format == tableformat.Text
	switch {
	case isBlank(r):
		// Without times a blank value still takes its turn, and a model owes it a prediction.
		if !d.schema.HasTime() && (width == 1 || d.part.input.names != nil || d.like != nil && len(r.Cells) == width) {
			return true, nil
		}
		d.seen.blankRows.add(d.here())
		return false, nil
	case isText && isComment(first) && (len(r.Cells) != width || width == 1 || bytes.HasPrefix(first, []byte("# ")) || d.part.delimiter == delimited.Blanks):
		d.seen.comments.add(d.here())
		return false, nil
	case d.repeatsHeader():
		d.seen.headers.add(d.here())
		return false, nil
	case len(r.Cells) < width && d.part.delimiter == delimited.Blanks:
		return false, d.misfit("an empty cell cannot be seen unless the columns line up, so write NA in it")
	case len(r.Cells) < width && isText:
		d.seen.shortRows.add(d.here())
	}
	for i := width; i < len(r.Cells); i++ {
		if len(delimited.Clean(r.Raw(i))) > 0 {
			return false, d.misfit("quote any cell that holds the delimiter, or pass --delimiter or --header if they were misjudged")
		}
	}
	return true, nil
}

func (d *decoder) misfit(remedy string) error {
	return fmt.Errorf("%s:%d: the row has %s where the table has %s; %s",
		d.part.name, d.records.Line, counted(len(d.records.Cells), "cell"), counted(len(d.cells), "column"), remedy)
}

// repeatsHeader finds the header that a logger writes again when it restarts.
func (d *decoder) repeatsHeader() bool {
	header := d.part.written
	if len(header) == 0 || len(d.records.Cells) > len(header) {
		return false
	}
	for i := range d.records.Cells {
		if strings.TrimPrefix(string(d.records.Raw(i)), "\ufeff") != header[i] {
			return false
		}
	}
	return len(d.records.Cells) == len(header) && lookOf(d.records.Raw(len(header)-1)) != looksNumber
}

func (d *decoder) raw(i int) []byte {
	if i < 0 || i >= len(d.records.Cells) {
		return nil
	}
	return d.records.Raw(i)
}

// readTime reports whether the row has the time that it needs.
func (d *decoder) readTime() bool {
	if d.timeAt == nil {
		return true
	}
	for k, i := range d.timeAt {
		d.timeCells[k] = delimited.Clean(d.raw(i))
	}
	wall, offset, bad := d.clock.read(d.timeCells)
	if bad >= 0 {
		at := d.here()
		at.column, at.cell = d.timeColumns[bad], string(d.timeCells[bad])
		if d.seen.untimed.add(at); d.text != "" {
			d.setAside()
		}
		return false
	}
	b := d.batch
	if b.wall == nil && offset != 0 {
		b.wall = slices.Clone(b.Time)
	}
	if b.Time[b.Len] = wall - offset; b.wall != nil {
		b.wall[b.Len] = wall
	}
	return true
}

func (d *decoder) setAside() {
	row := aside{int64(d.batch.Len), make([]string, len(d.schema.Columns))}
	for i, j := range d.part.columnOf {
		row.written[j] = string(d.raw(i))
	}
	d.seen.asides = append(d.seen.asides, row)
}

func (d *decoder) readRow() {
	row, text, spans := d.batch.Len, d.records.Text, d.records.Cells
	d.batch.places[row] = placeOf(d.part.number, d.records.Line)
	for i := range d.cells {
		c := &d.cells[i]
		var span delimited.Span
		if i < len(spans) {
			span = spans[i]
		}
		if c.written != nil {
			c.written[row] = d.text[span.Lo:span.Hi]
		}
		if c.Numbers != nil {
			c.pending[row] = numparse.Cell{Start: uint32(span.Lo), Length: uint32(span.Hi - span.Lo)}
		} else if c.Strings != nil {
			d.readWord(c, row, delimited.Clean(text[span.Lo:span.Hi]))
		}
	}
	d.batch.Len++
}

// readNumbers reads a column once the chunk's rows are known, which keeps its loops tight.
func (d *decoder) readNumbers(c *columnDecoder) {
	cells := c.pending[:d.batch.Len]
	for row := 0; row < len(cells); {
		if cells[row].Length-1 < 9 && !c.comma {
			count := numparse.Shorts(c.Numbers[row:], d.records.Text, cells[row:], &c.marks)
			c.senses[senseNumber] += int64(count)
			if row += count; row == len(cells) {
				break
			}
		}
		d.readNumber(c, row, d.records.Text[cells[row].Start:][:cells[row].Length])
		row++
	}
	c.noteRange(c.Numbers[:len(cells)])
}

func (d *decoder) readNumber(c *columnDecoder, row int, cell []byte) {
	x, mark, ok := numparse.Plain(cell, c.comma)
	if !ok && len(cell) > 0 {
		cell = delimited.Clean(cell)
		x, mark, ok = numparse.Parse(cell, c.comma)
	}
	if !ok {
		c.Numbers[row] = math.NaN()
		d.readWord(c, row, cell)
		return
	}
	c.senses[senseNumber]++
	c.marks[mark]++
	if c.Numbers[row] = x; mark == numparse.CommaOrGroup && c.unsure.count == 0 {
		c.unsure = sighting{count: 1, place: d.batch.places[row], cell: string(cell)}
	}
}

// noteRange tallies the numbers that could be codes, and the range of the others.
func (c *columnDecoder) noteRange(numbers []float64) {
	low, high := c.min, c.max
	for _, x := range numbers {
		switch {
		case mayBeConventional(x) && isConventional(x) || c.declared && slices.Contains(c.column.Missing, x):
			c.addCode(x, 1)
		case x < low:
			low, high = x, max(high, x)
		case x > high:
			high = x
		}
	}
	c.min, c.max = low, high
}

func (d *decoder) readWord(c *columnDecoder, row int, cell []byte) {
	if len(cell) == 0 {
		c.senses[senseBlank]++
		return
	}
	w := c.byText[string(cell)]
	if w == nil {
		w = &word{sighting: sighting{place: d.batch.places[row], cell: string(cell)}}
		if w.meaning, w.value, w.mark = interpret(cell, c.comma); c.column.declares(w) {
			w.meaning = senseAbsent
		}
		c.addWord(w)
	}
	w.count++
	c.senses[w.meaning]++
	if w.meaning == senseNumber || w.meaning == senseLimit {
		c.marks[w.mark]++
	}
	if c.Strings != nil && w.meaning != senseAbsent {
		c.Strings[row] = w.cell
	} else if c.Numbers != nil && w.meaning == senseLimit {
		c.Numbers[row] = w.value
	}
}
