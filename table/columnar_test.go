package table_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/mercer/mercer/table"
)

type sample struct {
	At    int64    `parquet:"at,timestamp(millisecond:local)"`
	Plain *float64 `parquet:"plain"`
	Coded *float32 `parquet:"coded,dict"`
	Whole *int64   `parquet:"whole"`
	Mode  *string  `parquet:"mode,dict"`
	Label *string  `parquet:"label"`
}

// samples returns rows with nulls, codes and words among numbers, and the same rows as text.
func samples(n int) ([]sample, string) {
	random, rows, text := rand.New(rand.NewPCG(3, 4)), make([]sample, n), "at,plain,coded,whole,mode,label\n"
	var lines strings.Builder
	for i := range rows {
		at := time.Unix(1.7e9+60*int64(i), 0).UTC()
		lines.WriteString(at.Format(time.DateTime))
		rows[i] = sample{
			at.UnixMilli(), oneOf(random, &lines, 0.25, -1234.5678, math.Inf(1)), oneOf[float32](random, &lines, 0.1, 7.3, -999.9),
			oneOf[int64](random, &lines, 1, 1<<53+1), oneOf(random, &lines, "on", " off ", "NA"), oneOf(random, &lines, "007.0", "1.50", "<2"),
		}
		lines.WriteByte('\n')
	}
	return rows, text + lines.String()
}

func oneOf[T any](random *rand.Rand, line *strings.Builder, values ...T) *T {
	line.WriteByte(',')
	k := random.IntN(len(values) + 1)
	if k == len(values) {
		return nil
	}
	fmt.Fprint(line, values[k])
	return &values[k]
}

func parquetOf[T any](t testing.TB, rows []T, options ...parquet.WriterOption) []byte {
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, options...); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// pagedParquet has several groups of rows, and pages that end at different rows.
func pagedParquet(t testing.TB, n int) []byte {
	rows, _ := samples(n)
	return parquetOf(t, rows, parquet.PageBufferSize(700), parquet.MaxRowsPerRowGroup(int64(n/2+1)))
}

func TestParquetReadsAsItsTextDoes(t *testing.T) {
	for _, n := range []int{0, 1, 300, 1<<16 + 5} {
		_, text := samples(n)
		for _, options := range []table.Options{{}, {MaxMemory: 1 << 20, Group: "whole"}} {
			got, want := openText(t, string(pagedParquet(t, n)), options), openText(t, text, options)
			if dump(t, got) != dump(t, want) || !reflect.DeepEqual(got.Schema(), want.Schema()) || !reflect.DeepEqual(got.Profile().Columns, want.Profile().Columns) {
				t.Errorf("%d rows differ from their text", n)
			}
			if written(t, got, table.Annotation{KeepAll: true}) != text {
				t.Errorf("the copy of %d rows differs from their text", n)
			}
		}
	}
}

func TestParquetIsCopiedAsItWas(t *testing.T) {
	rows, text := samples(300)
	rows[7].At = 0x7fff_ffff_ffff // no time, so that the row is set aside
	for _, rows := range [][]sample{rows[8:], rows} {
		path := filepath.Join(t.TempDir(), "out.parquet")
		copyTo(t, openText(t, string(parquetOf(t, rows)), table.Options{}), path)
		got := written(t, openPaths(t, table.Options{}, path), table.Annotation{KeepAll: true})
		if lines := strings.SplitAfter(text, "\n"); !strings.HasSuffix(got, strings.Join(lines[9:], "")) || strings.Count(got, "\n") != len(rows)+1 {
			t.Errorf("the copy starts with %.300s", got)
		}
	}
}

func TestRegularSpellsTimesAsParquetDoes(t *testing.T) {
	type row struct {
		Day int32 `parquet:"day,date"`
		N   int32 `parquet:"n"`
	}
	f := openText(t, string(parquetOf(t, []row{{19800, 1}, {19801, 2}, {19802, 3}, {19804, 4}})), table.Options{})
	equal(t, written(t, must(table.Regular(t.Context(), f, "")), table.Annotation{KeepAll: true}),
		"day,n\n2024-03-18,1\n2024-03-19,2\n2024-03-20,3\n2024-03-21,\n2024-03-22,4\n")
}

func TestWorkbookKeepsTitlesAndUnits(t *testing.T) {
	content := storedAs(t, "Pump 7\nSerial,1234\na,b,y\nm,kg,\n1,2,\n3,4,5\n5,6,7\n", ".xlsx")
	f, path := openText(t, string(content), table.Options{}), filepath.Join(t.TempDir(), "out.xlsx")
	if err := table.Annotate(t.Context(), f, table.Destination{Path: path}, filling(f)); err != nil {
		t.Fatal(err)
	}
	book := must(excelize.OpenFile(path))
	defer book.Close()
	equal(t, fmt.Sprint(must(book.GetRows("Sheet1"))), "[[Pump 7] [Serial 1234] [a b y filled] [m kg] [1 2 0.5 TRUE] [3 4 5 FALSE] [5 6 7 FALSE]]")
}

func TestFreeTextIsKeptBeyondTheWordsThatAreCounted(t *testing.T) {
	var log strings.Builder
	log.WriteString("x,note\n")
	for i := range 100_000 {
		fmt.Fprintf(&log, "%d.5,batch%d\n", i, i)
	}
	f := openText(t, log.String()+"1,NA\n", table.Options{Threads: 1})
	notes := must(table.Collect(t.Context(), f)).All().Columns[1].Strings
	equal(t, [2]string(notes[99_999:]), [2]string{"batch99999", ""})
	equal(t, f.Profile().Columns[1].Missing, 1)
}
