package tableformat

import (
	"bytes"
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"testing"
)

// fuzzLines checks that a reader gives an error, or CSV that has a cell for each of its names.
func fuzzLines(f *testing.F, read func(io.Reader, bool) *Converter, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		c := read(strings.NewReader(content), false)
		text, err := io.ReadAll(c)
		if err != nil {
			return
		}
		rows := csv.NewReader(bytes.NewReader(text))
		rows.FieldsPerRecord = -1
		all, err := rows.ReadAll()
		check(t, err)
		if slices.ContainsFunc(all, func(row []string) bool { return len(row) > max(1, len(c.Names)) }) {
			t.Errorf("%q has more cells than %q", text, c.Names)
		}
	})
}

func FuzzLAS(f *testing.F) {
	fuzzLines(f, readLAS, "~V\nVERS. 2.0:\nWRAP. YES:\n~W\nNULL. -1:\n~C\nDEPT.M:\nGR.:\n~A\n1\n-1\n2 3\n")
}

func FuzzLabVIEW(f *testing.F) {
	fuzzLines(f, readLabVIEW, "LabVIEW Measurement,\nDelta_X,0.5\nX_Dimension,Time\nX_Value,a,X_Value,b,Comment\n0,1,0,2,hi\n,3,,4\n")
}

func FuzzJSONDocument(f *testing.F) {
	fuzzLines(f, readJSON, `{"a":{"2024-01-01":1,"2024-01-02":"x"},"b":{"2024-01-01":null,"2024-01-02":{"c":1}}}`, `{"a":[1,2],"b":[3,4]}`, `{"rows":[{"a":1}]}`)
}
