package diagnose

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mercer/mercer/table"
)

// thinned is a log with one of several parts of its labels. Each run of so many labels gives one
// to each part, starting at a random one, so that no part falls in step with a cycle or a group.
type thinned struct {
	table.Source
	column      int
	part, parts int
	rest        bool // it has all the other parts instead
}

func (t thinned) Scan(ctx context.Context, yield func(*table.Batch) error) error {
	random := rand.New(rand.NewPCG(1, uint64(t.parts)))
	var labels, kept int
	return t.Source.Scan(ctx, func(b *table.Batch) error {
		values := slices.Clone(b.Columns[t.column].Numbers)
		for i, v := range values {
			if math.IsNaN(v) {
				continue
			}
			if labels%t.parts == 0 {
				kept = (random.IntN(t.parts) + t.part) % t.parts
			}
			if (labels%t.parts == kept) == t.rest {
				values[i] = math.NaN()
			}
			labels++
		}
		copied := *b
		copied.Columns = slices.Clone(b.Columns)
		copied.Columns[t.column].Numbers = values
		return yield(&copied)
	})
}
