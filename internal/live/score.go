package live

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/note"
)

// A Tracking says how a run of [Track] went. Warnings are the sentences of the Notes.
type Tracking struct {
	Backtest bool          `json:"backtest"`
	Rows     int64         `json:"rows"`
	SetAside int64         `json:"set_aside"`
	Refits   int64         `json:"refits"`
	Tunings  int64         `json:"tunings"` // among the refits
	Level    float64       `json:"level,omitempty"`
	Targets  []Tracked     `json:"targets"`
	Events   []model.Event `json:"events"` // the latest
	Warnings []string      `json:"warnings"`
	Notes    note.List     `json:"notes,omitempty"`
	// Zones has the first row's time and that of each change of the clocks, in their zones. It is nil if the log names none.
	Zones []time.Time `json:"-"`
}

// Tracked is one target's part of a [Tracking]. Each label is compared with what was said of its row before it was known.
type Tracked struct {
	Name     string        `json:"name"`
	Labelled int64         `json:"labelled"`
	Error    TrackedErrors `json:"error"`
	Coverage *float64      `json:"coverage"` // the share of labels inside their intervals
	Expected *float64      `json:"expected"` // the live error that the fit announced
	// Rows and Checks are an even sample of the estimates and of the labels, to be drawn.
	Rows   []estimate.Point `json:"-"`
	Checks []Check          `json:"-"`
}

// TrackedErrors are root mean square errors in the target's units. Each is nil where it is not known.
type TrackedErrors struct {
	Live   *float64 `json:"live"`
	Frozen *float64 `json:"frozen"` // of the model without any new label
	Hold   *float64 `json:"hold"`   // of the last lab value that was known
}

// A Check is a label with its estimate, and with what the Frozen model and the last lab value said. Those may be NaN.
type Check struct {
	estimate.Point
	Frozen, Hold float64
}

// A scorebook keeps one target's score in bounded memory.
type scorebook struct {
	live, frozen, hold rootMeanSquare
	intervals, inside  float64
	rows               sampler[estimate.Point]
	checks             sampler[Check]
}

// A rootMeanSquare is kept as such, so that no size overflows or vanishes.
type rootMeanSquare struct{ count, value float64 }

// add passes over NaN.
func (r *rootMeanSquare) add(miss float64) {
	if !math.IsNaN(miss) {
		r.count++
		r.value = math.Hypot(math.Sqrt(1-1/r.count)*r.value, miss/math.Sqrt(r.count))
	}
}

func (r *rootMeanSquare) result() *float64 {
	if r.count == 0 {
		return nil
	}
	return new(min(r.value, math.MaxFloat64))
}

// A sampler keeps every so many of its items, and doubles that stride when it has too many.
type sampler[T any] struct {
	items        []T
	seen, stride int64
}

func (s *sampler[T]) add(item func() T) {
	const most = 4096
	s.stride = max(1, s.stride)
	if s.seen%s.stride == 0 && len(s.items) == most {
		for i := range most / 2 {
			s.items[i] = s.items[2*i]
		}
		s.items, s.stride = s.items[:most/2], 2*s.stride
	}
	if s.seen%s.stride == 0 {
		s.items = append(s.items, item())
	}
	s.seen++
}

func (b *scorebook) add(check Check) {
	b.live.add(check.Label - check.Value)
	b.frozen.add(check.Label - check.Frozen)
	b.hold.add(check.Label - check.Hold)
	if !math.IsNaN(check.Low) {
		b.intervals++
	}
	if check.Low <= check.Label && check.Label <= check.High {
		b.inside++
	}
	b.checks.add(func() Check { return check })
}

func (b *scorebook) tracked(stated summary.Target) Tracked {
	t := Tracked{
		Name: stated.Name, Labelled: int64(b.live.count), Expected: stated.Error.Live, Rows: b.rows.items, Checks: b.checks.items,
		Error: TrackedErrors{b.live.result(), b.frozen.result(), b.hold.result()},
	}
	if b.intervals > 0 {
		t.Coverage = new(b.inside / b.intervals)
	}
	return t
}

func (s *Stream) point(place features.Place, label float64, e estimate.Estimate) estimate.Point {
	return estimate.Point{At: s.at(place.Time), Group: s.reader.Memory.Series[place.Series].Name, Label: label, Estimate: e}
}

// check compares a located sample with what was said of its rows. A composite has their mean, without an
// interval, and a bound is missed only by what lies beyond it.
func (s *Stream) check(sample model.Sample) Check {
	rows := s.rowsIn(sample)
	last := s.journal.entry(rows[len(rows)-1], sample.Target)
	check := Check{Point: s.point(features.Place{Time: sample.To, Series: sample.Series}, sample.Value, last.estimate())}
	if len(rows) > 1 {
		check.Low, check.High = math.NaN(), math.NaN()
	}
	mean := func(cell int) (sum float64) {
		for _, i := range rows {
			sum += s.journal.entry(i, sample.Target)[cell] / float64(len(rows))
		}
		return sum
	}
	check.Value, check.Frozen, check.Hold = mean(valueCell), mean(frozenCell), mean(heldCell)
	check.Label = sample.Side.Nearest(sample.Value, check.Value)
	return check
}

func (t *tracker) score(sample model.Sample) {
	if check := t.check(sample); sample.To >= t.scored && !math.IsNaN(check.Value) {
		t.books[sample.Target].add(check)
	}
}

// noteZone keeps the zone in which [Stream.at] gives the row that has just entered, if the clocks have changed.
func (t *tracker) noteZone(place features.Place) {
	const mostZones = 100 // half a century of summer times
	if !t.content.Schema.Zoned || len(t.zones) == mostZones {
		return
	}
	offset := int(t.reader.Memory.Series[0].Zone / float64(time.Second))
	if len(t.zones) > 0 {
		if _, last := t.zones[len(t.zones)-1].Zone(); last == offset {
			return
		}
	}
	instant := int64(math.Round(t.at(place.Time))) - int64(offset)
	t.zones = append(t.zones, time.Unix(instant, 0).In(time.FixedZone("", offset)))
}

// String gives the result in plain words.
func (r Tracking) String() string {
	const mostEvents = 8
	first := fmt.Sprintf("%s, %s, %d of them tuned", phrase.Counted(r.Rows, "row"), phrase.Counted(r.Refits, "refit"), r.Tunings)
	if r.Backtest {
		first = "Backtest: " + first
	}
	lines := []string{first}
	for _, t := range r.Targets {
		lines = slices.Concat(lines, []string{""}, t.lines(r.Level))
	}
	if len(r.Events)+len(r.Warnings) > 0 {
		lines = append(lines, "")
	}
	if hidden := len(r.Events) - mostEvents; hidden > 0 && r.Backtest {
		lines = append(lines, fmt.Sprintf("… %s; the summary's JSON has them", phrase.Counted(int64(hidden), "earlier event")))
	}
	for i := max(0, len(r.Events)-mostEvents); i < len(r.Events) && r.Backtest; i++ { // a live run has told of each at the time
		lines = append(lines, r.Events[i].String())
	}
	for _, warning := range r.Warnings {
		lines = append(lines, "Note: "+warning)
	}
	return summary.Lines(lines)
}

func (t Tracked) lines(level float64) []string {
	if t.Error.Live == nil {
		return []string{t.Name + ": no lab value to compare with"}
	}
	lines := []string{
		fmt.Sprintf("%s: %s, each compared with what was said before it was known", t.Name, phrase.Counted(t.Labelled, "lab value")),
		"  Typical error (RMSE): " + phrase.Figure(*t.Error.Live),
	}
	if t.Expected != nil {
		lines[1] += ", where the fit announced " + phrase.Figure(*t.Expected)
	}
	if t.Error.Frozen != nil {
		lines = append(lines, "  Without learning from new lab values: "+phrase.Figure(*t.Error.Frozen))
	}
	if t.Error.Hold != nil {
		lines = append(lines, "  Repeating the last lab value: "+phrase.Figure(*t.Error.Hold))
	}
	if t.Coverage != nil {
		lines = append(lines, fmt.Sprintf("  The %s intervals held %s of them", phrase.Percent(level), phrase.Percent(*t.Coverage)))
	}
	return lines
}
