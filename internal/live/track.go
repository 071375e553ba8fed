package live

import (
	"errors"
	"math"
	"time"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// TrackOptions are those of the root package, which describes them.
type TrackOptions struct {
	StreamOptions
	Turnaround *model.Turnaround
	Live       bool
	Late       table.Source
	Labels     func() (table.Source, error)
	Checkpoint func(current func() model.Content) error
}

// A tracker takes a table through a stream, and keeps the score.
type tracker struct {
	*feed
	options     TrackOptions
	frozen      *Stream // in a backtest, a stream that is given no label
	past        *Stream // in a backtest, one that answers the rows that the model has seen
	seen        seenRows
	scored      float64 // the time from which labels are scored
	books       []scorebook
	aside       map[note.Kind]*asideCount
	sheet       map[[3]float64]float64 // the value at each time, series and target, when the lab's table was last read
	started     []float64              // the end of each series before the first row
	given       int64                  // rows so far, taken or not
	lastRefused int64                  // the number among those of the last that was refused
	notes       note.List
	zones       []time.Time // see [Tracking]
}

type asideCount struct {
	rows  int64
	first string
}

// Track writes a prediction for each row of the data, and learns from each label once it is known. It returns
// how well that went, and the model with all that it has learned.
func Track(j *job.Job, m *model.Model, data table.Source, to table.Destination, o TrackOptions) (*Tracking, model.Content, error) {
	c := m.Content()
	if o.Turnaround != nil {
		c.Turnaround = *o.Turnaround
	}
	if err := CheckTurnaround(c.Turnaround, c.Plan); err != nil {
		return nil, c, err
	}
	t, err := newTracker(j, c, data, o)
	if err != nil {
		return nil, c, err
	}
	if err := t.takeLate(); err != nil {
		return nil, c, err
	}
	a := t.annotation(data.Schema())
	a.OmitBlank = o.Live
	count := j.Counting("tracking", data)
	a.Compute = func(b *table.Batch) ([]table.Cells, error) {
		count(b)
		return t.takeBatch(b)
	}
	if err := table.Annotate(j.Context(), data, to, a); err != nil {
		return nil, c, err
	}
	if err := t.readLab(); err != nil {
		return nil, c, err
	}
	if !t.seen.rewinds {
		c = t.Content()
	}
	return t.result(table.NotesOf(data)), c, nil
}

// CheckTurnaround reports a turnaround that cannot apply to a plan's rows.
func CheckTurnaround(t model.Turnaround, plan *features.Plan) error {
	switch {
	case t.Rows < 0 || t.Duration < 0 || t.Rows > 0 && t.Duration > 0:
		return note.Fail(note.BadOption, "{@Turnaround} is a duration or a number of rows, and not negative")
	case t.Duration > 0 && !plan.Timed:
		return note.Fail(note.BadOption, "the log has no times, so give {@Turnaround} as a number of rows")
	}
	return nil
}

func newTracker(j *job.Job, c model.Content, data table.Source, o TrackOptions) (t *tracker, err error) {
	t = &tracker{options: o, scored: math.Inf(-1), lastRefused: -1, aside: map[note.Kind]*asideCount{}, books: make([]scorebook, len(c.Summary.Targets))}
	starting := o.StreamOptions
	starting.Follows = c.Plan.Calendar
	if !o.Live {
		if t.seen, err = findSeen(j, c, data); err != nil {
			return nil, err
		}
		starting.Follows = !t.seen.otherRun
	}
	if t.seen.rewinds {
		if c, err = t.rewind(j, c); err != nil {
			return nil, err
		}
		starting.Continues, starting.Follows = true, false
	}
	m := model.New(c)
	s, err := NewStream(j.Context(), m, starting)
	if err != nil {
		return nil, err
	}
	if t.feed, err = s.newFeed(data.Schema()); err != nil {
		return nil, err
	}
	for _, series := range s.reader.Memory.Series {
		t.started = append(t.started, series.End())
	}
	if o.Live {
		s.onLabel = t.score
		return t, nil
	}
	if t.frozen, err = plainStream(j, c, data.Schema(), starting); err != nil || t.seen.rows == 0 {
		return t, err
	}
	starting.Continues, starting.Follows = false, false
	t.past, err = plainStream(j, c, data.Schema(), starting)
	return t, err
}

// plainStream returns a stream that only predicts, as the model's fit does.
func plainStream(j *job.Job, c model.Content, schema *table.Schema, o StreamOptions) (*Stream, error) {
	o.Continues = o.Continues || o.Follows && c.Track != nil
	o.History, o.OnEvent, c.Track = 1, nil, nil
	s, err := NewStream(j.Context(), model.New(c), o)
	if err != nil {
		return nil, err
	}
	return s, s.use(schema)
}

// takeBatch returns the output columns of a batch's rows, which are blank on those that are set aside.
func (t *tracker) takeBatch(b *table.Batch) ([]table.Cells, error) {
	if t.options.Checkpoint != nil { // all earlier rows have been written
		if err := t.options.Checkpoint(t.Content); err != nil {
			return nil, err
		}
	}
	if err := t.readLab(); err != nil {
		return nil, err
	}
	all, first := t.blankEstimates(b.Len), t.journal.next()
	for i := range b.Len {
		estimates, err := t.trackRow(b, i)
		if refusal, refused := errors.AsType[Refusal](err); refused {
			t.refused(refusal, b.Where(i))
		} else if err != nil {
			return nil, err
		}
		for target, e := range estimates {
			all[target][i] = e
		}
	}
	if !t.content.Plan.Timed && t.journal.next() > first {
		var last survey.LastRows
		last.Add(b.Slice(b.Len-int(t.journal.next()-first), b.Len))
		t.content.Hashes = t.content.Closing().After(t.schema, last)
	}
	return t.cells(all), nil
}

// refused counts a row that the stream has not taken. A live run tells of the first of several at once.
func (t *tracker) refused(refusal Refusal, where string) {
	t.setAside(refusal.Reason, where)
	if t.options.Live && t.given > t.lastRefused+1 {
		t.report(features.Place{Time: latest, Series: -1}, note.New(refusal.Reason, "Set aside: {place}: {cause}.", where, refusal))
	}
	t.lastRefused = t.given
}

func (t *tracker) setAside(reason note.Kind, where string) {
	if t.aside[reason] == nil {
		t.aside[reason] = &asideCount{first: where}
	}
	t.aside[reason].rows++
}

func (t *tracker) trackRow(b *table.Batch, i int) ([]estimate.Estimate, error) {
	t.given++
	place := t.rows.peek(b, i)
	if t.isSeen(place, b) {
		return t.takeSeen(b, i, place)
	}
	if err := t.enter(b, i); err != nil {
		return nil, err
	}
	t.noteZone(t.rows.raw.Place)
	estimates, err := t.answer()
	if err != nil {
		return nil, err
	}
	samples, err := t.lastSamples(b, i)
	if err != nil && t.options.Live {
		t.report(t.rows.raw.Place, note.New(note.LostLabels, "A lab value went unused: {cause}.", err))
	} else if err != nil {
		return nil, err
	}
	if t.frozen != nil {
		if err := t.freeze(b, i, samples != nil || t.columns.Qualifiers(b, i)&table.InSpan != 0); err != nil {
			return nil, err
		}
	}
	for _, sample := range samples {
		t.send(sample)
	}
	for target, e := range estimates {
		if place := t.rows.raw.Place; place.Time >= t.scored {
			t.books[target].rows.add(func() estimate.Point { return t.point(place, math.NaN(), e) })
		}
	}
	return estimates, nil
}

// send passes on a label of the table's own.
func (t *tracker) send(sample model.Sample) {
	switch {
	case t.options.Live:
		t.offer(sample)
	case t.seen.rewinds && sample.To < t.seen.cut: // the model still has it
	default:
		t.score(sample)
		t.dispatch(sample, t.content.Turnaround)
	}
}

// freeze takes the last row through the frozen stream too, and keeps its prediction if that is wanted.
func (t *tracker) freeze(b *table.Batch, i int, wanted bool) error {
	frozen := t.frozen
	frozen.rows.flags = frozen.reader.Advance(frozen.rows.read(b, i))
	if !wanted {
		return nil
	}
	estimates, err := frozen.estimate()
	for target, e := range estimates {
		t.journal.entry(t.journal.Len()-1, target)[frozenCell] = e.Value
	}
	return err
}

// isSeen reports a row that the model had before this run. Live input has such rows only at its start.
func (t *tracker) isSeen(place features.Place, b *table.Batch) bool {
	if !t.rows.isTimed(b) {
		return t.given <= t.seen.rows
	}
	if place.Series < 0 || place.Series >= len(t.started) || t.content.Plan.Independent {
		return false
	}
	end := t.end(place.Series)
	if end != t.started[place.Series] || t.leapOver(place) >= 0 { // the series has gone on, or its end was mistyped
		return false
	}
	isLast := place.Time <= end+sameTime && (!t.tied || t.given <= t.seen.rows)
	return place.Time < end-sameTime || isLast
}

// takeSeen takes any new label of such a row. In a backtest it answers as predict does.
func (t *tracker) takeSeen(b *table.Batch, i int, place features.Place) ([]estimate.Estimate, error) {
	t.setAside(note.SeenRows, b.Where(i))
	if t.rows.isTimed(b) && !t.tied {
		samples, _ := t.samples(b, i, place) // a bad weight was reported when the row was new
		for _, sample := range samples {
			if sample.From < sample.To {
				sample.To += usualTolerance / 2.0 // a span ends after its last row
			}
			t.takeOld(sample)
		}
	}
	if t.past == nil {
		return nil, nil
	}
	t.past.rows.flags = t.past.reader.Advance(t.past.rows.read(b, i))
	return t.past.estimate()
}
