package table_test

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/mercer/mercer/table"
)

// published returns the public data files that match a pattern, or skips the test without them.
func published(t *testing.T, pattern string) []string {
	paths := must(filepath.Glob(filepath.Join("..", "..", "shared", "data", pattern)))
	if len(paths) == 0 {
		t.Skip("the public data is absent")
	}
	return paths
}

func TestPublishedLogs(t *testing.T) {
	for _, c := range []struct {
		file, start, column string
		rows, missing       int64
	}{
		{"logs/air.csv", "2004-03-10 18:00:00", "CO(GT)", 9357, 1683},
		{"logs/air.xlsx", "2004-03-10 18:00:00", "CO(GT)", 9357, 1683},
		{"logs/beijing.csv", "2010-01-01 00:00:00", "pm2.5", 43824, 2067},
		{"logs/bike.csv", "2011-01-01 00:00:00", "cnt", 17379, 0},
		{"logs/co2.csv", "1974-05-19 00:00:00", "average", 2547, 18},
		{"logs/debutanizer.txt", "", "y", 2394, 0},
		{"logs/sru.txt", "", "7", 10080, 0},
		{"logs/gt_2013.csv", "", "NOX", 7152, 0},
		{"loggers/46097.txt", "2019-02-16 00:00:00", "WVHT", 6490, 4326},
		{"loggers/sample_hobo_pendant_data.csv", "2019-10-10 11:00:00", "#", 1999, 0},
		{"formats/parquet/alltypes_plain.parquet", "2009-01-01 00:00:00", "id", 8, 0},
		{"formats/parquet/int32_with_null_pages.parquet", "", "int32_field", 1000, 275},
		{"formats/parquet/float16_nonzeros_and_nans.parquet", "", "x", 8, 2},
	} {
		t.Run(c.file, func(t *testing.T) {
			f := openPaths(t, table.Options{}, published(t, c.file)...)
			start, column := "", f.Profile().Columns[must(f.Schema().Find(c.column))]
			if f.Profile().Start != nil {
				start = f.Profile().Start.Format(time.DateTime)
			}
			equal(t, start, c.start)
			equal(t, [2]int64{f.Profile().Rows, column.Missing}, [2]int64{c.rows, c.missing})
			equal(t, column.Type, table.Number)
		})
	}
}

func copied(t *testing.T, path string) [][]string {
	return must(csv.NewReader(strings.NewReader(written(t, openPaths(t, table.Options{}, path), table.Annotation{KeepAll: true}))).ReadAll())
}

func TestPublishedCSV(t *testing.T) {
	for _, path := range published(t, "formats/csv-spectrum/csvs/*.csv") {
		var got, want []map[string]string
		expected := published(t, "formats/csv-spectrum/json/"+strings.TrimSuffix(filepath.Base(path), "csv")+"json")[0]
		if err := json.Unmarshal(must(os.ReadFile(expected)), &want); err != nil {
			t.Fatal(err)
		}
		rows := copied(t, path)
		for i, row := range rows[1:] {
			got = append(got, map[string]string{})
			for j, cell := range row {
				got[i][rows[0][j]] = cell
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
		equal(t, openPaths(t, table.Options{}, expected).Profile().Rows, int64(len(want)))
	}
}

func TestPublishedParquet(t *testing.T) {
	for _, path := range published(t, "formats/parquet/*.parquet") {
		got := copied(t, path)
		if expected, err := os.ReadFile(strings.TrimSuffix(path, ".parquet") + "_expect.csv"); err == nil {
			if want := must(csv.NewReader(strings.NewReader(string(expected))).ReadAll()); !reflect.DeepEqual(got[1:], want[1:]) {
				t.Errorf("%s differs from its expected values", path)
			}
		}
	}
}
