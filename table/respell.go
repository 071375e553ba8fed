package table

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/timeparse"
)

// respellTime rewrites the time cells of row i, in their own spelling, to show another time.
func respellTime(schema *Schema, b *Batch, i int, wall int64, d dialect) {
	for _, part := range schema.Time {
		written := b.Columns[schema.index(part.Column)].written
		if written == nil {
			continue
		}
		old := string(delimited.Clean([]byte(written[i])))
		at := wall
		if part.Role == roleStamp && len(schema.Time) > 1 {
			at = timeparse.StartOfDay(wall)
		}
		written[i] = strings.Replace(written[i], old, respelled(old, part.Role, timeparse.Order(schema.DateOrder), at, d.comma), 1)
	}
}

func respelled(old, role string, order timeparse.Order, wall int64, comma bool) string {
	t, cell := time.Unix(0, wall).UTC(), []byte(old)
	number := func(x float64) string { return string(numparse.Append(nil, x, comma)) }
	x, _, isNumber := numparse.Parse(cell, comma)
	var stamp timeparse.Stamp
	switch role {
	case roleStamp:
		if stamp.Parse(cell) && stamp.HasDate && existsInSomeOrder(stamp.Date) {
			return stamp.Respell(cell, order, t)
		}
		whole, fraction := timeparse.ToNumber(wall, x)
		if fraction == 0 {
			return strconv.FormatInt(whole, 10)
		}
		return number(float64(whole) + fraction)
	case roleClock:
		switch {
		case isNumber && 0 < x && x < 1:
			return number(float64(wall-timeparse.StartOfDay(wall)) / float64(timeparse.Day))
		case isNumber && len(cell) <= 4 || !stamp.ParseClock(cell):
			return t.Format("1504")
		}
		return stamp.Respell(cell, order, t)
	case roleYear:
		return t.Format("2006")[4-min(4, max(2, len(old))):]
	case roleSecond:
		return number(float64(t.Second()) + float64(t.Nanosecond())/1e9)
	}
	if part, ok := map[string]int{roleMonth: int(t.Month()), roleDay: t.Day(), roleHour: t.Hour(), roleMinute: t.Minute()}[role]; ok {
		return fmt.Sprintf("%0*d", min(2, len(old)), part)
	}
	unit, _ := unitOf(role)
	return number(float64(wall) / float64(unit))
}
