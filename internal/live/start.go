package live

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
)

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

// coefficientSum is a cheap hash of a fit. Saved states hold it, so it must not change.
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

// begin starts from a model that no stream has saved. Its tail becomes the journal's first rows.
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
		s.offset = max(s.offset, 2*series.Next) // so far after the log that its drift says little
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
