// Package timeparse reads dates and times of day without being told their layout.
//
// It leaves the order of an all-numeric date such as 03/04/2024 open, because only a whole column
// can settle that: see [ChooseOrder].
package timeparse

import (
	"time"
)

// A Stamp is a date, a time of day, or both.
type Stamp struct {
	Date                       Date
	Clock                      int64 // nanoseconds since midnight
	Offset                     int64 // nanoseconds east of UTC
	HasDate, HasClock, HasZone bool

	fields [fieldCount]span
}

// A span is where a field lies in the text. The first three fields are the parts of the date.
type span struct{ lo, hi uint8 }

const (
	hourField = 3 + iota
	minuteField
	secondField
	fractionField
	meridiemField
	weekdayField
	yearDayField
	fieldCount
)

// Parse reads a date, a time of day with colons, or both, with an optional zone.
func (s *Stamp) Parse(text []byte) bool { return s.parse(text, false) }

// ParseClock is Parse for a cell that is known to hold a time of day, so that 18.00.00 is no date.
func (s *Stamp) ParseClock(text []byte) bool {
	return s.parse(text, true) || s.parse(text, false) && s.HasClock
}

// Since returns how much later text is than old, from which s was parsed, if they differ only in
// their minutes and seconds. That is much faster than parsing.
func (s *Stamp) Since(old, text []byte) (nanos int64, ok bool) {
	minute, second := s.fields[minuteField], s.fields[secondField]
	lo, hi := int(minute.lo), int(max(minute.hi, second.hi))
	hasMinutes := hi-lo == len("04") || hi-lo == len("04:05")
	if len(old) != len(text) || !hasMinutes || s.Clock >= Day || string(old[:lo]) != string(text[:lo]) || string(old[hi:]) != string(text[hi:]) {
		return 0, false
	}
	unit := int64(time.Minute)
	for at := lo; at < hi; at += len("04:") {
		if text[at]-'0' > 5 || !isDigit(text[at+1]) || at > lo && text[at-1] != old[at-1] {
			return 0, false
		}
		nanos += unit * (10*(int64(text[at])-int64(old[at])) + int64(text[at+1]) - int64(old[at+1]))
		unit = int64(time.Second)
	}
	return nanos, true
}
