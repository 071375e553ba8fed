package tableformat

import (
	"encoding/binary"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mercer/mercer/note"
)

// The .npy layout is handled here because npyio knows no named fields and cannot stream rows.
const numpyMagic = "\x93NUMPY"

// utf32Bytes is what NumPy stores for each letter.
const utf32Bytes = 4

// An element is a type of NumPy, such as <f8.
type element struct {
	code      byte
	size      int
	offset    int // in a row
	bigEndian bool
	unit      time.Duration
}

// The magic is followed by two bytes of version, and the header's length in two bytes or four.
const (
	numpyVersionAt = len(numpyMagic)
	numpyLengthAt  = numpyVersionAt + 2
	numpyShortLead = numpyLengthAt + 2
	numpyLongLead  = numpyLengthAt + 4
	// numpyUTF8 is the first version whose header is not in Latin-1.
	numpyUTF8 = 3
)

func numpyHeader(content *io.SectionReader) (header string, end int64, err error) {
	var lead [numpyLongLead]byte
	if _, err := content.ReadAt(lead[:], 0); err != nil {
		return "", 0, err
	}
	version := lead[numpyVersionAt]
	start := int64(numpyShortLead)
	length := int64(binary.LittleEndian.Uint16(lead[numpyLengthAt:]))
	if version > 1 {
		start = int64(numpyLongLead)
		length = int64(binary.LittleEndian.Uint32(lead[numpyLengthAt:]))
	}
	text := make([]byte, min(length, content.Size()))
	if _, err := content.ReadAt(text, start); err != nil {
		return "", 0, err
	}
	if version < numpyUTF8 {
		var wide []byte
		for _, c := range text {
			wide = utf8.AppendRune(wide, rune(c))
		}
		text = wide
	}
	return string(text), start + length, nil
}

// describe reads a header such as {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2)}.
func (a *numpyArray) describe(header string) error {
	shape := regexp.MustCompile(`'shape': *\((\d{1,18})L?, *(\d{0,9})L?\)`).FindStringSubmatch(header)
	if shape == nil {
		return note.Fail(note.BadData, "the array is not a table; save one of one or two dimensions")
	}
	rows, columns := shape[1], shape[2]
	a.rows, _ = strconv.ParseInt(rows, 10, 64) // the pattern lets only digits through
	var types []string
	if plain := regexp.MustCompile(`'descr': *'([^']*)'`).FindStringSubmatch(header); plain != nil {
		width := 1
		if columns != "" {
			width, _ = strconv.Atoi(columns)
		}
		if err := CheckWidth(width); err != nil {
			return err
		}
		types = slices.Repeat(plain[1:], width)
		a.names = make([]string, width)
		a.byColumn = strings.Contains(header, "'fortran_order': True")
	} else {
		list := regexp.MustCompile(`\((?:'((?:[^'\\]|\\.)*)'|"([^"]*)"), *'([^']*)'\),? *`)
		if !strings.Contains(list.ReplaceAllString(header, ""), "'descr': []") || columns != "" {
			return note.Fail(note.BadData, "the array has nested fields; save a flat one")
		}
		for _, field := range list.FindAllStringSubmatch(header, -1) {
			singleQuoted, doubleQuoted, stored := field[1], field[2], field[3]
			types = append(types, stored)
			a.names = append(a.names, pythonUnescaped(singleQuoted+doubleQuoted))
		}
	}
	for _, name := range types {
		e, ok := parseElement(name)
		if !ok {
			return note.Fail(note.BadData, "the array holds values of type {type:quoted}; save numbers, times or fixed-width text", name)
		}
		e.offset = a.rowSize
		a.rowSize += e.size
		a.elements = append(a.elements, e)
	}
	return CheckWidth(len(types))
}

func pythonUnescaped(name string) string {
	if plain, err := strconv.Unquote(`"` + strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `"`, `\"`).Replace(name) + `"`); err == nil {
		return plain
	}
	return name
}

func parseElement(name string) (e element, ok bool) {
	if len(name) < 3 {
		return e, false
	}
	digits, unit, _ := strings.Cut(name[2:], "[")
	size, err := strconv.ParseUint(digits, 10, 24)
	e = element{code: name[1], size: int(size), bigEndian: name[0] == '>'}
	switch e.code {
	case 'b', 'i', 'u':
		ok = size == 1 || size == 2 || size == 4 || size == 8
	case 'f':
		ok = size == 2 || size == 4 || size == 8
	case 'S':
		ok = true
	case 'U':
		e.size *= utf32Bytes
		ok = true
	case 'M':
		e.unit, _ = time.ParseDuration(strings.Replace("1"+strings.TrimSuffix(unit, "]"), "1D", "24h", 1))
		ok = size == 8 && e.unit > 0
	}
	return e, ok && err == nil
}

func (e element) kind() Kind {
	if e.unit == 24*time.Hour {
		return Date
	}
	return map[byte]Kind{'b': Bool, 'i': Integer, 'u': Integer, 'f': Float, 'S': String, 'U': String, 'M': Time}[e.code]
}
