package measured

import (
	"math"
	"slices"

	"github.com/mercer/mercer/table/internal/frame"
)

// A run is successive rows of one series that have one value.
type run struct {
	value, before float64 // its own, and that of the series' row before it
	qualifier     frame.Qualifier
	rows          int
	time          int64 // of the last
}

// holds has the latest run of each series, for one target.
type holds map[string]*run

// follow takes row i into its series' run. It returns that, and the run which the row has ended, if any.
// The run is nil for a row that says nothing of copying: an inserted one, or another at the same time.
func (h *holds) follow(b *frame.Batch, v *frame.Values, i int, series string) (current *run, ended run) {
	if *h == nil {
		*h = holds{}
	}
	current = (*h)[series]
	if current == nil {
		current = &run{value: math.NaN(), time: math.MinInt64}
		(*h)[series] = current
	}
	if b.Row(i) < 0 || b.Time != nil && b.Time[i] == current.time {
		return nil, ended
	}
	x, q := v.Numbers[i], v.Qualifier(i)
	if q&frame.Undetected != 0 {
		x = math.Inf(-1)
	}
	if x != current.value || q != current.qualifier {
		ended = *current
		*current = run{value: x, before: ended.value, qualifier: q}
	}
	current.rows++
	if b.Time != nil {
		current.time = b.Time[i]
	}
	return current, ended
}

// blankCopies leaves the first row of each run, and any at which the next sample was due.
func (s *Source) blankCopies(b *frame.Batch, v *frame.Values, column *frame.Column, h *holds) {
	for i := range b.Len {
		series := s.series.Of(b, i)
		current, ended := h.follow(b, v, i, series)
		if current == nil {
			continue
		}
		if isFirst := current.rows == 1 && ended.rows == 0; isFirst && s.known != nil && s.known(column.Name, series, current.value) {
			current.rows = math.MinInt // so nothing says when a sample is due
		}
		isDue := column.Copied > 0 && current.rows > 0 && current.rows <= mostAgreeing*column.Copied && (current.rows-1)%column.Copied == 0
		if current.rows != 1 && !isDue {
			blank(v, i)
		}
	}
}

// irregular is the value of [frame.Column.Copied] for samples that keep no schedule.
const irregular = -1

// These were set by judgement.
const (
	leastRuns, mostRuns = 10, 2000 // to judge by
	leastLength         = 3        // of the usual run
	onSchedule          = 0.9      // of the runs last a whole number of usual ones
	mostAgreeing        = 4        // samples in a row; a value that is held for longer means that sampling has paused
	longRun, longShare  = 30, 0.25 // rows, and the share of all rows in such runs, between campaigns
	manyValues          = 12       // more than a setting or a grade has
)

// copiedFor returns the usual length of runs that are lab values copied down, and the value for
// [frame.Column.Copied]. Both are 0 for other runs.
//
// Samples keep a schedule, or else take many values and jump among them. A coarse reading of a slow
// signal moves to a neighbouring value, and a target that rests at a bound has its long runs only there.
// Campaigns have a new value on most of their rows, and a few long runs between them.
func copiedFor(runs []run) (usual, copied int) {
	var values []float64
	for _, r := range runs {
		values = append(values, r.value)
	}
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	var lengths []int
	var jumps, rows, inLong, atEnds int
	for _, r := range runs {
		to, _ := slices.BinarySearch(values, r.value)
		from, _ := slices.BinarySearch(values, r.before)
		rows += r.rows
		if to == 0 || to == len(values)-1 {
			atEnds += r.rows - 1
			continue
		}
		if r.rows >= longRun {
			inLong += r.rows
		}
		lengths = append(lengths, r.rows)
		if !math.IsNaN(r.before) && max(to-from, from-to) > 1 {
			jumps++
		}
	}
	n := len(lengths)
	if n < leastRuns {
		return 0, 0
	}
	slices.Sort(lengths)
	usual, period := lengths[n/2], lengths[n/5]
	longest, areMeasured := lengths[n-1], 2*jumps >= n && len(values) >= min(manyValues, n)
	scheduled := len(slices.DeleteFunc(lengths, func(rows int) bool { return rows%period != 0 }))
	switch {
	case period >= leastLength && float64(scheduled) >= onSchedule*float64(n) && jumps >= n/leastRuns:
		return usual, period
	case usual >= leastLength && areMeasured:
		return usual, irregular
	case float64(inLong) >= longShare*float64(rows) && atEnds < inLong && areMeasured && 2*len(values) > n:
		return longest, irregular
	}
	return 0, 0
}
