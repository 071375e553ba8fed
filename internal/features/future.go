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
	series []futureSeries
}

type futureSeries struct {
	times []float64
	cells linalg.Rows[float64]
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
	r.variables = refilled(r.variables, FutureWidth*len(r.Plan.Channels), 0)
	for c := range r.Plan.Channels {
		r.variables[c*FutureWidth] = r.signals[c]
		r.variables[c*FutureWidth+Bands] = r.root(c)
	}
	s.cells.Append(r.variables)
}

// Close turns the rows' values into their bands. No average reaches across a pause of so many steps.
func (f *Future) Close(pause float64) {
	for _, s := range f.series {
		for at := 0; at < s.cells.Length; at += FutureWidth {
			s.lookBack(at, pause)
		}
	}
}

// lookBack goes through one channel from the last row to the first.
func (s futureSeries) lookBack(at int, pause float64) {
	var averages, keeps [Bands]float64
	var next, nextRoot, root, fading float64
	nextTime, lastGap := math.Inf(1), math.NaN()
	for i, now := range slices.Backward(s.times) {
		cells, gap := s.cells.Row(i)[at:], nextTime-now
		x, ownRoot := cells[0], cells[Bands]
		if gap != lastGap {
			for k := 1; k < Bands; k++ {
				keeps[k] = math.Exp2(-gap / leads[k])
			}
			fading = math.Exp2(-gap / doubtedAhead)
			lastGap = gap
		}
		root = max(nextRoot, fading*root)
		coming := x + (next-x)/max(1, gap) // one step on, along a straight line
		if !(gap >= 0 && gap <= pause) {
			coming, root, keeps, lastGap = x, 1, [Bands]float64{}, math.NaN()
		}
		before := x
		for k := range averages {
			averages[k] = coming + keeps[k]*(averages[k]-coming)
			cells[k] = averages[k] - before
			before = averages[k]
		}
		cells[Bands] = max(root, ownRoot)
		next, nextRoot, nextTime = x, ownRoot, now
	}
}

// at returns a row's cells, or nil if the log has no such row.
func (f *Future) at(p Place) []float64 {
	if f == nil || p.Series >= len(f.series) {
		return nil
	}
	s := f.series[p.Series]
	if i, found := slices.BinarySearch(s.times, p.Time); found {
		return s.cells.Row(i)
	}
	return nil
}

// Spread returns the root mean square of a channel's band.
func (f *Future) Spread(channel, band int) float64 {
	var squares, count float64
	for _, s := range f.series {
		for i := range s.times {
			v := s.cells.Row(i)[channel*FutureWidth+band]
			squares += v * v
			count++
		}
	}
	return math.Sqrt(squares / max(1, count))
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
