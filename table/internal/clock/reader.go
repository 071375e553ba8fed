// Package clock knows the columns that make up a row's time: it finds them, reads them, and spells
// another time as they do.
package clock

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/table/internal/frame"
)

// The largest parts of a time of day. 24:00 ends a day, and a minute may have a leap second.
const (
	lastHour   = 24
	lastMinute = 60
	lastSecond = 61
)

// longestElapsed is in nanoseconds, and lets the distance between two times fit in an int64.
const longestElapsed = 4e18

// unitOf returns the unit of a role that is a multiple of one, and the largest multiple.
func unitOf(role string) (unit time.Duration, most float64) {
	switch role {
	case frame.RoleHour:
		return time.Hour, lastHour
	case frame.RoleMinute:
		return time.Minute, lastMinute
	case frame.RoleSecond:
		return time.Second, lastSecond
	}
	unit = timeparse.Unit(role)
	return unit, longestElapsed / float64(unit)
}

// A Reader puts a row's time together from its cells.
type Reader struct {
	parts    []frame.TimePart
	order    timeparse.Order
	comma    bool
	dates    map[timeparse.Date]bool
	lastDate timeparse.Date

	// The last stamp that was parsed in full.
	known     timeparse.Stamp
	knownCell []byte
	knownWall int64
}

// NewReader returns a reader of the schema's time. It adds to dates those that leave their order open.
func NewReader(schema *frame.Schema, comma bool, dates map[timeparse.Date]bool) Reader {
	return Reader{parts: schema.Time, order: timeparse.Order(schema.DateOrder), comma: comma, dates: dates}
}

// Read returns the time that the cells, one for each part, spell. If they do not, bad is the
// index of the cell at fault; otherwise it is -1.
func (r *Reader) Read(cells [][]byte) (wall, offset int64, bad int) {
	var stamp timeparse.Stamp
	year, month, day := 0, 1, 1
	lastOfDate := 0
	for i, part := range r.parts {
		var nanos int64
		var ok bool
		switch cell := cells[i]; part.Role {
		case frame.RoleStamp:
			nanos, ok = r.readStamp(&stamp, cell)
			offset = stamp.Offset
			if len(r.parts) > 1 {
				nanos = timeparse.StartOfDay(nanos)
			}
		case frame.RoleClock:
			nanos, ok = readTimeOfDay(&stamp, cell)
			offset = cmp.Or(stamp.Offset, offset)
		case frame.RoleDateHour:
			nanos, ok = readDateHour(cell)
		case frame.RoleStopwatch:
			nanos, _, ok = timeparse.Stopwatch(cell)
		case frame.RoleYearDay:
			nanos, ok = r.sinceNewYear(cell, year)
		case frame.RoleYear:
			year, ok = readDatePart(cell)
		case frame.RoleMonth:
			month, ok = readDatePart(cell)
			lastOfDate = i
		case frame.RoleDay:
			day, ok = readDatePart(cell)
			lastOfDate = i
		default:
			unit, most := unitOf(part.Role)
			x, _, isNumber := numparse.Parse(cell, r.comma)
			nanos = int64(math.Round(x * float64(unit)))
			ok = isNumber && math.Abs(x) <= most && (x >= 0 || i == 0)
		}
		if !ok {
			return 0, 0, i
		}
		wall += nanos
	}
	if r.parts[0].Role == frame.RoleYear {
		midnight, ok := timeparse.Midnight(timeparse.FullYear(year), month, day)
		if !ok {
			return 0, 0, lastOfDate
		}
		wall += midnight
	}
	return wall, offset, -1
}

func (r *Reader) readStamp(stamp *timeparse.Stamp, cell []byte) (int64, bool) {
	if since, ok := r.known.Since(r.knownCell, cell); ok {
		stamp.Offset = r.known.Offset
		return r.knownWall + since, true
	}
	if stamp.Parse(cell) && stamp.HasDate {
		if stamp.Date.Open() && stamp.Date != r.lastDate {
			r.dates[stamp.Date] = true
			r.lastDate = stamp.Date
		}
		if midnight, ok := stamp.Date.Midnight(r.order); ok {
			r.known = *stamp
			r.knownCell = append(r.knownCell[:0], cell...)
			r.knownWall = midnight + stamp.Clock
			return r.knownWall, true
		}
	}
	stamp.Offset = 0
	x, _, _ := numparse.Parse(cell, r.comma)
	return timeparse.FromNumber(x, cell)
}

// readTimeOfDay reads 18:30 in its spellings, 1830, and a spreadsheet's fraction of a day.
func readTimeOfDay(stamp *timeparse.Stamp, cell []byte) (int64, bool) {
	stamp.Offset = 0
	x, _, isNumber := numparse.Plain(cell, false)
	switch {
	case isNumber && 0 <= x && x < 1:
		return timeparse.FromDays(x, len(cell) > len("0.12345678")), true
	case isNumber && len(cell) <= len("30"): // 0030 without its zeros
		return int64(x) * int64(time.Minute), 0 < x && x < lastMinute
	}
	if stamp.ParseClock(cell) {
		return stamp.Clock, true
	}
	nanos, _, ok := timeparse.Stopwatch(cell)
	return nanos, ok
}

// readDateHour reads 2024070100.
func readDateHour(cell []byte) (int64, bool) {
	var stamp timeparse.Stamp
	if len(cell) != len("2024070100") || !stamp.Parse(append(slices.Clip(cell), "00"...)) || !stamp.HasClock {
		return 0, false
	}
	midnight, ok := stamp.Date.Midnight(timeparse.YMD)
	return midnight + stamp.Clock, ok
}

// sinceNewYear reads a day of the year, which counts from 1 and may have a fraction.
func (r *Reader) sinceNewYear(cell []byte, year int) (int64, bool) {
	x, _, isNumber := numparse.Parse(cell, r.comma)
	_, exists := timeparse.YearDay(timeparse.FullYear(year), int(x)-1) // the last midnight of a year may count on
	return timeparse.FromDays(x-1, false), isNumber && (exists || 1 <= x && x < 2)
}

// HasTimeOfDay reports whether a cell of a stamp has more than a date.
func HasTimeOfDay(cell []byte) bool {
	var stamp timeparse.Stamp
	return stamp.Parse(cell) && stamp.HasClock
}

func readDatePart(cell []byte) (int, bool) {
	const fourDigits = 9999
	x, _, ok := numparse.Plain(cell, false)
	return int(x), ok && 0 <= x && x <= fourDigits && x == math.Trunc(x)
}

// IsInstant reports whether a cell with the role shows an instant, and not the reading of a local clock.
func IsInstant(cell []byte, role string) bool {
	var stamp timeparse.Stamp
	if stamp.Parse(cell) {
		return stamp.HasZone
	}
	x, _, _ := numparse.Plain(cell, false)
	return role == frame.RoleStamp && x > timeparse.LeastUnix
}
