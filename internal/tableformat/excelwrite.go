package tableformat

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"

	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/note"
)

const (
	schemas       = "http://schemas.openxmlformats.org/"
	spreadsheet   = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
	relation      = schemas + "officeDocument/2006/relationships"
	relationships = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	contentType   = ` ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.`
)

// workbookParts are the names and contents of all that a workbook needs beside its one sheet.
// Style 1 shows a date, and style 2 a time.
var workbookParts = []struct{ name, content string }{
	{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml"` + contentType + `sheet.main+xml"/>` +
		`<Override PartName="/xl/styles.xml"` + contentType + `styles+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml"` + contentType + `worksheet+xml"/></Types>`},
	{"_rels/.rels", relationships + `<Relationship Id="rId1" Type="` + relation + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook` + spreadsheet + ` xmlns:r="` + relation + `"><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`},
	{"xl/_rels/workbook.xml.rels", relationships +
		`<Relationship Id="rId1" Type="` + relation + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + relation + `/styles" Target="styles.xml"/></Relationships>`},
	{"xl/styles.xml", `<styleSheet` + spreadsheet + `><numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/>` +
		`<numFmt numFmtId="165" formatCode="yyyy-mm-dd hh:mm:ss"/></numFmts>` +
		`<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border/></borders><cellStyleXfs count="1"><xf numFmtId="0"/></cellStyleXfs>` +
		`<cellXfs count="3"><xf numFmtId="0" xfId="0"/><xf numFmtId="164" xfId="0" applyNumberFormat="1"/>` +
		`<xf numFmtId="165" xfId="0" applyNumberFormat="1"/></cellXfs>` +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`},
}

// writeExcel writes the XML itself, because excelize's streaming writer rounds to 15 digits.
func (t *Table) writeExcel(w io.Writer) error {
	archive := zip.NewWriter(w)
	for _, part := range workbookParts {
		file, err := archive.Create(part.name)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(file, xml.Header+part.content); err != nil {
			return err
		}
	}
	file, err := archive.Create("xl/worksheets/sheet1.xml")
	if err != nil {
		return err
	}
	if err := t.writeSheet(file); err != nil {
		return err
	}
	return archive.Close()
}

// The widths of columns, in letters. One that is too narrow for a time shows ####.
const (
	dateWidth   = 11
	timeWidth   = 20
	mostWidth   = 40
	namePadding = 2
)

func (t *Table) writeSheet(w io.Writer) error {
	if len(t.Columns) > sheetColumns {
		return note.Fail(note.BadData, "a sheet holds only {limit} columns; write .csv or .parquet", sheetColumns)
	}
	text := []byte(xml.Header + `<worksheet` + spreadsheet + `><cols>`)
	names := make([]Value, len(t.Columns))
	for j, column := range t.Columns {
		names[j] = Value{Kind: String, Text: column.Name}
		width := min(mostWidth, max(dateWidth, len(column.Name)+namePadding))
		if column.Kind == Time || column.Kind == Instant {
			width = max(width, timeWidth)
		}
		text = fmt.Appendf(text, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, j+1, width)
	}
	text = append(text, `</cols><sheetData>`...)
	heading := slices.Concat(t.Titles, [][]Value{names}, t.Units)
	for i, row := range heading {
		text = appendSheetRow(text, i+1, min(len(row), sheetColumns), func(j int) Value { return row[j] })
	}
	if _, err := w.Write(text); err != nil {
		return err
	}
	out := NewRowWriter(w, t.Team, len(names))
	done := len(heading)
	err := t.Blocks(func(b Block) error {
		first := done + 1
		done += b.Len
		if done > sheetRows {
			return note.Fail(note.BadData, "a sheet holds only {limit} rows; write .csv or .parquet", sheetRows)
		}
		if err := t.checkTexts(b, first); err != nil {
			return err
		}
		return out.Write(b.Len, func(text []byte, i int) []byte {
			return appendSheetRow(text, first+i, len(names), func(j int) Value { return b.Cell(i, j) })
		})
	})
	if err == nil {
		_, err = io.WriteString(w, `</sheetData></worksheet>`)
	}
	return err
}

// checkTexts refuses what Excel would call a damaged file.
func (t *Table) checkTexts(b Block, line int) error {
	const mostLetters = 32767
	for j, column := range t.Columns {
		for i := 0; column.Kind == String && i < b.Len; i++ {
			if text := b.Cell(i, j).Text; len(text) > mostLetters && utf8.RuneCountInString(text) > mostLetters {
				return note.Fail(note.BadData, "row {row} of column {column:quoted}: a cell of a sheet holds only {limit} letters; write .csv or .parquet",
					line+i, column.Name, mostLetters)
			}
		}
	}
	return nil
}

func appendSheetRow(text []byte, line, width int, cell func(j int) Value) []byte {
	number := strconv.Itoa(line)
	text = append(text, `<row r="`...)
	text = append(text, number...)
	text = append(text, `">`...)
	for j := range width {
		if v := cell(j); v.Kind != Null {
			text = append(text, `<c r="`...)
			text = append(appendLetters(text, j), number...)
			text = appendSheetValue(text, v)
		}
	}
	return append(text, `</row>`...)
}

// appendLetters names a column, which is A for 0.
func appendLetters(text []byte, j int) []byte {
	if j >= 26 {
		text = appendLetters(text, j/26-1)
	}
	return append(text, byte('A'+j%26))
}

// firstSerial is 1 March 1900, from which Excel's calendar is right.
const firstSerial = 61

// appendSheetValue stores text as text, so that no cell becomes a formula.
func appendSheetValue(cell []byte, v Value) []byte {
	serial := timeparse.SerialEpoch + float64(v.Int)/float64(timeparse.Day)
	if v.Kind.IsTime() && serial < firstSerial {
		v = Value{Kind: String, Text: string(AppendTime(nil, v.time(), v.Kind))}
	}
	switch v.Kind {
	case String:
		escaped := bytes.NewBuffer(append(cell, `" t="inlineStr"><is><t xml:space="preserve">`...))
		_ = xml.EscapeText(escaped, []byte(v.Text)) // a buffer cannot fail
		return append(escaped.Bytes(), `</t></is></c>`...)
	case Float:
		cell = appendFloat(append(cell, `"><v>`...), v.float())
	case Integer:
		cell = strconv.AppendInt(append(cell, `"><v>`...), v.Int, 10)
	case Bool:
		cell = strconv.AppendInt(append(cell, `" t="b"><v>`...), v.Int, 10)
	case Date:
		cell = appendFloat(append(cell, `" s="1"><v>`...), serial)
	default:
		cell = appendFloat(append(cell, `" s="2"><v>`...), serial)
	}
	return append(cell, `</v></c>`...)
}
