package delimited

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func readAll(text string, size int) (rows [][]string, err error) {
	chunks := NewChunker(iotest.HalfReader(strings.NewReader(text)))
	chunks.Delimiter = ','
	for {
		chunk, err := chunks.Next(nil, size)
		if errors.Is(err, io.EOF) {
			return tidied(rows), nil
		} else if err != nil {
			return nil, err
		}
		var grid Grid
		first, _, _ := bytes.Cut(chunk.Text, newline)
		isGrid := grid.Cut(chunk.Text, ',', 1+bytes.Count(first, []byte(",")))
		for r := NewRecords(chunk, ','); r.Next(); {
			for i, span := range r.Cells {
				if isGrid && (len(r.Cells) != grid.width || grid.Span(int(r.Line-chunk.Line), i) != span) {
					panic("the grid differs from the records")
				}
			}
			var row []string
			for i := range r.Cells {
				row = append(row, string(Clean(r.Raw(i))))
			}
			rows = append(rows, row)
		}
	}
}

// tidied drops what the two readers treat differently on purpose: outer spaces and empty lines.
func tidied(rows [][]string) [][]string {
	for _, row := range rows {
		for j := range row {
			row[j] = strings.TrimSpace(row[j])
		}
	}
	return append([][]string{}, slices.DeleteFunc(rows, func(row []string) bool { return len(row) == 1 && row[0] == "" })...)
}

func agrees(t interface{ Fatalf(string, ...any) }, text string, size int) {
	got, err := readAll(text, size)
	oracle := csv.NewReader(strings.NewReader(text))
	oracle.FieldsPerRecord = -1
	want, invalid := oracle.ReadAll()
	if invalid == nil && !strings.Contains(text, "\r") && (err != nil || !reflect.DeepEqual(got, tidied(want))) {
		t.Fatalf("%q reads as %q (%v), want %q", text, got, err, want)
	}
}

func TestAgreesWithEncodingCSV(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text bytes.Buffer
		cell := rapid.StringMatching("[a-c ,\"\n¬]{0,4}|[0-9-]{0,12}")
		if err := csv.NewWriter(&text).WriteAll(rapid.SliceOf(rapid.SliceOfN(cell, 1, 6)).Draw(t, "rows")); err != nil {
			t.Fatal(err)
		}
		agrees(t, text.String(), rapid.IntRange(1, 60).Draw(t, "size"))
	})
}

func TestGridTakesPlainChunks(t *testing.T) {
	rows := strings.Repeat("1.5,\"a \"\"b\"\"\",,é\r\n", 20)
	for text, want := range map[string]bool{rows: true, rows + "1,2\n": false, rows + "1,\"2,3\",4\n": false, rows + "1,2,3,4": false} {
		if new(Grid).Cut([]byte(text), ',', 4) != want {
			t.Errorf("%q is a grid: %v", text, !want)
		}
		agrees(t, text, 1000)
	}
}

func FuzzRecords(f *testing.F) {
	f.Add("a,b\n\"1\n\"\"2\",3.14159265,,4\n", uint8(3))
	f.Add(strings.Repeat("1.5,\"a\",,b\n", 12), uint8(200))
	f.Fuzz(func(t *testing.T, text string, size uint8) { agrees(t, text, 1+int(size)) })
}
