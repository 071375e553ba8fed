package features

import (
	"errors"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/drift"
)

// A State is what has been seen of each series.
type State struct {
	Series []*Series `json:"series"`
}

// A Series is the memory of one group's rows.
type Series struct {
	Name    string  `json:"name"`
	Started bool    `json:"started"`
	Next    float64 `json:"next"`  // the next row's time, where rows have none of their own
	Base    float64 `json:"base"`  // the model's Next when this memory last met it
	Zone    float64 `json:"zone"`  // nanoseconds by which the wall clock is ahead
	Start   float64 `json:"start"` // when the memory began
	Time    float64 `json:"time"`  // of the last row remembered
	// Values and Seen hold each input's last value and its time.
	Values  []float64 `json:"values"`
	Seen    []float64 `json:"seen"`
	Repeats []int     `json:"repeats,omitempty"` // of each input's last value
	Signals []float64 `json:"signals"`
	Depth   int       `json:"depth"`
	History []float64 `json:"-" tensor:"history"` // a ring of Depth steps, each with every channel
}

// Unplaced is where the times of rows begin whose place relative to the training log is unknown.
// It is far enough from every label for the drift to have faded.
const Unplaced = -1e13

// IsPlaced reports whether a time is on the training log's clock.
func IsPlaced(time float64) bool { return time > Unplaced/2 }

// Clone returns a state that can be changed without changing s.
func (s *State) Clone() *State {
	clone := &State{}
	for _, series := range s.Series {
		c := *series
		c.Values, c.Seen, c.Signals, c.History = slices.Clone(c.Values), slices.Clone(c.Seen), slices.Clone(c.Signals), slices.Clone(c.History)
		c.Repeats = slices.Clone(c.Repeats)
		clone.Series = append(clone.Series, &c)
	}
	return clone
}

// Cleared returns a state that knows the same series and remembers nothing. Rows without times
// count from start.
func (s *State) Cleared(start float64) *State {
	cleared := &State{}
	for _, series := range s.Series {
		cleared.Series = append(cleared.Series, &Series{Name: series.Name, Next: start})
	}
	return cleared
}

// Check reports a state, read from a file, that does not belong to the plan.
func (s *State) Check(p *Plan) error {
	if len(s.Series) == 0 {
		return errors.New("the memory has no series")
	}
	for _, m := range s.Series {
		if m == nil || m.Started && (len(m.Values) != len(p.Inputs) || len(m.Seen) != len(p.Inputs) ||
			len(m.Signals) != len(p.Channels)+len(p.Filters) || m.Depth != p.Depth || len(m.History) != p.Depth*len(p.Channels)) {
			return errors.New("the memory does not fit the model's inputs")
		}
	}
	return nil
}

// Has reports whether a number is that of one of the series.
func (s *State) Has(series float64) bool { return series >= 0 && series < float64(len(s.Series)) }

// Following renumbers the series as a model's state has them. It takes that state's memory of any
// that it lacks, or that an update has since carried past it.
func (s *State) Following(model *State) *State {
	merged, places := model.Clone(), map[string]int{}
	for i, series := range model.Series {
		places[series.Name] = i
	}
	for _, series := range s.Series {
		if i, ok := places[series.Name]; ok {
			if now := model.Series[i].Next; series.Base == 0 || series.Base == now || series.Next >= now || !IsPlaced(series.Next) {
				merged.Series[i] = series
			}
		} else {
			merged.Series = append(merged.Series, series)
		}
	}
	return merged.Against(model)
}

// Against notes where a model's state, whose series come first in s, stands. It returns s.
func (s *State) Against(model *State) *State {
	for i, series := range model.Series {
		s.Series[i].Base = series.Next
	}
	return s
}

// End is the time of the series' last row, excluded or not.
func (m *Series) End() float64 {
	if m.Started {
		return max(m.Time, m.Next-1)
	}
	return m.Next - 1
}

// Rebased returns a copy of an unplaced state in which every series' next row has the time 0.
func (s *State) Rebased() *State {
	rebased := s.Clone()
	for _, m := range rebased.Series {
		m.shift(-m.Next)
	}
	return rebased
}

// shift moves a series in time, by whole steps.
func (m *Series) shift(steps float64) {
	m.Next, m.Start, m.Time = m.Next+steps, m.Start+steps, m.Time+steps
	for j := range m.Seen {
		m.Seen[j] += steps
	}
	if depth := m.Depth; depth > 0 && len(m.History) > 0 {
		cut := len(m.History) - int(math.Mod(math.Mod(steps, float64(depth))+float64(depth), float64(depth)))*(len(m.History)/depth)
		m.History = slices.Concat(m.History[cut:], m.History[:cut])
	}
}

// Join takes in the state after other rows, keeping each series' later memory. If follow, those rows
// counted from 0 and come after the ones here. It returns a function that moves rows from the other
// state's times and series to this one's, and gives the last of those times.
func (s *State) Join(other *State, follow bool) func(x rows) float64 {
	places, shifts, known := make([]int, len(other.Series)), make([]float64, len(other.Series)), map[string]int{}
	for i, m := range s.Series {
		known[m.Name] = i
	}
	for k, theirs := range other.Series {
		i, ok := known[theirs.Name]
		if !ok {
			i, s.Series = len(s.Series), append(s.Series, theirs)
		} else if follow {
			shifts[k] = s.Series[i].Next
			theirs.shift(shifts[k])
		}
		if places[k] = i; theirs.Started && (!s.Series[i].Started || theirs.Next > s.Series[i].Next) {
			s.Series[i] = theirs
		}
	}
	return func(x rows) float64 {
		last := math.Inf(-1)
		for i := range x.Count {
			if row := x.Row(i); other.Has(row[drift.GroupColumn]) {
				k := int(row[drift.GroupColumn])
				row[drift.TimeColumn], row[drift.GroupColumn] = row[drift.TimeColumn]+shifts[k], float64(places[k])
				last = max(last, row[drift.TimeColumn])
			}
		}
		return last
	}
}
