package live

import (
	"fmt"
	"maps"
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

// asideNotes says why rows were set aside.
var asideNotes = map[note.Kind]string{
	note.SeenRows:      "The model had seen {count:row} already (first at {place}), so only new labels among them count.",
	note.LateRows:      "Set aside: {count:row} that came after later ones (first at {place}).",
	note.RepeatedRows:  "Set aside: {count:row} at the time of the one before (first at {place}).",
	note.StrayRows:     "Set aside: {count:row} dated far in the future (first at {place}).",
	note.MalformedRows: "Set aside: {count:row} that the model cannot take (first at {place}).",
}

func (t *tracker) result(onData note.List) *Tracking {
	r := &Tracking{Rows: t.given, Refits: t.schedule.refits, Tunings: t.schedule.tunings, Backtest: !t.options.Live, Level: t.level, Events: t.Events()}
	r.Zones = t.zones
	r.Events = r.Events[max(0, len(r.Events)-t.reported):]
	r.Notes = onData.With(t.notes...)
	for _, n := range onData {
		if count, _ := n.Fields["count"].(float64); n.Kind == note.MalformedRows {
			r.SetAside += int64(count)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(t.aside)) {
		r.Notes.Add(kind, asideNotes[kind], t.aside[kind].rows, t.aside[kind].first)
		if kind != note.SeenRows {
			r.SetAside += t.aside[kind].rows
		}
	}
	if t.schedule.strays > 0 {
		r.SetAside += t.schedule.strays
		r.Notes.Add(note.StrayRows, "Set aside: {count:row} whose time was ahead of those that followed.", t.schedule.strays)
	}
	if t.columns.Lacking != nil && t.options.Labels == nil && t.options.Late == nil {
		r.Notes.Add(note.NoLabels, "The rows have no labels: {cause}.", t.columns.Lacking)
	}
	if !refits(t.content) {
		r.Notes.Add(note.NotRefitted, "The method {method} trains on every row, so labels only correct its drift; an update fits it on them.", t.content.Ensembles[0].Estimator.Name)
	}
	r.Notes = r.Notes.With(t.reader.Notes(t.content.Plan)...)
	r.Warnings = r.Notes.Spell(note.InGo)
	for target := range t.books {
		r.Targets = append(r.Targets, t.books[target].tracked(t.announced[target]))
	}
	return r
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
	if r.Backtest { // a live run has told of each event at the time
		lines = append(lines, eventLines(r.Events)...)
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

func eventLines(events []model.Event) (lines []string) {
	const mostShown = 8
	hidden := max(0, len(events)-mostShown)
	if hidden > 0 {
		lines = append(lines, fmt.Sprintf("… %s; the summary's JSON has them", phrase.Counted(int64(hidden), "earlier event")))
	}
	for _, event := range events[hidden:] {
		lines = append(lines, event.String())
	}
	return lines
}
