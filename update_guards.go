package mercer

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/table"
)

// A table without times is known again by its first openingRows. A model knows the last mostOpenings.
const openingRows, mostOpenings = 20, 256

var errEnough = errors.New("no more rows are needed")

// noteOpening remembers how a table without times begins, and refuses one that the model has taken before.
func (c *content) noteOpening(ctx context.Context, data table.Source) error {
	if data.Schema().HasTime() && c.Stated.Time != nil {
		return nil
	}
	var columns []int
	for j, column := range data.Schema().Columns {
		if c.place(column.Name) >= 0 || slices.Contains(c.Stated.Features, column.Name) {
			columns = append(columns, j)
		}
	}
	var sum uint64 // of the cells' hashes, so that the order of the columns cannot matter
	distinct, row := map[uint64]bool{}, 0
	err := data.Scan(ctx, func(b *table.Batch) error {
		for i := 0; i < b.Len && row < openingRows; i, row = i+1, row+1 {
			var cells uint64
			for _, j := range columns {
				hash := fnv.New64a()
				hash.Write([]byte(data.Schema().Columns[j].Name + "=" + features.Word(b.Columns[j], i)))
				cells += hash.Sum64()
			}
			sum, distinct[cells] = sum*31+cells, true
		}
		if row == openingRows {
			return errEnough
		}
		return nil
	})
	switch {
	case !errors.Is(err, errEnough):
		return err
	case len(distinct) < openingRows/2: // a plant at rest may well begin the same way twice
	case slices.Contains(c.Openings, sum):
		return errors.New("the model already has the rows that this table begins with, and without times it cannot tell which are new; pass only the rows that follow, or fit again")
	default:
		c.Openings = append(c.Openings[max(0, len(c.Openings)+1-mostOpenings):], sum)
	}
	return nil
}

// refuseLeap finds the last few of so many new rows dated far beyond all others. Taken in, a mistyped
// year would make every later row count as old.
func (u *updater) refuseLeap(taken int64) error {
	const few = 3
	if u.Tail == nil {
		return nil
	}
	rows, far := u.Tail.Rows, 1000+10*slices.Max(u.ends)
	for count := 1; count <= min(few, int(taken), rows.Count-1); count++ {
		now, before := rows.Row(rows.Count - count)[drift.TimeColumn], rows.Row(rows.Count - count - 1)[drift.TimeColumn]
		if now-before > max(far, before) {
			return fmt.Errorf("the rows leap from %s to %s at the very end, which looks like a mistyped time; correct it or, if it is right, pass more than %d rows from then",
				u.moment(before), u.moment(now), few)
		}
	}
	return nil
}
