package table

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/timeparse"
)

// A timeSearch finds the columns that make up the time, from their names and first cells. A number
// is a time only under a name that says so, since any measurement could look like one.
type timeSearch struct {
	candidates []*candidate
	named      bool // the user chose the candidates, so their names need not say anything
	found      []TimePart
}

// A candidate is a column with its first cells counted by what they could be.
type candidate struct {
	name                  string
	saysTime              bool
	unit                  string // that the name gives
	rows, filled          int
	dates, clocked        int // dates in words, and those with a time of day
	clocks, colons        int
	epochs                int       // numbers the size of a date
	numbers               []float64 // all of them
	repeats, used, parted bool
}

func findTime(names []string, sample [][][]byte, named bool) []TimePart {
	s := &timeSearch{named: named}
	for j, name := range names {
		s.candidates = append(s.candidates, newCandidate(name, sample[j], named))
	}
	if !named { // so that the order of the columns decides nothing
		slices.SortFunc(s.candidates, func(a, b *candidate) int {
			return cmp.Or(b.filled-a.filled, trueFirst(a.saysTime, b.saysTime), b.clocked-a.clocked, strings.Compare(a.name, b.name))
		})
	}
	_ = s.fromDate() || s.fromParts() || s.take(roleClock, func(c *candidate) bool { return c.mostly(c.colons) }) || s.fromElapsed()
	return s.found
}

func trueFirst(a, b bool) int {
	if a == b {
		return 0
	}
	if a {
		return -1
	}
	return 1
}

func newCandidate(name string, cells [][]byte, named bool) *candidate {
	c := &candidate{name: name, rows: len(cells)}
	c.saysTime, c.unit = readTimeName(name)
	c.saysTime = c.saysTime || named
	c.parted = named || partRole(name) != ""
	var stamp timeparse.Stamp
	for i, cell := range cells {
		if len(cell) == 0 {
			continue
		}
		c.filled++
		c.repeats = c.repeats || i > 0 && bytes.Equal(cell, cells[i-1])
		x, _, isNumber := numparse.Plain(cell, false)
		if isNumber && !c.saysTime && !c.parted {
			if i > 4 && c.dates+c.clocks == 0 {
				break
			}
			continue
		}
		isDate := stamp.Parse(cell) && stamp.HasDate && existsInSomeOrder(stamp.Date)
		if isDate && stamp.Clock != 0 {
			c.clocked++
		}
		if isNumber {
			c.numbers = append(c.numbers, x)
			if nanos, ok := timeparse.FromNumber(x, cell); isDate || ok && (x > 1e8 || c.unit == "") {
				if c.epochs++; !isDate && nanos != timeparse.StartOfDay(nanos) {
					c.clocked++
				}
			}
		} else if isDate {
			c.dates++
		}
		if _, ok := readClock(&stamp, cell); ok {
			if c.clocks++; bytes.IndexByte(cell, ':') >= 0 && (isDate || !stamp.HasDate) {
				c.colons++
			}
		}
	}
	return c
}

func existsInSomeOrder(date timeparse.Date) bool {
	return slices.ContainsFunc([]timeparse.Order{timeparse.DMY, timeparse.MDY, timeparse.YMD}, func(o timeparse.Order) bool {
		_, ok := date.Midnight(o)
		return ok
	})
}

// mostly reports whether so many cells speak for the column, allowing for a stray one.
func (c *candidate) mostly(cells int) bool {
	if c.saysTime {
		return cells > 0 && 3*cells >= 2*c.filled && 2*cells >= c.rows
	}
	return cells > 0 && cells >= c.rows-max(c.rows/10, min(1, c.rows/3))
}

func (c *candidate) within(lo, hi float64) bool {
	return c.mostly(len(c.numbers)) && slices.Min(c.numbers) >= lo && slices.Max(c.numbers) <= hi
}

// take gives the role to the first unused candidate that fits, and reports whether there was one.
func (s *timeSearch) take(role string, fits func(*candidate) bool) bool {
	for _, c := range s.candidates {
		if !c.used && fits(c) {
			c.used, s.found = true, append(s.found, TimePart{c.name, role})
			return true
		}
	}
	return false
}

// takePart is take for a number between lo and hi, whose column is named for the role.
func (s *timeSearch) takePart(role string, lo, hi float64) bool {
	return s.take(role, func(c *candidate) bool {
		says := partRole(c.name)
		return c.within(lo, hi) && (says == role || says == "mm" && (role == roleMonth || role == roleMinute))
	}) || s.named && s.take(role, func(c *candidate) bool { return partRole(c.name) == "" && c.within(lo, hi) })
}

func (s *timeSearch) fromDate() bool {
	var date *candidate
	isDate := func(c *candidate) bool { date = c; return c.mostly(c.dates) }
	isEpoch := func(c *candidate) bool {
		date = c
		// A number near 2000 is a year only if it is not one of several parts.
		return c.saysTime && c.mostly(c.epochs) && (slices.Min(c.numbers) >= 1e4 || s.named && len(s.candidates) == 1)
	}
	if !s.take(roleStamp, isDate) && !s.take(roleStamp, isEpoch) {
		return false
	}
	if date.clocked == 0 {
		s.addTimeOfDay(date.repeats)
	}
	return true
}

func (s *timeSearch) fromParts() bool {
	if len(s.candidates) < 2 || !s.takePart(roleYear, 0, timeparse.LastYear) {
		return false
	}
	if !s.takePart(roleMonth, 1, 12) {
		s.found = nil
		return false
	}
	if s.takePart(roleDay, 1, 31) {
		s.addTimeOfDay(true)
	}
	return true
}

// addTimeOfDay completes a date. Unless dates repeat, a number of hours is more likely a measurement.
func (s *timeSearch) addTimeOfDay(datesRepeat bool) {
	datesRepeat = datesRepeat || s.named || s.candidates[0].rows < 3
	switch {
	case s.take(roleClock, func(c *candidate) bool {
		return c.mostly(c.colons) && (c.saysTime || datesRepeat) || c.saysTime && c.mostly(c.clocks-len(c.numbers))
	}):
	case !datesRepeat:
	case s.take(roleClock, func(c *candidate) bool {
		return c.saysTime && c.mostly(c.clocks) && (c.within(0, 0.99999) || !c.within(0, 24))
	}):
	case s.takePart(roleHour, 0, 24):
		_ = s.takePart(roleMinute, 0, 60) && s.takePart(roleSecond, 0, 61)
	default:
		s.take(roleHour, func(c *candidate) bool { return c.saysTime && c.within(0, 24) })
	}
}

func (s *timeSearch) fromElapsed() bool {
	for _, c := range s.candidates {
		if c.saysTime && c.mostly(len(c.numbers)) && (s.named || runsOneWay(c.numbers)) {
			s.found = []TimePart{{c.name, cmp.Or(c.unit, "seconds")}}
			return true
		}
	}
	return false
}

// runsOneWay allows for a few restarts, as where one unit's rows follow another's.
func runsOneWay(numbers []float64) bool {
	up, down := 0, 0
	for i := 1; i < len(numbers); i++ {
		if numbers[i] > numbers[i-1] {
			up++
		} else if numbers[i] < numbers[i-1] {
			down++
		}
	}
	return max(up, down) > 10*min(up, down)
}

// readTimeName reports whether a name says "time" and nothing else, and the unit that it gives.
// "Sample time (s)" does, and "residence time" does not.
func readTimeName(name string) (saysTime bool, unit string) {
	for _, word := range strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) }) {
		switch word {
		case "time", "date", "datetime", "timestamp", "ts", "epoch", "unix", "unixtime", "elapsed", "elapsedtime",
			"zeit", "datum", "uhrzeit", "zeitstempel", "fecha", "hora", "heure", "hhmm":
			saysTime = true
		case "ms", "msec", "millis", "milliseconds":
			unit = "milliseconds"
		case "s", "sec", "secs", "seconds":
			unit = "seconds"
		case "min", "mins", "minutes":
			unit = "minutes"
		case "h", "hr", "hrs", "hours":
			unit = "hours"
		case "d", "days":
			unit = "days"
		case "stamp", "utc", "gmt", "local", "log", "sample", "us", "ns", "in", "of", "day", "and":
		default:
			return false, unit
		}
	}
	return saysTime, unit
}

// partRole returns the part of a time that a name stands for. "mm" could be months or minutes.
func partRole(name string) string {
	switch strings.ToLower(name) {
	case "year", "yr", "yy", "yyyy", "jahr":
		return roleYear
	case "month", "mo", "mon", "mnth", "monat":
		return roleMonth
	case "day", "dd", "dy", "tag":
		return roleDay
	case "hour", "hr", "hh", "stunde":
		return roleHour
	case "minute", "min", "mn", "mi":
		return roleMinute
	case "second", "sec", "ss":
		return roleSecond
	case "mm":
		return "mm"
	}
	return ""
}
