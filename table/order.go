package table

import (
	"cmp"
	"slices"
)

// A rank is a row's place in an order. No two rows have the same.
type rank struct{ key, tie int64 }

func (r rank) compare(other rank) int {
	if r.key != other.key {
		return cmp.Compare(r.key, other.key)
	}
	return cmp.Compare(r.tie, other.tie)
}

// An order ranks row i of a batch.
type order func(b *Batch, i int) rank

// byInput orders the rows to be written, whose places break ties.
func byInput(b *Batch, i int) rank { return rank{b.rows[i], b.places[i]} }

// byTime keeps rows of one time in the input's order, or reverses them if it runs newest first.
func byTime(newestFirst bool) order {
	if newestFirst {
		return func(b *Batch, i int) rank { return rank{b.Time[i], -b.rows[i]} }
	}
	return func(b *Batch, i int) rank { return rank{b.Time[i], b.rows[i]} }
}

func sorted(b *Batch, by order) *Batch {
	type ranked struct {
		rank
		row int32
	}
	ranks := make([]ranked, b.Len)
	for i := range ranks {
		ranks[i] = ranked{by(b, i), int32(i)}
	}
	slices.SortFunc(ranks, func(x, y ranked) int { return x.compare(y.rank) })
	rows := make([]int32, b.Len)
	for i, r := range ranks {
		rows[i] = r.row
	}
	return b.take(rows)
}
