package clock

import (
	"cmp"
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
	found      []frame.TimePart
}

// Find returns the parts of the time among the columns. If named, the user chose the columns, so
// their names need not say anything.
func Find(columns []Sample, named bool) []frame.TimePart {
	s := &search{named: named}
	for _, sample := range columns {
		s.candidates = append(s.candidates, newCandidate(sample, named))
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
	return s.found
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
		return c.within(lo, hi) && (says == role || says == monthOrMinute && (role == frame.RoleMonth || role == frame.RoleMinute))
	}
	saysNothing := func(c *candidate) bool { return s.named && partRole(c.name) == "" && c.within(lo, hi) }
	return s.take(role, saysRole) != nil || s.take(role, saysNothing) != nil
}

func (s *search) fromDate() bool {
	date := s.take(frame.RoleStamp, func(c *candidate) bool { return c.mostly(c.dates) })
	if date == nil {
		date = s.take(frame.RoleStamp, s.isEpoch)
	}
	if date == nil {
		return false
	}
	if date.clocked == 0 {
		s.addTimeOfDay(date.repeats)
	}
	return true
}

// isEpoch takes a number near 2000 for a whole time only if it is not one of several parts.
func (s *search) isEpoch(c *candidate) bool {
	isOnlyPart := s.named && len(s.candidates) == 1
	return c.saysTime && c.mostly(c.epochs) && (slices.Min(c.numbers) >= timeparse.LeastSerial || isOnlyPart)
}

func (s *search) fromParts() bool {
	const lastMonth, lastDay = 12, 31
	if len(s.candidates) < 2 || !s.takePart(frame.RoleYear, 0, timeparse.LastYear) {
		return false
	}
	if !s.takePart(frame.RoleMonth, 1, lastMonth) {
		s.found = nil
		return false
	}
	if s.takePart(frame.RoleDay, 1, lastDay) {
		s.addTimeOfDay(true)
	}
	return true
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
	return s.take(frame.RoleClock, func(c *candidate) bool { return c.mostly(c.colons) }) != nil
}

func (s *search) fromElapsed() bool {
	for _, c := range s.candidates {
		if c.saysTime && c.mostly(len(c.numbers)) && (s.named || c.runsOneWay()) {
			s.found = []frame.TimePart{{Column: c.name, Role: cmp.Or(c.unit, "seconds")}}
			return true
		}
	}
	return false
}
