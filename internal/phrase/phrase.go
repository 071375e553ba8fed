// Package phrase writes numbers as a sentence has them.
package phrase

import (
	"math"
	"strconv"
)

// Whole groups a count's thousands.
func Whole(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Counted gives "1 row" or "2,500 rows".
func Counted(n int64, noun string) string { return plural(Whole(n), noun) }

func plural(number, noun string) string {
	if number != "1" {
		noun += "s"
	}
	return number + " " + noun
}

// Figure gives three digits, without an exponent for ordinary sizes.
func Figure(v float64) string {
	if size := math.Abs(v); size >= 999.5 && size < 1e9 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

// Percent gives a share as a whole percentage.
func Percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 0, 64) + "%" }

// Span writes a number of steps in the unit that suits it. Steps of 0 seconds are rows.
func Span(steps, stepSeconds float64) string {
	value, name := steps, "row"
	for i, unit := range []struct {
		name    string
		seconds float64
	}{{"second", 1}, {"minute", 60}, {"hour", 3600}, {"day", 86400}} {
		if seconds := steps * stepSeconds; seconds > 0 && (i == 0 || seconds == unit.seconds || seconds >= 2*unit.seconds) {
			value, name = seconds/unit.seconds, unit.name
		}
	}
	if value >= 9.95 {
		return plural(Whole(int64(math.Round(value))), name)
	}
	return plural(strconv.FormatFloat(value, 'g', 2, 64), name)
}
