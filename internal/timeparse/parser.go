package timeparse

import "time"

const (
	// longestStamp is more than a weekday, a month and a zone in full, and lets an offset fit in a byte.
	longestStamp = 64
	// shortName is the letters of an abbreviated month or weekday.
	shortName = 3
	// mostOffset is in minutes, and beyond any zone.
	mostOffset = 15 * 60
)

func (s *Stamp) parse(text []byte, clockOnly bool) bool {
	*s = Stamp{}
	if len(text) > longestStamp {
		return false
	}
	p := parser{Stamp: s, text: text, clockOnly: clockOnly, month: -1}
	for p.at < len(text) {
		ok := true
		switch c := text[p.at]; {
		case isDigit(c):
			ok = p.number()
		case (c == '+' || c == '-') && s.HasClock:
			ok = p.offset()
		case c == ' ' || c == '-' || c == '/' || c == '.' || c == ',' || c == '_' || c|0x20 == 't' && p.digitAt(p.at+1):
			if p.parts == 1 && s.Date.separator == 0 {
				s.Date.separator = c
			}
			p.at++
		default:
			ok = p.word()
		}
		if !ok {
			return false
		}
	}
	if p.parts == 0 {
		return s.HasClock
	}
	s.HasDate = true
	return !clockOnly && p.settleDate()
}

type parser struct {
	*Stamp
	text      []byte
	at        int
	clockOnly bool
	parts     int // of the date, so far
	month     int // which part is the name of a month, or -1
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func (p *parser) digitAt(i int) bool { return i < len(p.text) && isDigit(p.text[i]) }

// digits consumes up to most digits as the given field.
func (p *parser) digits(field, most int) (value int) {
	lo := p.at
	for ; p.at < lo+most && p.digitAt(p.at); p.at++ {
		value = 10*value + int(p.text[p.at]-'0')
	}
	p.fields[field] = span{uint8(lo), uint8(p.at)}
	return value
}

func (p *parser) width(field int) int { return int(p.fields[field].hi - p.fields[field].lo) }

// skip consumes one of the separators if a digit follows it.
func (p *parser) skip(separators string) bool {
	if p.digitAt(p.at + 1) {
		for i := range len(separators) {
			if p.text[p.at] == separators[i] {
				p.at++
				return true
			}
		}
	}
	return false
}

func (p *parser) number() bool {
	end := p.at
	for p.digitAt(end) {
		end++
	}
	length := end - p.at
	switch {
	case p.parts == 3 || p.clockOnly || end < len(p.text) && p.text[end] == ':':
		return !p.HasClock && p.clock(length)
	case p.parts == 0 && (length == len("20060102") || length == len("200601021504") || length == len("20060102150405")):
		p.Date.parts = [3]int32{int32(p.digits(0, 4)), int32(p.digits(1, 2)), int32(p.digits(2, 2))}
		p.parts = 3
		return true
	case p.parts == 1 && length == len("366") && p.width(0) == len("2006"):
		return p.dayOfYear()
	}
	p.Date.parts[p.parts] = int32(p.digits(p.parts, 4))
	p.parts++
	return length <= 2 || length == 4
}

// dayOfYear reads the 057 of 2019-057 10:30. Without a time of day after it, that may as well name a lot.
func (p *parser) dayOfYear() bool {
	midnight, ok := YearDay(int(p.Date.parts[0]), p.digits(yearDayField, len("366")))
	_, month, day := time.Unix(0, midnight).UTC().Date()
	p.Date.parts[1], p.Date.parts[2] = int32(month), int32(day)
	p.parts = 3
	return ok && p.digitAt(p.at+1)
}

func (p *parser) clock(length int) bool {
	packed := length > len("15")
	if length > len("150405") {
		return false
	}
	hourDigits := 2
	if packed {
		hourDigits -= length % 2
	}
	hour := p.digits(hourField, hourDigits)
	var minute, second, nanos int
	if packed || p.skip(":.h") {
		minute = p.digits(minuteField, 2)
		if length > len("1504") || p.skip(":.") {
			second = p.digits(secondField, 2)
			if p.skip(".,:") {
				nanos = p.digits(fractionField, 9)
				for range 9 - p.width(fractionField) {
					nanos *= 10
				}
				for p.digitAt(p.at) {
					p.at++
				}
			}
		}
	}
	p.HasClock = true
	p.Clock = int64((hour*60+minute)*60+second)*1e9 + int64(nanos)
	return minute < 60 && second <= 60 && p.Clock <= Day && !p.digitAt(p.at)
}

func (p *parser) offset() bool {
	sign := int64(time.Minute)
	if p.text[p.at] == '-' {
		sign = -sign
	}
	p.at++
	kept := p.fields[hourField]
	minutes := 60 * p.digits(hourField, 2)
	ok := p.width(hourField) > 0
	p.skip(":")
	minutes += p.digits(hourField, 2)
	p.fields[hourField] = kept
	p.Offset = sign * int64(minutes)
	p.HasZone = true
	return ok && minutes <= mostOffset
}

// settleDate finds the order of the date's parts, as far as their spelling shows it.
func (p *parser) settleDate() bool {
	d := &p.Date
	yearFirst := p.month != 0 && p.width(0) == 4
	switch {
	case p.parts == 2 && yearFirst && (d.separator == '-' || d.separator == '/' || p.month == 1): // 2024-03
		d.parts[2] = 1
		d.order = YMD
		d.monthOnly = true
	case p.parts == 2 && p.month == 0 && p.width(1) == 4: // Mar 2024
		d.parts[1], d.parts[2] = 1, d.parts[1] // the year moves behind a day
		p.fields[1], p.fields[2] = span{}, p.fields[1]
		d.order = MDY
		d.monthOnly = true
	case p.parts < 3 || p.month == 2:
		return false
	case yearFirst:
		d.order = YMD
	case p.month == 0:
		d.order = MDY
	case p.month == 1:
		d.order = DMY
	case d.separator == ' ' && (!p.HasClock || p.width(2) != 4), d.separator == ',', p.width(2) == 1:
		return false
	}
	d.shortYear = !yearFirst && p.width(2) <= 2
	return true
}
