package timeparse

import (
	"bytes"
	"strings"
	"sync"
	"time"
)

const (
	monthNames   = "january february march april may june july august september october november december"
	weekdayNames = "monday tuesday wednesday thursday friday saturday sunday"
)

// nameNumber returns which of the names word abbreviates, from 1, or 0.
func nameNumber(names, word string) int {
	number := 0
	for name := range strings.SplitSeq(names, " ") {
		number++
		if len(word) >= shortName && strings.HasPrefix(name, word) {
			return number
		}
	}
	return 0
}

// zoneHours knows the abbreviations in common use. CST is taken as North America's.
func zoneHours(word string) (hours int64, ok bool) {
	if word == "z" {
		return 0, true
	}
	hours, ok = zones()[word]
	return hours, ok
}

var zones = sync.OnceValue(func() map[string]int64 {
	return map[string]int64{
		"utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "mez": 1, "cest": 2, "mesz": 2, "eet": 2, "eest": 3,
		"msk": 3, "awst": 8, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
		"hst": -10, "akst": -9, "akdt": -8, "pst": -8, "pdt": -7, "mst": -7, "mdt": -6, "cst": -6, "cdt": -5, "est": -5, "edt": -4,
	}
})

func (p *parser) word() bool {
	lo := p.at
	var lower [len("wednesday") + 1]byte
	for ; p.at < len(p.text) && p.text[p.at]|0x20-'a' < 26 && p.at-lo < len(lower); p.at++ {
		lower[p.at-lo] = p.text[p.at] | 0x20
	}
	word := string(lower[:p.at-lo])
	here := span{uint8(lo), uint8(p.at)}
	switch word {
	case "":
		return p.wideSpace()
	case "st", "nd", "rd", "th", "at", "of":
		return true
	case "am", "pm":
		const noon = Day / 2
		ok := p.HasClock && p.Clock < noon+int64(time.Hour)
		p.Clock %= noon
		if word == "pm" {
			p.Clock += noon
		}
		p.fields[meridiemField] = here
		return ok
	}
	if hours, ok := zoneHours(word); ok && p.HasClock {
		p.HasZone = true
		if p.Offset == 0 { // a number says it better
			p.Offset = hours * int64(time.Hour)
		}
		return true
	}
	if month := nameNumber(monthNames, word); month > 0 && p.parts < 3 && p.month < 0 {
		p.Date.parts[p.parts] = int32(month)
		p.fields[p.parts] = here
		p.month = p.parts
		p.parts++
		return true
	}
	if nameNumber(weekdayNames, word) > 0 {
		p.fields[weekdayField] = here
		return true
	}
	return p.HasClock && p.parts == 3 && namesZone(p.text[lo:p.at])
}

// namesZone reports capitals such as IST. Those stand for several zones, so their clock is read as written.
func namesZone(word []byte) bool {
	return len("IST") <= len(word) && len(word) <= len("CHADT") && word[len(word)-1] == 'T' && bytes.Equal(word, bytes.ToUpper(word))
}

// wideSpace consumes a no-break space, which recent systems put before AM and PM.
func (p *parser) wideSpace() bool {
	for _, space := range []string{"\u00a0", "\u202f"} {
		if strings.HasPrefix(string(p.text[p.at:]), space) {
			p.at += len(space)
			return true
		}
	}
	return false
}
