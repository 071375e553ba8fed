package read

import (
	"bytes"
	"slices"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/decode"
	"github.com/mercer/mercer/table/internal/frame"
)

// nextSound is the next piece of a stream that sets malformed lines aside. A chunk that cannot be
// read is halved until the line at fault stands alone.
func (l *live) nextSound(plan *decode.Plan, keep []bool) (decode.Piece, error) {
	for {
		if len(l.halves) == 0 {
			chunk, err := l.nextChunk()
			if err != nil {
				return decode.Piece{}, err
			}
			l.halves = append(l.halves, chunk)
		}
		chunk := l.halves[len(l.halves)-1]
		l.halves = l.halves[:len(l.halves)-1]
		piece, err := plan.Decode(plan.Parts[0], chunk, keep)
		if err == nil {
			err = l.fault(piece, chunk)
		}
		if err == nil {
			return piece, nil
		}
		lines := int64(bytes.Count(bytes.TrimSuffix(chunk.Text, []byte("\n")), []byte("\n"))) + 1
		if lines == 1 {
			l.input.SetAside(err)
			continue
		}
		second := chunk.From(chunk.Line + lines/2)
		chunk.Text = chunk.Text[:len(chunk.Text)-len(second.Text)]
		l.halves = append(l.halves, second, chunk)
	}
}

// fault reports what a file may have, but on a live line shows that it was cut short or garbled.
func (l *live) fault(piece decode.Piece, chunk delimited.Chunk) error {
	switch seen := piece.Seen; {
	case seen.Untimed.Count > 0:
		return note.Fail(note.BadData, "{file}:{line}: {value:quoted} is no time", l.input.Name, chunk.Line, frame.Shortened(seen.Untimed.Cell))
	case seen.ShortRows.Count > 0 && l.lacksInputs(piece.Batch):
		return note.Fail(note.BadData, "{file}:{line}: the row ends too soon", l.input.Name, chunk.Line)
	case delimited.HasOpenQuote(chunk, l.input.Delimiter):
		return note.Fail(note.BadData, "{file}:{line}: a quote opens a cell and is not closed", l.input.Name, chunk.Line)
	}
	return nil
}

// lacksInputs reports whether some row has no value in the last column that is no target. Many loggers leave out a blank target's cell.
func (l *live) lacksInputs(b *frame.Batch) bool {
	last := -1
	for j, column := range l.plan.Schema.Columns {
		if like := l.plan.Settings.Like; like != nil && column.Type != frame.Time && frame.Has(like, column.Name) && !slices.Contains(like.Targets, column.Name) {
			last = j
		}
	}
	return last >= 0 && slices.ContainsFunc(frame.Count(make([]int, b.Len), 0), b.Columns[last].IsMissing)
}
