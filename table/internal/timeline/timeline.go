// Package timeline follows the times of rows: their steps, their order, and the series they form.
package timeline

import (
	"time"

	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/table/internal/frame"
)

// A Timeline follows the times in the order in which they come, counts their steps, and mends the
// backward steps that a calendar explains. The zero value mends nothing.
type Timeline struct {
	Mend bool
	Wrap int64 // if not 0, the times have no date and start again after so many nanoseconds

	Earliest, Latest frame.Moment
	Steps            Steps
	Forward          int64
	Repeated         int64
	Backward         frame.Sighting
	Midnights        frame.Sighting // that carried the date of the day they end
	Fallbacks        frame.Sighting // rows in the hour that repeats when summer time ends

	started bool
	last    int64
	wrapped int64 // how far a clock without dates has gone round, in nanoseconds
}

// Follow takes the next rows, whose times it may change.
func (t *Timeline) Follow(b *frame.Batch) {
	for i, now := range b.Time {
		if !t.started {
			t.started = true
			t.last = now
			t.Earliest = frame.MomentOf(b, i)
			t.Latest = t.Earliest
			continue
		}
		held := false
		if now < t.last || t.wrapped != 0 {
			held = t.repair(b, i)
			now = b.Time[i]
		}
		switch {
		case now > t.last:
			t.Forward++
			t.Steps.Add(now - t.last)
		case now < t.last:
			t.Backward.Add(sighting(b, i))
		case !held:
			t.Repeated++
		}
		t.last = now
		if now < t.Earliest.Instant {
			t.Earliest = frame.Moment{Instant: now, Wall: b.Wall(i)}
		} else if now > t.Latest.Instant {
			t.Latest = frame.Moment{Instant: now, Wall: b.Wall(i)}
		}
	}
}

func sighting(b *frame.Batch, i int) frame.Sighting {
	if places := frame.OriginOf(b).Places; places != nil {
		return frame.Sighting{Count: 1, Place: places[i]}
	}
	return frame.Sighting{Count: 1}
}

// repair corrects the time of a row that seems to precede the one before it, and reports whether
// it did so by holding the time still.
func (t *Timeline) repair(b *frame.Batch, i int) (held bool) {
	const halfDay = timeparse.Day / 2
	back := t.last - b.Time[i] - t.wrapped
	switch {
	case t.Wrap != 0:
		if back > t.Wrap/2 && back <= t.Wrap {
			t.wrapped += t.Wrap
		}
		frame.Shift(b, i, t.wrapped)
	case !t.Mend:
	case halfDay <= back && back < timeparse.Day && b.Wall(i) == timeparse.StartOfDay(b.Wall(i)):
		frame.Shift(b, i, timeparse.Day)
		t.Midnights.Add(sighting(b, i))
	case back < int64(time.Hour) && b.Wall(i) == b.Time[i] && clocksGoBack(b.Time[i]) && clocksGoBack(t.last):
		// Shifting all later rows by an hour would put this file at odds with the next one.
		frame.SeparateWalls(b)
		b.Time[i] = t.last
		t.Fallbacks.Add(sighting(b, i))
		return true
	}
	return false
}

// clocksGoBack reports whether summer time ends at about this time in some country: in the small
// hours of the last Sunday of October, or of the first of November or April.
func clocksGoBack(wall int64) bool {
	const week, octoberDays, firstHour, lastHour = 7, 31, 1, 3
	t := time.Unix(0, wall).UTC()
	_, month, day := t.Date()
	inSeason := month == time.October && day > octoberDays-week || (month == time.November || month == time.April) && day <= week
	return inSeason && t.Weekday() == time.Sunday && firstHour <= t.Hour() && t.Hour() <= lastHour
}

// HasMended reports whether some times are no longer those that were written.
func (t *Timeline) HasMended() bool { return t.Midnights.Count+t.Fallbacks.Count > 0 }

// IsNewestFirst reports whether most steps go backward.
func (t *Timeline) IsNewestFirst() bool { return t.Backward.Count > t.Forward }

// rowsPerRepeat: where more than one time in so many repeats, the log probably holds several series.
const rowsPerRepeat = 3

// OftenRepeats reports whether so many repeated times among the rows show that.
func OftenRepeats(repeated, rows int64) bool { return rowsPerRepeat*repeated > rows }
