package features

import (
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/drift"
)

// A raw row holds a time, a series, the wall clock in days, whether the row is excluded, and the inputs.
const (
	wallColumn     = 2
	excludedColumn = 3
	firstInput     = 4
)

// Flags say what is unusual about a row.
type Flags uint8

// The flags.
const (
	Excluded Flags = 1 << iota
	Stale          // an input has been blank or stuck for too long
	Outside        // an input is beyond the range of the labelled rows
)

// A Reader takes rows in time order.
type Reader struct {
	Plan  *Plan
	State *State
	// Filled, Stuck and Outside count, for each input, the rows where it was blank, stuck or out of range.
	Filled, Stuck, Outside []int64
	// Restarts counts the series whose memory was dropped because their time went back.
	Restarts int

	series  map[string]int
	levels  []map[string]int
	beyond  []reading // the last row's channels that are past their labelled ranges
	counted int       // its last input that counts as outside
	sticks  bool      // some input can
	copied  int       // the first so many features are the channels themselves
	signals []float64
	spare   []float64 // the signals of an excluded row
	filled  []float64
	raw     []float64
	memory  *Series
	gap     float64
	shares  []float64 // what each filter takes of a new value after that gap
}

type reading struct {
	*Channel
	value float64
}

// NewReader returns a reader that goes on from the state, and changes it.
func NewReader(plan *Plan, state *State) *Reader {
	r := &Reader{
		Plan: plan, State: state, Filled: make([]int64, len(plan.Inputs)), Outside: make([]int64, len(plan.Inputs)),
		Stuck: make([]int64, len(plan.Inputs)), series: map[string]int{}, levels: make([]map[string]int, len(plan.Inputs)), gap: math.NaN(),
		beyond: make([]reading, 0, len(plan.Channels)), filled: make([]float64, len(plan.Inputs)), shares: make([]float64, len(plan.Filters)),
	}
	for _, f := range plan.Features {
		if f != (Feature{Name: f.Name, Kind: Signal, A: r.copied, B: -1, Scale: 1}) {
			break
		}
		r.copied++
	}
	for i, series := range state.Series {
		r.series[series.Name] = i
	}
	for j, input := range plan.Inputs {
		if r.sticks = r.sticks || input.StuckAfter > 0; input.Levels != nil {
			r.levels[j] = make(map[string]int, len(input.Levels))
		}
		for i, level := range input.Levels {
			r.levels[j][level] = i
		}
	}
	return r
}

// RawWidth is the length of a raw row.
func (p *Plan) RawWidth() int { return firstInput + len(p.Inputs) }

// RawInputs returns the part of a raw row that holds the inputs. A blank is NaN.
func RawInputs(raw []float64) []float64 { return raw[firstInput:] }

// SameRow reports whether two raw rows have the same time, series and inputs.
func SameRow(a, b []float64) bool {
	return slices.Equal(a[:wallColumn], b[:wallColumn]) && slices.Compare(RawInputs(a), RawInputs(b)) == 0
}

// Level returns the raw value of a category's word: −1 for one that the plan does not know.
func (r *Reader) Level(input int, word string) float64 {
	if word == "" {
		return math.NaN()
	}
	if level, ok := r.levels[input][word]; ok {
		return float64(level)
	}
	return -1
}

// SeriesOf returns the number of a group's series, which it adds if it is new.
func (r *Reader) SeriesOf(group string) int {
	index, ok := r.series[group]
	if !ok {
		index, r.series[group] = len(r.State.Series), len(r.State.Series)
		r.State.Series = append(r.State.Series, &Series{Name: group})
	}
	return index
}

// Steps converts Unix nanoseconds to the plan's time.
func (p *Plan) Steps(unixNano int64) float64 {
	if gap := unixNano - p.Origin; (gap < 0) == (unixNano < p.Origin) {
		return float64(gap) / p.Step
	}
	return (float64(unixNano) - float64(p.Origin)) / p.Step
}

const day = float64(24 * time.Hour)

// Stamp fills in all of a raw row but its inputs.
func (r *Reader) Stamp(raw []float64, series int, unixNano, wall int64, excluded bool) {
	m := r.State.Series[series]
	m.Next, m.Zone = r.Plan.Steps(unixNano), float64(wall-unixNano)
	r.StampNext(raw, series, excluded)
	raw[wallColumn] = float64(wall) / day
}

// StampNext is Stamp for a row without a time, which comes one step after its series' last.
func (r *Reader) StampNext(raw []float64, series int, excluded bool) {
	m := r.State.Series[series]
	raw[drift.TimeColumn], raw[drift.GroupColumn], raw[excludedColumn] = m.Next, float64(series), 0
	raw[wallColumn] = (float64(r.Plan.Origin) + m.Next*r.Plan.Step + m.Zone) / day
	if m.Next++; excluded {
		raw[excludedColumn] = 1
	}
}

// Advance takes the next raw row into its series' memory, unless it is excluded.
func (r *Reader) Advance(raw []float64) (flags Flags) {
	p, now := r.Plan, raw[drift.TimeColumn]
	m := r.State.Series[int(raw[drift.GroupColumn])]
	excluded := raw[excludedColumn] != 0
	if m.Started && now < m.Time && !excluded {
		m.Started = false
		r.Restarts++
	}
	if !m.Started {
		m.reset(p)
	}
	r.raw, r.memory = raw, m
	if r.sticks && !excluded {
		flags = r.countRepeats(m)
	}
	flags |= r.fillBlanks(m, now, excluded)
	if r.signals = m.Signals; excluded {
		r.spare = append(r.spare[:0], m.Signals...)
		r.signals, flags = r.spare, flags|Excluded
	}
	flags |= r.setChannels()
	if !m.Started {
		for k, f := range p.Filters {
			r.signals[len(p.Channels)+k] = r.signals[f.Channel]
		}
	}
	if !excluded {
		r.remember(m, now)
	}
	return flags
}

func (m *Series) reset(p *Plan) {
	sized := func(values []float64, n int) []float64 { return append(values[:0], make([]float64, n)...) }
	m.Values, m.Seen = sized(m.Values, len(p.Inputs)), sized(m.Seen, len(p.Inputs))
	m.Signals, m.History = sized(m.Signals, len(p.Channels)+len(p.Filters)), sized(m.History, p.Depth*len(p.Channels))
	m.Depth = p.Depth
	clear(m.Repeats)
	for j := range m.Seen {
		m.Seen[j] = -math.MaxFloat64
	}
}

func (r *Reader) countRepeats(m *Series) (flags Flags) {
	inputs := RawInputs(r.raw)
	if len(m.Repeats) != len(inputs) {
		m.Repeats = make([]int, len(inputs))
	}
	for j, x := range inputs {
		if x == m.Values[j] {
			m.Repeats[j]++
		} else if !math.IsNaN(x) {
			m.Repeats[j] = 0
		}
		if m.Repeats[j] >= leastStuck {
			if limit := r.Plan.Inputs[j].StuckAfter; limit > 0 && m.Repeats[j] >= limit {
				flags, m.Repeats[j] = Stale, limit
				r.Stuck[j]++
			}
		}
	}
	return flags
}

func (r *Reader) fillBlanks(m *Series, now float64, excluded bool) (flags Flags) {
	inputs := RawInputs(r.raw)
	filled, values, seen := r.filled[:len(inputs)], m.Values[:len(inputs)], m.Seen[:len(inputs)]
	for j, x := range inputs {
		if filled[j] = x; !math.IsNaN(x) {
			if !excluded {
				values[j], seen[j] = x, now
			}
			continue
		}
		r.Filled[j]++
		switch limit := r.Plan.Inputs[j].StaleAfter; {
		case limit == 0:
		case now-seen[j] <= limit:
			filled[j] = values[j]
		default:
			flags = Stale
		}
	}
	return flags
}

// setChannels sets the first signals, each a channel within its limits.
func (r *Reader) setChannels() (flags Flags) {
	channels := r.Plan.Channels
	filled, signals := r.filled, r.signals[:len(channels)]
	r.beyond, r.counted = r.beyond[:0], -1
	for c := range channels {
		channel := &channels[c]
		x := filled[channel.Input]
		v := (x - channel.Centre) / channel.Scale
		if channel.Level >= 0 || channel.Period > 0 || math.IsNaN(x) {
			if v = channel.special(x); channel.Level >= 0 && x < 0 { // a word that the plan does not know
				flags |= r.countOutside(channel)
			}
		}
		if v < channel.Low || v > channel.High {
			r.beyond = append(r.beyond, reading{channel, v})
			if slack := margin * (channel.High - channel.Low); v < channel.Low-slack || v > channel.High+slack {
				flags |= r.countOutside(channel)
			}
		}
		if v < channel.Floor {
			v = channel.Floor
		} else if v > channel.Ceiling {
			v = channel.Ceiling
		}
		signals[c] = v
	}
	return flags
}

// margin is the share of its labelled range by which a channel may leave that range unremarked.
const margin = 0.05

// countOutside counts a channel's input once a row, unless it is blank.
func (r *Reader) countOutside(channel *Channel) Flags {
	if channel.Input == r.counted || math.IsNaN(RawInputs(r.raw)[channel.Input]) {
		return 0
	}
	r.counted = channel.Input
	r.Outside[r.counted]++
	return Outside
}

// Cover widens the plan's labelled ranges to take in the last row.
func (r *Reader) Cover() {
	for _, at := range r.beyond {
		v := min(max(at.value, -farthest), farthest)
		at.Low, at.High = min(at.Low, v), max(at.High, v)
	}
}

// slot returns the channels that a series had at a step.
func (r *Reader) slot(m *Series, step int64) []float64 {
	depth, width := int64(r.Plan.Depth), len(r.Plan.Channels)
	return m.History[int((step%depth+depth)%depth)*width:][:width]
}

func (r *Reader) remember(m *Series, now float64) {
	p, gap := r.Plan, now-m.Time
	fresh := !m.Started
	if fresh || gap > p.Pause {
		m.Start = now
	}
	last, step := int64(math.Round(m.Time)), int64(math.Round(now))
	if m.Started, m.Time = true, now; p.Depth == 0 {
		return
	}
	channels := m.Signals[:len(p.Channels)]
	if fresh || step-last >= int64(p.Depth) {
		last = step - int64(p.Depth)
		copy(r.slot(m, last), channels)
	}
	for absent := last + 1; absent < step; absent++ { // a straight line across steps that had no row
		before, to := r.slot(m, absent-1), r.slot(m, absent)
		for c, v := range channels {
			to[c] = before[c] + (v-before[c])/float64(step-absent+1)
		}
	}
	copy(r.slot(m, step), channels)
	if fresh {
		return
	}
	if gap != r.gap {
		r.setShares(gap)
	}
	delay, delayed, averages := 0, channels, m.Signals[len(channels):]
	for k := range p.Filters {
		f := &p.Filters[k]
		if f.Delay != delay {
			delay, delayed = f.Delay, r.slot(m, step-int64(f.Delay))
		}
		averages[k] += r.shares[k] * (delayed[f.Channel] - averages[k])
	}
}

func (r *Reader) setShares(gap float64) {
	r.gap = gap
	halfLife, share := 0.0, 1.0
	for k, f := range r.Plan.Filters {
		if f.HalfLife != halfLife {
			if halfLife, share = f.HalfLife, 1; halfLife > 0 {
				share = 1 - math.Exp2(-gap/halfLife)
			}
		}
		r.shares[k] = share
	}
}

// Past sets dst[lag] to a channel's value that many steps before the last row, up to the plan's depth.
func (r *Reader) Past(dst []float32, channel int) {
	depth, width := r.Plan.Depth, len(r.Plan.Channels)
	at := int((int64(math.Round(r.memory.Time))%int64(depth) + int64(depth)) % int64(depth))
	for lag := range dst {
		dst[lag] = float32(r.memory.History[at*width+channel])
		if at--; at < 0 {
			at = depth - 1
		}
	}
}

// Features writes those of the last row.
func (r *Reader) Features(dst []float64) {
	now, days := r.raw[drift.TimeColumn], r.raw[wallColumn]
	dst[drift.TimeColumn], dst[drift.GroupColumn], dst[AgeColumn] = now, r.raw[drift.GroupColumn], 0
	if r.memory.Started {
		dst[AgeColumn] = max(0, now-r.memory.Start)
	}
	for i := copy(dst[leading:], r.signals[:r.copied]); i < len(r.Plan.Features); i++ {
		f, v := &r.Plan.Features[i], 0.0
		switch f.Kind {
		case Signal:
			if v = r.signals[f.A]; f.B >= 0 {
				v -= r.signals[f.B]
			}
		case Clock:
			v = wave(days/f.Period, f.Phase)
		case Cycle:
			if IsPlaced(now) {
				v = wave(now/f.Period, f.Phase)
			}
		case Elapsed:
			if IsPlaced(now) {
				v = now - f.Phase
			}
		case Weekdays:
			if weekday := (int(math.Floor(days+1e-9))%7 + 10) % 7; f.A <= weekday && weekday <= f.B { // 1970 began on a Thursday
				v = 1
			}
		}
		dst[leading+i] = f.Shaped(v)
	}
}

func wave(turns, phase float64) float64 { return math.Cos(2*math.Pi*(turns-math.Floor(turns)) - phase) }
