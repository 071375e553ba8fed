package diagnose

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
)

// Limits on a recording, and on the grid that a column is laid on. They bound memory and time.
const (
	mostHead     = 1 << 17 // rows
	mostCells    = 1 << 22 // numbers in those rows
	mostWhole    = 1 << 14 // rows
	longestPause = 1 << 12 // cells of the grid
	longestGrid  = 1 << 19
)

// A recording keeps some columns of a log in bounded memory: consecutive rows from its start for
// correlations, and a thinned whole for changes.
type recording struct {
	head, whole  []record
	room         int // in the head
	stride, seen int64
	first, last  float64 // times
}

// A record is one row of a recording.
type record struct {
	time, series float64
	values       []float64
}

// newRecording makes room for a log of about so many rows.
func newRecording(count int64, columns int) *recording {
	const beside = 2 // a record's time and series
	room := min(mostHead, mostCells/(beside+columns))
	return &recording{room: room, stride: 1 + count/int64(min(room, mostWhole)), first: math.Inf(1), last: math.Inf(-1)}
}

// add takes the values of a row, which starts with its time and its series.
func (r *recording) add(place features.Place, values []float64) {
	time := place.Time
	copied := func() record { return record{time, float64(place.Series), slices.Clone(values)} }
	if len(r.head) < r.room {
		r.head = append(r.head, copied())
	}
	if r.seen%r.stride == 0 {
		r.whole = append(r.whole, copied())
	}
	r.seen++
	r.first, r.last = min(r.first, time), max(r.last, time)
}

// A reading is one value of a column.
type reading struct{ time, series, value float64 }

// readings returns a column's values that are not blank, scaled so that no square overflows.
func readings(records []record, column int) (all []reading) {
	size := math.SmallestNonzeroFloat64
	for _, r := range records {
		if value := r.values[column]; !math.IsNaN(value) {
			all = append(all, reading{r.time, r.series, value})
			size = max(size, math.Abs(value))
		}
	}
	for i := range all {
		all[i].value /= size
	}
	return all
}

// inTimeOrder returns a column of the thinned whole, and how far through the span each value is.
func (r *recording) inTimeOrder(column int, first, last float64) (values, shares []float64) {
	all := readings(r.whole, column)
	slices.SortStableFunc(all, func(a, b reading) int { return cmp.Compare(a.time, b.time) })
	for _, v := range all {
		values = append(values, v.value)
		shares = append(shares, (v.time-first)/max(1, last-first))
	}
	return values, shares
}

// onGrid lays a column of the head on cells as wide as its median spacing, so that scattered labels
// have neighbours. Empty cells are NaN. Series follow one another, each less its own mean.
func (r *recording) onGrid(column int) (grid []float64, cell float64) {
	all := readings(r.head, column)
	slices.SortStableFunc(all, func(a, b reading) int { return cmp.Compare(a.series, b.series) })
	cell = medianSpacing(all)
	var counts []float64
	for len(all) > 0 && len(grid) < longestGrid {
		var values []float64
		for i := 0; i < len(all) && all[i].series == all[0].series; i++ {
			values = append(values, all[i].value)
		}
		floats.AddConst(-all[0].value, values) // so that a constant leaves exactly 0
		mean := stat.Mean(values, nil)
		previous := -1.0
		for i := 0; i < len(values) && len(grid) < longestGrid; i++ {
			at := math.Round((all[i].time - all[0].time) / cell)
			empty := make([]float64, int(max(0, min(at-previous, longestPause))))
			grid = append(grid, empty...)
			counts = append(counts, empty...)
			grid[len(grid)-1] += values[i] - mean
			counts[len(grid)-1]++
			previous = at
		}
		all = all[len(values):]
	}
	floats.Div(grid, counts)
	return grid, cell
}

// medianSpacing is that of readings in the order of their series, in whole steps and at least one.
func medianSpacing(all []reading) float64 {
	var spacings []float64
	for i := 1; i < len(all); i++ {
		if all[i].series == all[i-1].series {
			spacings = append(spacings, all[i].time-all[i-1].time)
		}
	}
	if spacings == nil {
		return 1
	}
	slices.Sort(spacings)
	return max(1, math.Round(spacings[len(spacings)/2]))
}
