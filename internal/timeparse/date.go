package timeparse

import "time"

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
	const first = 1969 // as in POSIX
	return first + (year+100-first%100)%100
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

// YearDay is [Midnight] for a day that is counted from 1 January, which is day 1.
func YearDay(year, day int) (int64, bool) {
	const leapYear = 366
	first, ok := Midnight(year, 1, 1)
	midnight := first + int64(day-1)*Day
	return midnight, ok && 1 <= day && day <= leapYear && time.Unix(0, midnight).UTC().Year() == year
}

// The years that can be read.
const (
	FirstYear = 1850
	LastYear  = 2140
)
