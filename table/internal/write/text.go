package write

import (
	"io"
	"math"
	"strings"
	"time"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/recognise"
	"github.com/mercer/mercer/table/internal/sense"
)

// writeText writes delimited text. The header waits for the first row, so that a run that fails at
// once leaves nothing.
func (l *layout) writeText(team parallel.Team, w io.Writer, rows frame.Scan) error {
	return l.writeLines(team, w, l.appendHeader(nil), rows)
}

func (l *layout) writeLines(team parallel.Team, w io.Writer, header []byte, rows frame.Scan) error {
	out := tableformat.NewRowWriter(w, team, len(l.columns))
	err := rows(func(b *frame.Batch) error {
		err := out.Write(b.Len, func(line []byte, i int) []byte {
			if i == 0 {
				line = append(line, header...)
			}
			return l.appendRow(line, b, i)
		})
		if b.Len > 0 {
			header = nil
		}
		return err
	})
	if err == nil && header != nil {
		_, err = w.Write(header)
	}
	return err
}

func (l *layout) appendHeader(line []byte) []byte {
	if l.dialect.BOM {
		line = append(line, "\ufeff"...)
	}
	for _, title := range l.titles {
		line = l.appendProse(line, title)
	}
	for k, column := range l.columns {
		if k > 0 {
			line = append(line, l.dialect.Delimiter)
		}
		if column.Heading != nil {
			line = l.appendWritten(line, *column.Heading)
		} else {
			line = l.appendString(line, l.names[k])
		}
	}
	line = l.dialect.EndLine(line)
	for _, units := range l.units {
		if units.IsComment {
			line = l.appendProse(line, units)
		} else if !units.NamesDelimiter() {
			line = l.appendCells(line, units, len(l.columns))
		}
	}
	return line
}

// appendProse copies a title or a comment.
func (l *layout) appendProse(line []byte, r recognise.Record) []byte {
	switch was := l.from.Dialect.Delimiter; {
	case l.from.IsText && was == l.dialect.Delimiter:
		return l.dialect.EndLine(append(line, r.Text...))
	case r.NamesDelimiter():
		return line
	case was == delimited.Blanks: // its words are no cells
		return l.dialect.EndLine(delimited.AppendRaw(line, string(r.Text), l.dialect.Delimiter))
	}
	return l.appendCells(line, r, 0)
}

// appendCells copies a line that is neither names nor a row, padded to so many cells.
func (l *layout) appendCells(line []byte, r recognise.Record, width int) []byte {
	for k := range max(width, len(r.Cells)) {
		if k > 0 {
			line = append(line, l.dialect.Delimiter)
		}
		if len(r.Cell(k)) > 0 {
			line = l.appendWritten(line, string(r.Cells[k]))
		} else if l.dialect.Delimiter == delimited.Blanks {
			line = append(line, '-')
		}
	}
	return l.dialect.EndLine(line)
}

func (l *layout) appendRow(line []byte, b *frame.Batch, i int) []byte {
	rowStart := len(line)
	for k := range b.Columns {
		if k > 0 {
			line = append(line, l.dialect.Delimiter)
		}
		start := len(line)
		switch v := &b.Columns[k]; {
		case v.Numbers != nil && !math.IsNaN(v.Numbers[i]):
			line = l.dialect.AppendNumber(line, v.Numbers[i])
		case v.Strings != nil:
			line = l.appendString(line, v.Strings[i])
		case frame.Written(v) != nil:
			line = l.appendWritten(line, frame.Written(v)[i])
		case l.columns[k].Type == frame.Time:
			line = l.appendTime(line, frame.MomentOf(b, i).InZone(), l.columns[k].Stored)
		}
		if len(line) == start && l.dialect.Delimiter == delimited.Blanks {
			line = append(line, "NA"...)
		}
	}
	if len(line) == rowStart { // an empty line would not count as a row
		line = append(line, `""`...)
	}
	return l.dialect.EndLine(line)
}

func (l *layout) appendTime(line []byte, t time.Time, stored tableformat.Kind) []byte {
	if l.from.IsColumnar {
		return tableformat.AppendTime(line, t, stored)
	}
	return t.AppendFormat(line, time.RFC3339Nano)
}

// appendWritten copies a cell. One that came from text is no more of a formula than it was there.
func (l *layout) appendWritten(line []byte, cell string) []byte {
	if l.from.Delimiter == l.dialect.Delimiter {
		return append(line, cell...)
	}
	if !l.from.IsText && cell != "" && (cell[0] == '"' || startsLikeFormula(cell)) {
		return l.appendString(line, string(delimited.Clean([]byte(cell))))
	}
	return delimited.AppendRaw(line, cell, l.dialect.Delimiter)
}

// appendString puts an apostrophe before text that a spreadsheet would run.
func (l *layout) appendString(line []byte, text string) []byte {
	if startsLikeFormula(text) && sense.LookOf([]byte(text)) == sense.LooksWord {
		text = "'" + text
	}
	return delimited.AppendCell(line, text, l.dialect.Delimiter)
}

func startsLikeFormula(text string) bool {
	return text != "" && strings.IndexByte("=+-@", text[0]) >= 0
}
