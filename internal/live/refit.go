package live

import (
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
)

// A stream refits once a target's labels have grown by one part in refitParts, or by mostPending. All of
// its refits then cost a fixed multiple of the last. It keeps keptLabels, or as many as it began with.
const refitParts = 16

const mostPending, keptLabels = 2048, 1024

// A schedule says when a stream refits, and counts what it has done.
type schedule struct {
	fitted      int64 // the number of the first row since the last refit
	most        int   // labels that a fit keeps
	pending     []int // labels, for each target
	retractions int

	refits, tunings, strays int64
}

func newSchedule(c model.Content, fitted int64) schedule {
	s := schedule{fitted: fitted, most: keptLabels, pending: make([]int, len(c.Summary.Targets))}
	for _, e := range c.Ensembles {
		s.most = max(s.most, e.Store.Set().Len())
	}
	return s
}

func (s *schedule) count(sample model.Sample, change int) {
	if sample.Retracts {
		s.retractions += change
	} else {
		s.pending[sample.Target] += change
	}
}

// refits reports whether a stream fits the model again. A model that trains on every row would grow without bound.
func refits(c model.Content) bool { return !c.Ensembles[0].Estimator.Blanks }

func (s *Stream) isRefitDue() bool {
	for t, pending := range s.schedule.pending {
		if pending > 0 && pending >= min(mostPending, int(s.fit.predictors[s.fit.targets[t].ensemble].Store.Totals().Labels)/refitParts) {
			return true
		}
	}
	return s.schedule.retractions > 0
}

// refitIfDue fits the model again with the pending labels. If that fails the earlier fit stays, and an event says so.
func (s *Stream) refitIfDue() error {
	if !s.isRefitDue() || !refits(s.content) {
		return nil
	}
	before := s.standing()
	widened := s.widen(before.Plan)
	if widened != nil {
		s.dropCursors()
	}
	after, failure := s.absorb(before, s.pending(before.Plan))
	if err := s.ctx.Err(); err != nil {
		return err
	}
	for _, l := range s.lanes {
		s.close(l, len(l.pending))
	}
	clear(s.schedule.pending)
	s.schedule.retractions, s.schedule.fitted = 0, s.journal.next()
	last := s.journal.Place(s.journal.Len() - 1)
	if failure == nil {
		failure = s.renew(after)
	}
	if failure != nil {
		s.dropCursors()
		s.report(last, note.New(note.NotRefitted, "The latest labels could not be fitted, so the earlier fit stays: {cause}.", failure))
		return nil
	}
	s.schedule.refits++
	for _, n := range slices.Concat(widened, after.Summary.Notes) {
		if n.Kind == note.Retuned {
			s.schedule.tunings++
		}
		if n.Kind == note.Retuned || n.Kind == note.OutsideInputs {
			s.report(features.Place{Time: last.Time, Series: -1}, n)
		}
	}
	return nil
}

// standing returns a copy of the model as it stands, without its track.
func (s *Stream) standing() model.Content {
	c := s.content
	c.Plan, c.Memory = c.Plan.Clone(), c.Memory.Clone()
	c.Summary.Targets = slices.Clone(c.Summary.Targets)
	if c.Tail != nil {
		c.Tail = s.journal.tail()
	}
	return c
}

// widen moves a plan's limits where the rows since the last refit have left them for good.
func (s *Stream) widen(plan *features.Plan) note.List {
	if !s.content.Ensembles[0].Estimator.Screens {
		return nil
	}
	ranges := newRanges(plan)
	rows := int(s.journal.next()-s.schedule.fitted) + earlierRows
	latestRows(s.journal, rows, plan.Unlimited(), s.content.Memory, func(r *features.Reader, _ features.Raw) { ranges.count(r) })
	return ranges.widen()
}

// pending returns the labels since the last refit, on the log's clock. Their rows are read again under a
// plan, whose labelled ranges take them in.
func (s *Stream) pending(plan *features.Plan) (all []model.Sample) {
	again := newReplay(plan, s.replay.anchor)
	for _, l := range s.lanes {
		for _, sample := range l.pending {
			if rows := s.rowsIn(sample); rows != nil && !sample.Retracts {
				sample, _ = s.withFeatures(sample, rows, again, &l.fitCursor, again.reader.Cover)
			}
			if sample.X != nil {
				sample.X = slices.Clone(sample.X)
				sample.X[drift.TimeColumn] = s.timeOf(sample)
			}
			all = append(all, s.clocked(sample))
		}
	}
	return all
}

// absorb returns content that has been fitted on some samples too.
func (s *Stream) absorb(c model.Content, samples []model.Sample) (model.Content, error) {
	resources := s.options.Resources
	resources.Device, resources.Progress = "cpu", nil
	after, err := job.Run(s.ctx, resources, func(j *job.Job) (model.Content, error) {
		return Update{samples: samples, most: s.schedule.most}.Apply(j, c)
	})
	if err != nil {
		return c, err
	}
	for t, was := range c.Summary.Targets {
		stated := &after.Summary.Targets[t]
		stated.Unlabelled, stated.Error.Live, stated.Error.Hold = was.Unlabelled, was.Error.Live, was.Error.Hold
	}
	return after, nil
}

// renew goes on with a model that has been fitted again.
func (s *Stream) renew(c model.Content) error {
	identity, anchor, before := s.content.Plan.Identity(), s.replay.anchor, s.fit
	if c.Summary.Notes.Has(note.Retuned) {
		s.dropCursors()
	}
	c.Summary.Notes = slices.DeleteFunc(slices.Clone(c.Summary.Notes), func(n note.Note) bool { return n.Kind == note.AddedLabels || n.Kind == note.FreshMemory })
	if err := s.adopt(model.New(c), c.Memory); err != nil {
		return err
	}
	if c.Plan.Identity() != identity { // which happens only while the journal has the whole log
		anchor = anchor.Cleared(0)
		for k, leap := range s.leaps {
			s.leaps[k].Before = &features.Series{Name: leap.Before.Name, Next: leap.Before.Next, Zone: leap.Before.Zone}
		}
	}
	s.replay = newReplay(s.content.Plan, anchor)
	for _, l := range s.lanes {
		l.bank = nil
		if l.record != nil {
			l.record = new(l.record.Scaled(before.targets[l.target].Scale / s.fit.targets[l.target].Scale))
		}
		s.hold(l)
	}
	s.outgrowBook()
	return nil
}

// dropCursors makes every replay start again from the anchor. A cursor's memory holds only for the plan that made it.
func (s *Stream) dropCursors() {
	for _, l := range s.lanes {
		l.cursor, l.fitCursor = cursor{}, cursor{}
	}
}

// Refits is how many refits the stream has made since it began.
func (s *Stream) Refits() int64 { return s.schedule.refits }
