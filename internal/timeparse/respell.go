package timeparse

import (
	"fmt"
	"slices"
	"time"
)

// Respell writes t in the way that text, from which s was parsed, is written. The zone stays.
func (s *Stamp) Respell(text []byte, order Order, t time.Time) string {
	if !s.Date.Open() {
		order = s.Date.order
	}
	var values [fieldCount]int
	var names [fieldCount]string
	y, m, d := order.positions()
	values[y] = t.Year()
	values[m] = int(t.Month())
	values[d] = t.Day()
	values[yearDayField] = t.YearDay()
	values[hourField], values[minuteField], values[secondField] = t.Clock()
	names[m] = t.Month().String()
	names[weekdayField] = t.Weekday().String()
	names[meridiemField] = t.Format("PM")
	if s.Date.shortYear {
		values[y] %= 100
	}
	if s.fields[meridiemField].hi > 0 {
		values[hourField] = (t.Hour()+11)%12 + 1
	}
	var out []byte
	for at := 0; at < len(text); {
		field := slices.IndexFunc(s.fields[:], func(f span) bool { return int(f.lo) == at && f.hi > f.lo })
		if field < 0 {
			out = append(out, text[at])
			at++
			continue
		}
		width := int(s.fields[field].hi) - at
		switch {
		case field == fractionField:
			out = append(out, fmt.Sprintf("%09d", t.Nanosecond())[:width]...)
		case isDigit(text[at]):
			out = fmt.Appendf(out, "%0*d", width, values[field])
		case width == shortName:
			out = append(out, names[field][:shortName]...)
		default:
			out = append(out, names[field]...)
		}
		at += width
	}
	return string(out)
}
