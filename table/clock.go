package table

import (
	"math"
	"time"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/timeparse"
)

// The values of [TimePart.Role], beside the units of an elapsed time.
const (
	roleStamp  = "stamp"
	roleClock  = "clock"
	roleYear   = "year"
	roleMonth  = "month"
	roleDay    = "day"
	roleHour   = "hour"
	roleMinute = "minute"
	roleSecond = "second"
)

// unitOf returns the unit of a role that is a multiple of one, and the largest multiple.
func unitOf(role string) (unit time.Duration, most float64) {
	switch role {
	case roleHour:
		return time.Hour, 24
	case roleMinute:
		return time.Minute, 60
	case roleSecond:
		return time.Second, 61
	}
	unit = timeparse.Unit(role)
	return unit, 4e18 / float64(unit)
}

// A clock puts a row's time together from its cells.
type clock struct {
	parts []TimePart
	order timeparse.Order
	comma bool
	dates map[timeparse.Date]bool // that left their order open
	last  timeparse.Date

	// The last stamp that was parsed in full.
	known     timeparse.Stamp
	knownCell []byte
	knownWall int64
}

// read returns the time that the cells, one for each part, spell. If they do not, bad is the
// index of the cell at fault; otherwise it is -1.
func (c *clock) read(cells [][]byte) (wall, offset int64, bad int) {
	var stamp timeparse.Stamp
	year, month, day, dayAt := 0, 1, 1, 0
	for i, part := range c.parts {
		var nanos int64
		var ok bool
		switch cell := cells[i]; part.Role {
		case roleStamp:
			if nanos, ok = c.readStamp(&stamp, cell); len(c.parts) > 1 {
				nanos = timeparse.StartOfDay(nanos)
			}
			offset = stamp.Offset
		case roleClock:
			if nanos, ok = readClock(&stamp, cell); stamp.Offset != 0 {
				offset = stamp.Offset
			}
		case roleYear:
			year, ok = wholeNumber(cell)
		case roleMonth:
			month, ok = wholeNumber(cell)
			dayAt = i
		case roleDay:
			day, ok = wholeNumber(cell)
			dayAt = i
		default:
			unit, most := unitOf(part.Role)
			x, _, isNumber := numparse.Parse(cell, c.comma)
			nanos, ok = int64(math.Round(x*float64(unit))), isNumber && math.Abs(x) <= most && (x >= 0 || i == 0)
		}
		if !ok {
			return 0, 0, i
		}
		wall += nanos
	}
	if c.parts[0].Role == roleYear {
		midnight, ok := timeparse.Midnight(timeparse.FullYear(year), month, day)
		if wall += midnight; !ok {
			return 0, 0, dayAt
		}
	}
	return wall, offset, -1
}

func (c *clock) readStamp(stamp *timeparse.Stamp, cell []byte) (int64, bool) {
	if since, ok := c.known.Since(c.knownCell, cell); ok {
		stamp.Offset = c.known.Offset
		return c.knownWall + since, true
	}
	if stamp.Parse(cell) && stamp.HasDate {
		if stamp.Date.Open() && stamp.Date != c.last {
			c.dates[stamp.Date], c.last = true, stamp.Date
		}
		if midnight, ok := stamp.Date.Midnight(c.order); ok {
			c.known, c.knownCell, c.knownWall = *stamp, append(c.knownCell[:0], cell...), midnight+stamp.Clock
			return c.knownWall, true
		}
	}
	stamp.Offset = 0
	x, _, _ := numparse.Parse(cell, c.comma)
	return timeparse.FromNumber(x, cell)
}

// readClock reads 18:30 in its spellings, 1830, and a spreadsheet's fraction of a day.
func readClock(stamp *timeparse.Stamp, cell []byte) (int64, bool) {
	stamp.Offset = 0
	x, _, isNumber := numparse.Plain(cell, false)
	switch {
	case isNumber && 0 <= x && x < 1:
		return timeparse.FromDays(x, len(cell) > len("0.12345678")), true
	case isNumber && len(cell) <= 2: // 0030 without its zeros
		return int64(x) * int64(time.Minute), 0 < x && x < 60
	}
	ok := stamp.ParseClock(cell)
	return stamp.Clock, ok
}

func wholeNumber(cell []byte) (int, bool) {
	x, _, ok := numparse.Plain(cell, false)
	return int(x), ok && x >= 0 && x < 1e4 && x == math.Trunc(x)
}
