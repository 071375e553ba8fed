package frame

import (
	"context"
	"math"
	"slices"

	"github.com/mercer/mercer/note"
)

// A Source is a table that can be read, and read again, a batch at a time.
type Source interface {
	// Schema describes the columns. The caller must not change it.
	Schema() *Schema
	// Scan calls yield with each batch, in time order, and stops at the first error. The caller
	// may keep a batch but must not change it.
	Scan(ctx context.Context, yield func(*Batch) error) error
}

// NotesOf returns the notes of a source that has any.
func NotesOf(source Source) note.List {
	if noted, ok := source.(interface{ Notes() note.List }); ok {
		return slices.Clip(noted.Notes())
	}
	return nil
}

// A Scan yields batches of any size.
type Scan func(yield func(*Batch) error) error

// A batch has about batchCells cells, which keeps wide tables in little memory, within limits on its rows.
const (
	batchCells     = 1 << 20
	leastBatchRows = 64
	mostBatchRows  = 1 << 16
)

// BatchRows is the number of rows in every batch but the last of a table with so many columns.
func BatchRows(columns int) int {
	return min(mostBatchRows, max(leastBatchRows, batchCells/max(1, columns)))
}

// InBatches cuts or joins the pieces that scan yields into batches of the standard size, so that
// the boundaries do not depend on where the rows came from.
func InBatches(ctx context.Context, scan Scan, yield func(*Batch) error) error {
	return InBatchesOf(ctx, math.MaxInt, scan, yield)
}

// InBatchesOf is [InBatches], but spares the copy that joins pieces once there are enough rows.
func InBatchesOf(ctx context.Context, enough int, scan Scan, yield func(*Batch) error) error {
	var pending []*Batch
	held := 0
	flush := func() error {
		if err := ctx.Err(); err != nil || held == 0 {
			return err
		}
		full := Concat(pending)
		pending, held = nil, 0
		return yield(full)
	}
	err := scan(func(piece *Batch) error {
		size := BatchRows(len(piece.Columns))
		for lo := 0; lo < piece.Len; {
			hi := min(piece.Len, lo+size-held)
			pending = append(pending, piece.Slice(lo, hi))
			held += hi - lo
			lo = hi
			if held == size || held >= enough {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}
