package timeparse

import (
	"math"
	"strconv"
	"time"
)

// The sizes that tell the kinds of number apart.
const (
	LeastSerial = 1e4 // in 1927
	mostSerial  = 8e4 // in 2119
	LeastUnix   = 1e8 // seconds, in 1973
	mostUnix    = 5e9 // in 2128
)

// FromNumber reads a date that is written as a number, telling the kinds apart by size: a year
// with a fraction, a spreadsheet's serial day, a year and its day as in 2019057, or Unix time in
// seconds down to nanoseconds. The cell is x as written, which can have more digits than x.
func FromNumber(x float64, cell []byte) (unixNano int64, ok bool) {
	switch {
	case FirstYear <= x && x < LastYear:
		year, fraction := math.Modf(x)
		start, _ := Midnight(int(year), 1, 1)
		end, _ := Midnight(int(year)+1, 1, 1)
		return start + int64(fraction*float64((end-start)/1e9))*1e9, true
	case LeastSerial <= x && x < mostSerial:
		return FromDays(x-SerialEpoch, len(cell) > len("45000.12345678")), true
	case isYearAndDay(x):
		whole, fraction := math.Modf(x)
		midnight, ok := YearDay(int(whole)/dayPlaces, int(whole)%dayPlaces)
		return midnight + FromDays(fraction, false), ok
	}
	for unit := int64(1e9); unit >= 1; unit /= 1000 {
		if seconds := x * float64(unit) / 1e9; LeastUnix <= seconds && seconds < mostUnix {
			if whole, err := strconv.ParseInt(string(cell), 10, 64); err == nil {
				return whole * unit, true
			}
			return int64(math.Round(seconds*1e6)) * 1e3, true
		}
	}
	return 0, false
}

// dayPlaces leaves three digits for the day after a year.
const dayPlaces = 1000

func isYearAndDay(x float64) bool { return FirstYear*dayPlaces <= x && x < LastYear*dayPlaces }

// FromDays converts a spreadsheet's days to nanoseconds. It rounds to seconds, or if precise to
// milliseconds, because a fraction of a day is never exact.
func FromDays(days float64, precise bool) int64 {
	unit := int64(time.Second)
	if precise {
		unit = int64(time.Millisecond)
	}
	return int64(math.Round(days*float64(Day/unit))) * unit
}

// ToNumber is the reverse of FromNumber, for the kind of number that like is. The whole part comes
// apart, since it can have more digits than a float64.
func ToNumber(unixNano int64, like float64) (whole int64, fraction float64) {
	unit := int64(1e9)
	switch {
	case like < LastYear:
		year := time.Unix(0, unixNano).UTC().Year()
		start, _ := Midnight(year, 1, 1)
		end, _ := Midnight(year+1, 1, 1)
		return int64(year), float64(unixNano-start) / float64(end-start)
	case isYearAndDay(like):
		t := time.Unix(0, unixNano).UTC()
		return int64(t.Year()*dayPlaces + t.YearDay()), float64(unixNano-StartOfDay(unixNano)) / float64(Day)
	case like < mostSerial:
		unixNano += SerialEpoch * Day
		unit = Day
	}
	for ; like >= mostUnix && unit > 1; like /= 1000 {
		unit /= 1000
	}
	return unixNano / unit, float64(unixNano%unit) / float64(unit)
}

// Unit returns the unit of an elapsed time, which is a second unless its name is that of another.
func Unit(name string) time.Duration {
	switch name {
	case "milliseconds":
		return time.Millisecond
	case "minutes":
		return time.Minute
	case "hours":
		return time.Hour
	case "days":
		return 24 * time.Hour
	}
	return time.Second
}

// SerialEpoch is the serial day that spreadsheets give to 1 January 1970.
const SerialEpoch = 25569
