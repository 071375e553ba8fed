package table_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mercer/mercer/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func saved(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func openPaths(t testing.TB, options table.Options, paths ...string) *table.File {
	t.Helper()
	f, err := table.Open(t.Context(), paths, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func openText(t testing.TB, content string, options table.Options) *table.File {
	t.Helper()
	return openPaths(t, options, saved(t, "log.csv", content))
}

// dump spells out what a source yields, as "time: 03-04 05:06 …; a: 1 NaN".
func dump(t testing.TB, source table.Source) string {
	t.Helper()
	whole, err := table.Collect(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	var columns []string
	if b := whole.All(); b.Time != nil {
		times := []byte("time:")
		for _, at := range b.Time {
			times = time.Unix(0, at).UTC().AppendFormat(times, " 01-02T15:04")
		}
		columns = append(columns, string(times))
	}
	for j, column := range source.Schema().Columns {
		if v := whole.All().Columns[j]; column.Type.HoldsStrings() {
			columns = append(columns, column.Name+": "+strings.Join(v.Strings, "|"))
		} else if column.Type != table.Time {
			columns = append(columns, column.Name+": "+strings.Trim(fmt.Sprint(v.Numbers), "[]"))
		}
	}
	return strings.Join(columns, "; ")
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%v\nwant\n%v", got, want)
	}
}

func failsWith(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, and should mention %q", err, want)
	}
}

func written(t testing.TB, source table.Source, a table.Annotation) string {
	t.Helper()
	var out bytes.Buffer
	if err := table.Annotate(t.Context(), source, table.Destination{Writer: &out}, a); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func copyTo(t testing.TB, source table.Source, path string) {
	t.Helper()
	if err := table.Annotate(t.Context(), source, table.Destination{Path: path}, table.Annotation{KeepAll: true}); err != nil {
		t.Fatal(err)
	}
}

// filling fills the blanks of y with 0.5, 1.5 and so on, in time order, and flags them.
func filling(source table.Source) table.Annotation {
	y, next := must(source.Schema().Find("y")), 0.5
	return table.Annotation{
		KeepAll: true, Fill: []int{y}, Add: []table.Column{{Name: "filled", Type: table.Flag}},
		Compute: func(b *table.Batch) ([]table.Cells, error) {
			numbers, flags := make([]float64, b.Len), make([]bool, b.Len)
			for i := range numbers {
				if numbers[i], flags[i] = math.NaN(), b.Columns[y].IsMissing(i); flags[i] {
					numbers[i], next = next, next+1
				}
			}
			return []table.Cells{{Numbers: numbers}, {Flags: flags}}, nil
		},
	}
}
