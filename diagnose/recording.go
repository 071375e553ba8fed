package diagnose

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/drift"
)

// Limits on a recording, and on the grid that a column is laid on.
const (
	mostHead, mostCells = 1 << 17, 1 << 22
	mostWhole           = 1 << 14
	longestPause        = 1 << 12
	longestGrid         = 1 << 19
)

// A recording keeps some columns of a log in bounded memory: consecutive rows from its start for
// correlations, and a thinned whole for changes.
type recording struct {
	head, whole  rows // a time, a series, and the columns
	room         int
	stride, seen int64
	first, last  float64 // times
	row          []float64
}

func newRecording(count int64, columns int) *recording {
	room := min(mostHead, mostCells/(2+columns))
	return &recording{room: room, stride: 1 + count/int64(min(room, mostWhole)), first: math.Inf(1), last: math.Inf(-1)}
}

// add takes the values of a row, which starts with its time and its series.
func (r *recording) add(row, values []float64) {
	time := row[drift.TimeColumn]
	r.row = append(append(r.row[:0], time, row[drift.GroupColumn]), values...)
	if r.head.Count < r.room {
		r.head.Append(r.row)
	}
	if r.seen%r.stride == 0 {
		r.whole.Append(r.row)
	}
	r.seen, r.first, r.last = r.seen+1, min(r.first, time), max(r.last, time)
}

// A reading is one value of a column.
type reading struct{ time, series, value float64 }

// readings returns a column's values that are not blank, scaled so that no square overflows.
func readings(x rows, column int) (all []reading) {
	size := math.SmallestNonzeroFloat64
	for i := range x.Count {
		if row := x.Row(i); !math.IsNaN(row[2+column]) {
			all, size = append(all, reading{row[0], row[1], row[2+column]}), max(size, math.Abs(row[2+column]))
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
		values, shares = append(values, v.value), append(shares, (v.time-first)/max(1, last-first))
	}
	return values, shares
}

// onGrid lays a column of the head on cells as wide as its median spacing, so that scattered labels
// have neighbours. Empty cells are NaN. Series follow one another, each less its own mean.
func (r *recording) onGrid(column int) (grid []float64, cell float64) {
	all := readings(r.head, column)
	slices.SortStableFunc(all, func(a, b reading) int { return cmp.Compare(a.series, b.series) })
	var spacings, counts []float64
	for i := 1; i < len(all); i++ {
		if all[i].series == all[i-1].series {
			spacings = append(spacings, all[i].time-all[i-1].time)
		}
	}
	if cell = 1; spacings != nil {
		slices.Sort(spacings)
		cell = max(1, math.Round(spacings[len(spacings)/2]))
	}
	for len(all) > 0 && len(grid) < longestGrid {
		var values []float64
		for i := 0; i < len(all) && all[i].series == all[0].series; i++ {
			values = append(values, all[i].value)
		}
		floats.AddConst(-all[0].value, values) // so that a constant leaves exactly 0
		mean, previous := stat.Mean(values, nil), -1.0
		for i := 0; i < len(values) && len(grid) < longestGrid; i++ {
			at := math.Round((all[i].time - all[0].time) / cell)
			empty := make([]float64, int(max(0, min(at-previous, longestPause))))
			grid, counts, previous = append(grid, empty...), append(counts, empty...), at
			grid[len(grid)-1] += values[i] - mean
			counts[len(grid)-1]++
		}
		all = all[len(values):]
	}
	floats.Div(grid, counts)
	return grid, cell
}
