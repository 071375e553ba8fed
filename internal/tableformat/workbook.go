package tableformat

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"

	"github.com/mercer/mercer/note"
)

// openWorkbook unpacks a workbook into memory, where it leaves no temporary file to close.
func openWorkbook(content *io.SectionReader) (book *excelize.File, err error) {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, damaged(err)
	}
	limit := UnpackedLimit(content.Size())
	room := uint64(limit)
	for _, file := range archive.File {
		if file.UncompressedSize64 > room {
			return nil, errTooPacked
		}
		room -= file.UncompressedSize64
		if err := checkSum(file); err != nil {
			return nil, damaged(err)
		}
	}
	err = recovered(func() (err error) {
		book, err = excelize.OpenReader(io.NewSectionReader(content, 0, content.Size()), excelize.Options{UnzipSizeLimit: limit, UnzipXMLSizeLimit: limit})
		return err
	})
	switch {
	case err != nil:
		return nil, damaged(err)
	case len(book.GetSheetList()) == 0:
		return nil, note.Fail(note.BadData, "this zip archive is not an .xlsx workbook; unpack it, or save the table as .xlsx, .npy or CSV")
	}
	return book, nil
}

// checkSum reads a part to its end, which is where damage shows. The library would take what it got.
func checkSum(file *zip.File) error {
	part, err := file.Open()
	if err != nil {
		return err
	}
	defer part.Close()
	_, err = io.Copy(io.Discard, part)
	return err
}

// A SheetError reports that a workbook lacks the sheet that was asked for.
type SheetError struct{ Sheets []string }

func (e *SheetError) Error() string {
	return fmt.Sprintf("there is no such sheet; the workbook has %q", e.Sheets)
}

// findSheet returns the one that has the given name, or else that number from 1.
func findSheet(book *excelize.File, wanted string) (string, error) {
	names := book.GetSheetList()
	if at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), wanted) }); at >= 0 {
		return names[at], nil
	}
	if number, err := strconv.Atoi(wanted); err == nil && 1 <= number && number <= len(names) {
		return names[number-1], nil
	}
	return "", &SheetError{names}
}

// markupOf returns a sheet's XML, or nil. The library tells of merged cells, damage and size only
// by loading every cell, which takes ten times the memory.
func markupOf(book *excelize.File, sheet string) (markup []byte) {
	var links struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		} `xml:"Relationship"`
	}
	parts := map[string][]byte{}
	for name, content := range book.Pkg.Range {
		parts[name.(string)], _ = content.([]byte)
	}
	for name, content := range parts {
		if strings.HasSuffix(name, ".rels") && strings.Contains(path.Base(name), "workbook") && xml.Unmarshal(content, &links) != nil {
			return nil
		}
	}
	id := book.WorkBook.Sheets.Sheet[slices.Index(book.GetSheetList(), sheet)].ID
	for _, link := range links.All {
		target := strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(link.Target, `\`, "/")), "/")
		for _, name := range []string{target, "xl/" + target} {
			if link.ID == id && parts[name] != nil {
				markup = parts[name]
			}
		}
	}
	return markup
}

// rowOpening starts a row, whose name may have a prefix.
var rowOpening = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<(\w+:)?row[\s>/]`) })

// countRows counts those that open as the first does.
func countRows(markup []byte) int {
	first := rowOpening().Find(markup)
	if first == nil {
		return 0
	}
	return bytes.Count(markup, first)
}

// spannedCells counts a sheet's cells with the gaps to their left, which the library fills.
func spannedCells(markup []byte) (cells int64) {
	for row := range bytes.SplitSeq(markup, []byte("row>")) {
		column := bytes.Count(row, []byte("c>"))
		if at := bytes.LastIndex(row, []byte(` r="`)); at >= 0 {
			reference, _, _ := bytes.Cut(row[at+len(` r="`):], []byte(`"`))
			last, _, _ := excelize.CellNameToCoordinates(string(reference)) // a row's own number gives none
			column = max(column, last)
		}
		cells += int64(column)
	}
	return cells
}

// A merge is a cell that spans the rows below it.
type merge struct {
	column, top, bottom int // from 1
	cell                string
}

// mergesOf lists them from the top down.
func mergesOf(markup []byte) (merges []merge) {
	start := bytes.Index(markup, []byte("mergeCells"))
	if start < 0 {
		return nil
	}
	pattern := regexp.MustCompile(`mergeCell\s+ref=["']([A-Z]+\d+):[A-Z]+(\d+)`)
	for _, match := range pattern.FindAllSubmatch(markup[start:], -1) {
		column, top, err := excelize.CellNameToCoordinates(string(match[1]))
		if bottom, _ := strconv.Atoi(string(match[2])); err == nil && bottom > top {
			merges = append(merges, merge{column: column, top: top, bottom: bottom})
		}
	}
	slices.SortStableFunc(merges, func(a, b merge) int { return a.top - b.top })
	return merges
}
