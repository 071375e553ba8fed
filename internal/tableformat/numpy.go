package tableformat

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/spool"
)

// The .npy layout is handled here because npyio knows no named fields and cannot stream rows.
const numpyMagic = "\x93NUMPY"

// An element is a type of NumPy, such as <f8.
type element struct {
	code      byte
	size      int
	bigEndian bool
	unit      time.Duration
}

// A numpyArray is a table whose rows lie one after another, or whose columns do.
type numpyArray struct {
	data     *io.SectionReader
	elements []element // of each column
	rows     int64
	rowSize  int
	byColumn bool
}

func (r *Reader) openNumPy(content *io.SectionReader) error {
	header, start, err := numpyHeader(content)
	if err != nil {
		return damaged(err)
	}
	a := &numpyArray{data: io.NewSectionReader(content, start, content.Size()-start)}
	if err := r.describeArray(a, header); err != nil {
		return err
	}
	for _, e := range a.elements {
		a.rowSize += e.size
		r.Kinds = append(r.Kinds, e.kind())
	}
	if a.rowSize == 0 || a.rowSize > delimited.MaxRecord || a.rows > a.data.Size()/int64(a.rowSize) {
		return damaged(errors.New("the array does not have the size that its header gives"))
	}
	var done int64
	r.more = func(text []byte) ([]byte, error) {
		rows := min(a.rows-done, int64(1+pieceSize/a.rowSize))
		if done += rows; rows == 0 {
			return text, io.EOF
		}
		return a.appendRows(text, done-rows, int(rows))
	}
	return nil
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

// describeArray reads a header such as {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2)}.
func (r *Reader) describeArray(a *numpyArray, header string) error {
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
		types, r.Names = slices.Repeat(plain[1:], width), make([]string, width)
		a.byColumn = strings.Contains(header, "'fortran_order': True")
	} else {
		list := regexp.MustCompile(`\((?:'((?:[^'\\]|\\.)*)'|"([^"]*)"), *'([^']*)'\),? *`)
		if !strings.Contains(list.ReplaceAllString(header, ""), "'descr': []") || shape[2] != "" {
			return errors.New("the array has nested fields; save a flat one")
		}
		for _, field := range list.FindAllStringSubmatch(header, -1) {
			types, r.Names = append(types, field[3]), append(r.Names, pythonUnescaped(field[1]+field[2]))
		}
	}
	for _, name := range types {
		e, ok := parseElement(name)
		if !ok {
			return fmt.Errorf("the array holds values of type %q; save numbers, times or fixed-width text", name)
		}
		a.elements = append(a.elements, e)
	}
	return nil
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
		ok = 1 <= size && size <= 8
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

func (e element) bits(stored []byte) (bits uint64) {
	for i, c := range stored {
		if e.bigEndian {
			i = len(stored) - 1 - i
		}
		bits |= uint64(c) << (8 * i)
	}
	return bits
}

func (e element) appendCell(text, stored []byte) []byte {
	switch e.code {
	case 'S':
		return appendText(text, string(bytes.TrimRight(stored, "\x00")))
	case 'U':
		var letters []rune
		for letter := range slices.Chunk(stored, 4) {
			letters = append(letters, rune(e.bits(letter)))
		}
		return appendText(text, strings.TrimRight(string(letters), "\x00"))
	}
	switch bits, spare := e.bits(stored), 64-8*e.size; {
	case e.code == 'b':
		return strconv.AppendBool(text, bits != 0)
	case e.code == 'u':
		return strconv.AppendUint(text, bits, 10)
	case e.code == 'i':
		return strconv.AppendInt(text, int64(bits<<spare)>>spare, 10)
	case e.code == 'M' && bits == notATime:
		return text
	case e.code == 'M':
		return appendTime(text, unixTime(int64(bits), e.unit), e.kind())
	case e.size == 2:
		return appendFloat(text, halfFloat(uint16(bits)), 64)
	case e.size == 4:
		return appendFloat(text, float64(math.Float32frombits(uint32(bits))), 32)
	default:
		return appendFloat(text, math.Float64frombits(bits), 64)
	}
}

const notATime = 1 << 63

func (a *numpyArray) appendRows(text []byte, first int64, rows int) ([]byte, error) {
	block, stretches := make([]byte, rows*a.rowSize), 1
	if a.byColumn {
		stretches = len(a.elements)
	}
	stride := a.rowSize / stretches
	for k := range stretches {
		if _, err := a.data.ReadAt(block[k*rows*stride:][:rows*stride], (int64(k)*a.rows+first)*int64(stride)); err != nil {
			return text, damaged(err)
		}
	}
	for i := range rows {
		start, at := len(text), i*stride
		for _, e := range a.elements {
			text = append(e.appendCell(text, block[at:at+e.size]), ',')
			if at += e.size; a.byColumn {
				at += (rows - 1) * stride
			}
		}
		text = endRow(text[:len(text)-1], start)
	}
	return text, nil
}

// writeNumPy writes an array with named fields. The header needs the number of rows and the width
// of each text, so the rows wait in a spool, with each text after its length.
func writeNumPy(w io.Writer, columns []Column, rows Rows) error {
	held := spool.New(16 << 20)
	defer held.Close()
	waiting := bufio.NewWriterSize(held, pieceSize)
	widths, count := slices.Repeat([]int{1}, len(columns)), 0
	err := rows(func(row []Value) error {
		record := waiting.AvailableBuffer()
		for j, v := range row {
			if record = binary.LittleEndian.AppendUint64(record, numpyBits(v, columns[j].Kind)); columns[j].Kind == String {
				record, widths[j] = append(record, v.Text...), max(widths[j], utf8.RuneCountInString(v.Text))
			}
		}
		count++
		_, err := waiting.Write(record)
		return err
	})
	if err := errors.Join(err, waiting.Flush()); err != nil {
		return err
	}
	in, out := bufio.NewReaderSize(held.Since(0), pieceSize), bufio.NewWriterSize(w, pieceSize)
	_, _ = out.Write(numpyLead(columns, widths, count)) // an error comes again
	cell := make([]byte, 8)
	for i := 0; i < count*len(columns) && err == nil; i++ {
		if _, err := io.ReadFull(in, cell[:8]); err != nil {
			return err
		}
		switch j := i % len(columns); columns[j].Kind {
		case Bool:
			cell = cell[:1]
		case String:
			text := make([]byte, binary.LittleEndian.Uint64(cell[:8]))
			if _, err := io.ReadFull(in, text); err != nil {
				return err
			}
			cell = cell[:0]
			for _, letter := range string(text) {
				cell = binary.LittleEndian.AppendUint32(cell, uint32(letter))
			}
			cell = append(cell, make([]byte, 4*widths[j]-len(cell))...)
		default:
			cell = cell[:8]
		}
		_, err = out.Write(cell)
	}
	return out.Flush()
}

// numpyBits stores integers as floats, which unlike them can be missing.
func numpyBits(v Value, kind Kind) uint64 {
	switch {
	case kind == String:
		return uint64(len(v.Text))
	case v.Kind == Float:
		return math.Float64bits(v.Float)
	case v.Kind == Integer:
		return math.Float64bits(float64(v.Int))
	case v.Kind == kind:
		return uint64(v.Int)
	case kind == Float || kind == Integer:
		return math.Float64bits(math.NaN())
	}
	return notATime // whose first byte is also false
}

func numpyLead(columns []Column, widths []int, rows int) []byte {
	var fields []string
	for j, column := range columns {
		name := strconv.Quote(column.Name)
		name = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(name[1 : len(name)-1])
		stored := "<M8[ns]"
		switch column.Kind {
		case Float, Integer:
			stored = "<f8"
		case Bool:
			stored = "|b1"
		case String:
			stored = "<U" + strconv.Itoa(widths[j])
		}
		fields = append(fields, fmt.Sprintf("('%s', '%s')", name, stored))
	}
	header := fmt.Sprintf("{'descr': [%s], 'fortran_order': False, 'shape': (%d,), }", strings.Join(fields, ", "), rows)
	header += strings.Repeat(" ", 63-(12+len(header))%64) + "\n"
	return append(binary.LittleEndian.AppendUint32([]byte(numpyMagic+"\x03\x00"), uint32(len(header))), header...)
}
