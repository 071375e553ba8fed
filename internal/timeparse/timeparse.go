// Package timeparse reads dates and times of day without being told their layout.
//
// It leaves the order of an all-numeric date such as 03/04/2024 open, because only a whole column
// can settle that: see [ChooseOrder].
package timeparse

import (
	"strings"
	"sync"
	"time"
)

// Day is the length of a day in nanoseconds.
const Day = int64(24 * time.Hour)

// StartOfDay returns the last midnight at or before a time.
func StartOfDay(unixNano int64) int64 { return unixNano - (unixNano%Day+Day)%Day }

// A Date is the three numbers of a date, as written.
type Date struct {
	parts     [3]int32
	order     Order // empty if the spelling leaves it open
	shortYear bool
	monthOnly bool
	separator byte
}

// Open reports whether the spelling leaves the order of day, month and year open.
func (d Date) Open() bool { return d.order == "" && d.separator != 0 }

// Midnight returns the start of the date in Unix nanoseconds, reading it in the given order if its
// own is open.
func (d Date) Midnight(order Order) (int64, bool) {
	if !d.Open() {
		order = d.order
	} else if order == YMD && !d.shortYear {
		return 0, false
	}
	y, m, day := order.positions()
	year := int(d.parts[y])
	if d.shortYear {
		year = FullYear(year)
	}
	return Midnight(year, int(d.parts[m]), int(d.parts[day]))
}

// End returns the end of the day, or of the month if the date names no day, given its start.
func (d Date) End(midnight int64) int64 {
	if d.monthOnly {
		return time.Unix(0, midnight).UTC().AddDate(0, 1, 0).UnixNano()
	}
	return midnight + Day
}

// FullYear reads a year below 100 as one from 1969 to 2068.
func FullYear(year int) int {
	if year >= 100 {
		return year
	}
	return 1969 + (year+31)%100
}

// Midnight returns the start of a date in Unix nanoseconds. It fails if there is no such date, or
// if its distance from another might not fit in an int64.
func Midnight(year, month, day int) (int64, bool) {
	if year < FirstYear || year > LastYear || month < 1 || month > 12 || day < 1 {
		return 0, false
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t.UnixNano(), day <= 28 || day <= 31 && t.Day() == day
}

// The years that can be read.
const (
	FirstYear = 1850
	LastYear  = 2140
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
	if len(old) != len(text) || hi-lo != 2 && hi-lo != 5 || s.Clock >= Day || string(old[:lo]) != string(text[:lo]) || string(old[hi:]) != string(text[hi:]) {
		return 0, false
	}
	for at, unit := lo, int64(time.Minute); at < hi; at, unit = at+3, int64(time.Second) {
		if text[at]-'0' > 5 || !isDigit(text[at+1]) || at > lo && text[at-1] != old[at-1] {
			return 0, false
		}
		nanos += unit * (10*(int64(text[at])-int64(old[at])) + int64(text[at+1]) - int64(old[at+1]))
	}
	return nanos, true
}

func (s *Stamp) parse(text []byte, clockOnly bool) bool {
	*s = Stamp{}
	p := parser{Stamp: s, text: text, clockOnly: clockOnly, month: -1}
	for ok := len(text) <= 64; p.at < len(text); {
		switch c := text[p.at]; {
		case isDigit(c):
			ok = ok && p.number()
		case (c == '+' || c == '-') && s.HasClock:
			ok = ok && p.offset()
		case c == ' ' || c == '-' || c == '/' || c == '.' || c == ',' || c == '_' || c == 'T' && p.digitAt(p.at+1):
			if p.parts == 1 && s.Date.separator == 0 {
				s.Date.separator = c
			}
			p.at++
		default:
			ok = ok && p.word()
		}
		if !ok {
			return false
		}
	}
	if p.parts == 0 {
		return s.HasClock
	}
	s.HasDate = true
	return !clockOnly && p.settleDate()
}

type parser struct {
	*Stamp
	text      []byte
	at        int
	clockOnly bool
	parts     int // of the date, so far
	month     int // which part is the name of a month, or -1
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func (p *parser) digitAt(i int) bool { return i < len(p.text) && isDigit(p.text[i]) }

// digits consumes up to most digits as the given field.
func (p *parser) digits(field, most int) (value int) {
	lo := p.at
	for ; p.at < lo+most && p.digitAt(p.at); p.at++ {
		value = 10*value + int(p.text[p.at]-'0')
	}
	p.fields[field] = span{uint8(lo), uint8(p.at)}
	return value
}

func (p *parser) width(field int) int { return int(p.fields[field].hi - p.fields[field].lo) }

// skip consumes one of the separators if a digit follows it.
func (p *parser) skip(separators string) bool {
	if p.digitAt(p.at + 1) {
		for i := range len(separators) {
			if p.text[p.at] == separators[i] {
				p.at++
				return true
			}
		}
	}
	return false
}

func (p *parser) number() bool {
	end := p.at
	for p.digitAt(end) {
		end++
	}
	length := end - p.at
	switch {
	case p.parts == 3 || p.clockOnly || end < len(p.text) && p.text[end] == ':':
		return !p.HasClock && p.clock(length)
	case p.parts == 0 && (length == 8 || length == 12 || length == 14):
		p.Date.parts, p.parts = [3]int32{int32(p.digits(0, 4)), int32(p.digits(1, 2)), int32(p.digits(2, 2))}, 3
		return true
	}
	p.Date.parts[p.parts] = int32(p.digits(p.parts, 4))
	p.parts++
	return length <= 2 || length == 4
}

func (p *parser) clock(length int) bool {
	packed := length > 2 // 0506 or 050607
	if length > 6 {
		return false
	}
	hourDigits := 2
	if packed {
		hourDigits -= length % 2
	}
	hour := p.digits(hourField, hourDigits)
	var minute, second, nanos int
	if packed || p.skip(":.h") {
		minute = p.digits(minuteField, 2)
		if length > 4 || p.skip(":.") {
			second = p.digits(secondField, 2)
			if p.skip(".,:") {
				nanos = p.digits(fractionField, 9)
				for range 9 - p.width(fractionField) {
					nanos *= 10
				}
				for p.digitAt(p.at) {
					p.at++
				}
			}
		}
	}
	p.HasClock = true
	p.Clock = int64((hour*60+minute)*60+second)*1e9 + int64(nanos)
	return minute < 60 && second <= 60 && p.Clock <= Day && !p.digitAt(p.at)
}

func (p *parser) offset() bool {
	sign := int64(time.Minute)
	if p.text[p.at] == '-' {
		sign = -sign
	}
	p.at++
	kept := p.fields[hourField]
	minutes := 60 * p.digits(hourField, 2)
	ok := p.width(hourField) > 0
	p.skip(":")
	minutes += p.digits(hourField, 2)
	p.fields[hourField], p.Offset, p.HasZone = kept, sign*int64(minutes), true
	return ok && minutes <= 15*60
}

const (
	monthNames   = "january february march april may june july august september october november december"
	weekdayNames = "monday tuesday wednesday thursday friday saturday sunday"
)

// nameNumber returns which of the names word abbreviates, from 1, or 0.
func nameNumber(names, word string) int {
	number := 0
	for name := range strings.SplitSeq(names, " ") {
		if number++; len(word) >= 3 && strings.HasPrefix(name, word) {
			return number
		}
	}
	return 0
}

// zoneHours knows the abbreviations in common use. CST is taken as North America's.
func zoneHours(word string) (hours int64, ok bool) {
	if word == "z" {
		return 0, true
	}
	hours, ok = zones()[word]
	return hours, ok
}

var zones = sync.OnceValue(func() map[string]int64 {
	return map[string]int64{
		"utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "mez": 1, "cest": 2, "mesz": 2, "eet": 2, "eest": 3,
		"msk": 3, "awst": 8, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
		"hst": -10, "akst": -9, "akdt": -8, "pst": -8, "pdt": -7, "mst": -7, "mdt": -6, "cst": -6, "cdt": -5, "est": -5, "edt": -4,
	}
})

func (p *parser) word() bool {
	lo := p.at
	var lower [10]byte
	for ; p.at < len(p.text) && p.text[p.at]|0x20-'a' < 26 && p.at-lo < len(lower); p.at++ {
		lower[p.at-lo] = p.text[p.at] | 0x20
	}
	word, here := string(lower[:p.at-lo]), span{uint8(lo), uint8(p.at)}
	switch word {
	case "":
		return p.wideSpace()
	case "st", "nd", "rd", "th", "at", "of":
		return true
	case "am", "pm":
		const noon = Day / 2
		ok := p.HasClock && p.Clock < noon+int64(time.Hour)
		if p.Clock %= noon; word == "pm" {
			p.Clock += noon
		}
		p.fields[meridiemField] = here
		return ok
	}
	if hours, ok := zoneHours(word); ok && p.HasClock {
		if p.HasZone = true; p.Offset == 0 { // a number says it better
			p.Offset = hours * int64(time.Hour)
		}
		return true
	}
	if month := nameNumber(monthNames, word); month > 0 && p.parts < 3 && p.month < 0 {
		p.Date.parts[p.parts], p.fields[p.parts], p.month = int32(month), here, p.parts
		p.parts++
		return true
	}
	p.fields[weekdayField] = here
	return nameNumber(weekdayNames, word) > 0
}

// wideSpace consumes a no-break space, which recent systems put before AM and PM.
func (p *parser) wideSpace() bool {
	for _, space := range []string{"\u00a0", "\u202f"} {
		if strings.HasPrefix(string(p.text[p.at:]), space) {
			p.at += len(space)
			return true
		}
	}
	return false
}

// settleDate finds the order of the date's parts, as far as their spelling shows it.
func (p *parser) settleDate() bool {
	d := &p.Date
	yearFirst := p.month != 0 && p.width(0) == 4
	switch {
	case p.parts == 2 && yearFirst && (d.separator == '-' || d.separator == '/' || p.month == 1): // 2024-03
		d.parts[2], d.order, d.monthOnly = 1, YMD, true
	case p.parts == 2 && p.month == 0 && p.width(1) == 4: // Mar 2024
		d.parts[1], d.parts[2], d.order, d.monthOnly = 1, d.parts[1], MDY, true
		p.fields[1], p.fields[2] = span{}, p.fields[1]
	case p.parts < 3 || p.month == 2:
		return false
	case yearFirst:
		d.order = YMD
	case p.month == 0:
		d.order = MDY
	case p.month == 1:
		d.order = DMY
	case d.separator == ' ' || d.separator == ',' || p.width(2) == 1:
		return false
	}
	d.shortYear = !yearFirst && p.width(2) <= 2
	return true
}
