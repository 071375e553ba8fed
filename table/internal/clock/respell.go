package clock

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/table/internal/frame"
)

// Respell rewrites the time cells of row i, in their own spelling, to show the time that the row now has.
func Respell(schema *frame.Schema, b *frame.Batch, i int, comma bool) {
	wall := b.Wall(i)
	for k, part := range schema.Time {
		written := frame.Written(&b.Columns[frame.Index(schema, part.Column)])
		if written == nil {
			continue
		}
		at := wall
		isLast := k == len(schema.Time)-1
		if (part.Role == frame.RoleStamp || part.Role == frame.RoleYearDay) && !isLast {
			at = timeparse.StartOfDay(wall)
		}
		old := string(delimited.Clean([]byte(written[i])))
		written[i] = strings.Replace(written[i], old, respelled(old, part.Role, timeparse.Order(schema.DateOrder), at, comma, isLast), 1)
	}
}

func respelled(old, role string, order timeparse.Order, wall int64, comma, isLast bool) string {
	sinceMidnight := time.Duration(wall - timeparse.StartOfDay(wall))
	t := time.Unix(0, wall).UTC()
	cell := []byte(old)
	number := func(x float64) string { return string(numparse.Append(nil, x, comma)) }
	padded := func(n int) string { return fmt.Sprintf("%0*d", min(2, len(old)), n) }
	x, _, isNumber := numparse.Parse(cell, comma)
	var stamp timeparse.Stamp
	switch role {
	case frame.RoleStamp:
		if parseDate(&stamp, cell) {
			return stamp.Respell(cell, order, t)
		}
		whole, fraction := timeparse.ToNumber(wall, x)
		if fraction == 0 {
			return strconv.FormatInt(whole, 10)
		}
		return number(float64(whole) + fraction)
	case frame.RoleClock:
		const packed = "1504"
		switch {
		case isNumber && 0 < x && x < 1:
			return number(float64(sinceMidnight) / float64(timeparse.Day))
		case isNumber && len(cell) <= len(packed) || !stamp.ParseClock(cell):
			return t.Format(packed)
		}
		return stamp.Respell(cell, order, t)
	case frame.RoleDateHour:
		return t.Format("2006010215")
	case frame.RoleStopwatch:
		_, fraction, _ := strings.Cut(strings.Replace(old, ",", ".", 1), ".")
		return t.Format("04:05" + old[len(old)-len(fraction)-1:][:1] + strings.Repeat("0", len(fraction)))
	case frame.RoleYearDay:
		return number(float64(t.YearDay()) + sinceMidnight.Hours()/lastHour)
	case frame.RoleYear:
		year := t.Format("2006")
		digits := min(len(year), max(2, len(old)))
		return year[len(year)-digits:]
	case frame.RoleMonth:
		return padded(int(t.Month()))
	case frame.RoleDay:
		return padded(t.Day())
	case frame.RoleHour:
		if isLast && t.Minute() != 0 {
			return number(sinceMidnight.Hours())
		}
		return padded(t.Hour())
	case frame.RoleMinute:
		return padded(t.Minute())
	case frame.RoleSecond:
		return number(float64(t.Second()) + float64(t.Nanosecond())/float64(time.Second))
	}
	unit, _ := unitOf(role)
	return number(float64(wall) / float64(unit))
}
