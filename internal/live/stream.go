package live

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// StreamOptions are those of the root package, which describes them.
type StreamOptions struct {
	estimate.Options
	History   int
	Tolerance time.Duration
}

// defaultHistory is 45 days of minutes, in a megabyte or two.
const defaultHistory = 1 << 16

// A Label is the root package's, which describes it.
type Label struct {
	Target, Group string
	Time          time.Time
	Ago           int
	Value         float64
}

// A Stream is a follower that answers each row, and corrects its drift from each label.
type Stream struct {
	follower
	run       *estimate.Run
	rows      *rowReader
	book      *book
	tolerance float64
	targets   []labels.Target
	results   []model.Result
	estimates []estimate.Estimate
}

// NewStream returns a stream that follows the training log, or goes on from the options' State.
func NewStream(j *job.Job, m *model.Model, o StreamOptions) (*Stream, error) {
	if o.History < 0 || o.Tolerance < 0 {
		return nil, note.Fail(note.BadOption, "a stream's History and Tolerance cannot be negative")
	}
	c := m.Content()
	run, err := estimate.Start(j, m, &c.Schema, o.Options) // an exclusion may test a target, which then stays blank
	if err != nil {
		return nil, err
	}
	book, targets := newBook(c, cmp.Or(o.History, defaultHistory)), len(c.Summary.Targets)
	s := &Stream{
		follower: newFollower(c, run.Decoder.Reader, book), run: run, rows: newRowReader(c, run.Decoder, o.Continues), book: book,
		tolerance: cmp.Or(float64(o.Tolerance)/c.Plan.Step, usualTolerance),
		targets:   make([]labels.Target, targets), results: run.NewResults(1), estimates: make([]estimate.Estimate, targets),
	}
	for _, e := range c.Ensembles {
		for _, target := range e.Scales() {
			s.targets[c.Index(target.Name)] = target
		}
	}
	if o.State != nil {
		err = book.resume(o.State.Book, s.reader.Memory)
	}
	return s, err
}

// Columns describes the values of a row.
func (s *Stream) Columns() []table.Column { return s.rows.columns }

// Predict takes the next row, and returns an estimate for each target that lasts until the next call.
func (s *Stream) Predict(row Row) ([]estimate.Estimate, error) {
	raw, err := s.rows.read(row)
	if err != nil {
		return nil, err
	}
	restarts := s.reader.Restarts
	flags := s.reader.Advance(raw)
	if s.reader.Restarts > restarts {
		s.book.forget(raw.Series)
	}
	if err := s.run.PredictLast(s.results, flags); err != nil {
		return nil, err
	}
	recorded := s.book.record(raw.Place)
	for t := range s.targets {
		e := estimate.Of(s.results[t], 0)
		recorded[t] = math.NaN()
		if s.takes(flags) {
			recorded[t] = e.Value
		}
		s.estimates[t] = corrected(e, &s.targets[t], s.book.track(raw.Series, t).correction.At(raw.Time))
	}
	return s.estimates, nil
}

// corrected shifts an estimate by a standardised amount, within the target's bounds.
func corrected(e estimate.Estimate, target *labels.Target, by float64) estimate.Estimate {
	if by == 0 {
		return e
	}
	moved := func(v float64) float64 { return min(max(v+target.Scale*by, target.Floor), target.Ceiling) }
	return estimate.Estimate{Value: moved(e.Value), Low: moved(e.Low), High: moved(e.High), Status: e.Status, Correction: moved(e.Value) - e.Value}
}

// Label takes a lab value. One that is refused changes nothing.
func (s *Stream) Label(l Label) error {
	t := s.run.Model.Index(l.Target)
	if l.Target == "" && len(s.targets) == 1 {
		t = 0
	}
	if t < 0 {
		return note.Fail(note.BadData, "the label is of {target:quoted}, and the model predicts {targets}", l.Target, fmt.Sprintf("%q", s.run.Model.Targets()))
	}
	if math.IsNaN(s.admit(t, l.Value, 1, 0)) {
		return note.Fail(note.BadData, "{value} is far beyond every known value of {target}; check the label", l.Value, s.targets[t].Name)
	}
	sample := features.Place{Time: latest, Series: s.reader.Find(l.Group)}
	switch timed := !l.Time.IsZero(); {
	case l.Ago < 0 || timed && (l.Ago != 0 || !s.reader.Plan.Timed):
		return note.Fail(note.BadData, "give a label either a Time, if the model's log has times, or an Ago of 0 or more")
	case timed && !inNanoseconds(l.Time):
		sample.Time = nowhere
	case timed:
		sample = s.placeOf(l.Group, l.Time.UnixNano())
	}
	i := s.rowOf(sample, s.tolerance, l.Ago)
	if i < 0 {
		return note.Fail(note.BadData, "the label finds no row among the stream's last {count}; check its time and group, or raise History or Tolerance", len(s.book.places))
	}
	row := s.book.row(i)
	if math.IsNaN(row.Values[t]) {
		return note.Fail(note.BadData, "the label's row was excluded or had a stale input, so its miss says nothing of drift")
	}
	s.book.add(model.Miss{Place: row.Place, Target: t, Size: (l.Value - row.Values[t]) / s.targets[t].Scale})
	return nil
}

// State returns a copy of all that the stream has learned.
func (s *Stream) State() model.State {
	state := model.StateOf(s.reader.Plan, s.reader.Memory.Clone())
	state.Book = s.book.saved()
	return state
}
