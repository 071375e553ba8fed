package tableformat

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/timeparse"
)

// A SheetError reports that a workbook lacks the sheet that was asked for.
type SheetError struct{ Sheets []string }

func (e *SheetError) Error() string {
	return fmt.Sprintf("there is no such sheet; the workbook has %q", e.Sheets)
}

// What the format of a cell makes of its number.
const (
	showsNumber = iota
	showsClock
	showsDate
	showsTime
	showsBool
	showings
)

// A sheet is what the first rows of a worksheet show.
type sheet struct {
	name    string
	shows   []int // for each column
	numbers int
}

func (r *Reader) openExcel(content *io.SectionReader, wanted string) error {
	if err := checkWorkbook(content); err != nil {
		return err
	}
	book, err := excelize.OpenReader(content, excelize.Options{UnzipSizeLimit: r.room})
	if err != nil {
		return damaged(err)
	}
	r.close = book.Close
	s, err := chooseSheet(book, wanted)
	if err != nil {
		return err
	}
	if all := book.GetSheetList(); wanted == "" && len(all) > 1 {
		r.note("read sheet %q of %d; --sheet picks another", s.name, len(all))
	}
	epoch := float64(timeparse.SerialEpoch)
	if properties, err := book.GetWorkbookProps(); err == nil && properties.Date1904 != nil && *properties.Date1904 {
		epoch -= 1462
	}
	rows, err := book.Rows(s.name)
	if err != nil {
		return damaged(err)
	}
	r.close = func() error { return errors.Join(rows.Close(), book.Close()) }
	r.more = func(text []byte) ([]byte, error) {
		for len(text) < pieceSize && rows.Next() {
			cells, err := rows.Columns(excelize.Options{RawCellValue: true})
			if err != nil {
				return text, damaged(err)
			}
			text = s.appendRow(text, cells, epoch)
		}
		if err := rows.Error(); err != nil {
			return text, damaged(err)
		} else if len(text) < pieceSize {
			return text, io.EOF
		}
		return text, nil
	}
	return nil
}

func checkWorkbook(content *io.SectionReader) error {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return damaged(err)
	}
	isWorkbook, room := false, uint64(unpackedLimit(content.Size()))
	for _, file := range archive.File {
		if file.UncompressedSize64 > room {
			return errTooPacked
		}
		room -= file.UncompressedSize64
		isWorkbook = isWorkbook || strings.HasSuffix(strings.ToLower(file.Name), "workbook.xml")
	}
	if !isWorkbook {
		return errors.New("this zip archive is not an .xlsx workbook; unpack it, or save the table as .xlsx, .npy or CSV")
	}
	return nil
}

// chooseSheet takes the wanted sheet, or else the first visible one that holds a table of numbers.
func chooseSheet(book *excelize.File, wanted string) (*sheet, error) {
	names := book.GetSheetList()
	if wanted != "" {
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), wanted) })
		if number, err := strconv.Atoi(wanted); at < 0 && err == nil && number <= len(names) {
			at = number - 1
		}
		if at < 0 {
			return nil, &SheetError{names}
		}
		return sampleSheet(book, names[at])
	}
	var best *sheet
	for _, name := range names {
		visible, _ := book.GetSheetVisible(name)
		if s, err := sampleSheet(book, name); err == nil && visible && len(s.shows) > 0 && (best == nil || s.numbers > best.numbers) {
			if best = s; s.numbers >= 20 {
				break
			}
		}
	}
	if best == nil {
		return nil, errors.New("no visible sheet of the workbook holds a table")
	}
	return best, nil
}

// sampleSheet tells dates from other numbers by how the first rows are displayed.
func sampleSheet(book *excelize.File, name string) (*sheet, error) {
	stored, err := firstRows(book, name, true)
	if err != nil {
		return nil, damaged(err)
	}
	shown, err := firstRows(book, name, false)
	if err != nil {
		return nil, damaged(err)
	}
	s := &sheet{name: name}
	var votes [][showings]int
	for i, row := range stored[:min(len(stored), len(shown))] {
		for j, cell := range row {
			if j == len(votes) {
				votes = append(votes, [showings]int{})
			}
			if x, err := strconv.ParseFloat(cell, 64); err == nil && j < len(shown[i]) {
				votes[j][showingOf(x, shown[i][j])]++
				s.numbers++
			}
		}
	}
	for _, v := range votes {
		if v[showsTime] > 0 { // a midnight is a whole number
			v[showsTime], v[showsDate] = v[showsTime]+v[showsDate], 0
		}
		s.shows = append(s.shows, slices.Index(v[:], slices.Max(v[:])))
	}
	return s, nil
}

func firstRows(book *excelize.File, name string, raw bool) (first [][]string, err error) {
	rows, err := book.Rows(name)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for len(first) < 200 && rows.Next() {
		cells, err := rows.Columns(excelize.Options{RawCellValue: raw})
		if err != nil {
			return nil, err
		}
		first = append(first, cells)
	}
	return first, nil
}

func showingOf(x float64, shown string) int {
	var stamp timeparse.Stamp
	_, _, isNumber := numparse.Parse([]byte(shown), false)
	switch {
	case shown == "TRUE" || shown == "FALSE":
		return showsBool
	case isNumber || !stamp.Parse([]byte(shown)):
		return showsNumber
	case x <= 1:
		return showsClock
	case x == math.Trunc(x) && !stamp.HasClock:
		return showsDate
	}
	return showsTime
}

func (s *sheet) appendRow(text []byte, cells []string, epoch float64) []byte {
	for j := 0; len(cells) > 0 && j < max(len(cells), len(s.shows)); j++ {
		if j > 0 {
			text = append(text, ',')
		}
		if j < min(len(cells), len(s.shows)) {
			text = appendShown(text, cells[j], s.shows[j], epoch)
		} else if j < len(cells) {
			text = appendText(text, cells[j])
		}
	}
	return append(text, '\n')
}

func appendShown(text []byte, cell string, shows int, epoch float64) []byte {
	if shows == showsNumber {
		return appendText(text, cell)
	}
	x, err := strconv.ParseFloat(cell, 64)
	switch {
	case err != nil || !(0 <= x && x < 1e5):
		return appendText(text, cell)
	case shows == showsBool:
		return strconv.AppendBool(text, x != 0)
	case shows == showsClock && x == 1:
		return append(text, "24:00:00"...)
	case shows == showsClock:
		return time.Unix(0, timeparse.FromDays(x, true)).UTC().AppendFormat(text, clockLayout)
	case shows == showsDate && x == math.Trunc(x):
		return appendTime(text, time.Unix(0, timeparse.FromDays(x-epoch, false)), Date)
	}
	return appendTime(text, time.Unix(0, timeparse.FromDays(x-epoch, true)), Time)
}
