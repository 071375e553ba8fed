package tableformat

import (
	"errors"
	"io"
	"math"
	"time"

	"github.com/mercer/mercer/internal/parallel"
)

// A Value is one cell. Int holds an Integer, a Bool, any time in Unix nanoseconds, or the bits of
// a Float, which keeps a value small enough for registers.
type Value struct {
	Kind Kind
	Int  int64
	Text string
}

// FloatValue returns the cell that holds x.
func FloatValue(x float64) Value { return Value{Kind: Float, Int: int64(math.Float64bits(x))} }

func (v Value) float() float64  { return math.Float64frombits(uint64(v.Int)) }
func (v Value) time() time.Time { return time.Unix(0, v.Int).UTC() }

// A Column names a column to be written. A columnar format blanks a value of another kind.
type Column struct {
	Name string
	Kind Kind
}

// A Block is some rows to be written. Cell is called from several goroutines at once.
type Block struct {
	Len  int
	Cell func(row, column int) Value
}

// A Table is what is to be written.
type Table struct {
	Columns       []Column
	Titles, Units [][]Value // the rows that a workbook has above and below the names
	Blocks        func(yield func(Block) error) error
	Team          parallel.Team
	Memory        int64 // for rows that must wait; the rest wait on disk
}

// Write stores the table in a format other than Text.
func (t *Table) Write(w io.Writer, format Format) error {
	if len(t.Columns) == 0 {
		return errors.New("there is no column to write")
	}
	switch format {
	case Excel:
		return t.writeExcel(w)
	case Parquet:
		return t.writeParquet(w)
	case NumPy:
		return t.writeNumPy(w)
	}
	return t.writeJSON(w, format == JSONArray)
}

// A RowWriter formats rows in parallel pieces, and writes those in order.
type RowWriter struct {
	w      io.Writer
	team   parallel.Team
	size   int // rows in a piece
	pieces [][]byte
}

// NewRowWriter returns a writer of rows that have so many columns.
func NewRowWriter(w io.Writer, team parallel.Team, columns int) *RowWriter {
	return &RowWriter{w, team, max(16, 8192/max(1, columns)), make([][]byte, 8*team.Size())}
}

// Write writes the rows 0 to rows−1. It keeps nothing back.
func (r *RowWriter) Write(rows int, appendRow func(text []byte, i int) []byte) error {
	for start := 0; start < rows; start += r.size * len(r.pieces) {
		n := min(rows-start, r.size*len(r.pieces))
		err := r.team.Chunks(n, r.size, func(_, lo, hi int) {
			piece := r.pieces[lo/r.size][:0]
			for i := start + lo; i < start+hi; i++ {
				piece = appendRow(piece, i)
			}
			r.pieces[lo/r.size] = piece
		})
		if err != nil {
			return err
		}
		for _, piece := range r.pieces[:(n+r.size-1)/r.size] {
			if _, err := r.w.Write(piece); err != nil {
				return err
			}
		}
	}
	return nil
}
