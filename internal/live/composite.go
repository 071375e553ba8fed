package live

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/table"
)

// followSpans sets aside, as a late label, a composite that begins among the rows that the model has seen.
func (u *updater) followSpans(row features.Row, columns *labels.Columns, seen bool) error {
	q := columns.Qualifiers(row.Batch, row.Index)
	if q&table.InSpan == 0 {
		return nil
	}
	if q&table.Opens != 0 && seen {
		u.opened[row.Series] = row.Time
	}
	from, isLate := u.opened[row.Series]
	if q&table.Closes == 0 || !isLate {
		return nil
	}
	delete(u.opened, row.Series)
	offer, err := columns.Offer(row)
	if err != nil {
		return err
	}
	var start features.Raw
	start.Place = features.Place{Time: from, Series: row.Series}
	if label := u.offerLate(start, u.offerOf(offer, columns, row.Batch, row.Index)); label != nil {
		label.span = row.Time - from + usualTolerance/2.0
	}
	return nil
}

// placeComposites gives each late composite the mean features of its rows in the tail, if that has enough of them.
func (u *updater) placeComposites() {
	c, waiting, sums := u.content, map[int][]*lateLabel{}, map[*lateLabel]*labels.Composite{}
	for _, label := range slices.SortedStableFunc(slices.Values(u.late), func(a, b *lateLabel) int { return cmp.Compare(a.Time, b.Time) }) {
		if label.span > 0 {
			waiting[label.Series] = append(waiting[label.Series], label)
			sums[label] = new(labels.Composite)
		}
	}
	replay := features.NewReader(c.Plan, c.Memory.Cleared(0))
	for i := 0; len(sums) > 0 && i < c.Tail.Len(); i++ {
		raw := c.Tail.At(i)
		flags, rest := replay.Advance(&raw), waiting[raw.Series]
		for len(rest) > 0 && raw.Time >= rest[0].Time+rest[0].span {
			rest = rest[1:]
		}
		waiting[raw.Series] = rest
		for k := 0; k < len(rest) && rest[k].Time <= raw.Time; k++ {
			if x, _ := u.usableFeatures(replay, flags, c.Tail.Cut); x != nil && raw.Time < rest[k].Time+rest[k].span {
				sums[rest[k]].Add(replay)
				replay.Cover()
			}
		}
	}
	for label, sum := range sums {
		if sum.Rows > 0 && float64(sum.Rows+1) > table.LeastCovered*math.Ceil(label.span) {
			label.x = make([]float64, c.Plan.Width())
			label.unknown = sum.Mean(label.x)
		}
	}
}
