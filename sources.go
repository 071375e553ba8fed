package mercer

import (
	"context"
	"strings"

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

// readingNotes are what reading, joining and completing the data found worth saying. They name
// flags, as the summary's other notes do.
func readingNotes(data table.Source) []string {
	return table.NotesOf(data).Spell(func(option, value string) string {
		return strings.TrimSuffix("--"+strings.ToLower(option)+"="+value, "=")
	})
}
