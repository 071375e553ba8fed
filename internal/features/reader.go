package features

import "math"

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
	Plan   *Plan
	Memory *Memory
	Counts
	// Restarts counts the series whose memory was dropped because their time went back.
	Restarts int

	series map[string]int
	levels []map[string]int
	sticks bool // some input can
	copied int  // the first so many features are the channels themselves

	// These are of the last row.
	raw     Raw
	current *Series
	filled  []float64 // its inputs, with blanks carried over
	unknown []float64
	signals []float64
	spare   []float64 // the signals, if it is excluded
	beyond  []reading // its channels that are past their labelled ranges
	counted int       // its last input that counts as outside
	gap     float64   // since the row before
	shares  []float64 // what each filter takes of a new value after that gap
}

type reading struct {
	*Channel
	value float64
}

// NewReader returns a reader that goes on from the memory, and changes it.
func NewReader(plan *Plan, memory *Memory) *Reader {
	inputs := len(plan.Inputs)
	r := &Reader{
		Plan:    plan,
		Memory:  memory,
		Counts:  Counts{make([]int64, inputs), make([]int64, inputs), make([]int64, inputs)},
		series:  memory.numbers(),
		levels:  make([]map[string]int, inputs),
		filled:  make([]float64, inputs),
		beyond:  make([]reading, 0, len(plan.Channels)),
		unknown: make([]float64, 0, len(plan.Features)),
		gap:     math.NaN(),
		shares:  make([]float64, len(plan.Filters)),
	}
	for _, f := range plan.Features {
		if f != (Feature{Name: f.Name, Kind: Signal, A: r.copied, B: -1, Scale: 1}) {
			break
		}
		r.copied++
	}
	for j, input := range plan.Inputs {
		r.sticks = r.sticks || input.StuckAfter > 0
		if input.Levels != nil {
			r.levels[j] = make(map[string]int, len(input.Levels))
		}
		for i, level := range input.Levels {
			r.levels[j][level] = i
		}
	}
	return r
}

// Advance takes the next raw row into its series' memory, unless it is excluded.
func (r *Reader) Advance(raw *Raw) (flags Flags) {
	s := r.Memory.Series[raw.Series]
	if s.Started && raw.Time < s.Time && !raw.Excluded {
		s.Started = false
		r.Restarts++
	}
	if !s.Started {
		s.reset(r.Plan)
	}
	r.raw = *raw
	r.current = s
	r.signals = s.Signals
	if raw.Excluded {
		r.spare = append(r.spare[:0], s.Signals...)
		r.signals = r.spare
		flags = Excluded
	} else if r.sticks {
		flags = r.countRepeats()
	}
	flags |= r.fillBlanks()
	flags |= r.setChannels()
	if !s.Started { // its first row stands for all of its past
		for k, f := range r.Plan.Filters {
			r.signals[len(r.Plan.Channels)+k] = r.signals[f.Channel]
		}
	}
	if !raw.Excluded {
		r.remember()
	}
	return flags
}

func (s *Series) reset(p *Plan) {
	zeros := func(values []float64, n int) []float64 { return append(values[:0], make([]float64, n)...) }
	s.Values = zeros(s.Values, len(p.Inputs))
	s.Seen = zeros(s.Seen, len(p.Inputs))
	s.Signals = zeros(s.Signals, len(p.Channels)+len(p.Filters))
	s.History = zeros(s.History, p.Depth*len(p.Channels))
	s.Depth = p.Depth
	clear(s.Repeats)
	for j := range s.Seen {
		s.Seen[j] = -math.MaxFloat64
	}
}

func (r *Reader) countRepeats() (flags Flags) {
	s, inputs := r.current, r.raw.Inputs
	if len(s.Repeats) != len(inputs) {
		s.Repeats = make([]int, len(inputs))
	}
	for j, x := range inputs {
		if x == s.Values[j] {
			s.Repeats[j]++
		} else if !math.IsNaN(x) {
			s.Repeats[j] = 0
		}
		if s.Repeats[j] < LeastStuck {
			continue
		}
		if limit := r.Plan.Inputs[j].StuckAfter; limit > 0 && s.Repeats[j] >= limit {
			s.Repeats[j] = limit
			r.Stuck[j]++
			flags = Stale
		}
	}
	return flags
}

func (r *Reader) fillBlanks() (flags Flags) {
	inputs, now, excluded := r.raw.Inputs, r.raw.Time, r.raw.Excluded
	filled, values, seen := r.filled[:len(inputs)], r.current.Values[:len(inputs)], r.current.Seen[:len(inputs)]
	for j, x := range inputs {
		filled[j] = x
		if !math.IsNaN(x) {
			if !excluded {
				values[j] = x
				seen[j] = now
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

// margin is the share of its labelled range by which a channel may leave that range unremarked.
const margin = 0.05

// setChannels sets the first signals, each a channel within its limits.
func (r *Reader) setChannels() (flags Flags) {
	channels := r.Plan.Channels
	filled, signals := r.filled, r.signals[:len(channels)]
	r.beyond = r.beyond[:0]
	r.counted = -1
	for c := range channels {
		channel := &channels[c]
		x := filled[channel.Input]
		v := (x - channel.Centre) / channel.Scale
		if channel.Level >= 0 || channel.Period > 0 || math.IsNaN(x) {
			v = channel.special(x)
			if channel.Level >= 0 && x <= unknownLevel {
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

// countOutside counts a channel's input once a row, unless it is blank.
func (r *Reader) countOutside(channel *Channel) Flags {
	if channel.Input == r.counted || math.IsNaN(r.raw.Inputs[channel.Input]) {
		return 0
	}
	r.counted = channel.Input
	r.Outside[r.counted]++
	return Outside
}

// Cover widens the labelled ranges to take in the last row. It changes the plan, which must be the reader's own.
func (r *Reader) Cover() {
	for _, at := range r.beyond {
		v := min(max(at.value, -Farthest), Farthest)
		at.Low = min(at.Low, v)
		at.High = max(at.High, v)
	}
}

// Features writes those of the last row.
func (r *Reader) Features(dst []float64) {
	now, days := r.raw.Time, r.raw.Wall
	r.raw.Put(dst)
	dst[AgeColumn] = 0
	if r.current.Started {
		dst[AgeColumn] = max(0, now-r.current.Start)
	}
	for i := copy(dst[leading:], r.signals[:r.copied]); i < len(r.Plan.Features); i++ {
		f := &r.Plan.Features[i]
		var v float64
		switch f.Kind {
		case Signal:
			v = r.signals[f.A]
			if f.B >= 0 {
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
			if day := weekday(days); f.A <= day && day <= f.B {
				v = 1
			}
		}
		dst[leading+i] = f.Shaped(v)
	}
}

func wave(turns, phase float64) float64 { return math.Cos(2*math.Pi*(turns-math.Floor(turns)) - phase) }

// weekday returns 0 for a Monday, given the days since 1970 began.
func weekday(days float64) int {
	const week, thursday = 7, 3 // 1970 began on one
	const rounding = 1e-9       // which could put midnight in the day before
	return (int(math.Floor(days+rounding))%week + week + thursday) % week
}
