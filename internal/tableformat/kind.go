package tableformat

import "time"

// A Kind is the type of a stored value.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Float
	Integer
	Bool
	String
	Date
	Time    // as a clock showed it
	Instant // in UTC
)

// IsTime reports whether the kind is Date, Time or Instant.
func (k Kind) IsTime() bool { return k >= Date }

const clockLayout = "15:04:05.999999999"

// AppendTime spells a time as a cell of the given kind. Only an instant shows its zone.
func AppendTime(text []byte, t time.Time, kind Kind) []byte {
	switch kind {
	case Date:
		return t.UTC().AppendFormat(text, time.DateOnly)
	case Instant:
		return t.AppendFormat(text, time.RFC3339Nano)
	}
	return t.UTC().AppendFormat(text, time.DateOnly+" "+clockLayout)
}

// unixTime returns the time that is so many units after 1970.
func unixTime(count int64, unit time.Duration) time.Time {
	if unit >= time.Second {
		return time.Unix(count*int64(unit/time.Second), 0)
	}
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit))
}
