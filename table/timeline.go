package table

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/timeparse"
)

// A timeline follows the times in the order in which they come, counts their steps, and mends the
// backward steps that a calendar explains.
type timeline struct {
	mend      bool
	clockOnly bool // the times have no date, so they wrap at midnight

	started          bool
	last, days       int64
	earliest, latest [2]int64 // absolute and wall
	steps            steps
	forward          int64
	repeated         int64
	backward         sighting
	midnights        sighting // that carried the date of the day they end
	fallbacks        sighting // rows in the hour that repeats when summer time ends
}

func (t *timeline) follow(b *Batch) {
	for i, now := range b.Time {
		if now += t.days; !t.started {
			t.started, t.last = true, now
			t.earliest, t.latest = [2]int64{now, b.Wall(i)}, [2]int64{now, b.Wall(i)}
			continue
		}
		held := false
		if now < t.last || t.days != 0 {
			held = t.repair(b, i)
			now = b.Time[i]
		}
		switch {
		case now > t.last:
			t.forward++
			t.steps.add(now - t.last)
		case now < t.last:
			t.backward.add(b.sighting(i))
		case !held:
			t.repeated++
		}
		if t.last = now; now < t.earliest[0] {
			t.earliest = [2]int64{now, b.Wall(i)}
		} else if now > t.latest[0] {
			t.latest = [2]int64{now, b.Wall(i)}
		}
	}
}

func (b *Batch) sighting(i int) sighting {
	if b.places == nil {
		return sighting{count: 1}
	}
	return sighting{count: 1, place: b.places[i]}
}

// repair corrects the time of a row that seems to precede the one before it, and reports whether
// it did so by holding the time still.
func (t *timeline) repair(b *Batch, i int) (held bool) {
	shift := func(by int64) {
		if b.Time[i] += by; b.wall != nil {
			b.wall[i] += by
		}
	}
	back := t.last - b.Time[i] - t.days
	switch {
	case t.clockOnly:
		if back > timeparse.Day/2 {
			t.days += timeparse.Day
		}
		shift(t.days)
	case !t.mend:
	case timeparse.Day/2 <= back && back < timeparse.Day && b.Wall(i) == timeparse.StartOfDay(b.Wall(i)):
		shift(timeparse.Day)
		t.midnights.add(b.sighting(i))
	case back < int64(time.Hour) && b.Wall(i) == b.Time[i] && clocksGoBack(b.Time[i]) && clocksGoBack(t.last):
		// Shifting all later rows by an hour would put this file at odds with the next one.
		if b.wall == nil {
			b.wall = slices.Clone(b.Time)
		}
		b.Time[i] = t.last
		t.fallbacks.add(b.sighting(i))
		return true
	}
	return false
}

// clocksGoBack reports whether summer time ends at about this time in some country.
func clocksGoBack(wall int64) bool {
	t := time.Unix(0, wall).UTC()
	month, day := t.Month(), t.Day()
	inSeason := month == time.October && day >= 25 || (month == time.November || month == time.April) && day <= 7
	return inSeason && t.Weekday() == time.Sunday && 1 <= t.Hour() && t.Hour() < 4
}

func (t *timeline) newestFirst() bool { return t.backward.count > t.forward }

// steps counts the lengths of the steps between times.
type steps struct {
	counts      map[int64]int64
	length, run int64 // the latest steps, all of one length and not yet in counts
}

func (s *steps) add(length int64) {
	if length != s.length {
		s.flush()
		s.length = length
	}
	s.run++
}

func (s *steps) flush() {
	if s.counts == nil {
		s.counts = map[int64]int64{}
	}
	if length := s.length; s.run > 0 {
		if s.counts[length] == 0 && len(s.counts) > 4096 { // irregular: three digits will do
			unit := int64(math.Pow10(max(0, int(math.Log10(float64(length)))-2)))
			length = length / unit * unit
		}
		s.counts[length] += s.run
	}
	s.run = 0
}

// typical returns the median step, or 0 if there is none.
func (s *steps) typical() int64 {
	s.flush()
	var total, below int64
	for _, n := range s.counts {
		total += n
	}
	for _, length := range slices.Sorted(maps.Keys(s.counts)) {
		if below += s.counts[length]; 2*below >= total {
			return length
		}
	}
	return 0
}

// absent counts the typical steps that would fit into the longer ones.
func (s *steps) absent() (n int64) {
	step := s.typical()
	for length, count := range s.counts {
		n += count * absentIn(length, step)
	}
	return n
}

func absentIn(gap, step int64) int64 { return max(0, (gap+step/2-1)/step-1) }
