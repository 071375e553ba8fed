package table

import (
	"bytes"
	"fmt"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/internal/tableformat"
)

// A recordReader finds the rows and the cells of any chunk, a record at a time.
type recordReader struct {
	*decoder
	records *delimited.Records
}

// readRecords reads the times, and fills cells, which has a stretch of the given size for each column.
func (d *decoder) readRecords(chunk delimited.Chunk, cells []numparse.Cell, size int) error {
	r := recordReader{d, delimited.NewRecords(chunk, d.part.delimiter)}
	for r.records.Next() {
		d.part.aligned.apply(r.records)
		if isRow, err := r.screen(); err != nil {
			return err
		} else if !isRow {
			continue
		}
		if bad := d.readTime(r.raw); bad >= 0 {
			d.setAside(r.here(), bad, r.raw)
			continue
		}
		for i := range d.cells {
			var span delimited.Span
			if i < len(r.records.Cells) {
				span = r.records.Cells[i]
			}
			cells[i*size+d.batch.Len] = cellAt(span)
		}
		d.batch.places[d.batch.Len] = r.here().place
		d.batch.Len++
	}
	return nil
}

func (d recordReader) here() sighting {
	return sighting{count: 1, place: placeOf(d.part.number, d.records.Line)}
}

// screen reports whether the current record is a row of the table, and refuses one that does not fit.
func (d recordReader) screen() (isRow bool, err error) {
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

func (d recordReader) misfit(remedy string) error {
	return fmt.Errorf("%s:%d: the row has %s where the table has %s; %s",
		d.part.name, d.records.Line, phrase.Counted(int64(len(d.records.Cells)), "cell"), phrase.Counted(int64(len(d.cells)), "column"), remedy)
}

// repeatsHeader finds the header that a logger writes again when it restarts.
func (d recordReader) repeatsHeader() bool {
	header := d.part.written
	if len(header) == 0 || len(d.records.Cells) > len(header) {
		return false
	}
	for i := range d.records.Cells {
		if !d.part.isName(i, d.records.Raw(i)) {
			return false
		}
	}
	return len(d.records.Cells) == len(header) && lookOf(d.records.Raw(len(header)-1)) != looksNumber
}

func (d recordReader) raw(i int) []byte {
	if i < 0 || i >= len(d.records.Cells) {
		return nil
	}
	return d.records.Raw(i)
}
