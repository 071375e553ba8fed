package live

import (
	"context"
	"time"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// StreamOptions are those of the root package, which describes them.
type StreamOptions struct {
	estimate.Options
	Resources job.Resources
	History   int
	Tolerance time.Duration
	OnEvent   func(model.Event)
	// Follows refuses rows that the model has seen. Without it, a series' first row may start anywhere.
	Follows bool
}

// A Stream is a follower that answers each row, and learns from each label: at once by correcting the
// misses that will persist, and every few labels by fitting again. Its numbers depend only on what it
// is given, and in what order.
type Stream struct {
	follower
	ctx       context.Context
	options   StreamOptions
	origin    float64       // see [fingerprint]
	content   model.Content // whose plan, memory and counts are the stream's own, and whose tail is out of date
	fit       *fit
	rows      rowReader
	level     float64          // of the intervals that labels test
	layout    *estimate.Run    // only for its limits and its columns
	announced []summary.Target // what the model said of itself when the stream began

	journal   *journal
	booked    linalg.Rows[float64] // the rows before the journal's, if they are from a [model.Book]
	replay    replay
	tolerance float64      // how many steps later than its row a sample may be
	tied      bool         // a series may have several rows at one time
	begun     []bool       // for each series, whether its rows must follow its memory
	offset    float64      // see [Stream.onClock]
	otherRun  bool         // the rows have the log's elapsed times, and are of another run
	leaps     []model.Leap // gaps in time that may still turn out to be mistyped

	lanes    []*lane        // for each series and target
	transit  []model.Sample // whose turnaround has not yet passed
	early    []model.Sample // whose rows have yet to come
	schedule schedule
	watches  watches
	events   []model.Event
	reported int                // events since the stream began
	onLabel  func(model.Sample) // if set, is told of each row's first label

	x         []float64           // room for a row's features
	estimates []estimate.Estimate // of the last row, for each target
}

// Columns describes the values of a row.
func (s *Stream) Columns() []table.Column { return s.rows.columns }

// guard turns a panic, as of a user's kernel, into an error.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = parallel.Panicked(cause)
	}
}

// Predict takes the next row, and returns an estimate for each target that lasts until the next call.
func (s *Stream) Predict(row Row) (_ []estimate.Estimate, err error) {
	defer guard(&err)
	b, err := s.rows.load(row, s.options.Continues)
	if err != nil {
		return nil, err
	}
	if err := s.use(&s.rows.own); err != nil {
		return nil, err
	}
	if err := s.enter(b, 0); err != nil {
		return nil, err
	}
	return s.answer()
}

// use makes the stream read batches of a schema.
func (s *Stream) use(schema *table.Schema) error {
	if schema == s.rows.schema {
		return nil
	}
	err := s.rows.bind(s.content, schema, s.options.Exclude)
	s.reader = s.rows.Reader
	return err
}

// enter takes a batch's row into the memory, after the labels that are known by then. One that it refuses changes nothing.
func (s *Stream) enter(b *table.Batch, i int) error {
	place := s.rows.peek(b, i)
	if err := s.refusal(place, b, i); err != nil {
		return err
	}
	s.undoLeap(place)
	s.release(place)
	if err := s.refitIfDue(); err != nil {
		return err
	}
	s.noteLeap(place)
	restarts := s.reader.Restarts
	raw := s.rows.read(b, i)
	s.rows.flags = s.reader.Advance(raw)
	s.replay.know(s.reader.Memory)
	for len(s.begun) <= raw.Series {
		s.begun = append(s.begun, false)
	}
	s.begun[raw.Series] = true
	if s.reader.Restarts > restarts && !s.content.Plan.Independent { // the series has begun again, before the log's end
		s.journal.void(raw.Series, 0)
		s.journal.cut = true
		s.forgetBook(raw.Series)
	}
	s.otherRun = s.otherRun || s.reader.Foreign > 0
	s.replay.makeRoom(s.journal)
	s.journal.add(raw)
	s.count(1)
	if !raw.Excluded {
		s.watches.see(s.reader, raw.Place, func(n note.Note) { s.report(raw.Place, n) })
	}
	return nil
}

// count adds rows without labels to the summary.
func (s *Stream) count(rows int64) {
	s.content.Summary.Rows += rows
	for t := range s.content.Summary.Targets {
		s.content.Summary.Targets[t].Unlabelled += rows
	}
}
