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
	rising, falling   bool      // at every step
	sample            []float64 // every stride-th value
	stride            int64
	words             map[string]int64

	head                          []float64
	correlationLength, staleAfter float64
	interval                      int       // the usual number of rows from one value to the next
	seen                          []float64 // in each series, the time of the last value
	runs                          []run     // in each series, of the last value
	longestRun                    int
	blanks                        []int64   // for each target, on its unlabelled rows and on its labelled ones
	lapses                        []float64 // on the same rows, the sums of how much correlation a carried value has lost
	blankLabelled, stale          int64
}

type run struct {
	value   float64
	repeats int
}

const (
	sampleSize = 2048
	maxWords   = 10_000
	maxLevels  = 64
)

func newTally(index int, column table.Column, targets int) *tally {
	return &tally{
		Column: column, index: index, low: math.Inf(1), high: math.Inf(-1), whole: true, rising: true, falling: true, stride: 1, staleAfter: 1.5,
		words: map[string]int64{}, blanks: make([]int64, 2*targets), lapses: make([]float64, 2*targets),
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
	for len(t.seen) < c.seriesCount {
		t.seen, t.runs = append(t.seen, math.Inf(-1)), append(t.runs, run{value: math.NaN()})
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
		if len(t.words) < maxWords || t.words[word] > 0 {
			t.words[word]++
		}
		t.count, t.seen[c.series[i]] = t.count+1, c.times[i]
	}
}

func (t *tally) addBlank(c *census, i int) {
	if !c.live[i] { // the whole logger was down
		return
	}
	age := c.times[i] - t.seen[c.series[i]]
	for k, target := range c.targets {
		side := 2 * k
		if !math.IsNaN(target[i]) {
			side++
		}
		if t.blanks[side]++; age <= t.staleAfter {
			t.lapses[side] += age / (age + t.correlationLength + 1e-9)
		}
	}
	if c.labelled[i] {
		if t.blankLabelled++; age > t.staleAfter {
			t.stale++
		}
	}
}

func (t *tally) addNumbers(values []float64, c *census) {
	count, last, sum, sum2 := t.count, t.last, t.sum, t.sum2 // in registers
	for _, i := range c.rows {
		v := values[i]
		if math.IsNaN(v) {
			t.addBlank(c, i)
			continue
		}
		if count == 0 {
			t.origin = v
		} else if t.rising || t.falling {
			t.rising, t.falling = t.rising && v > last, t.falling && v < last
		}
		if v < t.low {
			t.low = bounded(v)
		}
		if v > t.high {
			t.high = bounded(v)
		}
		if t.whole && v != math.Trunc(v) {
			t.whole = false
		}
		if r := &t.runs[c.series[i]]; r.value == v {
			r.repeats++
			t.longestRun = max(t.longestRun, r.repeats)
		} else {
			*r = run{value: v}
		}
		if count&(t.stride-1) == 0 {
			t.keep(bounded(v))
		}
		last, sum, sum2 = v, sum+(v-t.origin), sum2+(v-t.origin)*(v-t.origin)
		count, t.seen[c.series[i]] = count+1, c.times[i]
	}
	t.count, t.last, t.sum, t.sum2 = count, last, sum, sum2
}

// bounded leaves room for sums and differences of a few values.
func bounded(v float64) float64 { return min(max(v, -1e305), 1e305) }

// keep adds to the sample, and halves one that is full.
func (t *tally) keep(v float64) {
	if t.sample = append(t.sample, v); len(t.sample) == 2*sampleSize {
		for i := range sampleSize {
			t.sample[i] = t.sample[2*i]
		}
		t.sample, t.stride = t.sample[:sampleSize], 2*t.stride
	}
}

// moments returns the mean and the standard deviation. Where squares overflow or vanish, they are the sample's.
func (t *tally) moments() (mean, spread float64) {
	if len(t.sample) == 0 {
		return 0, 1
	}
	n := float64(t.count)
	mean, spread = t.origin+t.sum/n, math.Sqrt(t.sum2/n-t.sum/n*t.sum/n)
	if !(spread > 1e-150 && spread < 1e150) {
		unit, values := math.Ldexp(1, math.Ilogb(max(t.high, -t.low, 1e-300))), slices.Clone(t.sample)
		for i := range values {
			values[i] /= unit
		}
		mean, spread = stat.PopMeanStdDev(values, nil)
		mean, spread = mean*unit, spread*unit
	}
	if spread == 0 || t.low >= t.high {
		spread = 1
	}
	return mean, spread
}

// leastStuck is the fewest repeats of a value that can count as a stuck sensor.
const leastStuck = 30

// stuckAfter is ten times the longest run of one value, or 0 for an input that is known to rest or little known.
func (t *tally) stuckAfter() int {
	if t.Type != table.Number || t.count < 200 || t.longestRun > 20 {
		return 0
	}
	return max(leastStuck, 10*(t.longestRun+1))
}

// isCounter reports whole numbers that only rise or only fall, or that are a shuffled count.
func (t *tally) isCounter() bool {
	if t.Type != table.Number || !t.whole || t.count < 20 {
		return false
	}
	n := float64(t.count)
	_, spread := t.moments()
	return t.rising || t.falling || t.high-t.low == n-1 && math.Abs(spread*spread/((n*n-1)/12)-1) < 1e-9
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
