package clock

import (
	"slices"
	"strings"

	"github.com/mercer/mercer/table/internal/frame"
)

// monthOrMinute is what the name "mm" says.
const monthOrMinute = "mm"

// readTimeName reports whether a name says "time" and nothing else, and the unit that it gives.
// "Sample time (s)" does, and "residence time" does not.
func readTimeName(name string) (saysTime bool, unit string) {
	for _, word := range frame.WordsOf(name) {
		switch word {
		case "time", "date", "datetime", "timestamp", "ts", "epoch", "unix", "unixtime", "elapsed", "elapsedtime",
			"zeit", "datum", "uhrzeit", "zeitstempel", "fecha", "hora", "heure", "hhmm", "yyyymmdd", "yyyymmddhh", "yyyymmddhhmm", "yyyyddd":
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
		case "stamp", "utc", "gmt", "local", "log", "sample", "us", "ns", "in", "of", "day", "and", "start", "end", "mess":
		default:
			return false, unit
		}
	}
	return saysTime, unit
}

// partRole returns the part of a time that a name stands for.
func partRole(name string) string {
	switch strings.ToLower(strings.Map(withoutGaps, name)) {
	case "year", "yr", "yy", "yyyy", "jahr":
		return frame.RoleYear
	case "month", "mo", "mon", "mnth", "monat":
		return frame.RoleMonth
	case "day", "dd", "dy", "tag":
		return frame.RoleDay
	case "doy", "dayofyear", "yday", "yearday", "jday", "jd", "julian", "julianday":
		return frame.RoleYearDay
	case "hourminute", "hrmin", "hhmm":
		return frame.RoleClock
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

func withoutGaps(r rune) rune {
	if r == ' ' || r == '_' || r == '.' {
		return -1
	}
	return r
}

// stemOf is what a name says beside that it holds a date or a time: "sampled" for "Date sampled".
func stemOf(name string) string {
	fillers := []string{"of", "day", "mm", "dd", "yy", "yyyy", "hh", "ss"}
	stem := strings.Join(slices.DeleteFunc(frame.WordsOf(name), func(word string) bool { return slices.Contains(fillers, word) }), "")
	return strings.NewReplacer("date", "", "time", "", "datum", "", "uhrzeit", "", "zeit", "", "fecha", "", "hora", "", "heure", "").Replace(stem)
}

// What the names of a lab sheet's times say of them.
var (
	StartWords = []string{"start", "started", "begin", "began", "from", "beginn", "von", "samplestart"}
	EndWords   = []string{"end", "ended", "stop", "stopped", "finish", "finished", "to", "until", "ende", "bis", "sampleend"}
	// LaterWords are what happens to a sample after it has been taken.
	LaterWords = []string{
		"analysed", "analyzed", "analysis", "analyse", "anl", "received", "receipt", "reported", "report", "result", "entered", "entry",
		"approved", "authorised", "authorized", "released", "validated", "tested", "test", "prep", "prepared", "preparation", "extracted",
		"completed", "modified", "updated", "changed", "change", "created", "printed", "exported", "export", "due", "login", "logged", "eingang",
	}
	takenWords = []string{
		"sample", "sampled", "sampling", "collected", "collection", "taken", "drawn", "activity", "observed", "observation", "probenahme",
	}
	universalWords = []string{"utc", "gmt", "zulu"}
)

// IsUniversal reports whether a table's times are instants: by their zone, or by a name such as "time_gmt".
func IsUniversal(s *frame.Schema) bool {
	return s.Zoned || slices.ContainsFunc(s.Time, func(part frame.TimePart) bool { return frame.Says(part.Column, universalWords) })
}
