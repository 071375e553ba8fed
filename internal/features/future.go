package features

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
)

// leads are the half-lives, in steps, of the averages over the rows that follow one.
var leads = [...]float64{0, 2, 8}

const (
	// Bands is how many features look ahead on a channel. Each is one of its averages less the one before.
	Bands = len(leads)
	// FutureWidth is the numbers that a future holds for a row's channel: its bands, and the root of their unknown share.
	FutureWidth = Bands + 1
	// doubtedAhead is the half-life with which a failure, or the end of the log, leaves earlier rows' bands unknown.
	doubtedAhead = 2
)

// A Future is what follows each row of a finished log. Rows are Added in time order, and then it is Closed.
type Future struct {
	series  []futureSeries
	cells   linalg.Rows[float64] // of all series, in the order of Add
	squares []float64            // of each cell, summed over the rows
}

type futureSeries struct {
	times []float64
	rows  []int // of the cells
}

// NewFuture returns one with room for so many rows of a plan.
func NewFuture(p *Plan, rows int) *Future {
	width := FutureWidth * len(p.Channels)
	return &Future{cells: linalg.Rows[float64]{Data: linalg.Allocate[float64](rows * width)[:0]}, squares: make([]float64, width)}
}

// Add takes the row that a reader is on, unless it is excluded.
func (f *Future) Add(r *Reader) {
	if r.raw.Excluded {
		return
	}
	for len(f.series) <= r.raw.Series {
		f.series = append(f.series, futureSeries{})
	}
	s := &f.series[r.raw.Series]
	s.times = append(s.times, r.raw.Time)
	s.rows = append(s.rows, f.cells.Count)
	r.variables = refilled(r.variables, FutureWidth*len(r.Plan.Channels), 0)
	for c := range r.Plan.Channels {
		r.variables[c*FutureWidth] = r.signals[c]
		r.variables[c*FutureWidth+Bands] = r.root(c)
	}
	f.cells.Append(r.variables)
}

// Close turns the rows' values into their bands. No average reaches across a pause of so many steps.
func (f *Future) Close(pause float64) {
	for _, s := range f.series {
		f.lookBack(s, pause)
		for _, row := range s.rows {
			for j, v := range f.cells.Row(row) {
				f.squares[j] += v * v
			}
		}
	}
}

// A stepBack is the way from one row to the one before it.
type stepBack struct {
	gap    float64
	broken bool           // by a pause or the end of the log
	keeps  [Bands]float64 // of each average
	fading float64        // of the root
}

func newStepBack(gap, pause float64) stepBack {
	s := stepBack{gap: gap, broken: !(gap >= 0 && gap <= pause), fading: math.Exp2(-gap / doubtedAhead)}
	for k := 1; k < Bands && !s.broken; k++ {
		s.keeps[k] = math.Exp2(-gap / leads[k])
	}
	return s
}

// An outlook is what one channel holds after the current row.
type outlook struct {
	averages             [Bands]float64
	next, nextRoot, root float64
}

// lookBack goes through a series from the last row to the first.
func (f *Future) lookBack(s futureSeries, pause float64) {
	outlooks := make([]outlook, f.cells.Length/FutureWidth)
	step, nextTime := stepBack{gap: math.NaN()}, math.Inf(1)
	for i, now := range slices.Backward(s.times) {
		if gap := nextTime - now; gap != step.gap {
			step = newStepBack(gap, pause)
		}
		cells := f.cells.Row(s.rows[i])
		for c := range outlooks {
			outlooks[c].take(cells[c*FutureWidth:], &step)
		}
		nextTime = now
	}
}

// take replaces a row's value and root by its bands and theirs.
func (o *outlook) take(cells []float64, step *stepBack) {
	x, ownRoot := cells[0], cells[Bands]
	o.root = max(o.nextRoot, step.fading*o.root)
	coming := x + (o.next-x)/max(1, step.gap) // one step on, along a straight line
	if step.broken {
		coming, o.root = x, 1
	}
	before := x
	for k := range o.averages {
		o.averages[k] = coming + step.keeps[k]*(o.averages[k]-coming)
		cells[k] = o.averages[k] - before
		before = o.averages[k]
	}
	cells[Bands] = max(o.root, ownRoot)
	o.next, o.nextRoot = x, ownRoot
}

// at returns a row's cells, or nil if the log has no such row.
func (f *Future) at(p Place) []float64 {
	if f == nil || p.Series >= len(f.series) {
		return nil
	}
	s := f.series[p.Series]
	if i, found := slices.BinarySearch(s.times, p.Time); found {
		return f.cells.Row(s.rows[i])
	}
	return nil
}

// Spread returns the root mean square of a channel's band.
func (f *Future) Spread(channel, band int) float64 {
	return math.Sqrt(f.squares[channel*FutureWidth+band] / float64(max(1, f.cells.Count)))
}

// among returns the value, not yet shaped, of a feature that looks ahead, given its row's cells.
func (f *Feature) among(cells []float64) float64 {
	if cells == nil {
		return 0
	}
	return cells[f.A*FutureWidth+f.B]
}

// Foreseen returns rows of the plan's first features with the rest too, all of which must look ahead.
func (p *Plan) Foreseen(x linalg.Rows[float64]) (wider linalg.Rows[float64]) {
	if x.Count == 0 {
		return x
	}
	wider.Resize(x.Count, p.Width())
	for i := range x.Count {
		row, cells := wider.Row(i), p.Future.at(PlaceOf(x.Row(i)))
		for j := copy(row, x.Row(i)); j < len(row); j++ {
			f := &p.Features[j-leading]
			row[j] = f.Shaped(f.among(cells))
		}
	}
	return wider
}
