// Package features turns a table's columns into the numbers that kernels read.
//
// A Plan is frozen when a model is fitted. With a Memory, which remembers each series' recent
// inputs, a Reader applies it to rows in time order: for fits, predictions and live streams alike.
package features

import (
	"errors"
	"fmt"
	"hash/crc64"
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

// A Place is when a row was, in steps, and in which series.
type Place struct {
	Time   float64
	Series int
}

// PlaceOf returns the place of a row of features.
func PlaceOf(row []float64) Place { return Place{row[drift.TimeColumn], int(row[drift.GroupColumn])} }

// Put writes the place into a row of features.
func (p Place) Put(row []float64) {
	row[drift.TimeColumn] = p.Time
	row[drift.GroupColumn] = float64(p.Series)
}

// A Plan says how rows become features.
type Plan struct {
	Inputs   []Input
	Channels []Channel
	Filters  []Filter
	Loops    []Loop
	Features []Feature
	// Future, which only a finished log has, is what features of the kind [Ahead] read. No file holds it.
	Future *Future

	Group   string
	Weight  string
	Exclude []string

	Timed       bool
	Calendar    bool
	Independent bool
	Origin      int64   // the first row's time
	Step        float64 // in nanoseconds
	Pause       float64 // the steps without a row after which the memory warms up again
	Depth       int     // steps of history that a series keeps

	Landmarks []Landmark // in the order of [Place.Compare]
	Zones     Zones      // in time order; none if the log's times had no zone
}

// An Input is a column that the model reads.
type Input struct {
	Name   string
	Levels []string // of a category, whose value is then an index
	// CorrelationLength is the lag at which its autocorrelation falls to 1/e.
	CorrelationLength float64
	// StaleAfter is how long a value is carried over blanks. If it is 0, a blank is just the mean.
	StaleAfter float64
	// StuckAfter, unless it is 0, is how often a value may repeat before the sensor counts as stuck.
	StuckAfter int
	Repair
	// Estimate, unless it is nil, stands in for a failed reading, which is then not carried.
	Estimate *Estimate
}

// A Channel is one number made from an input's current value x: (x − Centre)/Scale, held within
// Floor and Ceiling; or whether x is a Level; or the cosine of 2πx/Period − Phase.
type Channel struct {
	Name    string
	Input   int
	Centre  float64
	Scale   float64
	Floor   float64
	Ceiling float64
	Level   int // −1 for none
	Period  float64
	Phase   float64
	Blank   float64 // its value where the input has none
	// Low and High are its extremes on the labelled rows.
	Low  float64
	High float64
}

// Farthest bounds a channel, so that its square is finite.
const Farthest = 1e150

// Bounded leaves room for sums and differences of a few values.
func Bounded(v float64) float64 { return min(max(v, -1e305), 1e305) }

// ChannelName is a column's name, unless that starts with "@" as the names of derived features do.
func ChannelName(column string) string {
	if strings.HasPrefix(column, "@") {
		return " " + column
	}
	return column
}

// MarkName is that of an input's [Mark].
func MarkName(column string) string { return "@unknown: " + column }

// CodeName is that of a category's [Code].
func CodeName(column string) string { return "@code: " + column }

// special returns the value of a blank, an angle or a level.
func (c *Channel) special(x float64) float64 {
	switch {
	case math.IsNaN(x):
		return c.Blank
	case c.Period > 0:
		return math.Sqrt2 * wave(Bounded((x-c.Centre)/c.Period), c.Phase)
	case x == float64(c.Level):
		return 1
	}
	return 0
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

// NeedsCalendar reports whether some feature reads the wall clock.
func (p *Plan) NeedsCalendar() bool {
	return slices.ContainsFunc(p.Features, func(f Feature) bool { return f.Kind == Clock || f.Kind == Weekdays })
}

// ReadsPlace reports whether a row's features depend on where in the log it is.
func (p *Plan) ReadsPlace() bool {
	steps := slices.ContainsFunc(p.Inputs, func(input Input) bool { return len(input.Steps) > 0 })
	return steps || slices.ContainsFunc(p.Features, func(f Feature) bool { return f.Kind == Cycle || f.Kind == Elapsed })
}

// Clone returns a plan that can be changed without changing p.
func (p *Plan) Clone() *Plan {
	clone := *p
	clone.Channels = slices.Clone(p.Channels)
	clone.Filters = slices.Clone(p.Filters)
	clone.Loops = slices.Clone(p.Loops)
	clone.Features = slices.Clone(p.Features)
	return &clone
}

// Keeping returns a plan with only the named features, and the former places of its rows' columns.
func (p *Plan) Keeping(names map[string]bool) (kept *Plan, columns []int) {
	kept = p.Clone()
	kept.Features = nil
	columns = linalg.Count(leading)
	for i, f := range p.Features {
		if names[f.Name] {
			kept.Features = append(kept.Features, f)
			columns = append(columns, Column(i))
		}
	}
	return kept, columns
}

// Covering returns a plan whose labelled ranges also hold those of another with the same channels.
func (p *Plan) Covering(other *Plan) *Plan {
	wider := p.Clone()
	for i := range min(len(wider.Channels), len(other.Channels)) {
		mine, theirs := &wider.Channels[i], other.Channels[i]
		mine.Low = min(mine.Low, theirs.Low)
		mine.High = max(mine.High, theirs.High)
	}
	return wider
}

// Identity is the same for plans whose memories are interchangeable. Saved states hold it, so the
// text that it hashes must never change: a new field may add to it only where that field is set.
func (p *Plan) Identity() uint64 {
	var inputs, filters []string
	for _, in := range p.Inputs {
		inputs = append(inputs, fmt.Sprintf("{%s %v %v %v %d}", in.Name, in.Levels, in.CorrelationLength, in.StaleAfter, in.StuckAfter))
	}
	for _, f := range p.Filters {
		filters = append(filters, fmt.Sprintf("{%d %d %v}", f.Channel, f.Delay, f.HalfLife))
		if f.Repeats > 0 || f.Period > 0 {
			filters = append(filters, fmt.Sprintf("{%d %v %v}", f.Repeats, f.Period, f.Turned))
		}
	}
	for _, l := range p.Loops {
		filters = append(filters, fmt.Sprintf("{%d %v %v}", l.Order, l.Drives, l.Terms))
	}
	text := fmt.Appendf(nil, "%v %v %d %v %d", inputs, filters, p.Origin, p.Step, p.Depth)
	for _, c := range p.Channels {
		text = fmt.Appendf(text, "%v %v", c.Centre, c.Scale)
	}
	for j, in := range p.Inputs {
		if in.Converts() {
			text = fmt.Appendf(text, " %d %v %v", j, in.Total, in.Steps)
		}
	}
	return crc64.Checksum(text, crc64.MakeTable(crc64.ECMA))
}

const (
	// forgottenAfter is the half-lives after which a value weighs under 10⁻¹² in an average.
	forgottenAfter = 40
	// longPause is the steps without a row after which a series' memory is taken to count as new.
	longPause = 256
)

// History returns how far back any feature reads, in steps.
func (p *Plan) History() float64 {
	var carried, filtered, looped float64
	for _, input := range p.Inputs {
		carried = max(carried, input.history())
	}
	for i := 1; i < len(p.Landmarks); i++ {
		carried = max(carried, p.Landmarks[i].Time-p.Landmarks[i-1].Time)
	}
	for _, f := range p.Filters {
		// A delay reads steps that may have been drawn across a gap as long again.
		filtered = max(filtered, longPause+2*float64(p.Depth)+forgottenAfter*f.memory())
	}
	for _, l := range p.Loops {
		looped = max(looped, float64(l.Memory))
	}
	return carried + filtered + looped
}

// history is how far back the value that an input has on a row can depend on.
func (in *Input) history() float64 {
	if in.StaleAfter == 0 && !in.Total {
		return 0
	}
	stuck := 2 * float64(in.StuckAfter)
	if in.Estimate == nil && !in.Total {
		return max(in.StaleAfter, stuck)
	}
	carried := in.StaleAfter
	if in.Estimate != nil {
		carried = max(carried, in.Estimate.horizon())
	}
	return carried + stuck + longPause // within which a reading is compared with the last
}

// MaxDepth is the most history that a plan may keep.
const MaxDepth = 1 << 12

func within(i, lo, end int) bool { return lo <= i && i < end }

// Check reports a plan, read from a file, whose parts do not fit together.
func (p *Plan) Check() error {
	for _, input := range p.Inputs {
		if input.Estimate != nil && !input.Estimate.fits(p.Inputs) {
			return fmt.Errorf("input %q is invalid", input.Name)
		}
	}
	for _, l := range p.Landmarks {
		if !l.fits(p) {
			return errors.New("a landmark is invalid")
		}
	}
	for _, c := range p.Channels {
		if !within(c.Input, 0, len(p.Inputs)) || !(c.Scale > 0) {
			return fmt.Errorf("channel %q is invalid", c.Name)
		}
	}
	for k := range p.Filters {
		if !p.hasSoundFilter(k) {
			return errors.New("a filter is invalid")
		}
	}
	for _, l := range p.Loops {
		if !l.fits(p) {
			return errors.New("a loop is invalid")
		}
	}
	for _, f := range p.Features {
		if !f.fits(p) {
			return fmt.Errorf("feature %q is invalid", f.Name)
		}
	}
	if !within(p.Depth, 0, MaxDepth) || !(p.Step > 0) {
		return errors.New("the time step or the depth of memory is invalid")
	}
	return nil
}
