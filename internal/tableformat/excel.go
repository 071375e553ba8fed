package tableformat

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/note"
)

// The size of a sheet.
const sheetRows, sheetColumns = excelize.TotalRows, excelize.MaxColumns

const (
	// titleLines reach below any titles, and sampleLines show what the table below them is like.
	titleLines, sampleLines = 100, 200
	// tableNumbers is how many numbers set a table apart from a cover sheet.
	tableNumbers = 20
	// lastSerial is in the year 2173. A larger number is no date, whatever its format.
	lastSerial = 1e5
	// leastGapBytes is the memory that an empty cell left of a filled one takes.
	leastGapBytes = 16
)

// A Sheet is where the text of a workbook came from.
type Sheet struct {
	Name  string
	Width int // of the widest row
	// Elapsed lists the columns, from 0, that hold the seconds of a duration.
	Elapsed []int

	shifts []shift
}

// A shift says that from a line of the text on, cells with line breaks have put it so far ahead of the rows.
type shift struct{ line, by int64 }

// Row returns the number of the row that starts on a line of the text.
func (s *Sheet) Row(line int64) int {
	if after := sort.Search(len(s.shifts), func(i int) bool { return s.shifts[i].line > line }); after > 0 {
		line -= s.shifts[after-1].by
	}
	return int(line)
}

// A sheetRow is stored values, with what each number is shown as.
type sheetRow struct {
	cells []string
	shows []showing
}

// A sheetReader converts the rows of a sheet, with a line for each.
type sheetReader struct {
	Sheet
	epoch    float64 // the serial day of 1 January 1970
	stored   *excelize.Rows
	expected int // rows
	read     int

	// Telling how a row is shown takes a second reading, so below the sample a column keeps its last showing.
	shown    *excelize.Rows
	shownRow int
	usual    map[int]showing

	merges, spanning []merge

	sample         []sheetRow // that are yet to be converted
	width, numbers int        // in the sample
	isClock        bool       // its durations are times of day, beside a date
	converted      int64      // rows
	breaks         int64      // in their cells
}

// readExcel reads the wanted sheet, or if that is "" the first visible one with a table of numbers.
func readExcel(content *io.SectionReader, wanted string) (*Converter, error) {
	book, err := openWorkbook(content)
	if err != nil {
		return nil, err
	}
	if err := recovered(func() error { return showKinds(book) }); err != nil {
		return nil, damaged(err)
	}
	r, err := chooseSheet(book, wanted)
	if err != nil {
		return nil, err
	}
	c := &Converter{Header: Header{Sheet: &r.Sheet}}
	if sheets := len(book.GetSheetList()); wanted == "" && sheets > 1 {
		c.Notes.Add(note.SheetChosen, "read sheet {sheet:quoted} of {sheets}; {@Sheet} picks another", r.Name, sheets)
	}
	room := UnpackedLimit(content.Size())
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

func chooseSheet(book *excelize.File, wanted string) (best *sheetReader, err error) {
	if wanted != "" {
		name, err := findSheet(book, wanted)
		if err != nil {
			return nil, err
		}
		return newSheetReader(book, name)
	}
	for _, name := range book.GetSheetList() {
		if isVisible, _ := book.GetSheetVisible(name); !isVisible { // nor is one whose name is not valid
			continue
		}
		next, err := newSheetReader(book, name)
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

// newSheetReader reads the sample.
func newSheetReader(book *excelize.File, name string) (*sheetReader, error) {
	const daysTo1904 = 1462
	markup := markupOf(book, name)
	if spannedCells(markup) > max(freeSize/leastGapBytes, int64(len(markup))) {
		return nil, errTooPacked
	}
	r := &sheetReader{Sheet: Sheet{Name: name}, epoch: timeparse.SerialEpoch, expected: countRows(markup), merges: mergesOf(markup), usual: map[int]showing{}}
	properties, propertiesErr := book.GetWorkbookProps()
	if properties.Date1904 != nil && *properties.Date1904 {
		r.epoch -= daysTo1904
	}
	var storedErr, shownErr error
	r.stored, storedErr = book.Rows(name)
	r.shown, shownErr = book.Rows(name)
	if err := cmp.Or(propertiesErr, storedErr, shownErr); err != nil {
		return nil, r.damaged(err)
	}
	if len(markup) > 0 && !bytes.HasSuffix(bytes.TrimSpace(markup), []byte("sheet>")) {
		return nil, r.damaged(io.ErrUnexpectedEOF)
	}
	for r.read < sampleLines {
		row, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		r.sample = append(r.sample, row)
	}
	r.judgeSample()
	return r, nil
}

func (r *sheetReader) judgeSample() {
	var hasDates, hasStamps, passesADay bool
	for _, row := range r.sample {
		r.width = max(r.width, len(row.cells))
		for j, shows := range row.shows {
			x, _, isNumber := numparse.Plain([]byte(row.cells[j]), false)
			if !isNumber {
				continue
			}
			r.numbers++
			isDate := (shows == showsDate || shows == showsTime) && x > 1
			hasDates = hasDates || isDate
			hasStamps = hasStamps || isDate && x != math.Trunc(x)
			passesADay = passesADay || shows == showsDuration && x > 1
		}
	}
	r.isClock = hasDates && !hasStamps && !passesADay
}

func (r *sheetReader) damaged(cause error) error {
	return fmt.Errorf("sheet %q, row %d: %w", r.Name, max(1, r.read), damaged(cause))
}

// next reads a row, which is empty if it is absent, or returns io.EOF.
func (r *sheetReader) next() (row sheetRow, err error) {
	hasRow := false
	err = recovered(func() (err error) {
		if hasRow = r.stored.Next(); !hasRow {
			return r.stored.Error()
		}
		r.read++
		if row.cells, err = r.stored.Columns(excelize.Options{RawCellValue: true}); err != nil {
			return err
		}
		row.shows, err = r.showings(row.cells)
		return err
	})
	switch {
	case err != nil:
		return row, r.damaged(err)
	case r.read > sheetRows || len(row.cells) > sheetColumns:
		return row, r.damaged(errors.New("it has more rows or columns than a sheet can"))
	case !hasRow && r.read < r.expected: // the library stops at what it cannot parse
		return row, r.damaged(errors.New("the rows below cannot be read"))
	case !hasRow:
		return row, io.EOF
	}
	return row, nil
}

// showings returns one for each cell of the current row, which is "" for most text.
func (r *sheetReader) showings(cells []string) ([]showing, error) {
	shows := make([]showing, len(cells))
	var shown []string
	for j, cell := range cells {
		if cell == "" || cell[0]-'0' > 9 && cell[0] != '-' {
			continue
		}
		shows[j] = r.usual[j]
		if r.read > sampleLines && shows[j] != "" {
			continue
		}
		if shown == nil {
			for ; r.shownRow < r.read; r.shownRow++ {
				r.shown.Next()
			}
			var err error
			if shown, err = r.shown.Columns(); err != nil || len(shown) < len(cells) {
				return nil, cmp.Or(err, errors.New("a row is out of place"))
			}
		}
		shows[j] = showingOf(shown[j])
		if _, _, isNumber := numparse.Plain([]byte(cell), false); isNumber && r.read > titleLines {
			r.usual[j] = shows[j]
		}
	}
	return shows, nil
}

// appendRow appends the next row, or returns io.EOF.
func (r *sheetReader) appendRow(text []byte) (_ []byte, err error) {
	var row sheetRow
	if len(r.sample) > 0 {
		row, r.sample = r.sample[0], r.sample[1:]
	} else if row, err = r.next(); err != nil {
		return text, err
	}
	r.converted++
	for j, shows := range row.shows {
		row.cells[j] = r.spelled(row.cells[j], shows, j)
	}
	cells := r.withMerges(row.cells)
	r.Width = max(r.Width, len(cells))
	if len(cells) == 0 {
		return append(text, '\n'), nil
	}
	start := len(text)
	text = appendRow(text, append(cells, make([]string, max(0, r.width-len(cells)))...))
	if breaks := bytes.Count(text[start:], []byte("\n")) - 1; breaks > 0 {
		r.breaks += int64(breaks)
		r.shifts = append(r.shifts, shift{r.converted + r.breaks + 1, r.breaks})
	}
	return text, nil
}

// withMerges gives the current row the cells that span it from above, unless it is empty.
func (r *sheetReader) withMerges(cells []string) []string {
	row := int(r.converted)
	r.spanning = slices.DeleteFunc(r.spanning, func(m merge) bool { return m.bottom < row })
	for i := 0; i < len(r.spanning) && len(cells) > 0; i++ {
		m := r.spanning[i]
		cells = append(cells, make([]string, max(0, m.column-len(cells)))...)
		cells[m.column-1] = m.cell
	}
	for ; len(r.merges) > 0 && r.merges[0].top <= row; r.merges = r.merges[1:] {
		if m := r.merges[0]; m.column <= len(cells) && len(r.spanning) < sheetColumns {
			m.cell = cells[m.column-1]
			r.spanning = append(r.spanning, m)
		}
	}
	return cells
}

// spelled writes a number as the flag, the time or the seconds that it is shown as.
func (r *sheetReader) spelled(cell string, shows showing, column int) string {
	if shows == "" || shows == showsNumber {
		return cell
	}
	x, _, isNumber := numparse.Plain([]byte(cell), false)
	switch {
	case !isNumber || math.Abs(x) >= lastSerial || shows == showsFlag && x != 0 && x != 1:
		return cell
	case shows == showsFlag:
		return strconv.FormatBool(x == 1)
	case shows == showsDuration && r.isClock && x > 1: // a counter after all, which a time of day cannot show
		return fmt.Sprintf("%d:%s", timeparse.FromDays(x, false)/int64(time.Hour), time.Unix(0, timeparse.FromDays(x, false)).UTC().Format("04:05"))
	case shows == showsDuration && !r.isClock:
		if !slices.Contains(r.Elapsed, column) {
			r.Elapsed = append(r.Elapsed, column)
		}
		return string(appendFloat(nil, time.Duration(timeparse.FromDays(x, true)).Seconds()))
	case x < 0:
		return cell
	case x == 1:
		return "24:00:00"
	case x < 1:
		return time.Unix(0, timeparse.FromDays(x, true)).UTC().Format(clockLayout)
	case shows == showsDate && x == math.Trunc(x):
		return string(AppendTime(nil, time.Unix(0, timeparse.FromDays(x-r.epoch, false)), Date))
	}
	return string(AppendTime(nil, time.Unix(0, timeparse.FromDays(x-r.epoch, true)), Time))
}
