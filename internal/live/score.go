package live

import (
	"maps"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/summary"
)

// A scorebook keeps one target's score in bounded memory.
type scorebook struct {
	live, frozen, hold rootMeanSquare
	intervals, inside  float64
	rows               sampler[estimate.Point]
	checks             sampler[Check]
}

// A rootMeanSquare is kept as such, so that no size overflows or vanishes.
type rootMeanSquare struct{ count, value float64 }

// add passes over NaN.
func (r *rootMeanSquare) add(miss float64) {
	if !math.IsNaN(miss) {
		r.count++
		r.value = math.Hypot(math.Sqrt(1-1/r.count)*r.value, miss/math.Sqrt(r.count))
	}
}

func (r *rootMeanSquare) result() *float64 {
	if r.count == 0 {
		return nil
	}
	return new(min(r.value, math.MaxFloat64))
}

// A sampler keeps every so many of its items, and doubles that stride when it has too many.
type sampler[T any] struct {
	items        []T
	seen, stride int64
}

func (s *sampler[T]) add(item func() T) {
	const most = 4096
	s.stride = max(1, s.stride)
	if s.seen%s.stride == 0 && len(s.items) == most {
		for i := range most / 2 {
			s.items[i] = s.items[2*i]
		}
		s.items, s.stride = s.items[:most/2], 2*s.stride
	}
	if s.seen%s.stride == 0 {
		s.items = append(s.items, item())
	}
	s.seen++
}

func (b *scorebook) add(check Check) {
	b.live.add(check.Label - check.Value)
	b.frozen.add(check.Label - check.Frozen)
	b.hold.add(check.Label - check.Hold)
	if !math.IsNaN(check.Low) {
		b.intervals++
	}
	if check.Low <= check.Label && check.Label <= check.High {
		b.inside++
	}
	b.checks.add(func() Check { return check })
}

func (b *scorebook) tracked(stated summary.Target) Tracked {
	t := Tracked{
		Name: stated.Name, Labelled: int64(b.live.count), Expected: stated.Error.Live, Rows: b.rows.items, Checks: b.checks.items,
		Error: TrackedErrors{b.live.result(), b.frozen.result(), b.hold.result()},
	}
	if b.intervals > 0 {
		t.Coverage = new(b.inside / b.intervals)
	}
	return t
}

func (s *Stream) point(place features.Place, label float64, e estimate.Estimate) estimate.Point {
	return estimate.Point{At: s.at(place.Time), Group: s.reader.Memory.Series[place.Series].Name, Label: label, Estimate: e}
}

// check compares a located sample with what was said of its rows. A composite has their mean, without an
// interval, and a bound is missed only by what lies beyond it.
func (s *Stream) check(sample model.Sample) Check {
	rows := s.rowsIn(sample)
	last := s.journal.entry(rows[len(rows)-1], sample.Target)
	check := Check{Point: s.point(features.Place{Time: sample.To, Series: sample.Series}, sample.Value, last.estimate())}
	if len(rows) > 1 {
		check.Low, check.High = math.NaN(), math.NaN()
	}
	mean := func(cell int) (sum float64) {
		for _, i := range rows {
			sum += s.journal.entry(i, sample.Target)[cell] / float64(len(rows))
		}
		return sum
	}
	check.Value, check.Frozen, check.Hold = mean(valueCell), mean(frozenCell), mean(heldCell)
	check.Label = sample.Side.Nearest(sample.Value, check.Value)
	return check
}

func (t *tracker) score(sample model.Sample) {
	if check := t.check(sample); sample.To >= t.scored && !math.IsNaN(check.Value) {
		t.books[sample.Target].add(check)
	}
}

// Recent returns, for each target, the estimates of up to so many of the latest rows, and how they compare with their labels.
// Its rows end with the last of each series.
func (s *Stream) Recent(rows int) []Tracked {
	var all []Tracked
	for t, stated := range s.content.Summary.Targets {
		var book scorebook
		lastRows := map[int]int{} // by series
		for i := max(0, s.journal.Len()-rows); i < s.journal.Len(); i++ {
			place, entry := s.journal.Place(i), s.journal.entry(i, t)
			if place.Series < 0 || math.IsNaN(entry[valueCell]) {
				continue
			}
			lastRows[place.Series] = i
			book.rows.add(func() estimate.Point { return s.point(place, math.NaN(), entry.estimate()) })
			if value := entry[labelCell]; !math.IsNaN(value) {
				row := s.journal.first + int64(i)
				book.add(s.check(model.Sample{Target: t, Series: place.Series, Row: row, From: entry[fromCell], To: place.Time, Value: value, Side: labels.Side(entry[sideCell])}))
			}
		}
		tracked := book.tracked(stated)
		for _, i := range slices.Sorted(maps.Values(lastRows)) { // which the sample may have passed over
			tracked.Rows = append(tracked.Rows, s.point(s.journal.Place(i), math.NaN(), s.journal.entry(i, t).estimate()))
		}
		all = append(all, tracked)
	}
	return all
}
