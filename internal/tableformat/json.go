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

const (
	jsonBuffer = 64 << 10
	// deepestObject bounds the recursion, far beyond what a table needs.
	deepestObject = 16
	// longestOpening is enough for two marks and the indentation between them.
	longestOpening = 64
)

// startsJSON looks for an object, or an array of them, below any remarks.
func startsJSON(start []byte) bool {
	opening := bytes.TrimSpace(start)
	for len(opening) > 0 && startsRemark(opening[0]) {
		_, opening, _ = bytes.Cut(opening, []byte("\n"))
	}
	opening = bytes.Join(bytes.Fields(opening[:min(len(opening), longestOpening)]), nil)
	return startsWith(`{"`, `[{`)(opening)
}

// readJSON reads JSON Lines or an array of objects. The keys of a nested object are joined to its
// own by a point. If live, each row is given as it arrives, and the first row fixes the columns.
func readJSON(reader io.Reader, live bool) *Converter {
	p := &jsonParser{
		Converter: &Converter{Header: Header{Names: []string{}}},
		in:        bufio.NewReaderSize(reader, jsonBuffer),
		live:      live,
		line:      1,
		columns:   map[string]int{},
	}
	if !live {
		p.in = bufio.NewReaderSize(asRecords(p.in), jsonBuffer)
	}
	p.more = p.appendRows
	return p.Converter
}

func (p *jsonParser) appendRows(text []byte) ([]byte, error) {
	for p.findRecord() {
		start := len(text)
		var isPlain bool
		if text, isPlain = p.appendPlain(text); !isPlain {
			text = p.appendRecord(text)
		}
		if p.failure != nil {
			return text[:start], p.failure
		}
		text = endRow(text, start)
		p.rows++
		if p.live && !p.hasLine() || len(text) > pieceSize {
			break
		}
	}
	if errors.Is(p.failure, io.EOF) && p.rows == 1 && p.holdsColumns() {
		p.fail("this is a table by columns, but not strict JSON, or its columns differ in length; write one object for each row")
	}
	return text, p.failure
}

// holdsColumns reports keys such as "a.0" and "a.1".
func (p *jsonParser) holdsColumns() bool {
	return len(p.Names) > 1 && strings.HasSuffix(p.Names[0], ".0") && p.Names[1] == strings.TrimSuffix(p.Names[0], "0")+"1"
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
	p.size++
	if p.size > delimited.MaxRecord {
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
	p.size = 0
	for {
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
		text = append(text, cell...)
		p.cells[j] = cell[:0]
	}
	return text
}

// appendPlain is a fast appendRecord for the usual object: one that has arrived whole, on one line,
// with every key in its order and no escapes or nesting. Of any other it reads nothing.
func (p *jsonParser) appendPlain(text []byte) (_ []byte, isPlain bool) {
	arrived, _ := p.in.Peek(p.in.Buffered())
	row := text
	rest := arrived
	for j, key := range p.keys {
		rest = withoutSpace(rest)
		if key == nil || !bytes.HasPrefix(rest, key) {
			break
		}
		rest = withoutSpace(rest[len(key):])
		n := 0
		for n < len(rest) && isInToken[rest[n]] {
			n++
		}
		if n == 0 {
			n = plainStringLength(rest)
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
		}
		if rest[n] != ',' {
			break
		}
		row = append(row, ',')
		rest = rest[n+1:]
	}
	return text, false
}

// plainStringLength counts the quotes too. It is 0 unless text starts with a string without escapes.
func plainStringLength(text []byte) int {
	if len(text) == 0 || text[0] != '"' {
		return 0
	}
	for n := 1; n < len(text) && text[n] != '\\' && text[n] >= ' '; n++ {
		if text[n] == '"' {
			return n + 1
		}
	}
	return 0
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
	if depth > deepestObject {
		p.fail(fmt.Sprintf("objects are nested more than %d deep; export a flat table", deepestObject))
	}
	for c := p.nextVisible(); c != '}'; {
		p.expect(c == '"', "a key in double quotes")
		name := prefix + p.quoted()
		p.expect(p.nextVisible() == ':', "a colon")
		if p.failure != nil {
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
		p.expect(len(p.token) > 0, "a value")
		if p.failure == nil {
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
			escaped = true
			p.token = append(p.token, c)
			c = p.next()
		}
		p.expect(p.failure == nil && c != '\n', "a closing quote")
		if p.failure != nil {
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
	case len(p.Names) == maxColumns:
		p.fail(fmt.Sprintf("there are more keys than the limit of %d columns; write one object for each row", maxColumns))
		return
	default:
		j = p.addColumn(name)
	}
	p.cells[j] = appendText(p.cells[j][:0], text)
}

func (p *jsonParser) addColumn(name string) (j int) {
	var key []byte // stays nil for a name that needs escapes
	if !strings.ContainsAny(name, "\"\\\n") {
		key = []byte(`"` + name + `":`)
	}
	p.columns[name] = len(p.Names)
	p.Names = append(p.Names, name)
	p.keys = append(p.keys, key)
	p.cells = append(p.cells, nil)
	return p.columns[name]
}
