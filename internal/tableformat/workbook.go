package tableformat

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/note"
)

// A workbook is what the sheets of an .xlsx file share.
type workbook struct {
	parts    map[string]*zip.File // by their names in lower case
	sheets   []sheet
	epoch    float64   // the serial day of 1 January 1970
	showings []showing // for each style
	shared   []byte    // the strings, end to end
	ends     []int     // of each of them, after a 0
}

type sheet struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	part  string
}

func openWorkbook(content *io.SectionReader) (*workbook, error) {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, damaged(err)
	}
	b := &workbook{parts: map[string]*zip.File{}, epoch: timeparse.SerialEpoch, ends: []int{0}}
	main := ""
	room := uint64(UnpackedLimit(content.Size()))
	for _, file := range archive.File {
		if file.UncompressedSize64 > room {
			return nil, errTooPacked
		}
		room -= file.UncompressedSize64
		name := partName("", file.Name)
		b.parts[name] = file
		if path.Base(name) == "workbook.xml" {
			main = name
		}
	}
	if main == "" {
		return nil, note.Fail(note.BadData, "this zip archive is not an .xlsx workbook; unpack it, or save the table as .xlsx, .npy or CSV")
	}
	if err := b.readIndex(main); err != nil {
		return nil, damaged(err)
	}
	return b, nil
}

// partName resolves a reference from a part in the given folder.
func partName(folder, target string) string {
	target = strings.ToLower(strings.ReplaceAll(target, `\`, "/"))
	if strings.HasPrefix(target, "/") {
		folder = ""
	}
	return path.Join("/", folder, target)
}

func (b *workbook) open(name string) (io.ReadCloser, error) {
	if b.parts[name] == nil {
		return nil, fmt.Errorf("it lacks %s", name)
	}
	return b.parts[name].Open()
}

func (b *workbook) decode(name string, into any) error {
	part, err := b.open(name)
	if err != nil {
		return err
	}
	defer part.Close()
	return xml.NewDecoder(part).Decode(into)
}

// readIndex reads the main part, and the styles and strings to which it refers.
func (b *workbook) readIndex(main string) error {
	var index struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheet `xml:"sheets>sheet"`
	}
	var links struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:",attr"`
			Target string `xml:",attr"`
		} `xml:"Relationship"`
	}
	folder := path.Dir(main)
	err := errors.Join(b.decode(main, &index), b.decode(partName(folder, "_rels/workbook.xml.rels"), &links))
	b.sheets = index.Sheets
	if index.Properties.From1904 {
		const daysTo1904 = 1462
		b.epoch -= daysTo1904
	}
	byID, byType := map[string]string{}, map[string]string{}
	for _, link := range links.All {
		byID[link.ID] = partName(folder, link.Target)
		byType[path.Base(link.Type)] = byID[link.ID]
	}
	for i := range b.sheets {
		b.sheets[i].part = byID[b.sheets[i].ID]
	}
	if name := byType["styles"]; err == nil && b.parts[name] != nil {
		err = b.readStyles(name)
	}
	if name := byType["sharedStrings"]; err == nil && b.parts[name] != nil {
		err = b.readStrings(name)
	}
	return err
}

func (b *workbook) readStrings(name string) error {
	part, err := b.open(name)
	if err != nil {
		return err
	}
	defer part.Close()
	m := newMarkup(part)
	var text []byte
	for m.next() {
		if m.opens("si") {
			text = m.appendContent(text[:0], "si")
			b.shared = append(b.shared, text...)
			b.ends = append(b.ends, len(b.shared))
		}
	}
	return m.tokens.Err()
}

// A SheetError reports that a workbook lacks the sheet that was asked for.
type SheetError struct{ Sheets []string }

func (e *SheetError) Error() string {
	return fmt.Sprintf("there is no such sheet; the workbook has %q", e.Sheets)
}

// find returns the sheet that has the given name, or else that number from 1.
func (b *workbook) find(wanted string) (sheet, error) {
	var names []string
	for _, s := range b.sheets {
		names = append(names, s.Name)
		if strings.EqualFold(strings.TrimSpace(s.Name), wanted) {
			return s, nil
		}
	}
	if number, err := strconv.Atoi(wanted); err == nil && 1 <= number && number <= len(names) {
		return b.sheets[number-1], nil
	}
	return sheet{}, &SheetError{names}
}
