package table

import (
	"context"
	"math"
	"strconv"
	"time"
)

// A grouping is the column that marks separate series, or -1 if all rows are one.
type grouping int

func findGrouping(schema *Schema, name string) (grouping, error) {
	if name == "" {
		return -1, nil
	}
	j, err := schema.Find(name)
	if err != nil {
		return -1, &OptionError{"group", name, err.Error()}
	}
	return grouping(j), nil
}

// of names the series of row i.
func (g grouping) of(b *Batch, i int) string {
	if g < 0 {
		return ""
	}
	return b.Columns[g].Word(i)
}

// Word returns a cell as the name of a group, which is "" if it is missing.
func (v Values) Word(i int) string {
	switch {
	case v.IsMissing(i):
		return ""
	case v.Numbers != nil:
		return strconv.FormatFloat(v.Numbers[i], 'f', -1, 64)
	}
	return v.Strings[i]
}

// eachStep calls visit for each row that is later than the one before it in its series.
func (g grouping) eachStep(ctx context.Context, source Source, visit func(b *Batch, i int, before int64)) error {
	last := map[string]int64{}
	return source.Scan(ctx, func(b *Batch) error {
		for i, now := range b.Time {
			series := g.of(b, i)
			if before, known := last[series]; known && now > before {
				visit(b, i, before)
			}
			last[series] = now
		}
		return nil
	})
}

// usualStep returns the median step within a series, or 0 if there is none.
func (g grouping) usualStep(ctx context.Context, source Source) (time.Duration, error) {
	if f, ok := source.(*File); ok && g < 0 {
		return time.Duration(math.Round(f.profile.Step * 1e9)), nil
	}
	var all steps
	err := g.eachStep(ctx, source, func(b *Batch, i int, before int64) { all.add(b.Time[i] - before) })
	return time.Duration(all.typical()), err
}
