package join

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/table/internal/clock"
	"github.com/mercer/mercer/table/internal/frame"
)

// SpanColumn has the seconds over which each unmatched sample is a mean.
const SpanColumn = "@span"

const day = 24 * time.Hour

// startsAndEnds lists the columns of each, dates first. A start without a date of its own has the sample's.
func (s *sheet) startsAndEnds() (starts, ends []string) {
	dates, clocks := s.timesNamed(clock.StartWords)
	if dates == nil && clocks != nil && s.schema.HasCalendar() && !frame.Says(s.schema.Time[0].Column, clock.EndWords) {
		dates = []string{s.schema.Time[0].Column}
	}
	return append(dates, clocks...), slices.Concat(s.timesNamed(clock.EndWords))
}

// timesNamed lists the columns of dates, and of times of day, whose names have one of the words.
func (s *sheet) timesNamed(words []string) (dates, clocks []string) {
	for k, column := range s.schema.Columns {
		var stamp timeparse.Stamp
		isStamp := func(cell string) bool { return stamp.Parse([]byte(cell)) }
		switch {
		case !frame.Says(column.Name, words) || frame.Says(column.Name, clock.LaterWords):
		case column.Type == frame.Time && column.Name == s.schema.Time[0].Column:
			dates = append(dates, column.Name)
		case column.Type == frame.Time:
			clocks = append(clocks, column.Name)
		case !slices.ContainsFunc(s.all.Columns[k].Strings, isStamp):
		case stamp.HasDate && isConstant(s.all.Columns[k].Strings): // the period of an export
		case stamp.HasDate:
			dates = append(dates, column.Name)
		default:
			clocks = append(clocks, column.Name)
		}
	}
	return dates, clocks
}

func isConstant(cells []string) bool {
	return len(cells) > 2 && !slices.ContainsFunc(cells, func(cell string) bool { return cell != cells[0] })
}

// readSpans sets each sample's from its own time and the columns of its end, where those are not blank.
func (s *sheet) readSpans(ends []string) {
	const day = int64(day)
	starts, bounded := map[int64]bool{}, []int(nil)
	for i := range s.all.Len {
		starts[s.all.Wall(i)] = true
	}
	var sameDay, nextDay int
	hasClock := false
	for i := range s.all.Len {
		start := s.all.Wall(i)
		end, stamp, ok := s.endOf(i, ends)
		if !stamp.HasDate && end <= start { // it ran past midnight
			end += day
		}
		if !ok || end < start {
			continue
		}
		s.spans[i] = time.Duration(end - start)
		bounded = append(bounded, i)
		hasClock = hasClock || end%day != 0 || start%day != 0
		if end == start {
			sameDay++
		} else if starts[end+day] && !starts[end] {
			nextDay++
		}
	}
	if includesLastDay := !hasClock && (sameDay > 0 || 2*nextDay > len(bounded)); includesLastDay {
		for _, i := range bounded {
			s.spans[i] += time.Duration(day)
		}
	}
}

// endOf returns a row's end on the clock of its start.
func (s *sheet) endOf(i int, columns []string) (end int64, stamp timeparse.Stamp, ok bool) {
	var cells []string
	for _, name := range columns {
		cells = append(cells, s.all.Columns[frame.Index(s.schema, name)].Word(i))
	}
	if !stamp.Parse([]byte(strings.TrimSpace(strings.Join(cells, " ")))) {
		return 0, stamp, false
	}
	midnight, ok := timeparse.StartOfDay(s.all.Wall(i)), true
	if stamp.HasDate {
		midnight, ok = stamp.Date.Midnight(timeparse.Order(s.schema.DateOrder))
	}
	return midnight + stamp.Clock, stamp, ok
}

// composites are the samples of each series that are means over some rows, by their starts.
type composites map[string][]sample

// at returns the samples whose span has a row: the latest to start, with any others of the same start.
func (c composites) at(series string, key int64) []sample {
	all := c[series]
	byKey := func(s sample, key int64) int { return cmp.Compare(s.key, key) }
	hi, _ := slices.BinarySearchFunc(all, key+1, byKey)
	if hi == 0 || key-all[hi-1].key >= int64(all[hi-1].span) {
		return nil
	}
	lo, _ := slices.BinarySearchFunc(all, all[hi-1].key, byKey)
	return all[lo:hi]
}

// claim gives a row to the samples whose span has it.
func (c composites) claim(series string, key, position int64) {
	same := c.at(series, key)
	for k := range same {
		if same[k].rows == 0 {
			same[k].first = position
		}
		same[k].position = position
		same[k].rows++
	}
}

// LeastCovered is the share of a span that must have rows, for their mean to stand for all of it.
const LeastCovered = 0.7

// dropUncovered takes their rows from the samples that have too few. For a date alone that is by
// the usual day's rows, since a logger may be off every night.
func (c composites) dropUncovered(by *rule) {
	for _, all := range c {
		usual := usualRows(all)
		for k, s := range all {
			expected := float64(s.span) / float64(by.step)
			if by.isDaily {
				expected = usual
			}
			if float64(s.rows+1) <= LeastCovered*expected {
				all[k].position = unmatched
			}
		}
	}
}

// usualRows is the median over the samples that have any.
func usualRows(samples []sample) float64 {
	counts := []int64{0}
	for _, s := range samples {
		if s.rows > 0 {
			counts = append(counts, s.rows)
		}
	}
	slices.Sort(counts)
	return float64(counts[len(counts)/2])
}

// mark qualifies the rows of a batch, which starts at the given position, that are part of a composite.
func (c composites) mark(b *frame.Batch, by *rule, start int64, targets []int) {
	for i := 0; len(c) > 0 && i < b.Len; i++ {
		same := c.at(by.series.Of(b, i), by.rowKey(b, i))
		if same == nil || same[0].position == unmatched {
			continue
		}
		q := frame.InSpan
		if same[0].first == start+int64(i) {
			q |= frame.Opens
		}
		for _, at := range targets {
			frame.Qualify(&b.Columns[at], i, q|b.Columns[at].Qualifier(i))
		}
	}
}
