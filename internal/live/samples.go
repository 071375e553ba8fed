package live

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/table"
)

// offerOf returns the labels of a table's row as the model's estimator takes them.
func (u *updater) offerOf(offer labels.Offer, columns *labels.Columns, b *table.Batch, i int) labels.Offer {
	if u.before.Ensembles[0].Estimator.Screens {
		return columns.Bounding(offer, b, i)
	}
	return offer
}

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

// A sampling is how a table of lab values is read.
type sampling struct {
	table.Sampling
	group, span int // columns, or −1
}

// samplingOf gives a table the model's own sampling, unless a join has left it over and applied its own.
func samplingOf(c model.Content, schema *table.Schema, columns *labels.Columns) sampling {
	s := sampling{Sampling: c.Schema.Sampling, group: -1}
	if slices.ContainsFunc(columns.Targets, func(j int) bool { return j >= 0 && schema.Columns[j].Joined }) {
		s.Sampling = table.Sampling{Tolerance: schema.Sampling.Tolerance}
	}
	if name := c.Plan.Group; name != "" {
		s.group, _ = schema.Find(name)
	}
	s.span, _ = schema.Find(table.SpanColumn)
	return s
}

// seriesOf names the series that a sample is for. Without the group's column, that is all of them.
func (s sampling) seriesOf(memory *features.Memory, b *table.Batch, i int) (names []string) {
	if s.group >= 0 {
		return []string{b.Columns[s.group].Word(i)}
	}
	for _, series := range memory.Series {
		names = append(names, series.Name)
	}
	return names
}

// reach returns, in steps, how much later than its row a sample may be, and its span if that is longer than a row.
func (s sampling) reach(b *table.Batch, i int, step float64) (tolerance, span float64) {
	span = float64(s.Span) / step
	if s.span >= 0 {
		span = b.Columns[s.span].Numbers[i] * float64(time.Second) / step
	}
	if span <= 1 {
		span = 0
	}
	return cmp.Or(float64(s.Tolerance)/step, usualTolerance), span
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
