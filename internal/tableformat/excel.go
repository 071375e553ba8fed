package tableformat

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/timeparse"
)

// The size of a sheet.
const sheetRows, sheetColumns = 1 << 20, 1 << 14

// A sample is what the first rows of a sheet show.
type sample struct {
	sheet
	width, numbers int
	counters       map[int]bool // the columns whose durations pass a day, and so are no times of day
}

// A sheetReader converts the rows of a sheet, with a line for each.
type sheetReader struct {
	*workbook
	*sample
	*markup
	sampling bool
	line     int
	value    []byte
}

// ReadExcel reads the wanted sheet, or if that is "" the first visible one with a table of numbers.
func ReadExcel(content *io.SectionReader, wanted string) (*Converter, error) {
	book, err := openWorkbook(content)
	if err != nil {
		return nil, err
	}
	chosen, err := book.choose(wanted)
	if err != nil {
		return nil, err
	}
	r, err := book.read(chosen)
	if err != nil {
		return nil, err
	}
	c, room := &Converter{}, unpackedLimit(content.Size())
	if wanted == "" && len(book.sheets) > 1 {
		c.Notes = []string{fmt.Sprintf("read sheet %q of %d; --sheet picks another", chosen.Name, len(book.sheets))}
	}
	c.more = func(text []byte) (_ []byte, err error) {
		for len(text) < pieceSize && err == nil {
			text, err = r.appendRow(text)
		}
		if room -= int64(len(text)); room < 0 {
			return nil, errTooPacked
		}
		return text, err
	}
	return c, nil
}

func (b *workbook) choose(wanted string) (best *sample, err error) {
	if wanted != "" {
		s, err := b.find(wanted)
		if err != nil {
			return nil, err
		}
		return b.sampleOf(s)
	}
	for _, s := range b.sheets {
		if s.State != "" && s.State != "visible" || s.part == "" {
			continue
		}
		next, err := b.sampleOf(s)
		if err != nil {
			return nil, err
		}
		if next.width > 0 && (best == nil || next.numbers > best.numbers) {
			if best = next; best.numbers >= 20 {
				break
			}
		}
	}
	if best == nil {
		return nil, errors.New("no visible sheet of the workbook holds a table")
	}
	return best, nil
}

func (b *workbook) sampleOf(s sheet) (*sample, error) {
	r, err := b.read(&sample{sheet: s, counters: map[int]bool{}})
	if err != nil {
		return nil, err
	}
	var text []byte
	for r.sampling = true; r.line < 200 && err == nil; {
		text, err = r.appendRow(text[:0])
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return r.sample, err
}

func (b *workbook) read(s *sample) (*sheetReader, error) {
	part, err := b.open(s.part) // which holds nothing but memory, and needs no closing
	if err != nil {
		return nil, damaged(err)
	}
	return &sheetReader{workbook: b, sample: s, markup: newMarkup(part)}, nil
}

func (r *sheetReader) damaged(cause error) error {
	return fmt.Errorf("sheet %q, row %d: %w", r.Name, max(1, r.line), damaged(cause))
}

// appendRow appends the next row, after an empty line for each that is absent, or returns io.EOF.
func (r *sheetReader) appendRow(text []byte) ([]byte, error) {
	for found := false; !found; found = r.opens("row") {
		if r.next() {
			continue
		} else if err := r.tokens.Err(); err != nil {
			return text, r.damaged(err)
		}
		return text, io.EOF
	}
	line := cmp.Or(numberIn(r.attribute('r')), r.line+1)
	if line > sheetRows {
		return text, r.damaged(errors.New("it has more rows than a sheet can"))
	}
	if line <= r.line {
		return text, r.damaged(errors.New("a row is out of place"))
	}
	for r.line++; r.line < line; r.line++ {
		text = append(text, '\n')
	}
	start, column, filled := len(text), 0, 0
	for open := !r.isEmpty(); open; open = string(r.name) != "row" {
		if !r.next() {
			return text, r.damaged(cmp.Or(r.tokens.Err(), io.ErrUnexpectedEOF))
		} else if !r.opens("c") {
			continue
		}
		if column = cmp.Or(columnIn(r.attribute('r')), column+1); column <= filled || column > sheetColumns {
			return text, r.damaged(errors.New("a cell is out of place"))
		}
		cell, err := r.cell(column)
		if err != nil || len(text)-start > delimited.MaxRecord {
			return text, r.damaged(cmp.Or(err, errors.New("the row is too long")))
		}
		if len(cell) > 0 {
			text, filled = appendText(padded(text, filled, column), string(cell)), column
		}
	}
	if r.sampling {
		r.width = max(r.width, filled)
	} else if filled > 0 {
		text = padded(text, filled, r.width)
	}
	return append(text, '\n'), nil
}

// padded makes a row of so many filled cells reach the start of a column, counted from 1.
func padded(text []byte, filled, column int) []byte {
	for range column - max(1, filled) {
		text = append(text, ',')
	}
	return text
}

// numberIn returns 0 for anything but a whole number of 0 or more.
func numberIn(digits []byte) int {
	if len(digits) == 0 {
		return 0
	}
	n, _ := strconv.Atoi(string(digits))
	return max(0, n)
}

// columnIn returns the column of a reference such as AB12, from 1, or 0 if there is none.
func columnIn(reference []byte) (column int) {
	for _, c := range reference[:min(4, len(reference))] {
		if c&^0x20-'A' < 26 {
			column = 26*column + int(c&0x1f)
		}
	}
	return column
}

// cell reads the current element. A formula gives its saved value.
func (r *sheetReader) cell(column int) ([]byte, error) {
	var kind byte
	switch t := r.attribute('t'); string(t) {
	case "", "n":
		kind = 'n'
	case "s", "b":
		kind = t[0]
	}
	style := numberIn(r.attribute('s'))
	r.value = r.appendContent(r.value[:0], "c")
	switch {
	case len(r.value) == 0:
	case kind == 's':
		k, err := strconv.Atoi(string(bytes.TrimSpace(r.value)))
		if err != nil || k < 0 || k >= len(r.ends)-1 {
			return nil, errors.New("a cell refers to a text that is not there")
		}
		return r.shared[r.ends[k]:r.ends[k+1]], nil
	case kind == 'b':
		return strconv.AppendBool(r.value[:0], r.value[0] == '1' || r.value[0] == 't'), nil
	case kind == 'n':
		if r.numbers++; style < len(r.showings) && r.showings[style] != showsNumber {
			return r.shown(r.showings[style], column), nil
		}
	}
	return r.value, nil
}

// shown spells the current value as a time, if it can be one.
func (r *sheetReader) shown(shows showing, column int) []byte {
	x, _, isNumber := numparse.Plain(r.value, false)
	if r.sampling && shows == showsDuration && x > 1 {
		r.counters[column] = true
	}
	switch text := r.value[:0]; {
	case !isNumber || x < 0 || x >= 1e5 || r.counters[column]:
		return r.value
	case x == 1:
		return append(text, "24:00:00"...)
	case x < 1 || shows == showsDuration:
		return time.Unix(0, timeparse.FromDays(x, true)).UTC().AppendFormat(text, clockLayout)
	case shows == showsDate && x == math.Trunc(x):
		return AppendTime(text, time.Unix(0, timeparse.FromDays(x-r.epoch, false)), Date)
	default:
		return AppendTime(text, time.Unix(0, timeparse.FromDays(x-r.epoch, true)), Time)
	}
}
