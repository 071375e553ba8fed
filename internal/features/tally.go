package features

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/mixing"
	"github.com/mercer/mercer/table"
)

// A tally sums up a column that might be an input.
type tally struct {
	table.Column
	index int

	count             int64
	origin, sum, sum2 float64 // of the values less the first
	low, high, last   float64
	whole             bool
	rises, falls      int64
	sample            []float64 // every stride-th value
	stride            int64
	words             map[string]int64

	head                          []float64
	correlationLength, staleAfter float64
	interval                      int       // the usual number of rows from one value to the next
	seen                          []float64 // in each series, the time of the last value
	blanks                        []int64   // for each target, on its unlabelled rows and on its labelled ones
	blankLabelled, stale          int64
}

const (
	sampleSize = 2048
	maxWords   = 10_000
	maxLevels  = 64
)

func newTally(index int, column table.Column, targets int) *tally {
	return &tally{
		Column: column, index: index, low: math.Inf(1), high: math.Inf(-1), whole: true, stride: 1, staleAfter: 1.5,
		words: map[string]int64{}, blanks: make([]int64, 2*targets),
	}
}

// study reads time scales off the column's first values. One that is logged only every few rows
// stays fresh until its next value is overdue.
func (t *tally) study(head []float64) {
	t.correlationLength = mixing.CorrelationLength(head)
	var gaps []int
	last := -1
	for i, v := range head {
		if !math.IsNaN(v) {
			if last >= 0 {
				gaps = append(gaps, i-last)
			}
			last = i
		}
	}
	if len(gaps) > 0 {
		slices.Sort(gaps)
		t.interval = gaps[len(gaps)/2]
		t.staleAfter = max(t.correlationLength, 1.5*float64(t.interval))
	}
	if t.Type == table.Number {
		t.head = head
	}
}

func (t *tally) add(values table.Values, c *census) {
	for _, i := range c.rows {
		for len(t.seen) <= c.series[i] {
			t.seen = append(t.seen, math.Inf(-1))
		}
		switch {
		case values.Numbers != nil && !math.IsNaN(values.Numbers[i]):
			t.addNumber(values.Numbers[i])
		case values.IsMissing(i):
			t.addBlank(c, i)
			continue
		case len(t.words) < maxWords || t.words[values.Strings[i]] > 0:
			t.words[values.Strings[i]]++
		}
		t.count++
		t.seen[c.series[i]] = c.times[i]
	}
}

func (t *tally) addBlank(c *census, i int) {
	if !c.live[i] { // the whole logger was down
		return
	}
	for k, target := range c.targets {
		if math.IsNaN(target[i]) {
			t.blanks[2*k]++
		} else {
			t.blanks[2*k+1]++
		}
	}
	if c.labelled[i] {
		if t.blankLabelled++; c.times[i]-t.seen[c.series[i]] > t.staleAfter {
			t.stale++
		}
	}
}

func (t *tally) addNumber(v float64) {
	switch {
	case t.count == 0:
		t.origin = v
	case v > t.last:
		t.rises++
	case v < t.last:
		t.falls++
	}
	if v < t.low {
		t.low = v
	}
	if v > t.high {
		t.high = v
	}
	t.last, t.whole = v, t.whole && v == math.Trunc(v)
	t.sum += v - t.origin
	t.sum2 += (v - t.origin) * (v - t.origin)
	if t.count&(t.stride-1) == 0 {
		if t.sample = append(t.sample, v); len(t.sample) == 2*sampleSize {
			for i := range sampleSize {
				t.sample[i] = t.sample[2*i]
			}
			t.sample, t.stride = t.sample[:sampleSize], 2*t.stride
		}
	}
}

// moments returns the mean and the standard deviation, which is the range where squares overflow or vanish.
func (t *tally) moments() (mean, spread float64) {
	if t.count == 0 {
		return 0, 1
	}
	n := float64(t.count)
	mean, spread = t.origin+t.sum/n, math.Sqrt(t.sum2/n-t.sum/n*t.sum/n)
	if !(spread > 1e-150 && spread < 1e150) {
		mean, spread = t.low/2+t.high/2, t.high/2-t.low/2
	}
	if spread == 0 {
		spread = 1
	}
	return mean, spread
}

// isCounter reports whole numbers that only rise or only fall, or that are a shuffled count.
func (t *tally) isCounter() bool {
	if t.Type != table.Number || !t.whole || t.count < 20 {
		return false
	}
	n := float64(t.count)
	_, spread := t.moments()
	return max(t.rises, t.falls) == t.count-1 || t.high-t.low == n-1 && math.Abs(spread*spread/((n*n-1)/12)-1) < 1e-9
}

// levels returns a category's commonest words, in alphabetical order.
func (t *tally) levels() []string {
	if !t.Type.HoldsStrings() {
		return nil
	}
	words := slices.SortedFunc(maps.Keys(t.words), func(a, b string) int {
		return cmp.Or(cmp.Compare(t.words[b], t.words[a]), strings.Compare(a, b))
	})
	if len(words) == 0 {
		return []string{""}
	}
	return slices.Sorted(slices.Values(words[:min(len(words), maxLevels)]))
}

func (t *tally) channels(input int, levels []string, scaling Scaling) (channels []Channel) {
	const most = 1e150
	c := Channel{Name: ChannelName(t.Name), Input: input, Scale: 1, Floor: -most, Ceiling: most, Level: -1, Low: most, High: -most}
	for i, word := range levels {
		c.Level, c.Blank = i, float64(t.words[word])/float64(max(1, t.count))
		channels = append(channels, c)
	}
	if levels != nil {
		return channels
	}
	mean, spread := t.moments()
	switch {
	case scaling == Raw:
	case scaling == Unit && t.low < t.high:
		c.Centre, c.Scale = t.low, (t.high-t.low)*(1+1/float64(t.count))
	case scaling == Robust && t.low < t.high:
		mean = t.tame(&c, mean, spread)
	default:
		c.Centre, c.Scale = mean, spread
	}
	c.Blank = (mean - c.Centre) / c.Scale
	channels = append(channels, c)
	if scaling == Robust && t.wraps() {
		c.Name, c.Period, c.Blank = "@angle "+t.Name, t.period(), 0
		c.Centre, c.Floor, c.Ceiling = t.low, -most, most
		channels = append(channels, c, c)
		channels[2].Phase = math.Pi / 2
	}
	return channels
}

// tame holds a channel within twice the span of all but its outermost values, and scales it by what remains.
func (t *tally) tame(c *Channel, mean, spread float64) float64 {
	values := slices.Sorted(slices.Values(t.sample))
	outer := min(max(1, len(values)/500), (len(values)-1)/4)
	low, high := values[outer], values[len(values)-1-outer]
	if low == high {
		low, high = t.low, t.high
	}
	low, high = low-(high-low)/2, high+(high-low)/2
	if t.low < low || t.high > high {
		for i, v := range values {
			values[i] = (min(max(v, low), high) - low) / (high - low)
		}
		if m, s := stat.PopMeanStdDev(values, nil); s > 0 {
			mean, spread = low+m*(high-low), s*(high-low)
		}
	}
	c.Centre, c.Scale = mean, spread
	c.Floor, c.Ceiling = max(c.Floor, (low-mean)/spread), min(c.Ceiling, (high-mean)/spread)
	return mean
}

// wraps reports an angle: from row to row it moves a little or nearly its whole range, seldom half of it.
func (t *tally) wraps() bool {
	var small, half, whole int
	for i := 1; i < len(t.head); i++ {
		switch jump := math.Abs(t.head[i]-t.head[i-1]) / (t.high - t.low); {
		case jump > 0.75:
			whole++
		case jump > 0.375 && jump < 0.625:
			half++
		case jump > 0 && jump < 0.25:
			small++
		}
	}
	return whole >= 8 && whole > 2*half && small > 3*whole
}

// period is an angle's range and one more of its smallest steps.
func (t *tally) period() float64 {
	values, step := slices.Compact(slices.Sorted(slices.Values(t.sample))), t.high-t.low
	for i := 1; i < len(values); i++ {
		step = min(step, values[i]-values[i-1])
	}
	return t.high - t.low + step
}
