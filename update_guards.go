package mercer

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/drift"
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
	read := map[string]bool{}
	for _, name := range c.Stated.Features {
		read[name] = true
	}
	var rows [openingRows]uint64 // sums of the cells' hashes, so that the order of the columns cannot matter
	taken := 0
	err := data.Scan(ctx, func(b *table.Batch) error {
		count := min(b.Len, openingRows-taken)
		for j, column := range data.Schema().Columns {
			if read[column.Name] || c.place(column.Name) >= 0 {
				addHashes(rows[taken:taken+count], column.Name, b.Columns[j])
			}
		}
		if taken += count; taken == openingRows {
			return errEnough
		}
		return nil
	})
	var sum uint64
	for _, row := range rows {
		sum = 31*sum + row
	}
	switch {
	case !errors.Is(err, errEnough):
		return err
	case len(slices.Compact(slices.Sorted(slices.Values(rows[:])))) < openingRows/2: // a plant at rest may well begin the same way twice
	case slices.Contains(c.Openings, sum):
		return errors.New("the model already has the rows that this table begins with, and without times it cannot tell which are new; pass only the rows that follow, or fit again")
	default:
		c.Openings = append(c.Openings[max(0, len(c.Openings)+1-mostOpenings):], sum)
	}
	return nil
}

// addHashes adds to each sum a hash of its row's cell in a column.
func addHashes(sums []uint64, name string, cells table.Values) {
	hash, cell := fnv.New64a(), []byte(name)
	for i := range sums {
		if cell = cell[:len(name)]; cells.Numbers == nil {
			cell = append(cell, cells.Strings[i]...)
		} else if !cells.IsMissing(i) {
			cell = binary.LittleEndian.AppendUint64(cell, math.Float64bits(cells.Numbers[i]))
		}
		hash.Reset()
		hash.Write(cell)
		sums[i] += hash.Sum64()
	}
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
