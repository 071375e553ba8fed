package tableformat

import (
	"errors"
	"io"
	"slices"

	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/slab"
)

// Memory is the format of a caller's own columns. No file has it.
var Memory = &Format{
	name:        "in memory",
	ReadColumns: func(*io.SectionReader) (*Columnar, error) { return nil, errors.ErrUnsupported },
}

// OfVectors returns columns of equal length as if they were a file. It only ever hands out copies of them.
func OfVectors(header Header, vectors []Vector) *Columnar {
	start := func() blockReader {
		done := 0
		return func(_ parallel.Team, _ *slab.Slab, rows int) ([]Vector, error) {
			block := slices.Clone(vectors)
			for j := range block {
				v := &block[j]
				v.Floats = copied(v.Floats, done, rows)
				v.Ints = copied(v.Ints, done, rows)
				v.Null = copied(v.Null, done, rows)
				v.Strings = copied(v.Strings, done, rows)
			}
			done += rows
			return block, nil
		}
	}
	return &Columnar{Header: header, Rows: int64(vectors[0].Len()), start: start}
}

func copied[T any](values []T, from, count int) []T {
	if len(values) == 0 {
		return nil
	}
	return slices.Clone(values[from : from+count])
}
