package tableformat

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/mercer/mercer/internal/timeparse"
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
var workbookParts = [][2]string{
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
func writeExcel(w io.Writer, columns []Column, rows Rows) error {
	archive := zip.NewWriter(w)
	for _, part := range workbookParts {
		file, err := archive.Create(part[0])
		if err != nil {
			return err
		}
		if _, err := io.WriteString(file, xml.Header+part[1]); err != nil {
			return err
		}
	}
	file, err := archive.Create("xl/worksheets/sheet1.xml")
	if err != nil {
		return err
	}
	if err := writeSheet(bufio.NewWriterSize(file, pieceSize), columns, rows); err != nil {
		return err
	}
	return archive.Close()
}

// writeSheet checks for errors once a row, since out keeps the first.
func writeSheet(out *bufio.Writer, columns []Column, rows Rows) (err error) {
	_, _ = out.WriteString(xml.Header + `<worksheet` + spreadsheet + `><cols>`)
	letters, header := make([]string, len(columns)), make([]Value, len(columns))
	for j, column := range columns {
		if letters[j], err = excelize.ColumnNumberToName(j + 1); err != nil {
			return fmt.Errorf("a sheet holds only %d columns; write .csv or .parquet", excelize.MaxColumns)
		}
		width := min(40, max(11, len(column.Name)+2))
		if header[j] = (Value{Kind: String, Text: column.Name}); column.Kind > Date { // a narrow one shows ####
			width = max(width, 20)
		}
		_, _ = fmt.Fprintf(out, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, j+1, width)
	}
	_, _ = out.WriteString(`</cols><sheetData>`)
	line := 0
	writeRow := func(row []Value) error {
		if line++; line > excelize.TotalRows {
			return fmt.Errorf("a sheet holds only %d rows; write .csv or .parquet", excelize.TotalRows)
		}
		number := strconv.Itoa(line)
		_, _ = out.WriteString(`<row r="` + number + `">`)
		for j, v := range row {
			if v.Kind != Null {
				writeCell(out, letters[j]+number, v)
			}
		}
		_, err := out.WriteString(`</row>`)
		return err
	}
	if err := writeRow(header); err != nil {
		return err
	}
	if err := rows(writeRow); err != nil {
		return err
	}
	_, _ = out.WriteString(`</sheetData></worksheet>`)
	return out.Flush()
}

// writeCell stores text as text, so that no cell becomes a formula.
func writeCell(out *bufio.Writer, name string, v Value) {
	cell := append(append(out.AvailableBuffer(), `<c r="`...), name...)
	serial := timeparse.SerialEpoch + float64(v.Int)/float64(timeparse.Day)
	if v.Kind >= Date && serial < 61 { // Excel's calendar is right only from March 1900
		v = Value{Kind: String, Text: string(appendTime(nil, v.time(), v.Kind))}
	}
	switch v.Kind {
	case String:
		_, _ = out.Write(append(cell, `" t="inlineStr"><is><t xml:space="preserve">`...))
		_ = xml.EscapeText(out, []byte(v.Text))
		_, _ = out.WriteString(`</t></is></c>`)
		return
	case Float:
		cell = appendFloat(append(cell, `"><v>`...), v.Float, 64)
	case Integer:
		cell = strconv.AppendInt(append(cell, `"><v>`...), v.Int, 10)
	case Bool:
		cell = strconv.AppendInt(append(cell, `" t="b"><v>`...), v.Int, 10)
	case Date:
		cell = appendFloat(append(cell, `" s="1"><v>`...), serial, 64)
	default:
		cell = appendFloat(append(cell, `" s="2"><v>`...), serial, 64)
	}
	_, _ = out.Write(append(cell, `</v></c>`...))
}
