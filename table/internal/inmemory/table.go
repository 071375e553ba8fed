// Package inmemory holds a whole table as one batch: one made of slices, or all of another source.
package inmemory

import (
	"context"
	"slices"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/transcript"
)

// A Table is a source in memory.
type Table struct {
	schema   *frame.Schema
	all      *frame.Batch
	shuffled bool // time order is not the order in which the rows were given
	notes    note.List
}

// Of returns the table of a batch that is in time order.
func Of(schema *frame.Schema, all *frame.Batch) *Table { return &Table{schema: schema, all: all} }

// A pieced source can yield batches of any size, which then need not be joined twice.
type pieced interface {
	ScanPieces(ctx context.Context, yield func(*frame.Batch) error) error
}

// Collect reads all of a source into memory, with its notes.
func Collect(ctx context.Context, source frame.Source) (*Table, error) {
	scan := source.Scan
	if p, ok := source.(pieced); ok {
		scan = p.ScanPieces
	}
	var parts []*frame.Batch
	err := scan(ctx, func(b *frame.Batch) error {
		parts = append(parts, b)
		return nil
	})
	if err != nil {
		return nil, err
	}
	all := frame.Concat(parts)
	if len(all.Columns) == 0 {
		all.Columns = make([]frame.Values, len(source.Schema().Columns))
	}
	isInserted := func(row int64) bool { return row < 0 }
	if rows := frame.OriginOf(all).Rows; rows == nil || slices.ContainsFunc(rows, isInserted) {
		all = frame.Renumbered(all, 0)
	}
	shuffled := !slices.IsSorted(frame.OriginOf(all).Rows)
	return &Table{schema: source.Schema(), all: all, shuffled: shuffled, notes: frame.NotesOf(source)}, nil
}

// Schema describes the columns.
func (t *Table) Schema() *frame.Schema { return t.schema }

// All returns every row as one batch, in time order.
func (t *Table) All() *frame.Batch { return t.all }

// Notes returns those of the source that was collected.
func (t *Table) Notes() note.List { return t.notes }

// Scan yields the rows in time order.
func (t *Table) Scan(ctx context.Context, yield func(*frame.Batch) error) error {
	return frame.InBatches(ctx, func(piece func(*frame.Batch) error) error { return piece(t.all) }, yield)
}

// Transcribe has no cells as written to give, but knows whether the rows need sorting back.
func (t *Table) Transcribe(transcript.Request) *transcript.Transcript {
	whole := transcript.New(t.schema)
	whole.Scan = t.Scan
	whole.Shuffled = t.shuffled
	return whole
}

// Take returns a copy of some rows, which are renumbered but keep their places for messages.
func (t *Table) Take(rows []int32) *Table {
	some := frame.Take(t.all, rows)
	origin := frame.OriginOf(some)
	if origin.Places == nil {
		origin.Files = []string{frame.FieldsName}
		origin.Places = make([]frame.Place, some.Len)
		for i := range origin.Places {
			origin.Places[i] = frame.PlaceOf(0, some.Row(i)+1)
		}
	}
	return &Table{schema: t.schema, all: frame.Renumbered(some, 0), notes: t.notes}
}
