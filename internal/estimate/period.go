package estimate

import (
	"strconv"
	"strings"
	"time"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A Per cuts each series into periods: by at most one of its fields, or with none into one.
type Per struct {
	rows   int64
	length time.Duration
	months int
}

const (
	day  = 24 * time.Hour
	week = 7 * day
	// longestPeriod keeps a period's ends within the years that nanoseconds can count.
	longestPeriod = 3660 * day
)

var namedPeriods = map[string]Per{
	"all": {}, "hour": {length: time.Hour}, "day": {length: day}, "week": {length: week}, "month": {months: 1}, "year": {months: 12},
}

// ParsePer reads a name, a duration or a number of rows, for a table with the schema.
func ParsePer(text string, schema *table.Schema) (Per, error) {
	p, ok := parsePer(strings.ToLower(strings.TrimSpace(text)))
	switch {
	case !ok:
		return p, note.Fail(note.BadOption, "{@Per} {text:quoted}: give hour, day, week, month, year, all, a duration such as 8h or 10d, or a number of rows", text)
	case p.isTimed() && !schema.HasTime():
		return p, note.Fail(note.BadOption, "{@Per} {text:quoted} needs times, which these rows lack; give a number of rows, or all", text)
	case p.months > 0 && !schema.HasCalendar():
		return p, note.Fail(note.BadOption, "{@Per} {text:quoted} needs dates, and these times only count from a start; give a duration, such as 30d", text)
	}
	return p, nil
}

func parsePer(text string) (p Per, ok bool) {
	if p, named := namedPeriods[text]; named {
		return p, true
	}
	if rows, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Per{rows: rows}, rows > 0
	}
	unit := time.Duration(1)
	if days, inDays := strings.CutSuffix(text, "d"); inDays {
		text, unit = days+"h", day/time.Hour
	}
	length, err := time.ParseDuration(text)
	return Per{length: unit * length}, err == nil && length > 0 && length <= longestPeriod/unit
}

func (p Per) isTimed() bool { return p.length > 0 || p.months > 0 }

// A stamp is when a row was, and which of its series it is.
type stamp struct {
	instant, offset int64 // in nanoseconds; the wall clock shows their sum
	row             int64 // from 0
}

func stampOf(b *table.Batch, i int, row int64) stamp {
	if b.Time == nil {
		return stamp{row: row}
	}
	return stamp{b.Time[i], b.Wall(i) - b.Time[i], row}
}

func (s stamp) inZone() time.Time {
	if s.offset == 0 {
		return time.Unix(0, s.instant).UTC()
	}
	return time.Unix(0, s.instant).In(time.FixedZone("", int(s.offset/int64(time.Second))))
}

// stepsOf returns a row's time in the model's steps.
func (r *Run) stepsOf(s stamp) float64 {
	if r.timed {
		return r.Model.Plan.Steps(s.instant)
	}
	return float64(s.row)
}

// A period is the times on the wall clock from start up to end. One of rows has only its number, in start.
type period struct {
	start, end int64
	offset     int64 // tells apart the short periods of an hour that the clocks repeat
}

// of returns a row's period. Days start at midnight, and weeks on Monday, unless the times have no calendar.
func (p Per) of(s stamp, calendar bool) period {
	wall := s.instant + s.offset
	switch {
	case p.rows > 0:
		return period{start: s.row / p.rows}
	case p.months > 0:
		year, month, _ := time.Unix(0, wall).UTC().Date()
		start := time.Date(year, month-(month-1)%time.Month(p.months), 1, 0, 0, 0, 0, time.UTC)
		return period{start: start.UnixNano(), end: start.AddDate(0, p.months, 0).UnixNano()}
	case p.length == 0:
		return period{}
	}
	length, origin := int64(p.length), int64(0)
	if calendar && p.length%week == 0 {
		origin = int64(4 * day) // 1970 began on a Thursday
	}
	start := wall - ((wall-origin)%length+length)%length
	if p.length > time.Hour {
		return period{start: start, end: start + length}
	}
	return period{start, start + length, s.offset}
}
