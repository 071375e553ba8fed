package join

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/inmemory"
)

// A span is the least and the greatest key of a log.
type span struct{ first, last int64 }

// runs yields each stretch of neighbouring samples that are alike.
func runs(samples []sample, alike func(a, b sample) bool) iter.Seq[[]sample] {
	return func(yield func([]sample) bool) {
		for rest := samples; len(rest) > 0; {
			n := 1
			for n < len(rest) && alike(rest[0], rest[n]) {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// match lets each row claim the sorted samples from its key up to the tolerance. A later row takes
// them from an earlier one, so each ends with the last row at or before it.
func match(ctx context.Context, log frame.Source, by *rule, samples []sample) (span, error) {
	bySeries := map[string][]sample{}
	for run := range runs(samples, func(a, b sample) bool { return a.series == b.series }) {
		bySeries[run[0].series] = run
	}
	var position int64
	logged := span{math.MaxInt64, math.MinInt64}
	err := log.Scan(ctx, func(b *frame.Batch) error {
		for i := range b.Len {
			key := by.rowKey(b, i)
			near := bySeries[by.series.Of(b, i)]
			at, _ := slices.BinarySearchFunc(near, key, func(s sample, key int64) int { return cmp.Compare(s.key, key) })
			for ; key != noKey && at < len(near) && near[at].key-key <= int64(by.tolerance); at++ {
				near[at].position = position
			}
			logged = span{min(logged.first, key), max(logged.last, key)}
			position++
		}
		return nil
	})
	return logged, err
}

// collect averages the samples of each row, and keeps those without a row, less the delay.
func (j *Joined) collect(lab *sheet, samples []sample, delay time.Duration) (n counts) {
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(a.position, b.position) })
	var left []int32
	for same := range runs(samples, func(a, b sample) bool { return a.position == b.position }) {
		if same[0].position == unmatched {
			for _, s := range same {
				left = append(left, s.row)
			}
			continue
		}
		l := label{position: same[0].position}
		most := 0
		for _, k := range lab.columns {
			mean, count := meanOf(lab.all.Columns[k].Numbers, same)
			l.values = append(l.values, mean)
			most = max(most, count)
		}
		j.labels = append(j.labels, l)
		n.matched += len(same)
		if most > 1 {
			n.shared++
		}
	}
	slices.Sort(left)
	rows := frame.Take(lab.all, left)
	for i := range rows.Time {
		frame.Shift(rows, i, -int64(delay))
	}
	j.Unmatched = inmemory.Of(lab.schema, rows)
	return n
}

func meanOf(numbers []float64, samples []sample) (mean float64, count int) {
	for _, s := range samples {
		if x := numbers[s.row]; !math.IsNaN(x) {
			count++
			mean += (x - mean) / float64(count)
		}
	}
	if count == 0 {
		return math.NaN(), 0
	}
	return mean, count
}
