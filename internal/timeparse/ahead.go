package timeparse

import "time"

// NearlyYear is the least that a mistyped year moves a time by, with room for the rows that follow it.
const NearlyYear = 300 * 24 * time.Hour

// IsFarAhead reports a time, in Unix nanoseconds, that is nearly a year past the last one and also ahead of
// the computer's clock. Without the clock, rows could not go on long after a pause.
func IsFarAhead(unixNano, last int64) bool {
	const furthestZone = 24 * time.Hour
	at := time.Unix(0, unixNano)
	return at.Sub(time.Unix(0, last)) >= NearlyYear && time.Until(at) > furthestZone
}
