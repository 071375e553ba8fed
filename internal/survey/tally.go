package survey

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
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
	rising, falling   bool      // at every step
	sample            []float64 // every stride-th value
	ascending         []float64
	stride            int64
	words             map[string]int64

	head                          []float64
	correlationLength, staleAfter float64
	interval                      int      // the usual number of rows from one value to the next
	latest                        []latest // in each series
	runs                          longest
	jumps                         jumps
	blanks                        []split[int64] // for each target
	stale                         []int64        // for each target, the labels on which it is
	blankLabelled, staleLabelled  int64

	repair     features.Repair
	stuckLimit int // once a search has set it
}

// latest is a series' last value.
type latest struct {
	run
	time float64
}

const (
	sampleSize = 2048   // values, at least, from which quantiles are read
	mostWords  = 10_000 // that are counted
	overdue    = 1.5    // intervals, after which a value is no longer fresh
)

func newTally(index int, column table.Column, targets int) *tally {
	return &tally{
		Column: column, index: index,
		low: math.Inf(1), high: math.Inf(-1), whole: true, rising: true, falling: true,
		stride: 1, words: map[string]int64{}, staleAfter: overdue,
		blanks: make([]split[int64], targets), stale: make([]int64, targets),
	}
}

// study reads time scales off the column's first values. One that is logged only every few rows
// stays fresh until its next value is overdue.
func (t *tally) study(head []float64) {
	t.correlationLength = mixing.CorrelationLength(head)
	var gaps []int
	last := -1
	for i, v := range head {
		if math.IsNaN(v) {
			continue
		}
		if last >= 0 {
			gaps = append(gaps, i-last)
		}
		last = i
	}
	if len(gaps) > 0 {
		slices.Sort(gaps)
		t.interval = gaps[len(gaps)/2]
		t.staleAfter = max(t.correlationLength, overdue*float64(t.interval))
	}
}

func (t *tally) add(values table.Values, c *census) {
	for len(t.latest) < c.series {
		t.latest = append(t.latest, latest{run{value: math.NaN()}, math.Inf(-1)})
	}
	if values.Numbers != nil {
		t.addNumbers(values.Numbers, c)
		return
	}
	for _, i := range c.rows {
		word := values.Strings[i]
		if word == "" {
			t.addBlank(c, i)
			continue
		}
		if len(t.words) < mostWords || t.words[word] > 0 {
			t.words[word]++
		}
		t.count++
		t.latest[c.places[i].Series].time = c.places[i].Time
	}
}

func (t *tally) addBlank(c *census, i int) {
	if !c.live[i] { // the whole logger was down
		return
	}
	age := c.places[i].Time - t.latest[c.places[i].Series].time
	for k, labels := range c.targets {
		*t.blanks[k].of(labels[i])++
		if age > t.staleAfter && !math.IsNaN(labels[i]) {
			t.stale[k]++
		}
	}
	if !c.labelled[i] {
		return
	}
	t.blankLabelled++
	if age > t.staleAfter {
		t.staleLabelled++
	}
}

// addNumbers takes the values in three short loops, each of which keeps its sums in registers.
func (t *tally) addNumbers(values []float64, c *census) {
	t.addChanges(values, c)
	if t.whole || t.rising || t.falling {
		t.addOrder(values, c.rows)
	}
	t.addSizes(values, c.rows)
}

// addChanges follows each series from one value to the next.
func (t *tally) addChanges(values []float64, c *census) {
	changes, sum := t.jumps.count, t.jumps.sum
	for _, i := range c.rows {
		v, place := values[i], c.places[i]
		if math.IsNaN(v) {
			t.addBlank(c, i)
			continue
		}
		before := &t.latest[place.Series]
		before.time = place.Time
		if before.value == v {
			before.repeats++
			continue
		}
		if size := math.Abs(v - before.value); size > 0 {
			changes++
			sum += size
			if size > t.jumps.least {
				t.jumps.keep(jump{place, before.value, v})
			}
		}
		if before.repeats > 0 {
			t.runs.add(before.run)
		}
		before.run = run{value: v}
	}
	t.jumps.count, t.jumps.sum = changes, sum
}

// addOrder looks for the signs of a row counter, for as long as the column shows any.
func (t *tally) addOrder(values []float64, rows []int) {
	first := t.count == 0
	for _, i := range rows {
		v := values[i]
		if math.IsNaN(v) {
			continue
		}
		t.whole = t.whole && v == math.Trunc(v)
		t.rising = t.rising && (first || v > t.last)
		t.falling = t.falling && (first || v < t.last)
		if !t.whole && !t.rising && !t.falling {
			return
		}
		t.last, first = v, false
	}
}

// addSizes takes the values into the range, the sample and the moments.
func (t *tally) addSizes(values []float64, rows []int) {
	t.sample = slices.Grow(t.sample, min(len(rows), 2*sampleSize-len(t.sample)))
	count, sum, sum2 := t.count, t.sum, t.sum2
	for _, i := range rows {
		v := values[i]
		if math.IsNaN(v) {
			continue
		}
		if count == 0 {
			t.origin = v
		}
		if v < t.low {
			t.low = features.Bounded(v)
		}
		if v > t.high {
			t.high = features.Bounded(v)
		}
		if count&(t.stride-1) == 0 {
			t.keep(features.Bounded(v))
		}
		sum += v - t.origin
		sum2 += (v - t.origin) * (v - t.origin)
		count++
	}
	t.count, t.sum, t.sum2 = count, sum, sum2
}

// keep adds to the sample, and halves one that is full.
func (t *tally) keep(v float64) {
	t.sample = append(t.sample, v)
	if len(t.sample) < 2*sampleSize {
		return
	}
	for i := range sampleSize {
		t.sample[i] = t.sample[2*i]
	}
	t.sample = t.sample[:sampleSize]
	t.stride *= 2
}

// sorted returns a copy of the sample, which must be complete, in ascending order.
func (t *tally) sorted() []float64 {
	t.sort()
	return slices.Clone(t.ascending)
}

func (t *tally) sort() {
	if t.ascending == nil {
		t.ascending = slices.Clone(t.sample)
		slices.Sort(t.ascending)
	}
}

// moments returns the mean and the standard deviation. Where squares overflow or vanish, they are the sample's.
func (t *tally) moments() (mean, spread float64) {
	const leastSquarable, leastNormal = 1e-150, 1e-300
	if len(t.sample) == 0 {
		return 0, 1
	}
	n := float64(t.count)
	mean = t.origin + t.sum/n
	spread = math.Sqrt(t.sum2/n - t.sum/n*t.sum/n)
	if !(spread > leastSquarable && spread < features.Farthest) {
		unit := math.Ldexp(1, math.Ilogb(max(t.high, -t.low, leastNormal)))
		values := slices.Clone(t.sample)
		for i := range values {
			values[i] /= unit
		}
		mean, spread = stat.PopMeanStdDev(values, nil)
		mean *= unit
		spread *= unit
	}
	if spread == 0 || t.low >= t.high {
		spread = 1
	}
	return mean, spread
}

// isCounter reports whole numbers that only rise or only fall, or that are a shuffled count: n of
// those span n − 1, and have the variance (n² − 1)/12.
func (t *tally) isCounter() bool {
	const leastValues, rounding = 20, 1e-9
	if t.Type != table.Number || !t.whole || t.count < leastValues {
		return false
	}
	n := float64(t.count)
	_, spread := t.moments()
	shuffled := t.high-t.low == n-1 && math.Abs(spread*spread/((n*n-1)/12)-1) < rounding
	return t.rising || t.falling || shuffled
}

// levels returns at most so many of a category's commonest words, in alphabetical order.
func (t *tally) levels(most int) []string {
	if !t.Type.HoldsStrings() {
		return nil
	}
	words := slices.SortedFunc(maps.Keys(t.words), func(a, b string) int {
		return cmp.Or(cmp.Compare(t.words[b], t.words[a]), strings.Compare(a, b))
	})
	if len(words) == 0 {
		return []string{""}
	}
	return slices.Sorted(slices.Values(words[:min(len(words), most)]))
}
