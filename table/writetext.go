package table

import (
	"context"
	"io"
	"math"
	"strings"
	"time"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/tableformat"
)

// writeText writes delimited text. The header waits for the first row, so that a run that fails at
// once leaves nothing.
func (l *layout) writeText(ctx context.Context, w io.Writer, rows rowScan) error {
	header := l.appendHeader(nil)
	out := tableformat.NewRowWriter(w, parallel.NewTeam(ctx, l.from.threads), len(l.columns))
	err := rows(func(b *Batch) error {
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
	if l.dialect.bom {
		line = append(line, "\ufeff"...)
	}
	for _, title := range l.titles {
		line = l.appendOther(line, title, 0)
	}
	for k, column := range l.columns {
		if k > 0 {
			line = append(line, l.dialect.delimiter)
		}
		if column.heading != nil {
			line = l.appendWritten(line, *column.heading)
		} else {
			line = l.appendString(line, column.name)
		}
	}
	line = l.endLine(line)
	for _, units := range l.units {
		if units.comment {
			line = l.appendOther(line, units, 0)
		} else {
			line = l.appendOther(line, units, len(l.columns))
		}
	}
	return line
}

// appendOther copies a line that is neither names nor a row, padded to so many cells.
func (l *layout) appendOther(line []byte, r record, width int) []byte {
	switch same := l.dialect.delimiter == l.from.dialect.delimiter; {
	case width == 0 && l.from.isText && same:
		return l.endLine(append(line, r.text...))
	case r.namesDelimiter():
		return line
	case width == 0 && l.from.dialect.delimiter == delimited.Blanks: // prose, and not cells
		return l.endLine(delimited.AppendRaw(line, string(r.text), l.dialect.delimiter))
	}
	for k := range max(width, len(r.cells)) {
		if k > 0 {
			line = append(line, l.dialect.delimiter)
		}
		if len(r.cell(k)) > 0 {
			line = l.appendWritten(line, string(r.cells[k]))
		} else if l.dialect.delimiter == delimited.Blanks {
			line = append(line, '-')
		}
	}
	return l.endLine(line)
}

func (l *layout) appendRow(line []byte, b *Batch, i int) []byte {
	rowStart := len(line)
	for k := range b.Columns {
		if k > 0 {
			line = append(line, l.dialect.delimiter)
		}
		start := len(line)
		switch v := &b.Columns[k]; {
		case v.Numbers != nil && !math.IsNaN(v.Numbers[i]):
			line = l.dialect.appendNumber(line, v.Numbers[i])
		case v.Strings != nil:
			line = l.appendString(line, v.Strings[i])
		case v.written != nil:
			line = l.appendWritten(line, v.written[i])
		case l.columns[k].kind == Time && l.from.isColumnar:
			line = tableformat.AppendTime(line, b.moment(i), l.columns[k].stored)
		case l.columns[k].kind == Time:
			line = b.moment(i).AppendFormat(line, time.RFC3339Nano)
		}
		if len(line) == start && l.dialect.delimiter == delimited.Blanks {
			line = append(line, "NA"...)
		}
	}
	if len(line) == rowStart { // an empty line would not count as a row
		line = append(line, `""`...)
	}
	return l.endLine(line)
}

func (d dialect) appendNumber(line []byte, x float64) []byte {
	if d.comma && d.delimiter == ',' {
		return delimited.AppendCell(line, string(numparse.Append(nil, x, true)), ',')
	}
	return numparse.Append(line, x, d.comma)
}

func (l *layout) endLine(line []byte) []byte {
	if l.dialect.crlf {
		line = append(line, '\r')
	}
	return append(line, '\n')
}

// appendWritten copies a cell. One that came from text is no more of a formula than it was there.
func (l *layout) appendWritten(line []byte, cell string) []byte {
	if l.from.delimiter == l.dialect.delimiter {
		return append(line, cell...)
	}
	if !l.from.isText && cell != "" && (cell[0] == '"' || startsLikeFormula(cell)) {
		return l.appendString(line, string(delimited.Clean([]byte(cell))))
	}
	return delimited.AppendRaw(line, cell, l.dialect.delimiter)
}

// appendString puts an apostrophe before text that a spreadsheet would run.
func (l *layout) appendString(line []byte, text string) []byte {
	if startsLikeFormula(text) && lookOf([]byte(text)) == looksWord {
		text = "'" + text
	}
	return delimited.AppendCell(line, text, l.dialect.delimiter)
}

func startsLikeFormula(text string) bool {
	return text != "" && strings.IndexByte("=+-@", text[0]) >= 0
}
