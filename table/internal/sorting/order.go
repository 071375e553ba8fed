// Package sorting puts rows in order: in memory if they fit, and otherwise on disk.
package sorting

import (
	"cmp"
	"slices"

	"github.com/mercer/mercer/table/internal/frame"
)

// A rank is a row's place in an order. No two rows have the same.
type rank struct{ key, tie int64 }

func (r rank) compare(other rank) int {
	if r.key != other.key {
		return cmp.Compare(r.key, other.key)
	}
	return cmp.Compare(r.tie, other.tie)
}

// An Order ranks row i of a batch.
type Order func(b *frame.Batch, i int) rank

// ByInput orders rows by their positions in the input. Their places break ties.
func ByInput() Order {
	return func(b *frame.Batch, i int) rank {
		origin := frame.OriginOf(b)
		return rank{origin.Rows[i], int64(origin.Places[i])}
	}
}

// ByTime keeps rows of one time in the input's order, or reverses them if it runs newest first.
func ByTime(newestFirst bool) Order {
	if newestFirst {
		return func(b *frame.Batch, i int) rank { return rank{b.Time[i], -frame.OriginOf(b).Rows[i]} }
	}
	return func(b *frame.Batch, i int) rank { return rank{b.Time[i], frame.OriginOf(b).Rows[i]} }
}

// Sorted returns a copy of the rows of the batches, in order.
func Sorted(by Order, batches ...*frame.Batch) *frame.Batch {
	type ranked struct {
		rank
		row int32
	}
	b := frame.Concat(batches)
	ranks := make([]ranked, b.Len)
	for i := range ranks {
		ranks[i] = ranked{by(b, i), int32(i)}
	}
	slices.SortFunc(ranks, func(x, y ranked) int { return x.compare(y.rank) })
	rows := make([]int32, b.Len)
	for i, r := range ranks {
		rows[i] = r.row
	}
	return frame.Take(b, rows)
}
