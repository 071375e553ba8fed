package modelfile

import (
	"time"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
)

type turnaroundFile struct {
	Duration time.Duration `json:"nanoseconds,omitempty"`
	Rows     int           `json:"rows,omitempty"`
}

type trackFile struct {
	First    int64        `json:"first"`
	Anchor   *memoryFile  `json:"anchor"`
	Cut      bool         `json:"cut"`
	Fitted   int64        `json:"fitted"`
	Offset   float64      `json:"offset"`
	OtherRun bool         `json:"other_run,omitempty"`
	Most     int          `json:"most_labels"`
	Pending  []sampleFile `json:"pending,omitempty"`
	Transit  []sampleFile `json:"transit,omitempty"`
	Leaps    []leapFile   `json:"leaps,omitempty"`
	Events   []eventFile  `json:"events,omitempty"`

	rows, records, watches, booked, misses rows
}

type sampleFile struct {
	Target   int            `json:"target"`
	Series   int            `json:"series"`
	Row      int64          `json:"row"`
	From     float64        `json:"from"`
	To       float64        `json:"to"`
	Value    float64        `json:"value"`
	Side     labels.Side    `json:"side,omitempty"`
	Weight   float64        `json:"weight,omitempty"`
	Retracts bool           `json:"retracts,omitempty"`
	Wait     int            `json:"wait,omitempty"`
	Due      float64        `json:"due,omitempty"`
	X        []float64      `json:"features,omitempty"`
	Unknown  []float64      `json:"unknown,omitempty"`
	Flags    features.Flags `json:"flags,omitempty"`
	Tested   bool           `json:"tested,omitempty"`
	Inside   bool           `json:"inside,omitempty"`
}

type leapFile struct {
	Series int        `json:"series"`
	From   float64    `json:"from"`
	To     float64    `json:"to"`
	Row    int64      `json:"row"`
	Rows   int        `json:"rows"`
	Before memoryFile `json:"before"` // of that one series
}

type eventFile struct {
	At    float64  `json:"at"`
	When  string   `json:"when"`
	Group string   `json:"group,omitempty"`
	Note  noteFile `json:"note"`
}

func (t *trackFile) arrays(v visitor) {
	if t == nil {
		return
	}
	t.Anchor.arrays(v.within("anchor"))
	v.matrix("rows", &t.rows)
	v.matrix("records", &t.records)
	v.matrix("watches", &t.watches)
	v.matrix("booked", &t.booked)
	v.matrix("misses", &t.misses)
	for i := range t.Leaps {
		t.Leaps[i].Before.arrays(v.item("leaps", i))
	}
}

func saveTrack(t model.Track) trackFile {
	sample := func(s model.Sample) sampleFile { return sampleFile(s) }
	leap := func(l model.Leap) leapFile {
		return leapFile{l.Series, l.From, l.To, l.Row, l.Rows, memoryFile{[]seriesFile{saveSeries(l.Before)}}}
	}
	event := func(e model.Event) eventFile { return eventFile{e.At, e.When, e.Group, saveNote(e.Note)} }
	return trackFile{
		t.First, optional(t.Anchor, saveMemory), t.Cut, t.Fitted, t.Offset, t.OtherRun, t.Most,
		each(t.Pending, sample), each(t.Transit, sample), each(t.Leaps, leap), each(t.Events, event), t.Rows, t.Records, t.Watches, t.Booked, t.Misses,
	}
}

func (t trackFile) load() model.Track {
	sample := func(s sampleFile) model.Sample { return model.Sample(s) }
	event := func(e eventFile) model.Event {
		return model.Event{At: e.At, When: e.When, Group: e.Group, Note: e.Note.load(), Text: e.Note.load().String()}
	}
	return model.Track{
		Rows: t.rows, First: t.First, Anchor: optional(t.Anchor, memoryFile.load), Cut: t.Cut, Fitted: t.Fitted, Offset: t.Offset,
		OtherRun: t.OtherRun, Most: t.Most, Booked: t.booked, Misses: t.misses,
		Pending: each(t.Pending, sample), Transit: each(t.Transit, sample), Records: t.records, Watches: t.watches,
		Leaps: each(t.Leaps, leapFile.load), Events: each(t.Events, event),
	}
}

func (l leapFile) load() model.Leap {
	leap := model.Leap{Series: l.Series, From: l.From, To: l.To, Row: l.Row, Rows: l.Rows, Before: new(features.Series)}
	for _, series := range l.Before.Series {
		leap.Before = series.load()
	}
	return leap
}
