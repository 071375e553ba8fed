package clock

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/table/internal/frame"
)

// A search finds the columns that make up the time, from their names and first cells. A number
// is a time only under a name that says so, since any measurement could look like one.
type search struct {
	candidates []*candidate
	named      bool
	log        *frame.Schema
	found      []frame.TimePart
	rival      string
}

// Find returns the parts of the time among the columns. If named, the user chose the columns, so
// their names need not say anything. If the rows are samples for a log, which is otherwise nil, their
// time must be when they were taken, and the rival is a column that may as well be that.
func Find(columns []Sample, named bool, log *frame.Schema) (parts []frame.TimePart, rival string) {
	s := &search{named: named, log: log}
	for _, sample := range columns {
		s.candidates = append(s.candidates, newCandidate(sample, named || log != nil && saysDate(sample.Name)))
	}
	if !named { // so that the order of the columns decides nothing
		slices.SortFunc(s.candidates, func(a, b *candidate) int {
			return cmp.Or(b.filled-a.filled, trueFirst(a.saysTime, b.saysTime), b.clocked-a.clocked, strings.Compare(a.name, b.name))
		})
	}
	for _, finds := range []func() bool{s.fromDate, s.fromParts, s.fromTimeOfDay, s.fromElapsed} {
		if finds() {
			break
		}
	}
	return s.found, s.rival
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// take gives the role to the first unused candidate that fits, and returns it or nil.
func (s *search) take(role string, fits func(*candidate) bool) *candidate {
	for _, c := range s.candidates {
		if !c.used && fits(c) {
			c.used = true
			s.found = append(s.found, frame.TimePart{Column: c.name, Role: role})
			return c
		}
	}
	return nil
}

// takePart is take for a number between lo and hi, whose column is named for the role.
func (s *search) takePart(role string, lo, hi float64) bool {
	saysRole := func(c *candidate) bool {
		says := partRole(c.name)
		return c.isPart(lo, hi) && (says == role || says == monthOrMinute && (role == frame.RoleMonth || role == frame.RoleMinute))
	}
	saysNothing := func(c *candidate) bool { return s.named && partRole(c.name) == "" && c.within(lo, hi) }
	return s.take(role, saysRole) != nil || s.take(role, saysNothing) != nil
}

func (s *search) fromDate() bool {
	dates := s.all(func(c *candidate) bool { return c.mostly(c.dates) })
	dates = append(dates, s.all(s.isEpoch)...)
	if len(dates) == 0 {
		return false
	}
	date := dates[0]
	if s.log != nil && !s.named {
		date = s.whenTaken(dates)
	}
	// Unix time from 2028 on has such digits too, but not in every row.
	if date.dateHours == len(date.numbers) && date.dateHours > 0 {
		return s.take(frame.RoleDateHour, date.is) != nil
	}
	s.take(frame.RoleStamp, date.is)
	if date.clocked == 0 && (s.named || !s.takeOwnClock(date, dates)) {
		s.addTimeOfDay(date.repeats)
	}
	return true
}

func (c *candidate) is(other *candidate) bool { return c == other }

func (s *search) all(fits func(*candidate) bool) []*candidate {
	return slices.DeleteFunc(slices.Clone(s.candidates), func(c *candidate) bool { return !fits(c) })
}

// ownClock returns the time of day that is named as a date is, as time_local is for date_local, or nil.
func (s *search) ownClock(date *candidate) *candidate {
	own := s.all(func(c *candidate) bool { return c != date && c.mostly(c.colons) && stemOf(c.name) == stemOf(date.name) })
	if len(own) == 0 || date.clocked > 0 {
		return nil
	}
	return own[0]
}

// takeOwnClock reports whether the date has one. If not, it rules out the clocks of the other dates.
func (s *search) takeOwnClock(date *candidate, dates []*candidate) bool {
	if own := s.ownClock(date); own != nil {
		return s.take(frame.RoleClock, own.is) != nil
	}
	for _, other := range dates {
		if own := s.ownClock(other); own != nil {
			own.used = true
		}
	}
	for _, c := range s.candidates {
		c.used = c.used || s.log != nil && (c.dates > 0 || frame.Says(c.name, LaterWords))
	}
	return false
}

// isEpoch takes a number near 2000 for a whole time only if it is not one of several parts.
func (s *search) isEpoch(c *candidate) bool {
	isOnlyPart := s.named && len(s.candidates) == 1
	return c.saysTime && c.mostly(c.epochs) && (slices.Min(c.numbers) >= timeparse.LeastSerial || isOnlyPart)
}

func (s *search) fromParts() bool {
	const lastMonth, lastDay, lastYearDay = 12, 31, 367
	if len(s.candidates) < 2 || !s.takePart(frame.RoleYear, 0, timeparse.LastYear) {
		return false
	}
	hasMonth := s.takePart(frame.RoleMonth, 1, lastMonth)
	if hasMonth && s.takePart(frame.RoleDay, 1, lastDay) {
		s.addTimeOfDay(true)
		return true
	}
	// Without a month, a day is that of the year.
	isYearDay := func(c *candidate) bool {
		says := partRole(c.name)
		return c.isPart(1, lastYearDay) && (says == frame.RoleYearDay || !hasMonth && (says == frame.RoleDay || s.named))
	}
	if day := s.take(frame.RoleYearDay, isYearDay); day != nil {
		s.found = slices.Delete(s.found, 1, len(s.found)-1) // any month
		if !slices.ContainsFunc(day.numbers, func(x float64) bool { return x != math.Trunc(x) }) {
			s.addTimeOfDay(true)
		}
		return true
	}
	if !hasMonth {
		s.found = nil
	}
	return hasMonth
}

const (
	// rowsToRepeat is the fewest rows in which it means something that no date repeats.
	rowsToRepeat = 3
	// lastFraction is the last second of a day, as a spreadsheet stores it.
	lastFraction = 0.99999
)

// addTimeOfDay completes a date. Unless dates repeat, a number of hours is more likely a measurement.
func (s *search) addTimeOfDay(datesRepeat bool) {
	expected := datesRepeat || s.named || s.candidates[0].rows < rowsToRepeat
	isSpelled := func(c *candidate) bool {
		return c.mostly(c.colons) && (c.saysTime || expected) || c.saysTime && c.mostly(c.clocks-len(c.numbers))
	}
	if s.take(frame.RoleClock, isSpelled) != nil || !expected {
		return
	}
	isNumeric := func(c *candidate) bool { // a fraction of a day, or 1830
		if says := partRole(c.name); says == frame.RoleClock || says == frame.RoleHour && !c.isPart(0, lastHour) {
			return c.mostly(c.clocks)
		}
		return c.saysTime && c.mostly(c.clocks) && (c.within(0, lastFraction) || !c.within(0, lastHour))
	}
	if s.take(frame.RoleClock, isNumeric) != nil {
		return
	}
	if !s.takePart(frame.RoleHour, 0, lastHour) {
		s.take(frame.RoleHour, func(c *candidate) bool { return c.saysTime && c.within(0, lastHour) })
		return
	}
	if s.takePart(frame.RoleMinute, 0, lastMinute) {
		s.takePart(frame.RoleSecond, 0, lastSecond)
	}
}

func (s *search) fromTimeOfDay() bool {
	return s.take(frame.RoleClock, func(c *candidate) bool { return c.mostly(c.colons) }) != nil ||
		s.take(frame.RoleStopwatch, func(c *candidate) bool { return c.mostly(c.stopwatches) }) != nil
}

func (s *search) fromElapsed() bool {
	if s.log != nil && len(s.log.Time) == 1 && !s.log.HasCalendar() { // such as a depth, in the log's own unit
		own := s.log.Time[0]
		if s.take(own.Role, func(c *candidate) bool { return strings.EqualFold(c.name, own.Column) }) != nil {
			return true
		}
	}
	for _, c := range s.candidates {
		if c.saysTime && c.mostly(len(c.numbers)) && (s.named || c.runsOneWay()) {
			s.found = []frame.TimePart{{Column: c.name, Role: cmp.Or(c.unit, "seconds")}}
			return true
		}
	}
	return false
}
