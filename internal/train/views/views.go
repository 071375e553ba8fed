// Package views builds the members of the default model: several views of a log's inputs, each with
// a kernel tuned by marginal likelihood.
//
// Unless a comment says otherwise, its constants were chosen on the logs of docs/accuracy.md and on simulated plants.
package views

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/survey"
)

// A view is the features that one member reads, by name, and the kind of kernel that it has on them.
type view struct {
	name   string
	inputs []string
	shape  shape
	warp   bool // it is of the unskewed target
	wary   bool // it is made for rows far from the labels; see [Study.addDrifts]
	// timeless leaves out a cycle that only the inputs showed, and that rows of another log cannot be placed in.
	timeless bool
	// learned is the number of parameters that the labels chose before its kernel was tuned.
	learned float64
	// left, unless it is 0, is the share of the variance that its features are known to leave.
	left float64
}

// Plain names the view of the inputs as they are.
const Plain = "plain"

const learnedName, delayedName, steppedName, turnedName, fedName = "learned lags", "delayed", "steps", "turned", "fed back"

// The names of features start so.
const nowPrefix, averagePrefix, lagPrefix, delayPrefix, stepPrefix = "@now: ", "@average ", "@lag ", "@delay ", "@above "

// A Bank is a draft of the plan, with the features of all the views that any target may use.
type Bank struct {
	Plan   *features.Plan
	Device device.Device // that its studies tune on; nil for the processors
	// OnCentres says that the members will be solved on fewer centres than labels.
	OnCentres bool

	byName     map[string]features.Feature
	plain      []string
	calendar   []string
	memories   []view
	dependence survey.Dependence
	span       float64 // of the log, in steps
	series     int
	patchy     []int // inputs, for one target
	held       bool  // the rows cannot be read again, so the plan gets no new feature
}

const (
	// mostRemembered is the most channels for which every one gets a memory. Beyond it only learned ones do.
	mostRemembered = 40
	// mostCascaded is the most for which a view of lags in series is tried. Among more it gained nothing.
	mostCascaded = 3
	// leastToCompare is the labels from which there is more than the plain view.
	leastToCompare = 12
	// horizon is the longest dead time that is looked for, in steps, if that is under a quarter of the log.
	horizon = 512
	// historyCells bounds the past values that are held, of all series or at all labels, unless that is under leastDepth steps.
	historyCells, leastDepth = 1 << 24, 8
	// bandSize is the spread of a band, beside an input's of 1, unless its own is under leastBand.
	bandSize, leastBand = 0.5, 0.01
	// Each is squashed to within so many of its spreads, which keeps the linear term from running far beyond the labels.
	inputSquash, bandSquash = 5, 7
	// usualLength is the correlation length of inputs, in steps, beyond which the slow bands stretch.
	usualLength = 64
)

// averaged are the half-lives, in steps, of a view of moving averages.
var averaged = []float64{2, 6, 18}

// NewBank adds the calendar and the standard memories to the plan of a survey.
func NewBank(team parallel.Team, found *survey.Survey) (*Bank, error) {
	b := &Bank{
		Plan: found.Plan(survey.Robust), byName: map[string]features.Feature{},
		dependence: found.Dependence, span: max(1, found.Span), series: found.Series,
	}
	b.draft(found.InputCorrelationLength(), func() float64 { return found.Cycle(team) })
	if b.memories == nil {
		return b, nil
	}
	return b, b.scaleBands(found)
}

// draft adds the features of the known views, for inputs with a correlation length and perhaps a cycle.
func (b *Bank) draft(length float64, cycle func() float64) {
	b.plain = b.each("now", func(c int) features.Feature { return b.signal(features.Filter{Channel: c}) })
	b.addCalendar(cycle)
	channels := len(b.Plan.Channels)
	if b.dependence.Ordered && !b.mayBeSpectra() {
		b.Plan.Depth = min(horizon, int(b.span/4)+1, max(leastDepth, historyCells/max(1, b.series*channels)))
	}
	if !b.dependence.Inputs || channels > mostRemembered {
		return
	}
	slow := max(1, math.Exp2(math.Round(math.Log2(length/usualLength))))
	averages := slices.Clone(b.plain)
	for _, halfLife := range averaged {
		averages = append(averages, b.average(halfLife)...)
	}
	b.memories = []view{ // the numbers are half-lives, in steps
		{name: "averages", inputs: averages},
		{name: "bands", inputs: b.bands(1, 4, 16, 64), wary: true},
		{name: "bands, unskewed", inputs: b.bands(1, 3, 9, 27), warp: true},
		{name: "slow bands", inputs: b.bands(4*slow, 16*slow, 64*slow, 256*slow), wary: true},
	}
	if channels <= mostCascaded {
		b.memories = append(b.memories, view{name: "lags in series", inputs: b.cascades(6, 18, 54), wary: true, timeless: true})
	}
}

func (b *Bank) scaleBands(found *survey.Survey) error {
	spreads, err := found.Spreads(b.Plan)
	for i, spread := range spreads {
		if f := &b.Plan.Features[i]; f.Kind == features.Signal && f.B >= 0 {
			scaleBand(f, spread)
		}
	}
	return err
}

func scaleBand(f *features.Feature, spread float64) {
	f.Scale = bandSize / max(spread, leastBand)
	f.Squash = bandSize * bandSquash
}

func (b *Bank) signal(f features.Filter) features.Feature {
	signal := features.Feature{Kind: features.Signal, A: b.Plan.Signal(f), B: -1, Scale: 1}
	if b.dependence.Inputs && !b.trends(f.Channel) {
		signal.Squash = inputSquash
	}
	return signal
}

// trends reports a channel that changes so slowly that the log has seen only a few of its levels, as
// a battery's charge or a catalyst's age does. It is bound to leave their range, which is no fault.
func (b *Bank) trends(channel int) bool {
	const fewLevels, leastLength = 8, 100
	length := b.Plan.Inputs[b.Plan.Channels[channel].Input].CorrelationLength
	return length > max(leastLength, b.span/fewLevels)
}

// add gives the plan features under one name, unless it has that name already.
func (b *Bank) add(name string, parts ...features.Feature) string {
	if _, known := b.byName[name]; known {
		return name
	}
	for _, f := range parts {
		f.Name = name
		b.Plan.Features = append(b.Plan.Features, f)
		b.byName[name] = f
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

func (b *Bank) average(halfLife float64) []string {
	return b.each(fmt.Sprint("average ", halfLife), func(c int) features.Feature {
		return b.signal(features.Filter{Channel: c, HalfLife: halfLife})
	})
}

// cascades are the inputs, some of their averages, and the like averages of those.
func (b *Bank) cascades(halfLives ...float64) []string {
	names := slices.Clone(b.plain)
	for _, halfLife := range halfLives {
		twice := b.each(fmt.Sprint("average twice ", halfLife), func(c int) features.Feature {
			return b.signal(features.Filter{Channel: c, HalfLife: halfLife, Repeats: 1})
		})
		names = slices.Concat(names, b.average(halfLife), twice)
	}
	return names
}

// bands are the inputs, their slowest average, and the differences between successive averages.
func (b *Bank) bands(halfLives ...float64) []string {
	names := slices.Concat(b.plain, b.average(halfLives[len(halfLives)-1]))
	faster := 0.0
	for _, slower := range halfLives {
		names = append(names, b.each(fmt.Sprint("band ", faster, " to ", slower), func(c int) features.Feature {
			f := b.signal(features.Filter{Channel: c, HalfLife: faster})
			f.B = b.Plan.Signal(features.Filter{Channel: c, HalfLife: slower})
			f.Squash = 0 // until its spread is known
			return f
		})...)
		faster = slower
	}
	return names
}

// A cycle of the calendar counts if the log's step, in days, is short enough to resolve it, and the log long enough to repeat it.
const (
	dailyStep, dailySpan       = 0.6, 2
	weeklyStep, weeklySpan     = 4, 12
	seasonalStep, seasonalSpan = 200, 1.5 * 365
	daysInYear                 = 365.2425
	saturday, sunday           = 5, 6
)

// addCalendar adds each cycle of the calendar that counts. Without a calendar it takes the strongest
// cycle in the inputs. Each is scaled to a spread of about 1.
func (b *Bank) addCalendar(cycle func() float64) {
	circle := func(name string, kind features.Kind, period float64) {
		cos := features.Feature{Kind: kind, Period: period, Scale: math.Sqrt2}
		sin := cos
		sin.Phase = math.Pi / 2
		b.calendar = append(b.calendar, b.add(name, cos, sin))
	}
	if !b.Plan.Calendar {
		if period := cycle(); period > 0 {
			circle("@cycle", features.Cycle, period)
		}
		return
	}
	step := b.Plan.Step / float64(24*time.Hour)
	days := step * b.span
	if step < dailyStep && days > dailySpan {
		circle("@time of day", features.Clock, 1)
	}
	if step < weeklyStep && days > weeklySpan {
		b.calendar = append(b.calendar, b.add("@weekend", features.Feature{Kind: features.Weekdays, A: saturday, B: sunday, Scale: 2}))
	}
	if step < seasonalStep && days > seasonalSpan {
		circle("@season", features.Clock, daysInYear)
	}
}

// Width is the most columns that a row of features will have, with some room for learned ones.
func (b *Bank) Width() int { return b.Plan.Width() + 2*mostLearned }

// channels lists those that the bank's target may use.
func (b *Bank) channels() []int {
	return slices.DeleteFunc(linalg.Count(len(b.Plan.Channels)), func(c int) bool {
		return !slices.Contains(b.plain, nowPrefix+b.Plan.Channels[c].Name)
	})
}

// known returns the views that need nothing from the labels but their number, and whether they are skewed.
func (b *Bank) known(labels int, skewed bool) []view {
	views := []view{{name: Plain, inputs: b.plain}}
	if labels < leastToCompare || len(b.plain) == 0 {
		return views
	}
	if directions := b.named(directionPrefix); directions != nil {
		principal := []view{
			{name: "principal", inputs: directions},
			{name: "principal, smooth", inputs: directions, shape: smooth},
			{name: "principal, linear", inputs: directions, shape: straight},
		}
		if b.areSpectra() {
			return principal
		}
		views = append(views, principal[0])
	}
	if b.dependence.Inputs { // and if they are too many for memories, some will be chosen
		return append(views, b.memories...)
	}
	bent, richest := b.bent(b.plain), additive
	switch {
	case len(bent) > mostAdded:
		richest = rough
	case labels > largeTable:
		richest = detailed
	}
	if !b.isWide() { // where only the chosen inputs get one
		views = append(views, view{name: "smooth", inputs: bent, shape: smooth})
	}
	if richest != rough || !slices.Equal(bent, b.plain) {
		views = append(views, view{name: "detailed", inputs: bent, shape: richest})
	}
	if skewed {
		views = append(views, view{name: "unskewed", inputs: bent, shape: richest, warp: true})
	}
	return views
}

// addLags gives the plan the features of some lags, and returns their names.
func (b *Bank) addLags(lags []Lag, h *Histories) (names []string) {
	const leastLength = 0.5 // steps: that of white noise
	for _, lag := range lags {
		channel := b.Plan.Channels[lag.Channel]
		// Averaging shrinks an input that changes faster than the average does, and ringing may swell it.
		length := max(leastLength, b.Plan.Inputs[channel.Input].CorrelationLength)
		shrunk := 1 / math.Sqrt(1+(lag.Reach()-float64(lag.Delay))/math.Ln2/length)
		for _, filter := range phases(lag.Filter) {
			f := b.signal(filter)
			f.Scale = 1 / max(shrunk, h.spread(filter))
			name := fmt.Sprintf("%s%v: %s", lagPrefix, filter, channel.Name)
			if !slices.Contains(names, name) {
				names = append(names, b.add(name, f))
			}
		}
	}
	return names
}

// delayed gives the plan every input as it was so many steps ago, and returns their names.
func (b *Bank) delayed(delay int) []string {
	return b.each(fmt.Sprint("delay ", delay), func(c int) features.Feature {
		return b.signal(features.Filter{Channel: c, Delay: delay})
	})
}
