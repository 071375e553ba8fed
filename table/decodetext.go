package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/tableformat"
)

// A textDecoder reads one chunk of text.
type textDecoder struct {
	*decoder
	records *delimited.Records
	text    string            // of the chunk, if more than a few cells of each row are kept
	pending [][]numparse.Cell // for each column of numbers, its cells until readNumbers
}

var pendingCells = sync.Pool{New: func() any { return new([]numparse.Cell) }}

// decode reads a chunk of a part. It keeps as written the columns that keep marks, if there are any.
func (p *plan) decode(from *part, chunk delimited.Chunk, keep []bool) (*Batch, *tally, error) {
	chunk.Text = tableformat.AsUTF8(chunk.Text)
	rows, cells := bytes.Count(chunk.Text, []byte("\n"))+1, pendingCells.Get().(*[]numparse.Cell)
	defer pendingCells.Put(cells)
	*cells = slices.Grow(*cells, rows*len(from.columnOf))
	d := &textDecoder{decoder: p.newDecoder(from, rows, keep), records: delimited.NewRecords(chunk, from.delimiter)}
	if d.timeAt != nil {
		d.batch.Time = make([]int64, rows)
	}
	kept := 0
	for i := range d.cells {
		if d.cells[i].allocate(rows); d.cells[i].keeps {
			kept++
		}
		d.pending = append(d.pending, (*cells)[i*rows:(i+1)*rows])
	}
	if kept > 2 {
		d.text = string(chunk.Text)
	}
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
			d.readNumbers(&d.cells[i], d.pending[i][:d.batch.Len])
		}
	}
	return d.finish(), d.seen, nil
}

func (d *textDecoder) here() sighting {
	return sighting{count: 1, place: placeOf(d.part.number, d.records.Line)}
}

// screen reports whether the current record is a row of the table, and refuses one that does not fit.
func (d *textDecoder) screen() (isRow bool, err error) {
	r, width := d.records, len(d.cells)
	first, isText := r.Raw(0), d.part.format == tableformat.Text
	switch {
	case isBlank(r):
		// Without times a blank value still takes its turn, and a model owes it a prediction.
		if !d.schema.HasTime() && (width == 1 || d.part.stated.Names != nil || d.like != nil && len(r.Cells) == width) {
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

func (d *textDecoder) misfit(remedy string) error {
	return fmt.Errorf("%s:%d: the row has %s where the table has %s; %s",
		d.part.name, d.records.Line, counted(len(d.records.Cells), "cell"), counted(len(d.cells), "column"), remedy)
}

// repeatsHeader finds the header that a logger writes again when it restarts.
func (d *textDecoder) repeatsHeader() bool {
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

func (d *textDecoder) raw(i int) []byte {
	if i < 0 || i >= len(d.records.Cells) {
		return nil
	}
	return d.records.Raw(i)
}

// readTime reports whether the row has the time that it needs.
func (d *textDecoder) readTime() bool {
	if d.timeAt == nil {
		return true
	}
	for k, i := range d.timeAt {
		d.timeCells[k] = delimited.Clean(d.raw(i))
	}
	bad := d.setTime()
	if bad >= 0 {
		d.setAside(d.here(), bad, d.raw)
	}
	return bad < 0
}

func (d *textDecoder) readRow() {
	row, text, spans := d.batch.Len, d.records.Text, d.records.Cells
	d.batch.places[row] = placeOf(d.part.number, d.records.Line)
	for i := range d.cells {
		c := &d.cells[i]
		var span delimited.Span
		if i < len(spans) {
			span = spans[i]
		}
		if c.keeps && d.text != "" {
			c.written[row] = d.text[span.Lo:span.Hi]
		} else if c.keeps {
			c.written[row] = string(text[span.Lo:span.Hi])
		}
		if c.Numbers != nil {
			d.pending[i][row] = numparse.Cell{Start: uint32(span.Lo), Length: uint32(span.Hi - span.Lo)}
		} else if c.Strings != nil {
			c.readWord(row, delimited.Clean(text[span.Lo:span.Hi]))
		}
	}
	d.batch.Len++
}

// readNumbers reads a column once the chunk's rows are known, which keeps its loops tight.
func (d *textDecoder) readNumbers(c *columnDecoder, cells []numparse.Cell) {
	for row := 0; row < len(cells); {
		if cells[row].Length-1 < 9 && !c.comma {
			count := numparse.Shorts(c.Numbers[row:], d.records.Text, cells[row:], &c.marks)
			c.senses[senseNumber] += int64(count)
			if row += count; row == len(cells) {
				break
			}
		}
		c.readNumber(row, d.records.Text[cells[row].Start:][:cells[row].Length])
		row++
	}
	c.noteRange(c.Numbers[:len(cells)])
}
