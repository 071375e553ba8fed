package table

import (
	"bytes"
	"context"
	"io"
	"math"
	"strings"
	"time"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/parallel"
)

// writeText writes delimited text, formatting each batch in parallel pieces.
func (l *layout) writeText(ctx context.Context, w io.Writer, rows rowScan) error {
	header := l.appendHeader(nil)
	team := parallel.NewTeam(ctx, l.from.threads)
	size := max(16, 8192/max(1, len(l.columns)))
	pieces := make([][]byte, 8*team.Size())
	err := rows(func(b *Batch) error {
		for start := 0; start < b.Len; start += size * len(pieces) {
			n := min(b.Len-start, size*len(pieces))
			err := team.Chunks(n, size, func(_, lo, hi int) {
				piece := pieces[lo/size][:0]
				if lo == 0 {
					piece = append(piece, header...)
				}
				for i := start + lo; i < start+hi; i++ {
					piece = l.appendRow(piece, b, i)
				}
				pieces[lo/size] = piece
			})
			if header = nil; err != nil {
				return err
			}
			for _, piece := range pieces[:(n+size-1)/size] {
				if _, err := w.Write(piece); err != nil {
					return err
				}
			}
		}
		return nil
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
	case bytes.Contains(r.text, []byte("sep=")) && len(r.text) < 8: // it names the former delimiter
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
