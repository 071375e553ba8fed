package lab

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

// A unitLog is one unit's records while they are made.
type unitLog struct {
	Traits
	random   *rand.Rand
	records  []Record
	labelled []int
}

func (u unitLog) label(i int) {
	u.records[i].Label = strconv.FormatFloat(u.records[i].Value, 'f', 3, 64)
}

// A fault spoils a unit's log. Its sizes were chosen by judgement.
type fault struct {
	name  string
	spoil func(unitLog)
}

var faults = []fault{
	{"none", func(unitLog) {}},
	{"blank sensor", func(u unitLog) { u.failing(func(float64) float64 { return math.NaN() }) }},
	{"stuck sensor", func(u unitLog) { u.failing(func(last float64) float64 { return last }) }},
	{"zeroed sensor", func(u unitLog) { u.failing(func(float64) float64 { return 0 }) }},
	{"wild readings", unitLog.wildReadings},
	{"late sensor", func(u unitLog) { u.change(u.setting(), 0, u.Rows/3, func(float64) float64 { return math.NaN() }) }},
	{"dead minor sensor", func(u unitLog) {
		u.change(minorGauge, u.Rows*3/4, len(u.records), func(float64) float64 { return math.NaN() })
	}},
	{"change of unit", func(u unitLog) {
		u.change(u.setting(), u.Rows/2, len(u.records), func(v float64) float64 { return 10 * v })
	}},
	{"running total", unitLog.runningTotal},
	{"shutdown", unitLog.shutdown},
	{"held lab value", unitLog.heldLabValue},
	{"slip", unitLog.slip},
	{"copied labels", unitLog.copyLabels},
	{"detection limit", unitLog.censor},
	{"mostly zero", func(u unitLog) { u.transform(func(above float64) float64 { return max(0, above) }) }},
	{"zero or one", func(u unitLog) { u.transform(func(above float64) float64 { return max(0, math.Copysign(1, above)) }) }},
}

const minorGauge = len(gauges) - 1

// setting returns the gauge of one of the settings.
func (u unitLog) setting() int { return int(u.Seed/uint64(len(gauges))) % ambient }

// change replaces a gauge's readings on the rows lo to hi−1.
func (u unitLog) change(gauge, lo, hi int, to func(v float64) float64) {
	for i := lo; i < hi; i++ {
		r := &u.records[i]
		r.Readings[gauge] = to(r.Readings[gauge])
		r.Affected = true
	}
}

// failing gives a gauge two outages, one of them among the later rows. It then reads a function of its last value.
func (u unitLog) failing(reads func(last float64) float64) {
	gauge, length := u.setting(), u.Rows/8
	for _, lo := range []int{1 + u.random.IntN(u.Rows-length), u.Rows + u.random.IntN(length)} {
		last := u.records[lo-1].Readings[gauge]
		u.change(gauge, lo, lo+length, func(float64) float64 { return reads(last) })
	}
}

func (u unitLog) wildReadings() {
	const rowsPerWild, spans = 150, 50
	for range len(u.records) / rowsPerWild {
		i, gauge := u.random.IntN(len(u.records)), u.setting()
		u.change(gauge, i, i+1, func(v float64) float64 { return v + spans*gauges[gauge].span*(1+u.random.Float64()) })
	}
}

func (u unitLog) runningTotal() {
	var total float64
	u.change(feedFlow, 0, len(u.records), func(v float64) float64 {
		total += v
		return total
	})
}

func (u unitLog) shutdown() {
	length := u.Rows / 10
	lo := u.random.IntN(u.Rows - length)
	for i := lo; i < lo+length; i++ {
		r := &u.records[i]
		clear(r.Readings)
		r.Value = math.NaN()
		if r.Label != "" {
			r.Label = "0"
		}
	}
}

// heldLabValue makes the minor gauge another result of each sample, which stands until the next.
func (u unitLog) heldLabValue() {
	const noise = 0.1
	held := u.records[0].Value
	for i := range u.records {
		r := &u.records[i]
		if r.Label != "" {
			held = r.Value + noise*u.random.NormFloat64()
		}
		r.Readings[minorGauge] = held
	}
}

// slip moves one label's decimal point.
func (u unitLog) slip() {
	r := &u.records[u.labelled[u.random.IntN(len(u.labelled))]]
	r.Label = strconv.FormatFloat(r.Value/10, 'f', 3, 64)
}

func (u unitLog) copyLabels() {
	for i := 1; i < u.Rows; i++ {
		if r := &u.records[i]; r.Label == "" {
			r.Label = u.records[i-1].Label
		}
	}
}

// quantile returns that of the values of the rows that are fitted on.
func (u unitLog) quantile(share float64) float64 {
	var values []float64
	for _, r := range u.records[:u.Rows] {
		values = append(values, r.Value)
	}
	slices.Sort(values)
	return values[int(share*float64(len(values)))]
}

func (u unitLog) censor() {
	const undetected = 0.25
	limit := u.quantile(undetected)
	for _, i := range u.labelled {
		if r := &u.records[i]; r.Value < limit {
			r.Label = "<" + strconv.FormatFloat(limit, 'f', 3, 64)
		}
	}
}

// transform makes the target a function of how far it is above most of its values.
func (u unitLog) transform(f func(above float64) float64) {
	const most = 0.7
	threshold := u.quantile(most)
	for i := range u.records {
		u.records[i].Value = f(u.records[i].Value - threshold)
	}
	for _, i := range u.labelled {
		u.label(i)
	}
}
