package tableformat

import (
	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/note"
)

// A Header is what a file says beside its rows.
type Header struct {
	Names []string // nil for a workbook, whose header is among its rows
	Kinds []Kind   // nil unless the format is columnar
	Notes note.List
	// Categories marks the columns that the format declares to be such. It may be nil.
	Categories []bool
	// Elapsed names the columns that hold the seconds of a duration.
	Elapsed []string
	// Sheet is nil unless the file is a workbook.
	Sheet *Sheet

	leftOut map[omission]bool
}

type omission struct{ column, reason string }

// mostLeftOut keeps a file with endless keys from making endless notes.
const mostLeftOut = 20

// leaveOut notes a column that cannot be read.
func (h *Header) leaveOut(name, reason string) {
	if len(h.Notes) == mostLeftOut || h.leftOut[omission{name, reason}] {
		return
	}
	if h.leftOut == nil {
		h.leftOut = map[omission]bool{}
	}
	h.leftOut[omission{name, reason}] = true
	h.Notes.Add(note.ColumnLeftOut, "column {column:quoted} was left out, as {reason}", name, reason)
}

// A Converter gives the rows of a file as CSV. Its header is complete once the rows have been read.
type Converter struct {
	Header

	more func(text []byte) ([]byte, error) // appends some rows
	text []byte
	at   int
	err  error
}

func (c *Converter) Read(p []byte) (int, error) {
	for c.at == len(c.text) {
		if c.err != nil {
			return 0, c.err
		}
		c.at = 0
		c.text, c.err = c.more(c.text[:0])
	}
	n := copy(p, c.text[c.at:])
	c.at += n
	return n, nil
}

// pieceSize is about how many bytes are converted at a time.
const pieceSize = 256 << 10

func appendText(text []byte, cell string) []byte { return delimited.AppendCell(text, cell, ',') }

// endRow ends the row that starts at the offset. An empty line would not count as one.
func endRow(text []byte, start int) []byte {
	if len(text) == start {
		text = append(text, `""`...)
	}
	return append(text, '\n')
}
