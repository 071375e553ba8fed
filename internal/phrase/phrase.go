// Package phrase writes numbers as a sentence has them.
package phrase

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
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

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// Hyphenated turns a name such as "MaxMemory" into "max-memory".
func Hyphenated(name string) string {
	return strings.ToLower(wordBoundary.ReplaceAllString(name, "$1-$2"))
}

// Figure gives three digits, without an exponent for ordinary sizes.
func Figure(v float64) string {
	const fourDigits, tooLong = 999.5, 1e9 // once rounded
	if size := math.Abs(v); size >= fourDigits && size < tooLong {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

// Percent gives a share as a whole percentage.
func Percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 0, 64) + "%" }

var units = []struct {
	name    string
	seconds float64
}{{"second", 1}, {"minute", 60}, {"hour", 3600}, {"day", 86400}}

// Unit returns the largest of which a number of steps is exactly one, or two and more: its length in
// steps, and its name. Steps of 0 seconds are rows.
func Unit(steps, stepSeconds float64) (length float64, name string) {
	length, name = 1, "row"
	seconds := steps * stepSeconds
	for i, unit := range units {
		suits := i == 0 || seconds == unit.seconds || seconds >= 2*unit.seconds
		if seconds > 0 && suits {
			length, name = unit.seconds/stepSeconds, unit.name
		}
	}
	return length, name
}

// Span writes a number of steps in its [Unit].
func Span(steps, stepSeconds float64) string {
	const twoDigits = 9.95 // once rounded
	length, name := Unit(steps, stepSeconds)
	value := steps / length
	if value >= twoDigits {
		return plural(Whole(int64(math.Round(value))), name)
	}
	return plural(strconv.FormatFloat(value, 'g', 2, 64), name)
}

// Duration writes one exactly, without its trailing zeros: "10m", not "10m0s".
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	if d > 0 && d%day == 0 {
		return Counted(int64(d/day), "day")
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
