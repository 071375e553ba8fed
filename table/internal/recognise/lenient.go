package recognise

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/note"
)

// A Tolerance counts the lines that a lenient stream has set aside.
type Tolerance struct {
	tell  func(error)
	count int64
	first error
}

// IsLenient reports whether the stream sets malformed lines aside.
func (t *Tolerance) IsLenient() bool { return t.tell != nil }

// SetAside counts a line, and tells why.
func (t *Tolerance) SetAside(cause error) {
	if t.count == 0 {
		t.first = cause
	}
	t.count++
	t.tell(cause)
}

// AsideNotes has the count, unless that is 0.
func (t *Tolerance) AsideNotes() (notes note.List) {
	if t.count > 0 {
		notes.Add(note.MalformedRows, "Set aside: {count:line} that could not be used, such as {cause}.", t.count, t.first)
	}
	return notes
}

// soundLines blanks the lines of JSON that cannot be read, since its parser stops at the first fault. It leaves
// alone a text whose first line is no record, as the records then span lines.
type soundLines struct {
	*Live
	lines *bufio.Scanner
	line  int64
	spans bool
	text  []byte
}

func newSoundLines(l *Live) *soundLines {
	s := &soundLines{Live: l, lines: bufio.NewScanner(l.reader)}
	s.lines.Buffer(nil, delimited.MaxRecord)
	return s
}

func (s *soundLines) Read(p []byte) (int, error) {
	if len(s.text) == 0 {
		if !s.lines.Scan() {
			return 0, cmp.Or(s.lines.Err(), io.EOF)
		}
		s.line++
		s.text = append(bytes.Clone(s.lines.Bytes()), '\n')
		s.screen()
	}
	n := copy(p, s.text)
	s.text = s.text[n:]
	return n, nil
}

func (s *soundLines) screen() {
	if s.spans {
		return
	}
	_, err := io.Copy(io.Discard, s.Format.ReadLines(bytes.NewReader(s.text), true))
	syntax, isBad := errors.AsType[*delimited.SyntaxError](err)
	switch {
	case isBad && s.line == 1:
		s.spans = true
	case isBad:
		s.SetAside(note.Fail(note.BadData, "{file}:{line}: {problem}", s.Name, s.line, syntax.Problem))
		s.text = s.text[len(s.text)-1:]
	}
}
