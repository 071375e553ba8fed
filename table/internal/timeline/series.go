package timeline

import (
	"context"
	"time"

	"github.com/mercer/mercer/table/internal/frame"
)

// A Grouping is the column that marks separate series.
type Grouping int

// OneSeries is the grouping by no column.
const OneSeries Grouping = -1

// FindGrouping takes the name of the column, or "" for none.
func FindGrouping(schema *frame.Schema, name string) (Grouping, error) {
	if name == "" {
		return OneSeries, nil
	}
	j, err := schema.Find(name)
	if err != nil {
		return OneSeries, frame.BadOptionFor("Group", name, err)
	}
	return Grouping(j), nil
}

// Of names the series of row i.
func (g Grouping) Of(b *frame.Batch, i int) string {
	if g == OneSeries {
		return ""
	}
	return b.Columns[g].Word(i)
}

// EachStep calls visit for each row that is later than the one before it in its series.
func (g Grouping) EachStep(ctx context.Context, source frame.Source, visit func(b *frame.Batch, i int, before int64)) error {
	last := map[string]int64{}
	return source.Scan(ctx, func(b *frame.Batch) error {
		for i, now := range b.Time {
			series := g.Of(b, i)
			if before, known := last[series]; known && now > before {
				visit(b, i, before)
			}
			last[series] = now
		}
		return nil
	})
}

// A surveyed source knows the median step between all its rows, which spares a scan.
type surveyed interface{ MedianStep() time.Duration }

// UsualStep returns the median step within a series, or 0 if there is none.
func (g Grouping) UsualStep(ctx context.Context, source frame.Source) (time.Duration, error) {
	if known, ok := source.(surveyed); ok && g == OneSeries {
		return known.MedianStep(), nil
	}
	var all Steps
	err := g.EachStep(ctx, source, func(b *frame.Batch, i int, before int64) { all.Add(b.Time[i] - before) })
	return all.Typical(), err
}
