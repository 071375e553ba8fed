package tableformat

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"testing"

	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/slab"
)

var excel, parquetFile, numPy = Named("x.xlsx").Format, Named("x.parquet").Format, Named("x.npy").Format

func asCSV(t testing.TB, format *Format, content []byte, sheet string) (string, *Header, error) {
	file := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
	if format.Columnar() {
		c, err := format.ReadColumns(file)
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
	r, err := readExcel(file, sheet)
	if err != nil {
		return "", nil, err
	}
	text, err := io.ReadAll(io.LimitReader(r, 1<<20))
	return string(text), &r.Header, err
}

func expectCSV(t testing.TB, format *Format, content []byte, sheet, want string) *Header {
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
