package live

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/adapt"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/note"
)

// Summary returns the model's summary as it stands. It lasts until the stream is next used.
func (s *Stream) Summary() summary.Summary { return s.content.Summary }

// Content returns a copy of the model as it stands, with a track from which another stream goes on as this one would.
func (s *Stream) Content() model.Content {
	c := s.standing()
	t := &model.Track{
		Rows: s.journal.saved(), First: s.journal.first, Anchor: s.replay.anchor.Clone(), Cut: s.journal.cut,
		Fitted: s.schedule.fitted, Offset: s.offset, OtherRun: s.otherRun, Most: s.schedule.most,
		Transit: slices.Concat(s.transit, s.early), Events: s.Events(), Booked: s.booked,
	}
	for _, leap := range s.leaps {
		leap.Before = cloneSeries(leap.Before)
		t.Leaps = append(t.Leaps, leap)
	}
	for _, l := range s.lanes {
		t.Pending = append(t.Pending, l.pending...)
		if l.record != nil {
			t.Records.Append(append([]float64{float64(l.target), float64(l.series)}, l.record.Numbers()...))
		}
		for _, m := range l.inherited {
			t.Misses.Append([]float64{float64(l.target), float64(l.series), m.time, m.base, m.value})
		}
	}
	for series, own := range s.watches {
		for input := range own {
			row := []float64{float64(series), float64(input)}
			for _, cell := range own[input].cells() {
				row = append(row, *cell)
			}
			t.Watches.Append(row)
		}
	}
	c.Track = t
	return c
}

// State returns a copy of all that the stream has learned.
func (s *Stream) State() model.State {
	c := s.Content()
	state := model.StateOf(c.Plan, c.Memory.Clone())
	state.Origin, state.Learned = s.origin, &c
	return state
}

var errTrack = note.Fail(note.BadFile, "what the model has saved of a stream does not fit it; restore the file from a copy")

// keyCells is how many cells at the start of a saved record or watch say whose it is.
const keyCells = 2

// resume takes up a saved track.
func (s *Stream) resume(t *model.Track) error {
	if !s.fits(t) {
		return errTrack
	}
	s.replay = newReplay(s.content.Plan, t.Anchor.Clone())
	s.begun = slices.Repeat([]bool{true}, len(t.Anchor.Series))
	s.journal.first, s.journal.cut = t.First, t.Cut
	s.journal.reserve(t.Rows.Count)
	for i := range t.Rows.Count {
		s.replay.makeRoom(s.journal)
		copy(s.journal.push(t.Rows.Row(i)[timeCell]), t.Rows.Row(i))
	}
	s.schedule = newSchedule(s.content, t.Fitted)
	s.schedule.most = t.Most
	s.offset, s.otherRun = t.Offset, t.OtherRun
	s.events = slices.Clone(t.Events)
	for _, leap := range t.Leaps {
		leap.Before = cloneSeries(leap.Before)
		s.leaps = append(s.leaps, leap)
	}
	for _, sample := range t.Transit {
		if sample.Row < 0 {
			s.early = append(s.early, sample)
		} else {
			s.transit = append(s.transit, sample)
		}
	}
	for _, sample := range t.Pending {
		l := s.lane(sample.Target, sample.Series)
		l.pending = append(l.pending, sample)
		s.schedule.count(sample, 1)
	}
	for _, l := range s.lanes {
		s.hold(l)
	}
	for i := range t.Records.Count {
		row := t.Records.Row(i)
		l := s.lane(int(row[0]), int(row[1]))
		record, ok := adapt.RecordOf(row[keyCells:])
		if !ok { // it was saved by a release with other filters
			record = *s.fit.targets[l.target].firstRecord()
		}
		l.record = &record
	}
	s.booked = t.Booked
	for i := range t.Misses.Count {
		row := t.Misses.Row(i)
		s.lane(int(row[0]), int(row[1])).keep(miss{row[2], row[3], row[4]})
	}
	for i := range t.Watches.Count {
		row := t.Watches.Row(i)
		for k, cell := range s.watches.of(int(row[0]), s.journal.inputs)[int(row[1])].cells() {
			*cell = row[keyCells+k]
		}
	}
	return nil
}

// within reports a whole number from lo up to, but not including, end.
func within(v float64, lo, end int) bool {
	return v == math.Trunc(v) && float64(lo) <= v && v < float64(end)
}

func everyRow(rows linalg.Rows[float64], holds func(row []float64) bool) bool {
	for i := range rows.Count {
		if !holds(rows.Row(i)) {
			return false
		}
	}
	return true
}

// fits reports whether a track, read from a file, belongs to the stream's model.
func (s *Stream) fits(t *model.Track) bool {
	c, series := s.content, len(s.content.Memory.Series)
	end := t.First + int64(t.Rows.Count)
	isForeign := func(sample model.Sample) bool {
		return !within(float64(sample.Target), 0, len(s.estimates)) || !c.Memory.Has(sample.Series) || sample.Row >= end
	}
	lacksFeatures := func(sample model.Sample) bool {
		return !sample.Retracts && (len(sample.X) != c.Plan.Width() || sample.Unknown != nil && len(sample.Unknown) != len(c.Plan.Features))
	}
	isForeignLeap := func(leap model.Leap) bool {
		return !c.Memory.Has(leap.Series) || (&features.Memory{Series: []*features.Series{leap.Before}}).Check(c.Plan) != nil
	}
	isJournalRow := func(row []float64) bool { return len(row) == s.journal.width && within(row[seriesCell], -1, series) }
	isRecord := func(row []float64) bool { return len(row) >= keyCells && s.isLane(row[0], row[1]) }
	isWatch := func(row []float64) bool {
		return len(row) == keyCells+watchCells && within(row[0], 0, series) && within(row[1], 0, s.journal.inputs)
	}
	switch {
	case t.First < 0 || end < t.First || !everyRow(t.Rows, isJournalRow):
		return false
	case t.Anchor == nil || len(t.Anchor.Series) != series || t.Anchor.Check(c.Plan) != nil:
		return false
	case !everyRow(t.Records, isRecord) || !everyRow(t.Watches, isWatch):
		return false
	case !everyRow(t.Booked, s.isBooked) || !everyRow(t.Misses, s.isSavedMiss):
		return false
	case slices.ContainsFunc(slices.Concat(t.Pending, t.Transit), isForeign) || slices.ContainsFunc(t.Pending, lacksFeatures):
		return false
	}
	return !slices.ContainsFunc(t.Leaps, isForeignLeap)
}
