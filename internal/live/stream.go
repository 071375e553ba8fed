package live

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/labels"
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
	announced []summary.Target // when the stream began

	journal   *journal
	booked    linalg.Rows[float64] // the rows before the journal's, if they are from a [model.Book]
	replay    replay
	tolerance float64
	tied      bool    // a series may have several rows at one time
	begun     []bool  // for each series, whether its rows must follow its memory
	offset    float64 // see [Stream.onClock]
	otherRun  bool    // the rows have the log's elapsed times, and are of another run
	leaps     []model.Leap

	lanes          []*lane // for each series and target
	transit, early []model.Sample
	schedule       schedule
	watches        watches
	events         []model.Event
	reported       int                // events since the stream began
	onLabel        func(model.Sample) // if set, is told of each row's first label

	x         []float64
	estimates []estimate.Estimate
}

// NewStream returns a stream that follows the model's rows, or goes on from the options' State. The context ends its refits.
func NewStream(ctx context.Context, m *model.Model, o StreamOptions) (*Stream, error) {
	if o.History < 0 || o.Tolerance < 0 {
		return nil, note.Fail(note.BadOption, "a stream's History and Tolerance cannot be negative")
	}
	return job.Run(ctx, o.Resources, func(j *job.Job) (*Stream, error) {
		if j.Accelerated() {
			return nil, note.Fail(note.BadOption, "a stream predicts one row at a time, so {@Device=cuda} cannot apply")
		}
		s := &Stream{ctx: ctx, options: o, origin: fingerprint(m.Content())}
		if o.State != nil && o.State.Learned != nil && o.State.Origin == s.origin {
			m = model.New(*o.State.Learned)
			o.State = nil
		}
		return s, s.start(j, m, o.Options)
	})
}

// fingerprint tells a model from its updates.
func fingerprint(c model.Content) float64 { return coefficientSum(c) + float64(c.Summary.Rows) }

func coefficientSum(c model.Content) (sum float64) {
	for _, e := range c.Ensembles {
		for i, coefficient := range e.Leader().Coefficients.Data {
			sum += math.Abs(coefficient) / float64(i+1)
		}
	}
	return sum
}

func (s *Stream) start(j *job.Job, m *model.Model, o estimate.Options) error {
	c := m.Content()
	track := c.Track
	if track != nil {
		o.State, o.Continues = nil, true
	}
	run, err := estimate.Start(j, m, &c.Schema, estimate.Options{Continues: o.Continues, State: o.State, Level: o.Level, ValuesOnly: o.ValuesOnly, Spec: o.Spec})
	if err != nil {
		return err
	}
	s.layout, s.level, s.announced = run, cmp.Or(o.Level, c.Level), c.Summary.Targets
	s.tolerance = cmp.Or(float64(cmp.Or(s.options.Tolerance, c.Schema.Sampling.Tolerance))/c.Plan.Step, usualTolerance)
	s.tied = c.Plan.Independent || labels.HasTies(c.Tail)
	s.estimates = make([]estimate.Estimate, len(c.Summary.Targets))
	s.journal = newJournal(c, s.options.History)
	s.rows = newRowReader(c)
	if err := s.adopt(m, run.Decoder.Memory); err != nil {
		return err
	}
	if track != nil {
		return s.resume(track)
	}
	s.begin(m.Content())
	if o.State == nil {
		return nil
	}
	return s.inherit(o.State.Book)
}

// adopt makes a model the stream's, with a memory that becomes its own.
func (s *Stream) adopt(m *model.Model, memory *features.Memory) error {
	c := m.Content()
	c.Plan, c.Memory, c.Track = c.Plan.Clone(), memory, nil
	c.Summary.Targets = slices.Clone(c.Summary.Targets)
	f, err := newFit(m, c.Level != 0)
	if err != nil {
		return err
	}
	if err := s.rows.bind(c, cmp.Or(s.rows.schema, &s.rows.own), s.options.Exclude); err != nil {
		return err
	}
	s.content, s.fit, s.x = c, f, make([]float64, c.Plan.Width())
	s.follower = newFollower(c, s.rows.Reader, s.journal)
	return nil
}

// begin starts from a model that no stream has saved.
func (s *Stream) begin(c model.Content) {
	if s.isAhead(c.Memory) { // the rows in between are unknown, so the tail does not lead up to the next
		c.Tail = nil
	}
	anchor := s.content.Memory.Clone()
	if c.Tail != nil {
		anchor = anchor.Cleared(0)
	}
	s.replay = newReplay(s.content.Plan, anchor)
	from := max(0, c.Tail.Len()-s.journal.most)
	s.journal.reserve(c.Tail.Len() - from)
	for i := from; i < c.Tail.Len(); i++ {
		s.journal.add(new(c.Tail.At(i)))
	}
	s.journal.cut = c.Tail == nil || c.Tail.Cut || from > 0
	s.schedule = newSchedule(c, s.journal.next())
	for _, series := range c.Memory.Series {
		s.offset = max(s.offset, 2*series.Next)
	}
	s.begun = slices.Repeat([]bool{s.options.Follows}, len(anchor.Series))
	latestRows(s.journal, watchMemory, s.content.Plan, anchor, func(r *features.Reader, raw features.Raw) {
		s.watches.see(r, raw.Place, func(note.Note) {})
	})
}

// isAhead reports whether a state has taken the stream past the end of its model's log.
func (s *Stream) isAhead(log *features.Memory) bool {
	for i, series := range log.Series {
		if own := s.content.Memory.Series[i]; own.Started && own.Next > series.Next {
			return true
		}
	}
	return len(s.content.Memory.Series) > len(log.Series)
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

// answer returns the estimates for the last row, and enters them in the journal.
func (s *Stream) answer() ([]estimate.Estimate, error) {
	estimates, err := s.estimate()
	for t, e := range estimates {
		entry := s.journal.entry(s.journal.Len()-1, t)
		entry.set(e, s.lane(t, s.rows.raw.Series).held)
		entry[unknownCell] = s.fit.unknownVariance(t, s.reader.Unknown())
		entry[leaptCell] = s.leapt(s.rows.raw.Place, t)
	}
	return estimates, err
}

// estimate returns each target's for the row that the reader is on.
func (s *Stream) estimate() ([]estimate.Estimate, error) {
	place, unknown := s.rows.raw.Place, s.reader.Unknown()
	s.reader.Features(s.x)
	for k, p := range s.fit.predictors {
		adapts := false
		for t, target := range s.fit.targets {
			if l := s.lane(t, place.Series); target.ensemble == k && l.adapts() {
				adapts = true
				s.bankOf(l) // which uses the fit's results
			}
		}
		for i, result := range s.fit.evaluate(k, s.x, s.rows.flags, unknown, s.level, !adapts) {
			t := s.content.Index(p.Targets[i].Name)
			l := s.lane(t, place.Series)
			s.estimates[t] = s.corrected(l, result, place, s.fit.unknownVariance(t, unknown))
			if !(math.Abs(s.estimates[t].Value) < math.MaxFloat64) {
				return nil, Refusal{estimate.ErrOverflow, note.MalformedRows}
			}
		}
	}
	return s.estimates, nil
}

// leapt returns how long ago an input that bears on a target last leapt, in the series of the row that the reader is on.
func (s *Stream) leapt(place features.Place, target int) (steps float64) {
	const leastShare = 0.05 // of the target's importance
	for j, w := range s.watches.of(place.Series, s.journal.inputs) {
		matters := func(input summary.Input) bool {
			return input.Name == s.content.Plan.Inputs[j].Name && input.Importance >= leastShare
		}
		if w.leap.since > 0 && (steps == 0 || w.leap.since < steps) && slices.ContainsFunc(s.content.Summary.Targets[target].Inputs, matters) {
			steps = w.leap.since
		}
	}
	return steps
}

// corrected returns the estimate that a lane makes of the fit's result.
func (s *Stream) corrected(l *lane, result model.Result, place features.Place, unknown float64) estimate.Estimate {
	e, d, target := estimate.Of(result, 0), result.Distributions[0], s.fit.targets[l.target]
	if l.adapts() {
		point := target.pointOf(s.onClock(place.Time), result, unknown)
		point.Leapt = s.leapt(place, l.target)
		mean, spread := l.bank.At(point)
		e.Correction = target.Value(mean) - e.Value
		e.Value = target.Value(mean)
		if d.Target != nil {
			d.Mean, d.Spread = target.Held(mean), spread*d.Spread/math.Sqrt(max(result.Variance[0], math.SmallestNonzeroFloat64))
			e.Low, e.High = d.Interval(s.level)
		}
	}
	if limits := s.layout.Limits[l.target]; limits != nil {
		e.OffSpec = d.Outside(*limits)
	}
	if s.options.ValuesOnly {
		e.Low, e.High, e.Status = math.NaN(), math.NaN(), ""
	}
	return e
}
