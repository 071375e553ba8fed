package tableformat

import (
	"fmt"
	"slices"

	"github.com/mercer/mercer/internal/delimited"
)

// A Header is what a file says beside its rows.
type Header struct {
	Names []string // nil for a workbook, whose header is among its rows
	Kinds []Kind   // nil unless the format is columnar
	Notes []string
}

// leaveOut notes a column that cannot be read.
func (h *Header) leaveOut(name, reason string) {
	note := fmt.Sprintf("column %q was left out, as %s", name, reason)
	if len(h.Notes) < 20 && !slices.Contains(h.Notes, note) {
		h.Notes = append(h.Notes, note)
	}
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
