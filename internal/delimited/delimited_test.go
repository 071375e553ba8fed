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
		for r := NewRecords(chunk, ','); r.Next(); {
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

func FuzzRecords(f *testing.F) {
	f.Add("a,b\n\"1\n\"\"2\",3.14159265,,4\n", uint8(3))
	f.Fuzz(func(t *testing.T, text string, size uint8) { agrees(t, text, 1+int(size)) })
}
