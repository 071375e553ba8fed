package tableformat

import (
	"io"

	"github.com/mercer/mercer/internal/parallel"
)

// A RowWriter formats rows in parallel pieces, and writes those in order.
type RowWriter struct {
	w      io.Writer
	team   parallel.Team
	size   int // rows in a piece
	pieces [][]byte
}

// A piece has about pieceCells, which is worth a task. Several for each worker even out their loads.
const (
	pieceCells      = 8192
	leastPieceRows  = 16
	piecesPerWorker = 8
)

// NewRowWriter returns a writer of rows that have so many columns.
func NewRowWriter(w io.Writer, team parallel.Team, columns int) *RowWriter {
	return &RowWriter{
		w:      w,
		team:   team,
		size:   max(leastPieceRows, pieceCells/max(1, columns)),
		pieces: make([][]byte, piecesPerWorker*team.Size()),
	}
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
