package mercer

import (
	"context"

	"github.com/mercer/mercer/table"
)

// An observed source shows each batch to see, before it is used.
type observed struct {
	table.Source
	see func(*table.Batch)
}

func (o observed) Scan(ctx context.Context, yield func(*table.Batch) error) error {
	return o.Source.Scan(ctx, func(b *table.Batch) error {
		o.see(b)
		return yield(b)
	})
}

// A rowRange is the rows from to to−1 of a source.
type rowRange struct {
	table.Source
	from, to int64
}

func (r rowRange) Scan(ctx context.Context, yield func(*table.Batch) error) error {
	var passed int64
	return r.Source.Scan(ctx, func(b *table.Batch) error {
		lo, hi := max(0, r.from-passed), min(int64(b.Len), r.to-passed)
		if passed += int64(b.Len); lo >= hi {
			return nil
		}
		return yield(b.Slice(int(lo), int(hi)))
	})
}

// readingNotes are what the reader of a file found worth saying.
func readingNotes(data table.Source) []string {
	if file, ok := data.(*table.File); ok {
		return file.Profile().Notes
	}
	return nil
}
