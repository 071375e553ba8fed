// Package auto builds the default model for a log: several views of the inputs, each with a kernel
// tuned by marginal likelihood, averaged by their errors on held-out labels.
package auto

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/features"
)

// A view is the features that one member reads, by name.
type view struct {
	name   string
	inputs []string
	smooth bool
	warp   bool
}

// Plain names the view of the inputs as they are.
const Plain = "plain"

// A Bank is a plan with the features of all the views that any target may use.
type Bank struct {
	Plan *features.Plan

	byName   map[string]features.Feature
	plain    []string
	calendar []string
	memories []view
	ordered  bool    // the order of rows may matter
	depends  bool    // it does for the inputs
	span     float64 // of the log, in steps
	series   int
}

// widest is the most channels for which every one gets a memory. Beyond it only learned ones do.
const widest = 40

// horizon is the longest dead time that is looked for, in steps.
const horizon = 512

// NewBank adds the calendar and the standard memories to the plan of a survey.
func NewBank(survey *features.Survey) (*Bank, error) {
	plan := survey.Plan(features.Robust)
	b := &Bank{Plan: plan, byName: map[string]features.Feature{}, ordered: !plan.Independent, span: max(1, survey.Span), series: survey.Series()}
	b.depends = b.ordered && survey.InputsDepend()
	squash := 0.0
	if b.depends {
		squash = inputSquash
	}
	b.plain = b.each("now", func(c int) features.Feature { return b.signal(features.Filter{Channel: c}, squash) })
	b.addCalendar(survey)
	if b.ordered {
		plan.Depth = min(horizon, int(b.span/4)+1, max(8, (1<<24)/max(1, b.series*len(plan.Channels))))
	}
	if !b.depends || len(plan.Channels) > widest {
		return b, nil
	}
	first := len(plan.Features)
	averages := slices.Clone(b.plain)
	for _, halfLife := range []float64{2, 6, 18} {
		averages = append(averages, b.average(halfLife, squash)...)
	}
	slow := max(1, math.Exp2(math.Round(math.Log2(survey.InputCorrelationLength()/64))))
	b.memories = []view{
		{name: "averages", inputs: averages},
		{name: "bands", inputs: b.bands(squash, 1, 4, 16, 64)},
		{name: "bands, unskewed", inputs: b.bands(squash, 1, 3, 9, 27), warp: true},
		{name: "slow bands", inputs: b.bands(squash, 4*slow, 16*slow, 64*slow, 256*slow)},
	}
	spreads, err := survey.Spreads(plan)
	for i := first; i < len(spreads); i++ {
		if f := &plan.Features[i]; f.B >= 0 {
			f.Scale, f.Squash = bandSize/max(spreads[i], 0.01), bandSize*bandSquash
		}
	}
	return b, err
}

// bandSize is the spread of a band, beside an input's of 1. Each is squashed to within so many of its
// spreads, which keeps the linear term from running far beyond the labels.
const bandSize, inputSquash, bandSquash = 0.5, 5, 7

func (b *Bank) signal(f features.Filter, squash float64) features.Feature {
	return features.Feature{Kind: features.Signal, A: b.Plan.Signal(f), B: -1, Scale: 1, Squash: squash}
}

// add gives the plan features under one name, unless it has that name already.
func (b *Bank) add(name string, parts ...features.Feature) string {
	if _, known := b.byName[name]; !known {
		for _, f := range parts {
			f.Name = name
			b.Plan.Features, b.byName[name] = append(b.Plan.Features, f), f
		}
	}
	return name
}

// each makes a feature of every channel, and returns their names. Channels of one name stay so.
func (b *Bank) each(what string, of func(channel int) features.Feature) (names []string) {
	channels := b.Plan.Channels
	for c := 0; c < len(channels); {
		var parts []features.Feature
		name := channels[c].Name
		for ; c < len(channels) && channels[c].Name == name; c++ {
			parts = append(parts, of(c))
		}
		names = append(names, b.add("@"+what+": "+name, parts...))
	}
	return names
}

func (b *Bank) average(halfLife, squash float64) []string {
	return b.each(fmt.Sprint("average ", halfLife), func(c int) features.Feature {
		return b.signal(features.Filter{Channel: c, HalfLife: halfLife}, squash)
	})
}

// bands are the inputs, their slowest average, and the differences between successive averages.
func (b *Bank) bands(squash float64, halfLives ...float64) []string {
	names, faster := slices.Concat(b.plain, b.average(halfLives[len(halfLives)-1], squash)), 0.0
	for _, slower := range halfLives {
		names = append(names, b.each(fmt.Sprint("band ", faster, " to ", slower), func(c int) features.Feature {
			f := b.signal(features.Filter{Channel: c, HalfLife: faster}, 0)
			f.B = b.Plan.Signal(features.Filter{Channel: c, HalfLife: slower})
			return f
		})...)
		faster = slower
	}
	return names
}

// addCalendar adds each cycle of the calendar that the log both resolves and repeats. Without a
// calendar it takes the strongest cycle in the inputs.
func (b *Bank) addCalendar(survey *features.Survey) {
	circle := func(name string, kind features.Kind, period float64) {
		cos := features.Feature{Kind: kind, Period: period, Scale: math.Sqrt2}
		sin := cos
		sin.Phase = math.Pi / 2
		b.calendar = append(b.calendar, b.add(name, cos, sin))
	}
	if !b.Plan.Calendar {
		if period := survey.Cycle(); period > 0 {
			circle("@cycle", features.Cycle, period)
		}
		return
	}
	step := b.Plan.Step / float64(24*time.Hour)
	days := step * b.span
	if step < 0.6 && days > 2 {
		circle("@time of day", features.Clock, 1)
	}
	if step < 4 && days > 12 {
		b.calendar = append(b.calendar, b.add("@weekend", features.Feature{Kind: features.Weekdays, A: 5, B: 6, Scale: 2}))
	}
	if step < 200 && days > 1.5*365 {
		circle("@season", features.Clock, 365.2425)
	}
}

// Width is the most columns that a row of features will have, with some room for learned ones.
func (b *Bank) Width() int { return b.Plan.Width() + 2*mostLearned }
