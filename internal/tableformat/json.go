package tableformat

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mercer/mercer/internal/delimited"
)

// A jsonParser reads objects, one after another or in an array. Unlike encoding/json it keeps the
// order of keys and the digits of numbers, and takes the NaN that Python writes.
type jsonParser struct {
	*Converter
	in      *bufio.Reader
	live    bool
	line    int64
	rows    int64
	inArray bool
	columns map[string]int
	keys    [][]byte // of each column, as a plain object spells them
	cells   [][]byte
	size    int // of the record so far
	token   []byte
	failure error
}

// ReadJSON reads JSON Lines or an array of objects. The keys of a nested object are joined to its
// own by a point. If live, each row is given as it arrives, and the first row fixes the columns.
func ReadJSON(reader io.Reader, live bool) *Converter {
	p := &jsonParser{Converter: &Converter{Header: Header{Names: []string{}}}, in: bufio.NewReaderSize(reader, 64<<10), live: live, line: 1, columns: map[string]int{}}
	p.more = func(text []byte) ([]byte, error) {
		for p.findRecord() {
			start := len(text)
			if row, isPlain := p.appendPlain(text); isPlain {
				text = row
			} else if text = p.appendRecord(text); p.failure != nil {
				return text[:start], p.failure
			}
			if text, p.rows = endRow(text, start), p.rows+1; live && !p.hasLine() || len(text) > pieceSize {
				break
			}
		}
		return text, p.failure
	}
	return p.Converter
}

// hasLine reports whether another record has arrived whole.
func (p *jsonParser) hasLine() bool {
	arrived, _ := p.in.Peek(p.in.Buffered())
	return bytes.Contains(arrived, []byte("}\n"))
}

func (p *jsonParser) fail(problem string) {
	if p.failure == nil || errors.Is(p.failure, io.EOF) {
		p.failure = &delimited.SyntaxError{Line: p.line, Problem: problem}
	}
}

func (p *jsonParser) expect(found bool, what string) {
	if !found && errors.Is(p.failure, io.EOF) {
		p.fail("the JSON ends too soon; was the export cut short?")
	} else if !found {
		p.fail("this is not valid JSON: " + what + " was expected")
	}
}

// next returns the next byte, or 0 once anything has failed.
func (p *jsonParser) next() (c byte) {
	if p.size++; p.size > delimited.MaxRecord {
		p.fail(fmt.Sprintf("the record is longer than the limit of %d MiB", delimited.MaxRecord>>20))
	}
	if p.failure == nil {
		c, p.failure = p.in.ReadByte()
	}
	return c
}

func (p *jsonParser) nextVisible() byte {
	for {
		switch c := p.next(); c {
		case '\n':
			p.line++
		case ' ', '\t', '\r':
		default:
			return c
		}
	}
}

// findRecord reads up to the brace that opens the next object, and reports whether there is one.
func (p *jsonParser) findRecord() bool {
	for p.size = 0; ; {
		switch c := p.nextVisible(); {
		case c == '{':
			return true
		case c == '[' && !p.inArray, c == ']' && p.inArray:
			p.inArray = !p.inArray
		case startsRemark(c):
			for c != '\n' && p.failure == nil {
				c = p.next()
			}
			p.line++
		case c != ',':
			p.expect(p.failure != nil && !p.inArray, "an object for each row")
			return false
		}
	}
}

// appendRecord reads what follows the opening brace of a row.
func (p *jsonParser) appendRecord(text []byte) []byte {
	p.object("", 0)
	for j, cell := range p.cells {
		if j > 0 {
			text = append(text, ',')
		}
		text, p.cells[j] = append(text, cell...), cell[:0]
	}
	return text
}

// appendPlain is a fast appendRecord for the usual object: one that has arrived whole, on one line,
// with every key in its order and no escapes or nesting. Of any other it reads nothing.
func (p *jsonParser) appendPlain(text []byte) (_ []byte, isPlain bool) {
	arrived, _ := p.in.Peek(p.in.Buffered())
	row, rest := text, arrived
	for j, key := range p.keys {
		if rest = withoutSpace(rest); key == nil || !bytes.HasPrefix(rest, key) {
			break
		}
		rest = withoutSpace(rest[len(key):])
		n := 0
		for n < len(rest) && isInToken[rest[n]] {
			n++
		}
		if n == 0 && len(rest) > 0 && rest[0] == '"' {
			for n = 1; n < len(rest) && rest[n] != '"' && rest[n] != '\\' && rest[n] >= ' '; {
				n++
			}
			if n++; n > len(rest) || rest[n-1] != '"' {
				break
			}
		}
		if n == 0 || n == len(rest) {
			break
		}
		if string(rest[:n]) != "null" && string(rest[:n]) != `""` {
			row = append(row, rest[:n]...) // whose quotes are those of CSV too
		}
		if j == len(p.keys)-1 && rest[n] == '}' {
			_, _ = p.in.Discard(len(arrived) - len(rest) + n + 1) // cannot fail for what has arrived
			return row, true
		} else if rest[n] != ',' {
			break
		}
		row, rest = append(row, ','), rest[n+1:]
	}
	return text, false
}

func withoutSpace(text []byte) []byte {
	if len(text) > 0 && text[0] == ' ' {
		return text[1:]
	}
	return text
}

// isInToken marks the bytes of a value that has no quotes.
var isInToken = func() (marks [256]bool) {
	for c := range marks {
		marks[c] = c > ' ' && strings.IndexByte(`,:{}[]"`, byte(c)) < 0
	}
	return marks
}()

// startsRemark reports whether a line between records is a comment or a code fence.
func startsRemark(c byte) bool { return c == '#' || c == '/' || c == '`' }

// object reads what follows an opening brace.
func (p *jsonParser) object(prefix string, depth int) {
	if depth > 16 {
		p.fail("objects are nested more than 16 deep; export a flat table")
	}
	for c := p.nextVisible(); c != '}'; {
		p.expect(c == '"', "a key in double quotes")
		name := prefix + p.quoted()
		if p.expect(p.nextVisible() == ':', "a colon"); p.failure != nil {
			return
		}
		p.value(name, depth)
		if c = p.nextVisible(); c != '}' {
			p.expect(c == ',', "a comma or a closing brace")
			c = p.nextVisible()
		}
	}
}

func (p *jsonParser) value(name string, depth int) {
	switch c := p.nextVisible(); c {
	case '{':
		p.object(name+".", depth+1)
	case '[':
		p.skipList()
		p.leaveOut(name, "it holds lists")
	case '"':
		p.set(name, p.quoted())
	default:
		for p.token = p.token[:0]; isInToken[c]; c = p.next() {
			p.token = append(p.token, c)
		}
		if p.expect(len(p.token) > 0, "a value"); p.failure == nil {
			_ = p.in.UnreadByte() // cannot fail after a read
		}
		if text := string(p.token); text != "null" {
			p.set(name, text)
		} else {
			p.set(name, "")
		}
	}
}

// quoted reads what follows an opening quote.
func (p *jsonParser) quoted() (text string) {
	escaped := false
	p.token = append(p.token[:0], '"')
	for c := p.next(); c != '"'; c = p.next() {
		if c == '\\' {
			p.token, c, escaped = append(p.token, c), p.next(), true
		}
		if p.expect(p.failure == nil && c != '\n', "a closing quote"); p.failure != nil {
			return ""
		}
		p.token = append(p.token, c)
	}
	if !escaped {
		return string(p.token[1:])
	}
	var unescaped string
	p.expect(json.Unmarshal(append(p.token, '"'), &unescaped) == nil, "a known escape after the backslash")
	return unescaped
}

func (p *jsonParser) skipList() {
	for depth := 1; depth > 0 && p.failure == nil; {
		switch p.nextVisible() {
		case '[':
			depth++
		case ']':
			depth--
		case '"':
			p.quoted()
		}
	}
}

func (p *jsonParser) set(name, text string) {
	j, known := p.columns[name]
	switch {
	case known:
	case p.live && p.rows > 0:
		p.leaveOut(name, "the first row lacks it")
		return
	case len(p.Names) == MaxColumns:
		p.fail(fmt.Sprintf("there are more keys than the limit of %d columns; write one object for each row", MaxColumns))
		return
	default:
		j, p.columns[name] = len(p.Names), len(p.Names)
		p.Names, p.cells = append(p.Names, name), append(p.cells, nil)
		if p.keys = append(p.keys, nil); !strings.ContainsAny(name, "\"\\\n") {
			p.keys[j] = []byte(`"` + name + `":`)
		}
	}
	p.cells[j] = appendText(p.cells[j][:0], text)
}
