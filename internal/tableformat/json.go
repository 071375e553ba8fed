package tableformat

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mercer/mercer/internal/delimited"
)

// A jsonParser reads objects, one after another or in an array. Unlike encoding/json it keeps the
// order of keys and the digits of numbers, and takes the NaN that Python writes.
type jsonParser struct {
	*Reader
	in      *bufio.Reader
	live    bool
	line    int64
	rows    int64
	inArray bool
	columns map[string]int
	cells   [][]byte
	size    int // of the record so far
	token   []byte
	failure error
}

// ReadJSON reads JSON Lines or an array of objects. The keys of a nested object are joined to its
// own by a point. If live, each row is given as it arrives, and the first row fixes the columns.
func ReadJSON(reader io.Reader, live bool) *Reader {
	p := &jsonParser{Reader: &Reader{room: math.MaxInt64, Names: []string{}}, in: bufio.NewReaderSize(reader, 64<<10), live: live, line: 1, columns: map[string]int{}}
	p.more = func(text []byte) ([]byte, error) {
		for p.record() {
			start := len(text)
			for j, cell := range p.cells {
				if j > 0 {
					text = append(text, ',')
				}
				text, p.cells[j] = append(text, cell...), cell[:0]
			}
			if text, p.rows = endRow(text, start), p.rows+1; live && !p.hasLine() || len(text) > pieceSize {
				break
			}
		}
		return text, p.failure
	}
	return p.Reader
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

// record reads the next object into the cells and reports whether there was one.
func (p *jsonParser) record() bool {
	for p.size = 0; ; {
		switch c := p.nextVisible(); {
		case c == '{':
			p.object("", 0)
			return p.failure == nil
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
		for p.token = p.token[:0]; c > ' ' && strings.IndexByte(`,:{}[]"`, c) < 0; c = p.next() {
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

func (p *jsonParser) leaveOut(name, reason string) {
	note := fmt.Sprintf("column %q was left out, as %s", name, reason)
	if len(p.Notes) < 20 && !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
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
	}
	p.cells[j] = appendText(p.cells[j][:0], text)
}

func writeJSON(w io.Writer, columns []Column, rows Rows, asArray bool) error {
	keys := make([][]byte, len(columns))
	for j, column := range columns {
		keys[j] = append(appendJSON(nil, Value{Kind: String, Text: column.Name}), ':')
	}
	out := bufio.NewWriterSize(w, pieceSize)
	before, between, end := "", "", "\n"
	if asArray {
		_, _ = out.WriteString("[") // an error comes again from Flush
		before, between, end = "\n", ",\n", ""
	}
	err := rows(func(row []Value) error {
		line := append(append(out.AvailableBuffer(), before...), '{')
		for j, v := range row {
			if j > 0 {
				line = append(line, ',')
			}
			line = appendJSON(append(line, keys[j]...), v)
		}
		before = between
		_, err := out.Write(append(append(line, '}'), end...))
		return err
	})
	if err != nil {
		return err
	}
	if asArray {
		_, _ = out.WriteString("\n]\n")
	}
	return out.Flush()
}

func appendJSON(text []byte, v Value) []byte {
	switch v.Kind {
	case Null:
		return append(text, "null"...)
	case Float:
		return appendFloat(text, v.Float, 64)
	case Integer:
		return strconv.AppendInt(text, v.Int, 10)
	case Bool:
		return strconv.AppendBool(text, v.Int != 0)
	case String:
		quoted, _ := json.Marshal(v.Text) // cannot fail for a string
		return append(text, quoted...)
	}
	return append(appendTime(append(text, '"'), v.time(), v.Kind), '"')
}
