package tableformat

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func TestExcel(t *testing.T) {
	for _, from1904 := range []bool{false, true} {
		book := excelize.NewFile()
		_, err := book.NewSheet("Log")
		check(t, err, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}), book.SetCellStr("Sheet1", "A1", "Read me"),
			book.SetSheetRow("Log", "A1", &[]any{"at", "x", "ok"}),
			book.SetSheetRow("Log", "A3", &[]any{time.Date(2024, 3, 4, 5, 6, 7, 0, time.UTC), 45000.5, true}))
		file, err := book.WriteToBuffer()
		check(t, err, book.Close())
		expectCSV(t, excel, file.Bytes(), "", "at,x,ok\n\n2024-03-04 05:06:07,45000.5,true\n")
		expectCSV(t, excel, file.Bytes(), "1", "Read me\n")
		if _, _, err := asCSV(t, excel, file.Bytes(), "Lab"); err == nil || !strings.Contains(err.Error(), `"Log"`) {
			t.Errorf("an absent sheet gives %v", err)
		}
	}
}

func TestExcelFormatsShowTimes(t *testing.T) {
	for code, want := range map[string]string{
		`General`: "45000.5", `0.0 "days"`: "45000.5", `[Red]#,##0\ \m`: "45000.5", `0.00E+00`: "45000.5", `[h]:mm`: "3888043200", `@`: "45000.5",
		`[$-en-US]m/d/yy h:mm AM/PM;@`: "2023-03-15 12:00:00",
		`dd/mm/yyyy;@`:                 "2023-03-15 12:00:00", `[$-F400]h:mm:ss\ AM/PM`: "2023-03-15 12:00:00", `yyyy-mm-dd hh:mm:ss.000;@`: "2023-03-15 12:00:00",
	} {
		book := excelize.NewFile()
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code})
		check(t, err, book.SetCellValue("Sheet1", "A1", 45000.5), book.SetCellStyle("Sheet1", "A1", "A1", style))
		file, err := book.WriteToBuffer()
		check(t, err, book.Close())
		expectCSV(t, excel, file.Bytes(), "", want+"\n")
	}
}

// withSheet returns a workbook with these rows, unpacked.
func withSheet(t testing.TB, rows string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, part := range append(slices.Clip(workbookParts), struct{ name, content string }{"xl/worksheets/sheet1.xml", xml.Header + "<worksheet><sheetData>" + rows + "</sheetData></worksheet>"}) {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: part.name})
		check(t, err)
		_, err = io.WriteString(w, part.content)
		check(t, err)
	}
	check(t, archive.Close())
	return file.Bytes()
}

var sheetSpellings = map[string]string{
	`<x:row><x:c><x:v>1</x:v></x:c><x:c/><x:c t = 'str'><x:f>A1&amp;"x"</x:f><x:v>1x</x:v></x:c></x:row>`:                   "1,,1x\n",
	`<row r="1"/><row r="3"><c r="B3" t="e"><v>#N/A</v></c><!-- <c><v>2</v></c> --><c r="C3" s="1"><v>0.5</v></c></row>`:    "\n\n,#N/A,12:00:00\n",
	`<row><c t="inlineStr"><v>5</v><is><t>5</t></is></c></row>`:                                                             "5\n",
	`<row><c t="inlineStr"><is><r><t>a_x0041_</t></r><r><t><![CDATA[<b>]]>&#233;</t></r><rPh><t>x</t></rPh></is></c></row>`: "aA<b>é\n",
}

func TestSheetSpellings(t *testing.T) {
	for rows, want := range sheetSpellings {
		expectCSV(t, excel, withSheet(t, rows), "", want)
	}
}

func TestImpossibleSheets(t *testing.T) {
	for rows, want := range map[string]string{
		`<row r="2000000000"><c><v>1</v></c></row>`:                                          "damaged",
		`<row r="4"><c r="ZZZZ4"><v>1</v></c></row>`:                                         `sheet "Sheet1", row 4: the file is damaged`,
		`<row><c><v>1</v></c></row><row><c><v>a & b</v></c></row><row><c><v>3</v></c></row>`: "cannot be read",
		`<row><c><v>1<row>`: "cut short",
		strings.Repeat(`<row><c r="XFD1"><v>1</v></c></row>`, 20_000): "unpacks to more than the limit",
	} {
		content := withSheet(t, rows)
		r, err := readExcel(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), "")
		if err == nil {
			_, err = io.Copy(io.Discard, r)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gives %v", rows, err)
		}
	}
}

// FuzzSheet reaches the XML, which the archive's checksums keep from other fuzzers.
func FuzzSheet(f *testing.F) {
	for rows := range sheetSpellings {
		f.Add(rows)
	}
	f.Fuzz(func(t *testing.T, rows string) {
		if text, _, err := asCSV(t, excel, withSheet(t, rows), ""); err == nil && len(text) < 1<<20 {
			cells := csv.NewReader(strings.NewReader(text))
			cells.FieldsPerRecord = -1
			_, err := cells.ReadAll()
			check(t, err)
		}
	})
}
