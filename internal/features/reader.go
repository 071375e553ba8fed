package features

import (
	"math"

	"github.com/mercer/mercer/internal/word"
)

// Flags say what is unusual about a row.
type Flags uint8

// The flags.
const (
	Excluded Flags = 1 << iota
	Stale          // an input is stuck, wild or long blank, or was within the reach of a feature
	Outside        // an input is beyond the range of the labelled rows
)

// A Reader takes rows in time order.
type Reader struct {
	Plan   *Plan
	Memory *Memory
	Counts
	// Restarts counts the series whose memory was dropped because their time went back.
	Restarts int

	series    word.Index
	levels    []word.Index
	spans     []span // of each input
	running   []int  // the inputs that show a shutdown
	converted []int  // the inputs that are not read as they are
	copied    int    // the first so many features are the channels themselves
	banks     []bank
	linger    float64
	local     bool // times are readings of the local clock, without a zone

	// These are of the last row.
	raw      Raw
	current  *Series
	readings []float64
	failed   []failure
	filled   []float64 // its readings, with what stands in for failed ones
	lost     []float64 // the share of each input's variance that is unknown
	unknown  []float64
	signals  []float64
	spare    []float64    // the signals, if it is excluded
	beyond   []reading    // its channels that are past their labelled ranges
	counted  int          // its last input that counts as outside
	gap      float64      // since the row before
	shares   []complex128 // what each filter takes of a new value after that gap
	ahead    []float64    // its cells in the plan's future

	variables []float64 // working memory
}

type reading struct {
	*Channel
	value float64
}

// NewReader returns a reader that goes on from the memory, and changes it.
func NewReader(plan *Plan, memory *Memory) *Reader {
	inputs := len(plan.Inputs)
	r := &Reader{
		Plan:     plan,
		Memory:   memory,
		Counts:   newCounts(inputs),
		series:   memory.index(),
		levels:   make([]word.Index, inputs),
		banks:    banksOf(plan.Filters),
		linger:   plan.linger(),
		readings: make([]float64, inputs),
		failed:   make([]failure, 0, inputs),
		filled:   make([]float64, inputs),
		lost:     make([]float64, inputs),
		beyond:   make([]reading, 0, len(plan.Channels)),
		unknown:  make([]float64, len(plan.Features)),
		gap:      math.NaN(),
		shares:   make([]complex128, len(plan.Filters)),
	}
	for _, f := range plan.Features {
		if !f.isChannel(r.copied) {
			break
		}
		r.copied++
	}
	for j, input := range plan.Inputs {
		r.spans = append(r.spans, input.span())
		if input.Running {
			r.running = append(r.running, j)
		}
		if input.Converts() {
			r.converted = append(r.converted, j)
		}
		if input.Levels != nil {
			r.levels[j] = word.NewIndex(input.Levels)
		}
	}
	return r
}

// Advance takes the next raw row into its series' memory, unless it is excluded. It marks a row of a shutdown as excluded.
func (r *Reader) Advance(raw *Raw) (flags Flags) {
	if len(r.running) >= LeastStopped && !raw.Excluded && r.isShutdown(raw.Inputs) {
		raw.Excluded = true
		r.Shutdown++
	}
	s := r.enter(raw)
	if raw.Excluded {
		r.spare = append(r.spare[:0], s.Signals...)
		r.signals = r.spare
		flags = Excluded
	} else if len(r.Plan.Landmarks) > 0 {
		r.tellRun()
	}
	r.convert()
	r.judge()
	if len(r.failed) > 0 {
		flags |= r.mend()
	} else if s.Doubt.isOpen() && !raw.Excluded && s.Time-s.Doubt.Last >= r.linger {
		s.Doubt.close()
	}
	flags |= r.setChannels()
	if !s.Started {
		r.start(r.signals)
	}
	if !raw.Excluded {
		r.keepReadings()
		r.remember()
	}
	if flags&Stale == 0 && s.Doubt.isOpen() && r.reachesStale() {
		flags |= Stale
	}
	return flags
}

// enter makes a row the last one, and returns its series.
func (r *Reader) enter(raw *Raw) *Series {
	s := r.Memory.Series[raw.Series]
	if s.Started && raw.Time < s.Time && !raw.Excluded {
		s.Started = false
		r.Restarts++
	}
	if !s.Started {
		s.reset(r.Plan)
	}
	if len(s.Repeats) != len(s.Values) { // an older file may have none
		s.Repeats = make([]int, len(s.Values))
	}
	r.raw = *raw
	r.current = s
	r.signals = s.Signals
	r.ahead = r.Plan.Future.at(raw.Place)
	return s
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

// countOutside counts a channel's input once a row, unless it has failed.
func (r *Reader) countOutside(channel *Channel) Flags {
	if channel.Input == r.counted || math.IsNaN(r.readings[channel.Input]) {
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
	r.place().Put(dst)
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
		case Bent: // which tames a channel better than its limits do
			v = f.bend(r.unlimited(f.A))
		case Above:
			v = f.Of(r.signals)
		case Mix: // which falls back to its centre as far as it is unknown
			v = f.Of(r.signals)
			v -= (v - f.Centre) * r.mixShare(f)
		case Fed:
			v = r.loopValue(f.A)
		case Ahead:
			v = f.among(r.ahead)
		case Mark:
			v = math.Sqrt(r.lost[f.A])
		case Code:
			v = r.filled[f.A]
			if math.IsNaN(v) {
				v = blankCode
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

// unlimited returns the last row's value of a numeric channel, without its floor and ceiling.
func (r *Reader) unlimited(c int) float64 {
	channel := &r.Plan.Channels[c]
	x := r.filled[channel.Input]
	if math.IsNaN(x) {
		return r.signals[c]
	}
	return min(max((x-channel.Centre)/channel.Scale, -Farthest), Farthest)
}

func wave(turns, phase float64) float64 { return math.Cos(2*math.Pi*(turns-math.Floor(turns)) - phase) }

// weekday returns 0 for a Monday, given the days since 1970 began.
func weekday(days float64) int {
	const week, thursday = 7, 3 // 1970 began on one
	const rounding = 1e-9       // which could put midnight in the day before
	return (int(math.Floor(days+rounding))%week + week + thursday) % week
}
