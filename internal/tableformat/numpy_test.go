package tableformat

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/internal/parallel"
)

func TestNumPy(t *testing.T) {
	for want, array := range map[string]any{
		"1,2,3\n4,5,-0.5\n": mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, -0.5}),
		"-999.9\n0.1\n":     []float32{-999.9, 0.1},
		"-3\n7\n":           []int16{-3, 7},
		"true\nfalse\n":     []bool{true, false},
	} {
		var file bytes.Buffer
		check(t, npy.Write(&file, array))
		expectCSV(t, numPy, file.Bytes(), "", want)
		if _, _, err := asCSV(t, numPy, file.Bytes()[:file.Len()-1], ""); err == nil {
			t.Error("a file that is cut short is read")
		}
	}
	header := "{'descr': '>u2', 'fortran_order': True, 'shape': (3, 2), }"
	expectCSV(t, numPy, slices.Concat([]byte(numpyMagic), []byte{1, 0, byte(len(header)), 0}, []byte(header), []byte{0, 1, 0, 2, 0, 3, 1, 0, 0, 5, 0, 6}), "", "1,256\n2,5\n3,6\n")
}

func TestClaimedShapesAreChecked(t *testing.T) {
	for shape, want := range map[string]string{"999999999999999999, 3": "size that its header gives", "1, 999999999": "limit is 20000"} {
		header := "{'descr': '<f8', 'fortran_order': False, 'shape': (" + shape + "), }"
		if _, _, err := asCSV(t, numPy, slices.Concat([]byte(numpyMagic), []byte{1, 0, byte(len(header)), 0}, []byte(header)), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a claim of (%s) gives %v", shape, err)
		}
	}
}

func FuzzNumPy(f *testing.F) {
	var file bytes.Buffer
	row := []Value{{Kind: Time, Int: 1e18}, {Kind: String, Text: "ab"}, {}}
	stored := Table{Columns: []Column{{Name: "t", Kind: Time}, {Name: "s", Kind: String}, {Name: "x", Kind: Float}}, Team: parallel.NewTeam(f.Context(), 1)}
	stored.Blocks = func(yield func(Block) error) error {
		return yield(Block{Len: 1, Cell: func(_, j int) Value { return row[j] }})
	}
	check(f, stored.Write(&file, numPy))
	f.Add(file.Bytes())
	f.Fuzz(func(t *testing.T, content []byte) {
		if text, header, err := asCSV(t, numPy, content, ""); err == nil && header != nil && (len(header.Names) != len(header.Kinds) || !utf8.ValidString(text)) {
			t.Fatalf("read %v and %q", header, text)
		}
	})
}
