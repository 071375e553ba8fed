package tableformat

import (
	"bufio"
	"bytes"
	"html"
	"io"
	"regexp"
	"strconv"
	"sync"

	"github.com/mercer/mercer/internal/delimited"
)

// A markup steps through the tags of a workbook's large parts, for which encoding/xml is too slow.
// It checks nothing: the archive has checksums.
type markup struct {
	tokens *bufio.Scanner // each is some text and the tag after it
	text   []byte
	name   []byte // without its prefix
	rest   []byte // of the tag
	closes bool   // </name>
}

const markupBuffer = 32 << 10

func newMarkup(part io.Reader) *markup {
	m := &markup{tokens: bufio.NewScanner(part)}
	m.tokens.Buffer(make([]byte, markupBuffer), delimited.MaxRecord)
	m.tokens.Split(func(data []byte, _ bool) (int, []byte, error) {
		open := bytes.IndexByte(data, '<')
		if open < 0 {
			return 0, nil, nil
		}
		end := ">"
		if tag := data[open:]; bytes.HasPrefix(tag, []byte("<![")) {
			end = "]]>"
		} else if bytes.HasPrefix(tag, []byte("<!-")) {
			end = "-->"
		}
		length := bytes.Index(data[open+1:], []byte(end))
		if length < 0 {
			return 0, nil, nil
		}
		m.text = data[:open]
		m.rest = data[open+1:][:length]
		return open + 1 + length + len(end), data, nil
	})
	return m
}

// next moves to the next tag and reports whether there is one.
func (m *markup) next() bool {
	if !m.tokens.Scan() {
		return false
	}
	tag, closes := bytes.CutPrefix(m.rest, []byte("/"))
	start, end := 0, 0
	for ; end < len(tag) && tag[end] > '/'; end++ {
		if tag[end] == ':' {
			start = end + 1
		}
	}
	m.name, m.rest = tag[start:end], tag[end:]
	m.closes = closes
	return true
}

func (m *markup) opens(name string) bool { return !m.closes && string(m.name) == name }

// isEmpty reports whether the tag closes itself.
func (m *markup) isEmpty() bool { return bytes.HasSuffix(m.rest, []byte("/")) }

// attribute returns the value of one that has a single letter for its name, or nil.
func (m *markup) attribute(name byte) []byte {
	for rest := m.rest; ; {
		before, after, _ := bytes.Cut(rest, []byte("="))
		after = bytes.TrimSpace(after)
		if len(after) == 0 {
			return nil
		}
		var value []byte
		value, rest, _ = bytes.Cut(after[1:], after[:1])
		before = bytes.TrimSpace(before)
		if len(before) == 1 && before[0] == name {
			return value
		}
	}
}

// appendContent reads to the end of the current element, and appends the text of the v and t
// elements in it, but for those that only give a pronunciation.
func (m *markup) appendContent(text []byte, element string) []byte {
	inText, inReading := false, false
	for open := !m.isEmpty(); open && m.next() && len(text) <= delimited.MaxRecord; {
		if inText {
			text = append(text, unescaped(m.text)...)
		}
		switch string(m.name) {
		case "v", "t":
			inText = !m.closes && !m.isEmpty() && !inReading
		case "rPh":
			inReading = !m.closes && !m.isEmpty()
		case "":
			if literal, found := bytes.CutPrefix(m.rest, []byte("![CDATA[")); found && inText {
				text = append(text, literal...)
			}
		case element:
			open = false
		}
	}
	return text
}

// characterCode is how a workbook spells a character that XML forbids.
var characterCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })

func unescaped(text []byte) []byte {
	for _, c := range text {
		if c == '&' || c == '_' || c == '\r' {
			text = []byte(html.UnescapeString(string(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))))
			return characterCode().ReplaceAllFunc(text, func(code []byte) []byte {
				letter, _ := strconv.ParseUint(string(code[2:6]), 16, 16) // the pattern lets only digits through
				return []byte(string(rune(letter)))
			})
		}
	}
	return text
}
