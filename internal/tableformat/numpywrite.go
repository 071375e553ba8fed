package tableformat

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mercer/mercer/internal/spool"
	"github.com/mercer/mercer/note"
)

// writeNumPy writes an array with named fields. The header needs the number of rows and the width
// of each text, so the rows wait in a spool, with each text after its length.
func (t *Table) writeNumPy(w io.Writer) error {
	held := spool.New(t.Memory)
	defer held.Close()
	waiting := NewRowWriter(held, t.Team, len(t.Columns))
	widths := make([]int, len(t.Columns))
	rows := 0
	err := t.Blocks(func(b Block) error {
		for j, column := range t.Columns {
			for i := 0; column.Kind == String && i < b.Len; i++ {
				widths[j] = max(widths[j], utf8.RuneCountInString(b.Cell(i, j).Text))
			}
		}
		rows += b.Len
		return waiting.Write(b.Len, func(record []byte, i int) []byte {
			for j := range t.Columns {
				record = appendNumPy(record, b.Cell(i, j), t.Columns[j].Kind)
			}
			return record
		})
	})
	if err != nil {
		return err
	}
	if j := slices.Index(widths, slices.Max(widths)); utf32Bytes*int64(widths[j])*int64(rows) > UnpackedLimit(held.Size()) {
		return note.Fail(note.BadData, "column {column:quoted} has a text of {letters} letters, and NumPy would make every row that long; write .csv or .parquet",
			t.Columns[j].Name, widths[j])
	}
	if _, err := w.Write(numpyLead(t.Columns, widths, rows)); err != nil {
		return err
	}
	return padTexts(w, bufio.NewReaderSize(held.Since(0), pieceSize), t.Columns, widths, rows)
}

// appendNumPy stores integers as floats, which unlike them can be missing.
func appendNumPy(record []byte, v Value, kind Kind) []byte {
	bits := uint64(v.Int)
	switch {
	case kind == String:
		return append(binary.LittleEndian.AppendUint32(record, uint32(len(v.Text))), v.Text...)
	case kind == Bool:
		return append(record, byte(v.Int))
	case v.Kind == Integer:
		bits = math.Float64bits(float64(v.Int))
	case v.Kind == kind || v.Kind == Float:
	case kind.IsTime():
		bits = notATime
	default:
		bits = math.Float64bits(math.NaN())
	}
	return binary.LittleEndian.AppendUint64(record, bits)
}

// padTexts copies the rows, and gives each text the width of its column in UTF-32.
func padTexts(w io.Writer, in *bufio.Reader, columns []Column, widths []int, rows int) error {
	type field struct{ before, width int } // a text, and the bytes of other cells before it
	var texts []field
	others := 0
	for j, column := range columns {
		switch column.Kind {
		case String:
			texts = append(texts, field{others, max(1, widths[j])})
			others = 0
		case Bool:
			others++
		default:
			others += 8
		}
	}
	if texts == nil {
		_, err := in.WriteTo(w)
		return err
	}
	var out, text []byte
	var err error
	take := func(to []byte, n int) []byte {
		to = slices.Grow(to, n)[:len(to)+n]
		if err == nil {
			_, err = io.ReadFull(in, to[len(to)-n:])
		}
		return to
	}
	const lengthBytes = 4
	for i := 0; i < rows && err == nil; i++ {
		for _, f := range texts {
			out = take(out, f.before+lengthBytes)
			if err != nil {
				return err
			}
			start := len(out) - lengthBytes
			text = take(text[:0], int(binary.LittleEndian.Uint32(out[start:])))
			out = out[:start]
			for _, letter := range string(text) {
				out = binary.LittleEndian.AppendUint32(out, uint32(letter))
			}
			out = append(out, make([]byte, start+utf32Bytes*f.width-len(out))...)
		}
		out = take(out, others)
		if err == nil && (len(out) >= pieceSize || i == rows-1) {
			_, err = w.Write(out)
			out = out[:0]
		}
	}
	return err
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
			stored = "<U" + strconv.Itoa(max(1, widths[j]))
		}
		fields = append(fields, fmt.Sprintf("('%s', '%s')", name, stored))
	}
	header := fmt.Sprintf("{'descr': [%s], 'fortran_order': False, 'shape': (%d,), }", strings.Join(fields, ", "), rows)
	const alignment = 64 // of the data, as the format asks
	header += strings.Repeat(" ", alignment-1-(numpyLongLead+len(header))%alignment) + "\n"
	lead := append([]byte(numpyMagic), numpyUTF8, 0)
	lead = binary.LittleEndian.AppendUint32(lead, uint32(len(header)))
	return append(lead, header...)
}
