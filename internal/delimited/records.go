// Package delimited cuts delimited text into chunks, records and cells without copying it.
//
// It reads what encoding/csv reads, and also runs of blanks as a delimiter, spaces before an
// opening quote, and quotes inside a cell that does not start with one.
package delimited

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Blanks is the delimiter that stands for any run of spaces and tabs.
const Blanks = ' '

// A Span is where a cell lies in its text, with its quotes and spaces.
type Span struct{ Lo, Hi int }

// Records steps through the records of a chunk.
type Records struct {
	Text  []byte
	Cells []Span // of the current record; a line of nothing has one empty cell
	Line  int64  // on which the current record starts
	Start int    // the offset of the current record
	End   int    // the offset of the next record

	delimiter byte
	hasQuotes bool
	nextLine  int64
}

// NewRecords returns a reader that stands before the chunk's first record.
func NewRecords(chunk Chunk, delimiter byte) *Records {
	return &Records{Text: chunk.Text, nextLine: chunk.Line, delimiter: delimiter, hasQuotes: bytes.IndexByte(chunk.Text, '"') >= 0}
}

// NextLine returns the line on which the next record starts.
func (r *Records) NextLine() int64 { return r.nextLine }

// Raw returns cell i of the current record as it is written.
func (r *Records) Raw(i int) []byte { return r.Text[r.Cells[i].Lo:r.Cells[i].Hi] }

// IsBlank reports whether no cell of the current record holds anything.
func (r *Records) IsBlank() bool {
	for i := range r.Cells {
		if len(Clean(r.Raw(i))) > 0 {
			return false
		}
	}
	return true
}

// Next moves to the next record and reports whether there is one.
func (r *Records) Next() bool {
	text := r.Text
	at := r.End
	if at >= len(text) {
		return false
	}
	r.Start = at
	r.Line = r.nextLine
	r.nextLine++
	cells := r.Cells[:0]
	end := r.lineEnd(at)
	if r.delimiter != Blanks {
		cells, at = r.splitPlain(cells, at, end)
	}
	for {
		if r.delimiter == Blanks {
			if at = skipBlanks(text, at, end); at == end && len(cells) > 0 {
				break
			}
		}
		from := at
		if r.hasQuotes {
			if from = r.pastQuotes(at, end); from > end {
				r.nextLine += int64(bytes.Count(text[at:from], newline))
				end = r.lineEnd(from)
			}
		}
		var length int
		if r.delimiter == Blanks {
			length = bytes.IndexAny(text[from:end], " \t")
		} else {
			length = bytes.IndexByte(text[from:end], r.delimiter)
		}
		if length < 0 {
			cells = append(cells, Span{at, end})
			break
		}
		cells = append(cells, Span{at, from + length})
		at = from + length + 1
	}
	r.Cells = cells
	return true
}

// These have the lowest bit, and all but the highest, of each byte of a word.
const (
	ones = 0x0101010101010101
	low  = 0x7f7f7f7f7f7f7f7f
)

// splitPlain cuts off the cells that end before any quote, looking at eight bytes at once.
func (r *Records) splitPlain(cells []Span, at, end int) ([]Span, int) {
	text := r.Text[:end]
	if r.hasQuotes {
		if i := bytes.IndexByte(text[at:], '"'); i >= 0 {
			text = text[:at+i]
		}
	}
	pattern := ones * uint64(r.delimiter)
	for i := at; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:]) ^ pattern
		for zeros := ^(word&low + low | word | low); zeros != 0; zeros &= zeros - 1 {
			cut := i + bits.TrailingZeros64(zeros)/8
			cells = append(cells, Span{at, cut})
			at = cut + 1
		}
	}
	return cells, at
}

var newline = []byte{'\n'}

// lineEnd returns where the content of the line at the offset ends, and sets End past its line break.
func (r *Records) lineEnd(at int) int {
	end := len(r.Text)
	r.End = end
	if i := bytes.IndexByte(r.Text[at:], '\n'); i >= 0 {
		end = at + i
		r.End = end + 1
	}
	for end > at && r.Text[end-1] == '\r' {
		end--
	}
	return end
}

func skipBlanks(text []byte, at, end int) int {
	for at < end && (text[at] == ' ' || text[at] == '\t') {
		at++
	}
	return at
}

// pastQuotes returns the offset after the closing quote if the cell at the offset is quoted.
func (r *Records) pastQuotes(at, end int) int {
	open := at
	for open < end && r.Text[open] == ' ' {
		open++
	}
	if open < end && r.Text[open] == '"' {
		if past := closingQuote(r.Text, open); past >= 0 {
			return past
		}
	}
	return at
}

// closingQuote returns the offset after the quote that closes the one at open, or -1.
func closingQuote(text []byte, open int) int {
	for at := open + 1; ; at++ {
		i := bytes.IndexByte(text[at:], '"')
		if i < 0 {
			return -1
		}
		at += i + 1
		if at == len(text) || text[at] != '"' {
			return at
		}
	}
}
