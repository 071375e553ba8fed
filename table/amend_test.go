package table_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// arrowFile was written by pyarrow. Its two rows lie either side of a change of the clocks in Berlin.
const arrowFile = "testdata/arrow.parquet"

func filledTo(t *testing.T, source table.Source, name string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := table.Annotate(t.Context(), source, table.Destination{Path: path}, filling(source)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestArrowGivesColumnsTheirMeaning(t *testing.T) {
	const rest = "; wait: 1.5 NaN; kind: 1|2; month: 2024-02-01|2024-03-01; week: 2024-02-02|2024-02-09; lot: 001|12; big: 1.8446744073709552e+19 1; y: "
	file := openPaths(t, table.Options{}, arrowFile)
	filled := openPaths(t, table.Options{}, filledTo(t, file, "out.parquet"))
	equal(t, dump(t, file), "time: 03-31T00:00 03-31T01:00"+rest+"NaN 7")
	equal(t, dump(t, filled), "time: 03-31T00:00 03-31T01:00"+rest+"0.5 7; filled: true|false")
	for _, source := range []table.Source{file, filled} {
		equal(t, written(t, source, table.Annotation{Keep: []int{0}}), "t\n2024-03-31T01:00:00+01:00\n2024-03-31T03:00:00+02:00\n")
	}
}

func rowsOf[T any](t *testing.T, path string) []T {
	t.Helper()
	return must(parquet.ReadFile[T](path))
}

func TestFillKeepsEveryOtherParquetColumn(t *testing.T) {
	type row struct {
		Big    uint64   `parquet:"big"`
		Y      *float64 `parquet:"y"`
		Price  int64    `parquet:"price,decimal(2:18)"`
		Raw    []byte   `parquet:"raw"`
		Nested struct {
			List []int32 `parquet:"list,list"`
			Name string  `parquet:"name,dict"`
		} `parquet:"nested"`
	}
	folder := t.TempDir()
	var want []row
	for _, unit := range []string{"unit=a", "unit=b%2Fc"} {
		rows := make([]row, 5)
		for i := range rows {
			rows[i] = row{Big: math.MaxUint64 - uint64(i), Price: 123456789012345678, Raw: []byte{0xff, byte(i)}}
			rows[i].Nested.List, rows[i].Nested.Name = make([]int32, i+1), unit
		}
		err := errors.Join(os.Mkdir(filepath.Join(folder, unit), 0o700), os.WriteFile(filepath.Join(folder, "_SUCCESS"), nil, 0o600),
			os.WriteFile(filepath.Join(folder, unit, "part.parquet"), parquetOf(t, rows, parquet.MaxRowsPerRowGroup(2)), 0o600))
		equal(t, err, nil)
		want = append(want, rows...)
	}
	for i := range want {
		want[i].Y = new(float64(i) + 0.5)
	}
	path := filledTo(t, openPaths(t, table.Options{}, folder), "out.parquet")
	if got := rowsOf[row](t, path); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	equal(t, rowsOf[struct {
		Unit string `parquet:"unit"`
	}](t, path)[9].Unit, "b/c")
}

func TestParquetTimesAreInMicrosecondsUnlessTheyAreFiner(t *testing.T) {
	for stamp, unit := range map[string]string{"00:00:00.000001": "MICROS", "00:00:00.000000001": "NANOS"} {
		content := storedAs(t, "time,a\n2024-03-04 "+stamp+",1\n", ".parquet")
		equal(t, strings.Contains(must(parquet.OpenFile(bytes.NewReader(content), int64(len(content)))).Schema().String(), unit), true)
		equal(t, written(t, must(openBytes(t, content)), table.Annotation{Keep: []int{0}}), "time\n2024-03-04 "+stamp+"\n")
	}
}

// workbookOf saves rows as the sheet Log, beside another.
func workbookOf(t *testing.T, rows [][]any, change func(*excelize.File) error) string {
	t.Helper()
	book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "log.xlsx")
	must(book.NewSheet("Notes"))
	err := errors.Join(book.SetSheetName("Sheet1", "Log"), book.SetCellFormula("Notes", "A1", "SUM(Log!C:C)"))
	for i, row := range rows {
		err = errors.Join(err, book.SetSheetRow("Log", fmt.Sprint("A", i+1), &row))
	}
	equal(t, errors.Join(err, change(book), book.SaveAs(path)), nil)
	return path
}

func TestFillKeepsAWorkbook(t *testing.T) {
	var bold int
	path := workbookOf(t, [][]any{{"Plant\n4"}, {"time", "x", "y"}, {"2024-03-05", 2, 7}, {"2024-03-04", 4}, {"2024-03-03", 6}, {"Total", 12}}, func(book *excelize.File) error {
		bold = must(book.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}}))
		return errors.Join(book.SetCellStyle("Log", "A2", "C4", bold), book.SetCellFormula("Log", "B6", "SUM(B3:B5)"))
	})
	book := must(excelize.OpenFile(filledTo(t, openPaths(t, table.Options{}, path), "out.xlsx")))
	equal(t, fmt.Sprint(must(book.GetRows("Log"))[1:]), "[[time x y filled] [2024-03-05 2 7 FALSE] [2024-03-04 4 1.5 TRUE] [2024-03-03 6 0.5 TRUE] [Total 12]]")
	equal(t, must(book.GetCellFormula("Log", "B6"))+must(book.GetCellFormula("Notes", "A1")), "SUM(B3:B5)SUM(Log!C:C)")
	equal(t, must(book.GetCellStyle("Log", "C4")), bold)
	equal(t, must(book.GetCellStyle("Log", "D2")), bold)
}

func TestWorkbooksAsPeopleKeepThem(t *testing.T) {
	rows := [][]any{{"runtime", "unit", "x", "checked"}}
	for i := range 300 {
		rows = append(rows, []any{float64(i) / 96, nil, 1.234})
	}
	rows[1][1], rows[151][1] = "A", "B"
	rows[2][2] = "1,25"
	rows[250] = append(rows[250], time.Date(2024, 3, 4, 5, 6, 0, 0, time.UTC), nil, "a remark")
	file := openPaths(t, table.Options{}, workbookOf(t, rows, func(book *excelize.File) error {
		hours := must(book.NewStyle(&excelize.Style{NumFmt: 46}))
		return errors.Join(book.SetCellStyle("Log", "A2", "A301", hours), book.MergeCell("Log", "B2", "B151"), book.MergeCell("Log", "B152", "B301"))
	}))
	p := file.Profile()
	equal(t, fmt.Sprint(p.Rows, p.Step, p.Absent, p.Columns[1].Missing, *p.Columns[2].Min, *p.Columns[2].Max), "300 900 0 0 1.234 1.25")
	equal(t, must(table.Collect(t.Context(), file)).All().Columns[3].Strings[249], "2024-03-04 05:06:00")
	equal(t, table.NotesOf(file).Has(note.LinesSkipped), true)
}
