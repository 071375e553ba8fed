package tableformat

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/slab"
)

func asCSV(t testing.TB, format Format, content []byte, sheet string) (string, *Header, error) {
	file := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
	if format.Columnar() {
		c, err := OpenColumnar(format, file)
		if err != nil {
			return "", nil, err
		}
		var text []byte
		for block, err := range c.Blocks(parallel.NewTeam(t.Context(), 2), new(slab.Slab), 7) {
			if err != nil || len(text) > 1<<20 {
				return "", nil, err
			}
			for i := range block[0].Len() {
				for j := range block {
					text = append(block[j].AppendCell(text, i), ',')
				}
				text[len(text)-1] = '\n'
			}
		}
		return string(text), &c.Header, nil
	}
	r, err := ReadExcel(file, sheet)
	if err != nil {
		return "", nil, err
	}
	text, err := io.ReadAll(io.LimitReader(r, 1<<20))
	return string(text), &r.Header, err
}

func expectCSV(t *testing.T, format Format, content []byte, sheet, want string) *Header {
	t.Helper()
	got, r, err := asCSV(t, format, content, sheet)
	if err != nil || got != want {
		t.Fatalf("read %q (%v), want %q", got, err, want)
	}
	return r
}

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestNumPy(t *testing.T) {
	for want, array := range map[string]any{
		"1,2,3\n4,5,-0.5\n": mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, -0.5}),
		"-999.9\n0.1\n":     []float32{-999.9, 0.1},
		"-3\n7\n":           []int16{-3, 7},
		"true\nfalse\n":     []bool{true, false},
	} {
		var file bytes.Buffer
		check(t, npy.Write(&file, array))
		expectCSV(t, NumPy, file.Bytes(), "", want)
		if _, _, err := asCSV(t, NumPy, file.Bytes()[:file.Len()-1], ""); err == nil {
			t.Error("a file that is cut short is read")
		}
	}
	header := "{'descr': '>u2', 'fortran_order': True, 'shape': (3, 2), }"
	expectCSV(t, NumPy, slices.Concat([]byte(numpyMagic), []byte{1, 0, byte(len(header)), 0}, []byte(header), []byte{0, 1, 0, 2, 0, 3, 1, 0, 0, 5, 0, 6}), "", "1,256\n2,5\n3,6\n")
}

func TestParquet(t *testing.T) {
	type row struct {
		At    time.Time `parquet:"at,timestamp(millisecond)"`
		Price int32     `parquet:"price,decimal(2:9)"`
		Count uint32    `parquet:"count"`
		Gap   *float64  `parquet:"gap"`
		List  []int64   `parquet:"list"`
	}
	var file bytes.Buffer
	check(t, parquet.Write(&file, []row{{time.UnixMilli(1700000000250), -105, 1 << 31, nil, []int64{1, 2}}}))
	r := expectCSV(t, Parquet, file.Bytes(), "", "2023-11-14T22:13:20.25Z,-1.05,2147483648,\n")
	if len(r.Notes) != 1 || !strings.Contains(r.Notes[0], `"list"`) {
		t.Errorf("the notes are %q", r.Notes)
	}
}

// withFooter returns a Parquet file whose metadata has been changed.
func withFooter(t *testing.T, content []byte, change func(*format.FileMetaData)) []byte {
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	check(t, err)
	change(file.Metadata())
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), file.Metadata())
	check(t, err)
	return append(binary.LittleEndian.AppendUint32(slices.Concat(content, footer), uint32(len(footer))), "PAR1"...)
}

func TestClaimedSizesAreChecked(t *testing.T) {
	var file bytes.Buffer
	check(t, parquet.Write(&file, []struct{ X float64 }{{1}, {2}}))
	for rows, want := range map[int64]string{1: `column "X", from row 1 on`, 3: `column "X", from row 1 on`, 1 << 50: "limit"} {
		content := withFooter(t, file.Bytes(), func(m *format.FileMetaData) { m.NumRows, m.RowGroups[0].NumRows = rows, rows })
		if _, _, err := asCSV(t, Parquet, content, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a claim of %d rows gives %v", rows, err)
		}
	}
	for shape, want := range map[string]string{"999999999999999999, 3": "size that its header gives", "1, 999999999": "limit is 20000"} {
		header := "{'descr': '<f8', 'fortran_order': False, 'shape': (" + shape + "), }"
		if _, _, err := asCSV(t, NumPy, slices.Concat([]byte(numpyMagic), []byte{1, 0, byte(len(header)), 0}, []byte(header)), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a claim of (%s) gives %v", shape, err)
		}
	}
}

func TestGzipIsTheSameAtAnyThreadCount(t *testing.T) {
	for _, size := range []int{0, memberSize, 4*memberSize + 1} {
		text, packed := bytes.Repeat([]byte("1.5,abc\n"), size/8+1)[:size], make([]bytes.Buffer, 2)
		for k := range packed {
			check(t, Pack(&packed[k], Gzip, parallel.NewTeam(t.Context(), 1+2*k), func(w io.Writer) error { _, err := w.Write(text); return err }))
		}
		same := bytes.Equal(packed[0].Bytes(), packed[1].Bytes())
		r, err := gzip.NewReader(&packed[0])
		check(t, err)
		if got, err := io.ReadAll(r); err != nil || !same || !bytes.Equal(got, text) {
			t.Errorf("%d bytes read back as %d (%v); the same: %v", size, len(got), err, same)
		}
	}
}

func TestUnpackHasALimit(t *testing.T) {
	var file bytes.Buffer
	check(t, Pack(&file, Zstd, parallel.NewTeam(t.Context(), 1), func(w io.Writer) (err error) {
		for block, size := make([]byte, 1<<20), 0; size <= freeSize && err == nil; size += len(block) {
			_, err = w.Write(block)
		}
		return err
	}))
	u, err := Unpack(&file)
	check(t, err)
	defer u.Close()
	if _, err := io.Copy(io.Discard, u); !errors.Is(err, errTooPacked) {
		t.Error(err)
	}
}

// FuzzJSON compares the strings of an object with those that encoding/json finds.
func FuzzJSON(f *testing.F) {
	f.Add(`{"a":"x\"\u00e9,", "b" : "", "c":{"d":[1,"]"]},"e":-1e3}`)
	f.Add(`{"a":"x\"\u00e9,", "b" : "\n"}`)
	f.Fuzz(func(t *testing.T, text string) {
		r := ReadJSON(strings.NewReader(text), false)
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
		first := ReadJSON(strings.NewReader(row), false)
		want, invalid := io.ReadAll(first)
		got, err := io.ReadAll(ReadJSON(strings.NewReader(`{"a":1,"b":2}`+row), false))
		cells := func(text []byte) (all []string) {
			for r := delimited.NewRecords(delimited.Chunk{Text: text}, ','); r.Next(); {
				for i := range r.Cells {
					all = append(all, string(delimited.Unquote(r.Raw(i))))
				}
			}
			return all
		}
		if (err == nil) != (invalid == nil) || err == nil && !strings.ContainsAny(a+b, "[{") && !slices.Equal(cells(got)[2:], cells(want)) {
			t.Fatalf("%q reads as %q (%v) or as %q (%v)", row, got, err, want, invalid)
		}
	})
}

func FuzzNumPy(f *testing.F) {
	var file bytes.Buffer
	row := []Value{{Kind: Time, Int: 1e18}, {Kind: String, Text: "ab"}, {}}
	stored := Table{Columns: []Column{{"t", Time}, {"s", String}, {"x", Float}}, Team: parallel.NewTeam(f.Context(), 1)}
	stored.Blocks = func(yield func(Block) error) error { return yield(Block{1, func(_, j int) Value { return row[j] }}) }
	check(f, stored.Write(&file, NumPy))
	f.Add(file.Bytes())
	f.Fuzz(func(t *testing.T, content []byte) {
		if text, header, err := asCSV(t, NumPy, content, ""); err == nil && header != nil && (len(header.Names) != len(header.Kinds) || !utf8.ValidString(text)) {
			t.Fatalf("read %v and %q", header, text)
		}
	})
}
