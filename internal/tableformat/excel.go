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
	"github.com/mercer/mercer/note"
)

// The size of a sheet.
const sheetRows, sheetColumns = 1 << 20, 1 << 14

const (
	// sampleLines reach below any titles.
	sampleLines = 200
	// tableNumbers is how many numbers set a table apart from a cover sheet.
	tableNumbers = 20
	// lastSerial is in the year 2173. A larger number is no date, whatever its format.
	lastSerial = 1e5
)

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

// readExcel reads the wanted sheet, or if that is "" the first visible one with a table of numbers.
func readExcel(content *io.SectionReader, wanted string) (*Converter, error) {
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
	c := &Converter{}
	room := UnpackedLimit(content.Size())
	if wanted == "" && len(book.sheets) > 1 {
		c.Notes.Add(note.SheetChosen, "read sheet {sheet:quoted} of {sheets}; {@Sheet} picks another", chosen.Name, len(book.sheets))
	}
	c.more = func(text []byte) (_ []byte, err error) {
		for len(text) < pieceSize && err == nil {
			text, err = r.appendRow(text)
		}
		room -= int64(len(text))
		if room < 0 {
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
			best = next
			if best.numbers >= tableNumbers {
				break
			}
		}
	}
	if best == nil {
		return nil, note.Fail(note.BadData, "no visible sheet of the workbook holds a table")
	}
	return best, nil
}

func (b *workbook) sampleOf(s sheet) (*sample, error) {
	r, err := b.read(&sample{sheet: s, counters: map[int]bool{}})
	if err != nil {
		return nil, err
	}
	var text []byte
	r.sampling = true
	for r.line < sampleLines && err == nil {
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

func (r *sheetReader) findRow() error {
	for r.next() {
		if r.opens("row") {
			return nil
		}
	}
	if err := r.tokens.Err(); err != nil {
		return r.damaged(err)
	}
	return io.EOF
}

// appendRow appends the next row, after an empty line for each that is absent, or returns io.EOF.
func (r *sheetReader) appendRow(text []byte) ([]byte, error) {
	if err := r.findRow(); err != nil {
		return text, err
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
	start := len(text)
	column, filled := 0, 0
	for open := !r.isEmpty(); open; open = string(r.name) != "row" {
		if !r.next() {
			return text, r.damaged(cmp.Or(r.tokens.Err(), io.ErrUnexpectedEOF))
		}
		if !r.opens("c") {
			continue
		}
		column = cmp.Or(columnIn(r.attribute('r')), column+1)
		if column <= filled || column > sheetColumns {
			return text, r.damaged(errors.New("a cell is out of place"))
		}
		cell, err := r.cell(column)
		if err != nil || len(text)-start > delimited.MaxRecord {
			return text, r.damaged(cmp.Or(err, errors.New("the row is too long")))
		}
		if len(cell) > 0 {
			text = appendText(padded(text, filled, column), string(cell))
			filled = column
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
	const tooManyLetters = len("XFD") + 1 // shows a column to be beyond the sheet, and cannot overflow
	for _, c := range reference[:min(tooManyLetters, len(reference))] {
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
		r.numbers++
		if style < len(r.showings) && r.showings[style] != showsNumber {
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
	case !isNumber || x < 0 || x >= lastSerial || r.counters[column]:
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
