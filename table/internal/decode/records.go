package decode

import (
	"bytes"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
)

// A recordReader finds the rows and the cells of any chunk, a record at a time.
type recordReader struct {
	*decoder
	records *delimited.Records
}

// readRecords reads the times, and fills cells, which has a stretch of the given size for each column.
func (d *decoder) readRecords(chunk delimited.Chunk, cells []numparse.Cell, size int) error {
	r := recordReader{d, delimited.NewRecords(chunk, d.part.Delimiter)}
	for r.records.Next() {
		d.part.Aligned.Apply(r.records)
		isRow, err := r.screen()
		if err != nil {
			return err
		}
		if !isRow {
			continue
		}
		if bad := d.readTime(r.raw); bad >= 0 {
			d.setAside(r.records.Line, bad, r.raw)
			continue
		}
		for i := range d.cells {
			var span delimited.Span
			if i < len(r.records.Cells) {
				span = r.records.Cells[i]
			}
			cells[i*size+d.batch.Len] = cellAt(span)
		}
		d.accept(r.records.Line)
	}
	return nil
}

func (r recordReader) here() frame.Sighting { return r.at(r.records.Line) }

// screen reports whether the current record is a row of the table, and refuses one that does not fit.
func (r recordReader) screen() (isRow bool, err error) {
	cells, width := len(r.records.Cells), len(r.cells)
	switch {
	case r.records.IsBlank():
		if r.blankIsRow() {
			return true, nil
		}
		r.seen.BlankRows.Add(r.here())
		return false, nil
	case r.isComment():
		r.seen.Comments.Add(r.here())
		return false, nil
	case r.repeatsHeader():
		r.seen.Headers.Add(r.here())
		return false, nil
	case cells < width && r.part.Delimiter == delimited.Blanks:
		return false, r.misfit("an empty cell cannot be seen unless the columns line up, so write NA in it")
	case cells < width && r.part.IsText():
		r.seen.ShortRows.Add(r.here())
	}
	for i := width; i < cells; i++ {
		switch {
		case len(delimited.Clean(r.records.Raw(i))) == 0:
		case r.part.Stated.Sheet != nil: // where no cell can have been cut in two
			r.seen.Remarks.Add(r.here())
		default:
			return false, r.misfit("quote any cell that holds the delimiter, or pass {@Delimiter} or {@Header} if they were misjudged")
		}
	}
	return true, nil
}

// blankIsRow holds since without times a blank value still takes its turn, and a model owes it a prediction.
func (r recordReader) blankIsRow() bool {
	width := len(r.cells)
	isForModel := r.Settings.Like != nil && len(r.records.Cells) == width
	return !r.Schema.HasTime() && (width == 1 || r.part.Stated.Names != nil || isForModel)
}

// isComment spares a row of the right width whose first cell merely starts with a #.
func (r recordReader) isComment() bool {
	first := r.records.Raw(0)
	if !r.part.IsText() || !sense.StartsComment(first) {
		return false
	}
	width := len(r.cells)
	return len(r.records.Cells) != width || width == 1 || bytes.HasPrefix(first, []byte("# ")) || r.part.Delimiter == delimited.Blanks
}

func (r recordReader) misfit(remedy string) error {
	return note.Fail(note.BadData, "{file}:{line}: the row has {cells:cell} where the table has {columns:column}; "+remedy,
		r.part.Name, r.records.Line, len(r.records.Cells), len(r.cells))
}

// repeatsHeader finds the header that a logger writes again when it restarts.
func (r recordReader) repeatsHeader() bool {
	names := len(r.part.Written)
	if names == 0 || len(r.records.Cells) != names {
		return false
	}
	for i := range names {
		if !r.part.IsName(i, r.records.Raw(i)) {
			return false
		}
	}
	return sense.LookOf(r.records.Raw(names-1)) != sense.LooksNumber
}

func (r recordReader) raw(i int) []byte {
	if i < 0 || i >= len(r.records.Cells) {
		return nil
	}
	return r.records.Raw(i)
}
