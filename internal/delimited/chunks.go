package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// MaxRecord is the length of the longest record, in bytes.
const MaxRecord = 16 << 20

// A Chunk is a run of whole records.
type Chunk struct {
	Text []byte
	Line int64 // of its first byte, from 1
}

// From returns the part of the chunk that starts at the given line.
func (c Chunk) From(line int64) Chunk {
	for ; c.Line < line && len(c.Text) > 0; c.Line++ {
		_, c.Text, _ = bytes.Cut(c.Text, newline)
	}
	return c
}

// A SyntaxError reports text that cannot be cut into records.
type SyntaxError struct {
	Line    int64
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// A Chunker cuts text into chunks that can be parsed apart from each other.
type Chunker struct {
	// Delimiter says where a quote opens a cell. While it is 0, quotes are not looked at.
	Delimiter byte
	// Live makes Next return the records that have arrived, without waiting for more.
	Live bool

	reader   io.Reader
	pending  Chunk
	err      error
	lineFeed bool // one has been seen
	oldMac   bool // lines end in a bare carriage return
}

// NewChunker returns a chunker of the text that reader holds.
func NewChunker(reader io.Reader) *Chunker { return &Chunker{reader: reader, pending: Chunk{Line: 1}} }

// Unread puts back the end of what Next has returned.
func (c *Chunker) Unread(rest Chunk) {
	c.pending = Chunk{slices.Concat(rest.Text, c.pending.Text), rest.Line}
}

// SkipTo discards the lines before the given one.
func (c *Chunker) SkipTo(line int64) error {
	const step = 4096 // more than most headings
	for c.pending.Line < line {
		chunk, err := c.Next(nil, step)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if chunk = chunk.From(line); len(chunk.Text) > 0 {
			c.Unread(chunk)
		}
	}
	return nil
}

// Next returns about size bytes of records, in buffer if they fit. At the end it returns io.EOF.
// Blank lines come only with a record that follows them.
func (c *Chunker) Next(buffer []byte, size int) (Chunk, error) {
	text := buffer[:0]
	text = append(text, c.pending.Text...)
	for searched := 0; ; {
		if c.err != nil && !errors.Is(c.err, io.EOF) {
			return Chunk{}, c.err
		}
		if c.err != nil || len(text) >= size || c.Live && bytes.IndexByte(text[searched:], '\n') >= 0 {
			end, openQuote := c.lastRecordEnd(text)
			if c.err != nil && openQuote < 0 {
				end = len(text)
			}
			if end = beforeBlankLines(text[:end]); end > 0 {
				chunk := Chunk{text[:end], c.pending.Line}
				c.pending.Text = append(c.pending.Text[:0], text[end:]...)
				c.pending.Line += int64(bytes.Count(chunk.Text, newline))
				return chunk, nil
			}
			if err := c.unfinished(text, openQuote); err != nil {
				return Chunk{}, err
			}
			searched = len(text)
			if len(text) >= size {
				size = min(2*len(text), MaxRecord+1)
			}
		}
		text = c.read(text, size)
	}
}

// beforeBlankLines returns the length of text without the blank lines at its end.
func beforeBlankLines(text []byte) int {
	content := len(bytes.TrimRight(text, " \r\n"))
	if content == 0 {
		return 0
	}
	if i := bytes.IndexByte(text[content:], '\n'); i >= 0 {
		return content + i + 1
	}
	return len(text)
}

// unfinished says why text, which holds no whole record, never will.
func (c *Chunker) unfinished(text []byte, openQuote int) error {
	switch {
	case c.err == nil && len(text) <= MaxRecord:
		return nil
	case openQuote >= 0:
		return &SyntaxError{c.pending.Line, "a quote opens a cell and is never closed; close it or remove it"}
	case len(text) > MaxRecord:
		return &SyntaxError{c.pending.Line, fmt.Sprintf("the line is longer than the limit of %d MiB; is this a table?", MaxRecord>>20)}
	}
	return io.EOF
}

func (c *Chunker) read(text []byte, size int) []byte {
	old := len(text)
	text = slices.Grow(text, size-old)
	var n int
	n, c.err = c.reader.Read(text[old:size])
	text = text[:old+n]
	if !c.lineFeed && !c.oldMac {
		c.lineFeed = bytes.IndexByte(text[old:], '\n') >= 0
		c.oldMac = !c.lineFeed && bytes.IndexByte(bytes.TrimRight(text[max(0, old-1):], "\r"), '\r') >= 0
		old = 0
	}
	for i := old; c.oldMac && i < len(text); i++ {
		if text[i] == '\r' {
			text[i] = '\n'
		}
	}
	return text
}

// lastRecordEnd returns the offset after the last line break outside quotes, and that of a quote
// that is still open at the end, or -1.
func (c *Chunker) lastRecordEnd(text []byte) (end, openQuote int) {
	end = bytes.LastIndexByte(text, '\n') + 1
	openQuote = -1
	var spanning []Span // the quoted cells that hold a line break
	for at := 0; c.Delimiter != 0 && openQuote < 0; {
		i := bytes.IndexByte(text[at:], '"')
		if i < 0 {
			break
		}
		quote := at + i
		at = quote + 1
		if !c.startsCell(text[:quote]) {
			continue
		}
		if at = closingQuote(text, quote); at < 0 {
			at = len(text)
			openQuote = quote
		}
		if bytes.IndexByte(text[quote:at], '\n') >= 0 {
			spanning = append(spanning, Span{quote, at})
		}
	}
	for _, cell := range slices.Backward(spanning) {
		if cell.Lo < end && end <= cell.Hi {
			end = bytes.LastIndexByte(text[:cell.Lo], '\n') + 1
		}
	}
	return end, openQuote
}

// startsCell reports whether what follows before is the first thing in its cell.
func (c *Chunker) startsCell(before []byte) bool {
	if c.Delimiter != Blanks {
		before = bytes.TrimRight(before, " ")
	}
	if len(before) == 0 {
		return true
	}
	last := before[len(before)-1]
	return last == '\n' || last == c.Delimiter || last == '\t' && c.Delimiter == Blanks
}
