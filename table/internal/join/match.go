package join

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"math"
	"slices"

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
// Among depths and the like, the nearest row on either side has them. A composite ends with the last row of its span.
func (j *Joined) match(ctx context.Context, samples []sample) (span, error) {
	by, bySeries := j.by, map[string][]sample{}
	j.composites = composites{}
	for run := range runs(samples, func(a, b sample) bool { return a.series == b.series && (a.span > 0) == (b.span > 0) }) {
		if run[0].span > 0 {
			j.composites[run[0].series] = run
		} else {
			bySeries[run[0].series] = run
		}
	}
	var position int64
	paces := map[string]*pace{}
	logged := span{math.MaxInt64, math.MinInt64}
	err := j.log.Scan(ctx, func(b *frame.Batch) error {
		for i := range b.Len {
			key := by.rowKey(b, i)
			series := by.series.Of(b, i)
			j.composites.claim(series, key, position)
			if near := bySeries[series]; near != nil && key != noKey {
				by.claim(near, key, position, by.reach(paces, series, key))
			}
			logged = span{min(logged.first, key), max(logged.last, key)}
			position++
		}
		return nil
	})
	j.composites.dropUncovered(by)
	return logged, err
}

// claim gives a row the samples within its reach.
func (r *rule) claim(samples []sample, key, position, reach int64) {
	from := key
	if r.isNearest {
		from -= reach
	}
	at, _ := slices.BinarySearchFunc(samples, from, func(s sample, key int64) int { return cmp.Compare(s.key, key) })
	for ; at < len(samples) && samples[at].key-key <= reach; at++ {
		s := &samples[at]
		if apart := max(s.key-key, key-s.key); !r.isNearest || s.position == unmatched || apart < s.apart {
			s.position, s.apart = position, apart
		}
	}
}

// A pace is the latest key of a series, and the two steps before it.
type pace struct{ key, step, before int64 }

// reach is the tolerance, or by default the local step if that is longer, as where a logger ran at
// another rate. Two steps in a row must show that, since one alone is an outage.
func (r *rule) reach(paces map[string]*pace, series string, key int64) int64 {
	if !r.followsPace {
		return int64(r.tolerance)
	}
	p := paces[series]
	if p == nil {
		p = &pace{key: key}
		paces[series] = p
	}
	if key > p.key {
		*p = pace{key, key - p.key, p.step}
	}
	return max(int64(r.tolerance), min(p.step, p.before))
}

// collect averages the samples of each row, by which it sorts them.
func (j *Joined) collect(lab *sheet, samples []sample) (n counts) {
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(a.position, b.position) })
	for same := range runs(samples, func(a, b sample) bool { return a.position == b.position }) {
		if same[0].position == unmatched {
			continue
		}
		l := label{position: same[0].position}
		most := 0
		for _, k := range lab.columns {
			mean, count := meanOf(&lab.all.Columns[k], same)
			l.values = append(l.values, mean)
			most = max(most, count)
		}
		j.labels = append(j.labels, l)
		n.matched += len(same)
		if same[0].span > 0 {
			n.means += len(same)
		}
		if most > 1 {
			n.shared++
		}
	}
	return n
}

// without returns the rows of which no sample has found a row of the log, less the delay.
func (s *sheet) without(samples []sample, sampling frame.Sampling) *inmemory.Table {
	matched := map[int32]bool{}
	for _, one := range samples {
		matched[one.row] = matched[one.row] || one.position != unmatched
	}
	left := slices.DeleteFunc(slices.Sorted(maps.Keys(matched)), func(row int32) bool { return matched[row] })
	rows, schema := frame.Take(s.all, append([]int32{}, left...)), *s.schema
	schema.Sampling = sampling
	schema.Columns = slices.Clone(schema.Columns)
	for _, k := range s.columns {
		schema.Columns[k].Joined = true // so that nothing takes the delay off again
	}
	for i := range rows.Time {
		frame.Shift(rows, i, -int64(sampling.Delay))
	}
	if s.hasSpans() {
		var seconds frame.Values
		for _, row := range left {
			seconds.Numbers = append(seconds.Numbers, s.spans[row].Seconds())
		}
		schema.Columns = append(schema.Columns, frame.Column{Name: SpanColumn, Type: frame.Number})
		rows.Columns = append(rows.Columns, seconds)
	}
	return inmemory.Of(&schema, rows)
}

// meanOf averages the results of some samples. That is a bound only if they are all of one kind.
func meanOf(v *frame.Values, samples []sample) (mean result, count int) {
	mean = result{math.NaN(), 0}
	for _, s := range samples {
		one := result{v.Numbers[s.row], v.Qualifier(int(s.row))}
		if s.span > 0 {
			one.qualifier |= frame.Closes
		}
		switch {
		case !isResult(v, int(s.row)):
			continue
		case math.IsNaN(mean.number):
			mean, count = one, 1
		case !math.IsNaN(one.number):
			count++
			mean.number += (one.number - mean.number) / float64(count)
			mean.qualifier &= one.qualifier
		}
	}
	return mean, count
}
