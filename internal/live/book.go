package live

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/adapt"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
)

// A stream of 0.1.0 saved a "book": the times and predictions of its latest rows, and how far its labels had
// missed. This file lets a stream go on from such a state. A book has no inputs, so its labels can correct
// the drift but cannot join a fit.

// A miss is a label whose row the journal lacks, with the prediction without drift. Both are in the target's units.
type miss struct{ time, base, value float64 }

// The widths of saved rows.
const (
	placeCells     = 2 // a time and a series, which come before a booked row's predictions
	bookMissCells  = 4 // a time, a series, a target and the standardised miss
	trackMissCells = 5 // a target, a series and a [miss]
)

var errBook = note.Fail(note.BadFile, "the state's lab values are damaged; restore the file from a copy, or delete it to start afresh")

// inherit takes up a book, unless the model has been updated since: its misses are then those of another fit.
func (s *Stream) inherit(book *model.Book) error {
	if book == nil || book.Model != coefficientSum(s.content) {
		return nil
	}
	isMiss := func(row []float64) bool {
		return len(row) == bookMissCells && s.isLane(row[2], row[1]) && isModest(row[0]) && isModest(row[3])
	}
	if !everyRow(book.Rows, s.isBooked) || !everyRow(book.Misses, isMiss) {
		return errBook
	}
	s.booked = book.Rows
	predictions := map[features.Place][]float64{}
	for i := range book.Rows.Count {
		predictions[features.PlaceOf(book.Rows.Row(i))] = book.Rows.Row(i)[placeCells:]
	}
	for i := range book.Misses.Count {
		row := book.Misses.Row(i)
		place, t := features.PlaceOf(row), int(row[2])
		target := s.fit.targets[t]
		predicted := target.Centre // a miss can outlast its row
		if own := predictions[place]; own != nil && isNumber(own[t]) {
			predicted = own[t]
		}
		l := s.lane(t, place.Series)
		l.keep(miss{place.Time, predicted - s.driftAt(l, place), predicted + row[3]*target.Scale})
	}
	return nil
}

// isModest reports a number whose squares and products a filter can hold.
func isModest(v float64) bool { return math.Abs(v) < 1e50 }

// isLane reports whether two cells of a file name a target and a series.
func (s *Stream) isLane(target, series float64) bool {
	return within(target, 0, len(s.estimates)) && within(series, 0, len(s.content.Memory.Series))
}

// isBooked reports whether some cells of a file can be a row of a book.
func (s *Stream) isBooked(row []float64) bool {
	return len(row) == placeCells+len(s.estimates) && isModest(row[0]) && within(row[1], -1, len(s.content.Memory.Series)) &&
		!slices.ContainsFunc(row[placeCells:], func(v float64) bool { return math.IsInf(v, 0) })
}

// isSavedMiss reports whether some cells of a file can be a miss of a track.
func (s *Stream) isSavedMiss(row []float64) bool {
	return len(row) == trackMissCells && s.isLane(row[0], row[1]) && !slices.ContainsFunc(row, func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat64) })
}

// driftAt returns what the fit's drift adds to a lane's prediction at a place. A book's predictions include that, and a bank's do not.
func (s *Stream) driftAt(l *lane, place features.Place) float64 {
	target := s.fit.targets[l.target]
	own := target.labels[l.series]
	if len(own) == 0 {
		return 0
	}
	x := slices.Clone(own[len(own)-1].x) // the drift is the same for any inputs
	place.Put(x)
	with := s.fit.evaluate(target.ensemble, x, 0, nil, s.level, true)[target.place].Value[0]
	return with - s.fit.evaluate(target.ensemble, x, 0, nil, s.level, false)[target.place].Value[0]
}

// keep adds a miss, in place of any at the same time. A miss whose value is NaN only removes that.
func (l *lane) keep(m miss) {
	k, found := slices.BinarySearchFunc(l.inherited, m, func(a, b miss) int { return cmp.Compare(a.time, b.time) })
	if found {
		l.inherited = slices.Delete(l.inherited, k, k+1)
	}
	if isNumber(m.value) {
		l.inherited = slices.Insert(l.inherited, k, m)
	}
	l.bank = nil
}

// takeMisses gives a lane's bank those of some misses that are no later than a time, and returns the others.
// They test the rivals until the lane has a record, which then includes them.
func (s *Stream) takeMisses(l *lane, misses []miss, time float64) []miss {
	target := s.fit.targets[l.target]
	for ; len(misses) > 0 && s.onClock(misses[0].time) <= time; misses = misses[1:] {
		m := misses[0]
		point := adapt.Point{Time: s.onClock(m.time), Base: target.Standard(m.base), Variance: target.prior.Variance}
		if l.record == nil {
			l.bank.Learn(point, target.Standard(m.value))
		} else {
			l.bank.Recall(point, target.Standard(m.value))
		}
	}
	return misses
}

// outgrowBook is for after a refit. The book's predictions were another fit's, so its rows take no more labels.
// Its misses go once a bank starts from later labels.
func (s *Stream) outgrowBook() {
	s.booked = linalg.Rows[float64]{}
	for _, l := range s.lanes {
		if len(l.inherited) == 0 {
			continue
		}
		if recall := s.fitted(l, recalledLabels); len(recall) == recalledLabels {
			l.inherited = slices.DeleteFunc(l.inherited, func(m miss) bool { return s.onClock(m.time) < recall[0].time() })
		}
	}
}

// forgetBook is for when a series has begun again, and the book is no longer its past.
func (s *Stream) forgetBook(series int) {
	s.booked = linalg.Rows[float64]{}
	for t := range s.estimates {
		if l := s.lane(t, series); len(l.inherited) > 0 {
			l.inherited, l.bank = nil, nil
		}
	}
}

// bookedHistory is a book's rows, and then the journal's.
type bookedHistory struct {
	booked  linalg.Rows[float64] // the latest first
	journal *journal
}

func (h bookedHistory) Len() int { return h.booked.Count + h.journal.Len() }

func (h bookedHistory) isInOrder() bool { return false }

func (h bookedHistory) Place(i int) features.Place {
	if i >= h.booked.Count {
		return h.journal.Place(i - h.booked.Count)
	}
	return features.PlaceOf(h.booked.Row(h.booked.Count - 1 - i))
}

// bookedRow returns the book's row from which a sample is, or nil. The book goes with the journal's first row.
func (s *Stream) bookedRow(sample model.Sample, ago int) []float64 {
	if s.booked.Count == 0 || s.journal.first > 0 {
		return nil
	}
	both := follower{recent: bookedHistory{s.booked, s.journal}}
	i := both.rowOf(features.Place{Time: sample.To, Series: sample.Series}, s.tolerance, ago)
	if i < 0 || i >= s.booked.Count {
		return nil
	}
	return s.booked.Row(s.booked.Count - 1 - i)
}

// labelBooked makes a sample the label of a book's row.
func (s *Stream) labelBooked(sample model.Sample, row []float64) error {
	place, predicted, l := features.PlaceOf(row), row[placeCells+sample.Target], s.lane(sample.Target, sample.Series)
	if sample.Retracts {
		l.keep(miss{time: place.Time, value: math.NaN()})
		return nil
	}
	if err := s.checkValue(sample); err != nil {
		return err
	}
	if math.IsNaN(predicted) {
		return errUnusableRow
	}
	l.keep(miss{place.Time, predicted - s.driftAt(l, place), sample.Value})
	return nil
}
