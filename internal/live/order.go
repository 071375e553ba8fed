package live

import (
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// sameTime is how many steps two times may differ by rounding.
const sameTime = 1e-6

// The rules for a mistyped time. These were set by judgement.
const (
	// A gap of leapSteps is a leap. If one of the next fewRows falls back into its first half, the rows
	// since the leap were mistyped. After a leap of nearly a year that holds for any number of rows.
	leapSteps, fewRows = 8, 3
	// mostSeries bounds the memory that rows with ever new groups can take.
	mostSeries = 1 << 16
)

// A Refusal is the error of a row that a stream does not take. Its Reason is the kind of note that counts such rows.
type Refusal struct {
	error
	Reason note.Kind
}

func (r Refusal) Unwrap() error { return r.error }

func refuse(reason note.Kind, template string, values ...any) error {
	return Refusal{note.Fail(note.BadData, template, values...), reason}
}

// end returns the time of a series' last row, which the next must follow, or −∞.
func (s *Stream) end(series int) float64 {
	if series < 0 || series >= len(s.begun) || !s.begun[series] {
		return math.Inf(-1)
	}
	return s.reader.Memory.Series[series].End()
}

// refusal returns the [Refusal] of a batch's row, which is at a place, or nil.
func (s *Stream) refusal(place features.Place, b *table.Batch, i int) error {
	plan, end := s.content.Plan, s.end(place.Series)
	switch {
	case place.Series < 0 && len(s.reader.Memory.Series) >= mostSeries:
		return refuse(note.MalformedRows, "the row's group is new, and a stream keeps at most {most}", mostSeries)
	case !s.rows.isTimed(b) || plan.Independent:
	case s.isFarAhead(place, b.Time[i]):
		return refuse(note.StrayRows, "the time, {time}, is far in the future; check its year", wallOf(b, i))
	case place.Time > end+sameTime || s.leapOver(place) >= 0:
	case place.Time < end-sameTime:
		return refuse(note.LateRows, "the time runs backwards, to {time}; a stream's rows must be in time order", wallOf(b, i))
	case !s.tied || s.recall(place, b, i) >= 0:
		return refuse(note.RepeatedRows, "there has been a row at {time} already", wallOf(b, i))
	}
	return nil
}

func wallOf(b *table.Batch, i int) string { return time.Unix(0, b.Wall(i)).UTC().Format(time.DateTime) }

// isFarAhead reports a leap to a time whose year must be mistyped.
func (s *Stream) isFarAhead(place features.Place, unixNano int64) bool {
	plan, end := s.content.Plan, s.reader.Memory.Series[max(0, place.Series)].End()
	return plan.Calendar && place.Time-end >= leapSteps && timeparse.IsFarAhead(unixNano, plan.Origin+int64(end*plan.Step))
}

// recall returns the place in the journal of a row that has come before, or −1.
func (s *Stream) recall(place features.Place, b *table.Batch, i int) int {
	for k := range s.rowsOf(place, 0) {
		if slices.Compare(s.journal.raw(k).Inputs, s.rows.inputs(b, i)) == 0 {
			return k
		}
	}
	return -1
}

func (s *Stream) isUndoable(leap model.Leap) bool {
	return leap.Rows <= fewRows || (leap.To-leap.From)*s.content.Plan.Step >= float64(timeparse.NearlyYear)
}

// leapOver returns the leap that a row at some place shows to be a mistake, or −1.
func (s *Stream) leapOver(place features.Place) int {
	return slices.IndexFunc(s.leaps, func(leap model.Leap) bool {
		return leap.Series == place.Series && place.Time > leap.From+sameTime && place.Time < (leap.From+leap.To)/2
	})
}

// noteLeap keeps what it takes to undo the row that is about to enter, if it comes after a gap.
func (s *Stream) noteLeap(place features.Place) {
	if place.Series < 0 || s.content.Plan.Independent {
		return
	}
	for k := range s.leaps {
		if s.leaps[k].Series == place.Series {
			s.leaps[k].Rows++
		}
	}
	s.leaps = slices.DeleteFunc(s.leaps, func(leap model.Leap) bool { return !s.isUndoable(leap) })
	series := s.reader.Memory.Series[place.Series]
	if from := series.End(); place.Time-from >= leapSteps && s.journal.most > 1 {
		const mostLeaps = 256
		leap := model.Leap{Series: place.Series, From: from, To: place.Time, Row: s.journal.next(), Rows: 1, Before: cloneSeries(series)}
		s.leaps = append(s.leaps[max(0, len(s.leaps)-mostLeaps):], leap)
	}
}

// undoLeap takes back the rows that one at some place shows to be mistyped, with their labels.
func (s *Stream) undoLeap(place features.Place) {
	k := s.leapOver(place)
	if k < 0 {
		return
	}
	leap := s.leaps[k]
	s.leaps = slices.DeleteFunc(s.leaps, func(later model.Leap) bool { return later.Series == leap.Series && later.Row >= leap.Row })
	s.reader.Memory.Series[leap.Series] = leap.Before
	s.journal.void(leap.Series, leap.Row)
	isVoid := func(sample model.Sample) bool { return sample.Series == leap.Series && sample.Row >= leap.Row }
	s.transit = slices.DeleteFunc(s.transit, isVoid)
	for t := range s.estimates {
		l := s.lane(t, leap.Series)
		for k := len(l.pending) - 1; k >= 0; k-- {
			if isVoid(l.pending[k]) {
				s.remove(l, k)
			}
		}
		l.cursor, l.fitCursor, l.bank = cursor{}, cursor{}, nil
		s.hold(l)
	}
	s.count(-int64(leap.Rows))
	s.schedule.strays += int64(leap.Rows)
	s.report(place, note.New(note.StrayRows, "Took back {count:row} from {time} on, since the next ones are earlier; check the clock.", leap.Rows, s.moment(leap.To)))
}
