// Package features turns a table's columns into the numbers that kernels read.
//
// A Plan is frozen when a model is fitted. With a State, which remembers each series' recent
// inputs, a Reader applies it to rows in time order: for fits, predictions and live streams alike.
package features

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
)

type rows = linalg.Rows[float64]

// Every row of features starts with its time, its series and its age: the time since its series'
// memory began. Times are in steps.
const (
	AgeColumn = 2
	leading   = 3
)

// A Plan says how rows become features.
type Plan struct {
	Inputs   []Input   `json:"inputs"`
	Channels []Channel `json:"channels"`
	Filters  []Filter  `json:"filters,omitempty"`
	Features []Feature `json:"features"`

	Group   string   `json:"group,omitempty"`
	Weight  string   `json:"weight,omitempty"`
	Exclude []string `json:"exclude,omitempty"`

	Timed       bool    `json:"timed"`
	Calendar    bool    `json:"calendar"`
	Independent bool    `json:"independent"`
	Origin      int64   `json:"origin"` // the first row's time
	Step        float64 `json:"step"`   // in nanoseconds
	Pause       float64 `json:"pause"`  // the steps without a row after which the memory warms up again
	Depth       int     `json:"depth"`  // steps of history that a series keeps
}

// An Input is a column that the model reads.
type Input struct {
	Name   string   `json:"name"`
	Levels []string `json:"levels,omitempty"` // of a category, whose value is then an index
	// CorrelationLength is the lag at which its autocorrelation falls to 1/e.
	CorrelationLength float64 `json:"correlation_length"`
	// StaleAfter is how long a value is carried over blanks. If it is 0, a blank is just the mean.
	StaleAfter float64 `json:"stale_after"`
	// StuckAfter, unless it is 0, is how often a value may repeat before the sensor counts as stuck.
	StuckAfter int `json:"stuck_after,omitempty"`
}

// A Channel is one number made from an input's current value x: (x − Centre)/Scale, held within
// Floor and Ceiling; or whether x is a Level; or the cosine of 2πx/Period − Phase.
type Channel struct {
	Name    string  `json:"name"`
	Input   int     `json:"input"`
	Centre  float64 `json:"centre"`
	Scale   float64 `json:"scale"`
	Floor   float64 `json:"floor"`
	Ceiling float64 `json:"ceiling"`
	Level   int     `json:"level"` // −1 for none
	Period  float64 `json:"period,omitempty"`
	Phase   float64 `json:"phase,omitempty"`
	Blank   float64 `json:"blank"` // its value where the input has none
	// Low and High are its extremes on the labelled rows.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// farthest bounds a channel, so that its square is finite.
const farthest = 1e150

// ChannelName is a column's name, unless that starts with "@" as the names of derived features do.
func ChannelName(column string) string {
	if strings.HasPrefix(column, "@") {
		return " " + column
	}
	return column
}

// special returns the value of a blank, an angle or a level.
func (c *Channel) special(x float64) float64 {
	switch {
	case math.IsNaN(x):
		return c.Blank
	case c.Period > 0:
		return math.Sqrt2 * wave(bounded((x-c.Centre)/c.Period), c.Phase)
	case x == float64(c.Level):
		return 1
	}
	return 0
}

// A Filter is a channel as it was Delay steps ago, under an exponential moving average if it has a HalfLife.
type Filter struct {
	Channel  int     `json:"channel"`
	Delay    int     `json:"delay,omitempty"`
	HalfLife float64 `json:"half_life,omitempty"`
}

// Reach is how much history the filter needs before its value means much.
func (f Filter) Reach() float64 { return float64(f.Delay) + f.HalfLife }

// A Kind says where a feature comes from.
type Kind string

// The kinds of feature.
const (
	Signal   Kind = "signal"   // signal A, less signal B if that is not −1
	Clock    Kind = "clock"    // cos(2π·days/Period − Phase), on the wall clock
	Cycle    Kind = "cycle"    // the same, of the time in steps
	Elapsed  Kind = "elapsed"  // the time in steps, less Phase
	Weekdays Kind = "weekdays" // 1 on the days A to B of the week, Monday being 0
)

// A Feature is a column that kernels read. Signals are numbered through the channels and then the filters.
type Feature struct {
	Name   string  `json:"name"`
	Kind   Kind    `json:"kind"`
	A      int     `json:"a"`
	B      int     `json:"b"`
	Period float64 `json:"period,omitempty"`
	Phase  float64 `json:"phase,omitempty"`
	Scale  float64 `json:"scale"`
	// Squash, if not 0, is a bound that the scaled value only approaches.
	Squash float64 `json:"squash,omitempty"`
}

// Shaped applies the feature's scale and squash.
func (f *Feature) Shaped(v float64) float64 {
	if v *= f.Scale; f.Squash > 0 {
		return v / math.Sqrt(1+v*v/(f.Squash*f.Squash))
	}
	return v
}

// Width is the length of a row of features.
func (p *Plan) Width() int { return leading + len(p.Features) }

// Names lists the columns of a row of features.
func (p *Plan) Names() []string {
	names := []string{drift.TimeName, drift.GroupName, "@age"}
	for _, f := range p.Features {
		names = append(names, f.Name)
	}
	return names
}

// Column is the place of feature i in a row.
func Column(i int) int { return leading + i }

// FeatureNames lists the features' distinct names.
func (p *Plan) FeatureNames() []string { return slices.Compact(p.Names()[leading:]) }

// Signal returns the number of a filter's signal, and adds the filter if it is new.
func (p *Plan) Signal(f Filter) int {
	if f.Reach() == 0 {
		return f.Channel
	}
	i := slices.Index(p.Filters, f)
	if i < 0 {
		i, p.Filters, p.Depth = len(p.Filters), append(p.Filters, f), max(p.Depth, f.Delay+1)
	}
	return len(p.Channels) + i
}

// Filter is the inverse of Signal.
func (p *Plan) Filter(signal int) Filter {
	if signal < len(p.Channels) {
		return Filter{Channel: signal}
	}
	return p.Filters[signal-len(p.Channels)]
}

// InputOf returns the input that a feature comes from, or −1 if it comes from the time.
func (p *Plan) InputOf(f Feature) int {
	if f.Kind != Signal {
		return -1
	}
	return p.Channels[p.Filter(f.A).Channel].Input
}

// NeedsCalendar reports whether some feature reads the wall clock.
func (p *Plan) NeedsCalendar() bool {
	return slices.ContainsFunc(p.Features, func(f Feature) bool { return f.Kind == Clock || f.Kind == Weekdays })
}

// Clone returns a plan that can be changed without changing p.
func (p *Plan) Clone() *Plan {
	clone := *p
	clone.Channels, clone.Filters, clone.Features = slices.Clone(p.Channels), slices.Clone(p.Filters), slices.Clone(p.Features)
	return &clone
}

// Keep drops all features but those named. It returns the former places of a row's remaining columns.
func (p *Plan) Keep(names map[string]bool) []int {
	columns := linalg.Count(leading)
	var kept []Feature
	for i, f := range p.Features {
		if names[f.Name] {
			kept, columns = append(kept, f), append(columns, Column(i))
		}
	}
	p.Features = kept
	return columns
}

// MaxDepth is the most history that a plan may keep.
const MaxDepth = 1 << 12

// Check reports a plan, read from a file, whose parts do not fit together.
func (p *Plan) Check() error {
	within := func(i, lo, end int) bool { return lo <= i && i < end }
	signals := len(p.Channels) + len(p.Filters)
	for _, c := range p.Channels {
		if !within(c.Input, 0, len(p.Inputs)) || !(c.Scale > 0) {
			return fmt.Errorf("channel %q is invalid", c.Name)
		}
	}
	for _, f := range p.Filters {
		if !within(f.Channel, 0, len(p.Channels)) || !within(f.Delay, 0, p.Depth) || f.HalfLife < 0 {
			return errors.New("a filter is invalid")
		}
	}
	for _, f := range p.Features {
		if f.Kind == Signal && (!within(f.A, 0, signals) || !within(f.B, -1, signals)) {
			return fmt.Errorf("feature %q is invalid", f.Name)
		}
	}
	if !within(p.Depth, 0, MaxDepth) || !(p.Step > 0) {
		return errors.New("the time step or the depth of memory is invalid")
	}
	return nil
}
