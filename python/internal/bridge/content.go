package bridge

import (
	"cmp"
	"context"
	"hash/fnv"
	"io"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// byContent returns independent rows in a form that depends only on how much weight each distinct
// row has: without rows of weight 0, with identical rows merged, and in the order of a hash. Folds
// are contiguous, so they too follow from the content, and no row is held out beside its own copy.
// The weights are the last column.
func byContent(ctx context.Context, team parallel.Team, source table.Source) (table.Source, error) {
	data, err := table.Collect(ctx, source)
	if err != nil {
		return nil, err
	}
	all := data.All()
	last := len(all.Columns) - 1
	weights := all.Columns[last].Numbers
	if all.Len > math.MaxInt32 {
		return nil, note.Fail(note.TooLarge, "{rows:row} are too many to put in order; pass ordered=True", all.Len)
	}
	rows := make([]hashedRow, 0, all.Len)
	for i, weight := range weights {
		if !(weight >= 0) {
			return nil, note.Fail(note.BadData, "the weight of row {row} is {weight}; give 0 or more", i+1, weight)
		}
		if weight > 0 {
			rows = append(rows, hashedRow{index: i})
		}
	}
	cells := content(all.Columns[:last])
	const rowsPerTask = 4096
	if err := team.Chunks(len(rows), rowsPerTask, func(_, lo, hi int) { cells.hash(rows[lo:hi]) }); err != nil {
		return nil, err
	}
	slices.SortFunc(rows, func(a, b hashedRow) int {
		if order := cells.compare(a, b); order != 0 {
			return order
		}
		return cmp.Compare(weights[a.index], weights[b.index]) // so that they are summed in one order
	})
	distinct := make([]int32, 0, len(rows))
	merged := make([]float64, 0, len(rows))
	for k, row := range rows {
		if k == 0 || cells.compare(row, rows[k-1]) != 0 {
			distinct = append(distinct, int32(row.index))
			merged = append(merged, 0)
		}
		merged[len(merged)-1] += weights[row.index]
	}
	data = data.Take(distinct)
	data.All().Columns[last].Numbers = merged
	return data, nil
}

type hashedRow struct {
	hash  uint64
	index int
}

// content is the columns that tell rows apart.
type content []table.Values

// hash goes down one column at a time, as they lie in memory.
func (c content) hash(rows []hashedRow) {
	words := fnv.New64a()
	for _, column := range c {
		for k := range rows {
			row := &rows[k]
			cell := uint64(math.MaxUint64) // for any NaN
			if column.Numbers == nil {
				words.Reset()
				_, _ = io.WriteString(words, column.Strings[row.index]) // a hash never fails
				cell = words.Sum64()
			} else if value := column.Numbers[row.index]; !math.IsNaN(value) {
				cell = math.Float64bits(value + 0) // −0 is 0
			}
			row.hash = scramble(row.hash + cell)
		}
	}
}

// scramble is SplitMix64's step.
func scramble(z uint64) uint64 {
	z += 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// compare orders rows by their hashes, and by their cells where those are equal.
func (c content) compare(a, b hashedRow) int {
	order := cmp.Compare(a.hash, b.hash)
	for j := 0; order == 0 && j < len(c); j++ {
		if column := &c[j]; column.Numbers != nil {
			order = cmp.Compare(column.Numbers[a.index], column.Numbers[b.index])
		} else {
			order = cmp.Compare(column.Strings[a.index], column.Strings[b.index])
		}
	}
	return order
}
