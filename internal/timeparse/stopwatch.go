package timeparse

import (
	"bytes"
	"strconv"
	"strings"
	"time"
)

// mostHourDigits keeps a stopwatch within eleven years.
const mostHourDigits = 5

// Stopwatch reads hours that may go beyond a day, as in 33:15 and 33:15:00.5. With one colon and a
// fraction, as in 03:15.5, the cell has minutes and seconds, and isShort is set.
func Stopwatch(cell []byte) (nanos int64, isShort, ok bool) {
	if bytes.IndexByte(cell, ':') < 0 {
		return 0, false, false
	}
	whole, fraction, hasFraction := strings.Cut(strings.Replace(string(cell), ",", ".", 1), ".")
	parts := strings.Split(whole, ":")
	if len(parts) < 2 || len(parts) > 3 || len(parts[0]) > mostHourDigits {
		return 0, false, false
	}
	isShort = hasFraction && len(parts) == 2
	unit := time.Hour
	if isShort {
		unit = time.Minute
	}
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 32)
		if err != nil || i > 0 && (len(part) != 2 || n >= 60) {
			return 0, false, false
		}
		nanos += int64(n) * int64(unit)
		unit /= 60
	}
	rest, err := time.ParseDuration("0." + fraction + "s")
	return nanos + int64(rest), isShort, err == nil && strings.Trim(fraction, "0123456789") == ""
}
