package tableformat

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// The .npy layout is handled here because npyio knows no named fields and cannot stream rows.
const numpyMagic = "\x93NUMPY"

// An element is a type of NumPy, such as <f8.
type element struct {
	code      byte
	size      int
	offset    int // in a row
	bigEndian bool
	unit      time.Duration
}

func numpyHeader(content *io.SectionReader) (header string, end int64, err error) {
	var lead [12]byte
	if _, err := content.ReadAt(lead[:], 0); err != nil {
		return "", 0, err
	}
	start, length := int64(10), int64(binary.LittleEndian.Uint16(lead[8:]))
	if lead[6] > 1 {
		start, length = 12, int64(binary.LittleEndian.Uint32(lead[8:]))
	}
	text := make([]byte, min(length, content.Size()))
	if _, err := content.ReadAt(text, start); err != nil {
		return "", 0, err
	}
	if lead[6] < 3 { // Latin-1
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
		return errors.New("the array is not a table; save one of one or two dimensions")
	}
	a.rows, _ = strconv.ParseInt(shape[1], 10, 64) // the pattern lets only digits through
	var types []string
	if plain := regexp.MustCompile(`'descr': *'([^']*)'`).FindStringSubmatch(header); plain != nil {
		width := 1
		if shape[2] != "" {
			width, _ = strconv.Atoi(shape[2])
		}
		if err := CheckWidth(width); err != nil {
			return err
		}
		types, a.names = slices.Repeat(plain[1:], width), make([]string, width)
		a.byColumn = strings.Contains(header, "'fortran_order': True")
	} else {
		list := regexp.MustCompile(`\((?:'((?:[^'\\]|\\.)*)'|"([^"]*)"), *'([^']*)'\),? *`)
		if !strings.Contains(list.ReplaceAllString(header, ""), "'descr': []") || shape[2] != "" {
			return errors.New("the array has nested fields; save a flat one")
		}
		for _, field := range list.FindAllStringSubmatch(header, -1) {
			types, a.names = append(types, field[3]), append(a.names, pythonUnescaped(field[1]+field[2]))
		}
	}
	for _, name := range types {
		e, ok := parseElement(name)
		if !ok {
			return fmt.Errorf("the array holds values of type %q; save numbers, times or fixed-width text", name)
		}
		e.offset, a.rowSize = a.rowSize, a.rowSize+e.size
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
		e.size, ok = 4*e.size, true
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
