package clock

import (
	"strings"
	"unicode"

	"github.com/mercer/mercer/table/internal/frame"
)

// monthOrMinute is what the name "mm" says.
const monthOrMinute = "mm"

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

// partRole returns the part of a time that a name stands for.
func partRole(name string) string {
	switch strings.ToLower(name) {
	case "year", "yr", "yy", "yyyy", "jahr":
		return frame.RoleYear
	case "month", "mo", "mon", "mnth", "monat":
		return frame.RoleMonth
	case "day", "dd", "dy", "tag":
		return frame.RoleDay
	case "hour", "hr", "hh", "stunde":
		return frame.RoleHour
	case "minute", "min", "mn", "mi":
		return frame.RoleMinute
	case "second", "sec", "ss":
		return frame.RoleSecond
	case "mm":
		return monthOrMinute
	}
	return ""
}
