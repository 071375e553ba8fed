package features

import (
	"errors"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/word"
)

// A Memory is what has been seen of each series. Only a [Reader] changes one.
type Memory struct {
	Series []*Series
}

// A Series is the memory of one group's rows.
type Series struct {
	Name    string
	Started bool
	Next    float64 // the next row's time, where rows have none of their own
	Base    float64 // the model's Next when this memory last met it
	Zone    float64 // nanoseconds by which the wall clock is ahead
	Start   float64 // when the memory began
	Time    float64 // of the last row remembered
	// Values and Seen hold each input's last value and its time.
	Values  []float64
	Seen    []float64
	Repeats []int // of each input's last value
	Signals []float64
	Looped  []float64 // the last values of each loop, the latest first
	Depth   int
	History []float64 // a ring of Depth steps, each with every channel
	Doubt   Doubt
	// Totals and Totalled hold each running total's last value and its time, if the plan has any.
	Totals   []float64
	Totalled []float64
	Run      Run
}

// never is the time of what has not happened.
const never = -math.MaxFloat64

// refilled returns n copies of a value, in the room of a slice if that has enough.
func refilled(values []float64, n int, value float64) []float64 {
	values = slices.Grow(values[:0], n)[:n]
	for i := range values {
		values[i] = value
	}
	return values
}

func (s *Series) reset(p *Plan) {
	s.Values = refilled(s.Values, len(p.Inputs), 0)
	s.Seen = refilled(s.Seen, len(p.Inputs), never)
	s.Signals = refilled(s.Signals, len(p.Channels)+len(p.Filters), 0)
	s.Looped = refilled(s.Looped, p.loopValues(), 0)
	s.History = refilled(s.History, p.Depth*len(p.Channels), 0)
	s.Depth = p.Depth
	s.Run = Untold
	clear(s.Repeats)
	s.Doubt.close()
	if p.hasTotals() {
		s.Totals = refilled(s.Totals, len(p.Inputs), 0)
		s.Totalled = refilled(s.Totalled, len(p.Inputs), never)
	}
}

// Unplaced is where the times of rows begin whose place relative to the training log is unknown.
// It is far enough from every label for the drift to have faded.
const Unplaced = -1e13

// IsPlaced reports whether a time is on the training log's clock.
func IsPlaced(time float64) bool { return time > Unplaced/2 }

// Clone returns a memory that can be changed without changing m.
func (m *Memory) Clone() *Memory {
	clone := &Memory{}
	for _, s := range m.Series {
		clone.Series = append(clone.Series, s.clone())
	}
	return clone
}

func (s Series) clone() *Series {
	s.Values = slices.Clone(s.Values)
	s.Seen = slices.Clone(s.Seen)
	s.Repeats = slices.Clone(s.Repeats)
	s.Signals = slices.Clone(s.Signals)
	s.Looped = slices.Clone(s.Looped)
	s.History = slices.Clone(s.History)
	s.Doubt = s.Doubt.clone()
	s.Totals = slices.Clone(s.Totals)
	s.Totalled = slices.Clone(s.Totalled)
	return &s
}

// Cleared returns a memory that knows the same series and remembers nothing. Rows without times
// count from start.
func (m *Memory) Cleared(start float64) *Memory {
	cleared := &Memory{}
	for _, s := range m.Series {
		cleared.Series = append(cleared.Series, &Series{Name: s.Name, Next: start})
	}
	return cleared
}

// Check reports a memory, read from a file, that does not belong to the plan.
func (m *Memory) Check(p *Plan) error {
	if len(m.Series) == 0 {
		return errors.New("the memory has no series")
	}
	for _, s := range m.Series {
		hasInputs := len(s.Values) == len(p.Inputs) && len(s.Seen) == len(p.Inputs)
		hasSignals := len(s.Signals) == p.signals() && len(s.Looped) == p.loopValues()
		hasHistory := s.Depth == p.Depth && len(s.History) == p.Depth*len(p.Channels)
		hasTotals := !p.hasTotals() || len(s.Totals) == len(p.Inputs) && len(s.Totalled) == len(p.Inputs)
		if s.Started && (!hasInputs || !hasSignals || !hasHistory || !hasTotals || !s.Doubt.fits(p, s)) {
			return errors.New("the memory does not fit the model's inputs")
		}
	}
	return nil
}

// Has reports whether a number is that of one of the series.
func (m *Memory) Has(series int) bool { return series >= 0 && series < len(m.Series) }

// index finds a series by the name that a table gives it.
func (m *Memory) index() word.Index {
	names := make([]string, len(m.Series))
	for i, s := range m.Series {
		names[i] = s.Name
	}
	return word.NewIndex(names)
}

func (m *Memory) numbers() map[string]int {
	numbers := make(map[string]int, len(m.Series))
	for i, s := range m.Series {
		numbers[s.Name] = i
	}
	return numbers
}

// Following returns a copy whose series are numbered as a model's memory has them. It takes the
// model's memory of any series that it lacks, or that an update has since carried past it.
func (m *Memory) Following(model *Memory) *Memory {
	merged, numbers := model.Clone(), model.numbers()
	for _, s := range m.Series {
		i, known := numbers[s.Name]
		if !known {
			merged.Series = append(merged.Series, s.clone())
			continue
		}
		now := model.Series[i].Next
		overtaken := s.Base != 0 && s.Base != now && s.Next < now && IsPlaced(s.Next)
		if !overtaken {
			merged.Series[i] = s.clone()
		}
	}
	for i, s := range model.Series {
		merged.Series[i].Base = s.Next
	}
	return merged
}

// End is the time of the series' last row, excluded or not.
func (s *Series) End() float64 {
	if s.Started {
		return max(s.Time, s.Next-1)
	}
	return s.Next - 1
}

// Rebased returns a copy of an unplaced memory in which every series' next row has the time 0.
func (m *Memory) Rebased() *Memory {
	rebased := m.Clone()
	for _, s := range rebased.Series {
		s.shift(-s.Next)
	}
	return rebased
}

// shift moves a series in time, by whole steps.
func (s *Series) shift(steps float64) {
	s.Next += steps
	s.Start += steps
	s.Time += steps
	s.Doubt.Last += steps
	for _, times := range [][]float64{s.Seen, s.Totalled, s.Doubt.Lapsed} {
		for j := range times {
			times[j] += steps
		}
	}
	s.History = s.turned(s.History, steps)
	s.Doubt.History = s.turned(s.Doubt.History, steps)
}

// turned returns one of the series' rings, so many steps later.
func (s *Series) turned(ring []float64, steps float64) []float64 {
	if s.Depth == 0 || len(ring) == 0 {
		return ring
	}
	depth := float64(s.Depth)
	slots := int(math.Mod(math.Mod(steps, depth)+depth, depth))
	cut := len(ring) - slots*(len(ring)/s.Depth)
	return slices.Concat(ring[cut:], ring[:cut])
}

// A Move takes a place from one memory's times and series to another's.
type Move func(Place) Place

// Joined returns the memory after other rows too, with each series' later one. If follow, those rows
// counted from 0 and come after the ones here.
func (m *Memory) Joined(other *Memory, follow bool) (*Memory, Move) {
	joined, numbers := m.Clone(), m.numbers()
	origins := make([]Place, len(other.Series)) // where each of the other's series has its time 0
	for k, theirs := range other.Clone().Series {
		i, known := numbers[theirs.Name]
		if !known {
			origins[k].Series = len(joined.Series)
			joined.Series = append(joined.Series, theirs)
			continue
		}
		mine := joined.Series[i]
		origins[k].Series = i
		if follow {
			origins[k].Time = mine.Next
			theirs.shift(mine.Next)
		}
		if theirs.Started && (!mine.Started || theirs.Next > mine.Next) {
			joined.Series[i] = theirs
		}
	}
	return joined, func(p Place) Place {
		if !other.Has(p.Series) {
			return p
		}
		return Place{p.Time + origins[p.Series].Time, origins[p.Series].Series}
	}
}
