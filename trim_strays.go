package mercer

import (
	"fmt"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/table"
)

// A few rows at either end of a log that lie far from all the others are strays: their dates are
// probably mistyped. Taken in, one from the future would make every later row count as old.
const mostStrays = 8

// gaps holds the longest times between successive rows, as their batches pass.
type gaps struct {
	rows        int64
	first, last float64
	longest     []gap // descending
}

type gap struct {
	size       float64
	row        int64  // the one after it
	ends, from string // where the rows on either side of it are
}

func (g *gaps) add(b *table.Batch) {
	const kept = 2*mostStrays + 1
	for i, time := range b.Time {
		now := float64(time)
		if g.rows == 0 {
			g.first = now
		} else if size := now - g.last; len(g.longest) < kept || size > g.longest[kept-1].size {
			at := slices.IndexFunc(append(g.longest, gap{size: math.Inf(-1)}), func(other gap) bool { return other.size < size })
			g.longest = slices.Insert(g.longest, at, gap{size, g.rows, b.Where(max(0, i-1)), b.Where(i)})
			g.longest = g.longest[:min(kept, len(g.longest))]
		}
		g.rows, g.last = g.rows+1, now
	}
}

// withoutStrays returns the data without its strays, or nil if it has none. The gap that sets them apart is
// ten times any other, and longer than the rest of the log or than a thousand of its steps.
func (c *content) withoutStrays(data table.Source, g *gaps) table.Source {
	few, span, usual := min(mostStrays, g.rows/25), g.last-g.first, 0.0
	var outer []gap
	for _, at := range g.longest {
		if at.row <= few || at.row >= g.rows-few {
			outer, span = append(outer, at), span-at.size
		} else {
			usual = max(usual, at.size)
		}
	}
	kept, where := rowRange{data, 0, g.rows}, ""
	for _, at := range outer {
		switch {
		case span <= 0 || at.size <= 10*usual || at.size <= span*min(1, 1000/float64(g.rows)):
		case at.row <= few:
			kept.from, where = max(kept.from, at.row), at.ends
		default:
			kept.to, where = min(kept.to, at.row), at.from
		}
	}
	if where == "" {
		return nil
	}
	c.warn("The model leaves out %s dated far from all the others (%s). If the time is mistyped, correct it.", phrase.Counted(g.rows-kept.to+kept.from, "row"), where)
	return kept
}

// refuseLeap finds strays that are all, or nearly all, of so many new rows, by their distance from the log.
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
