package tableformat

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/mercer/mercer/internal/delimited"
)

// FuzzJSON compares the strings of an object with those that encoding/json finds.
func FuzzJSON(f *testing.F) {
	f.Add(`{"a":"x\"\u00e9,", "b" : "", "c":{"d":[1,"]"]},"e":-1e3}`)
	f.Add(`{"a":"x\"\u00e9,", "b" : "\n"}`)
	f.Fuzz(func(t *testing.T, text string) {
		r := readJSON(strings.NewReader(text), false)
		converted, err := io.ReadAll(r)
		var want map[string]string
		if json.Unmarshal([]byte(text), &want) != nil || len(want) == 0 || strings.ToValidUTF8(text, "") != text || strings.Contains(text, "null") {
			return
		}
		check(t, err)
		row, err := csv.NewReader(bytes.NewReader(converted)).Read()
		check(t, err)
		for j, name := range r.Names {
			if len(row) != len(want) || row[j] != strings.ReplaceAll(want[name], "\r\n", "\n") {
				t.Fatalf("read %q as %q", text, row)
			}
		}
	})
}

// FuzzPlainJSON checks that a row reads the same on the fast path, which needs known keys, as first in a file.
func FuzzPlainJSON(f *testing.F) {
	f.Add(`-1.5e3`, ` "x, y"`)
	f.Add(`null`, `""`)
	f.Fuzz(func(t *testing.T, a, b string) {
		row := `{"a":` + a + `,"b":` + b + "}\n"
		first := readJSON(strings.NewReader(row), false)
		want, invalid := io.ReadAll(first)
		got, err := io.ReadAll(readJSON(strings.NewReader(`{"a":1,"b":2}`+row), false))
		cells := func(text []byte) (all []string) {
			for r := delimited.NewRecords(delimited.Chunk{Text: text}, ','); r.Next(); {
				for i := range r.Cells {
					all = append(all, string(delimited.Unquote(r.Raw(i))))
				}
			}
			return all
		}
		if (err == nil) != (invalid == nil) || err == nil && !strings.ContainsAny(a+b, "[{}") && !slices.Equal(cells(got)[2:], cells(want)) {
			t.Fatalf("%q reads as %q (%v) or as %q (%v)", row, got, err, want, invalid)
		}
	})
}
