// Package decode turns the cells of recognised files into batches, by a plan that it is given, and
// tallies what it sees.
package decode

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/mercer/mercer/internal/slab"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/recognise"
	"github.com/mercer/mercer/table/internal/settings"
	"github.com/mercer/mercer/table/internal/tally"
)

// A Part is one of the files that make up a log.
type Part struct {
	*recognise.File
	Number   int
	ColumnOf []int  // for each cell of a row, its column in the schema
	Has      []bool // for each column of the schema, whether the file has it
	Commas   []bool // and whether 1,234 is a fraction
	Comma    bool   // marks the decimals of the file as a whole
}

// A Plan says how the cells of some files become values. It must not change during a read.
type Plan struct {
	Settings    *settings.Parsed
	Schema      frame.Schema
	Parts       []*Part
	Files       []string // the names of the parts
	TimeColumns []int    // parallel to Schema.Time

	FlagsAsNumbers []int // the columns in which true and false are 1 and 0
	DropsZone      bool  // times are read as the clock on the wall showed them

	Crowded []atomic.Bool // the columns of text whose words need no more counting
	Memory  slab.Slab     // open while the rows are being kept
}

// A Piece is what became of some consecutive rows of one part.
type Piece struct {
	Part   int
	Batch  *frame.Batch
	Seen   *tally.Tally
	Asides []frame.Aside // if any cells are kept as written
	Bytes  int64         // in memory
	Length int64         // in the file
}

// Number counts the rows of a piece from first on, and returns the number for the next.
func (p *Plan) Number(piece Piece, first int64) int64 {
	frame.OriginOf(piece.Batch).Rows = frame.Count(slab.Make[int64](&p.Memory, piece.Batch.Len), first)
	for i := range piece.Asides {
		piece.Asides[i].Before += first
	}
	return first + int64(piece.Batch.Len)
}

// BlankCodes makes the schema's missing-value codes missing.
func (p *Plan) BlankCodes(b *frame.Batch) {
	for j, column := range p.Schema.Columns {
		numbers := b.Columns[j].Numbers
		for _, code := range column.Missing {
			for i, x := range numbers {
				if x == code {
					numbers[i] = math.NaN()
				}
			}
		}
	}
}

// TimesOnly returns a plan that reads no values but the times. Cells can still be kept as written.
func (p *Plan) TimesOnly() *Plan {
	bare := &Plan{Settings: p.Settings, Schema: p.Schema, Parts: p.Parts, Files: p.Files, TimeColumns: p.TimeColumns, DropsZone: p.DropsZone}
	bare.Schema.Columns = slices.Repeat([]frame.Column{{Type: frame.Time}}, len(p.Schema.Columns))
	return bare
}
