package numparse

import (
	"bytes"
	"strings"
)

// Parse is [Plain] for every other spelling too: thousands separators, a typographic or trailing
// minus, an accountant's brackets, full-width digits, a per cent sign and Fortran's 1.5D+03.
func Parse(cell []byte, comma bool) (x float64, mark Mark, ok bool) {
	if x, mark, ok = Plain(cell, comma); ok || len(cell) == 0 || len(cell) > 64 || cell[0]|0x20-'a' < 26 {
		return x, mark, ok
	}
	text := strings.TrimRight(strings.Map(toASCII, string(cell)), " %")
	sign := 1.0
	if inner, found := strings.CutSuffix(text, ")"); found && strings.HasPrefix(inner, "(") {
		text, sign = inner[1:], -1
	} else if inner, found := strings.CutSuffix(text, "-"); found {
		text, sign = inner, -1
	}
	if sign < 0 && strings.IndexAny(text, "+-") == 0 {
		return 0, NoMark, false
	}
	if x, mark, ok = Plain([]byte(text), comma); !ok {
		x, mark, ok = grouped(text)
	}
	return sign * x, mark, ok
}

func toASCII(r rune) rune {
	switch {
	case r == '−' || r == '–':
		return '-'
	case r == '\u00a0' || r == '\u202f' || r == '\u2009' || r == '\'' || r == '’':
		return ' '
	case r == 'D':
		return 'e'
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	}
	return r
}

// grouped reads a number whose whole part comes in groups of three digits.
func grouped(text string) (x float64, mark Mark, ok bool) {
	digits := strings.TrimLeft(text, "+-")
	lead := strings.IndexAny(digits, "., ")
	if lead < 1 || lead > 3 || digits[0] == '0' {
		return 0, NoMark, false
	}
	separator, rest := digits[lead], digits[lead:]
	plain := []byte(text[:len(text)-len(rest)])
	for len(rest) >= 4 && rest[0] == separator {
		plain, rest = append(plain, rest[1:4]...), rest[4:]
	}
	if len(bytes.Trim(plain, "+-0123456789")) > 0 || rest != "" && (rest[0] == separator || rest[0] != '.' && rest[0] != ',') {
		return 0, NoMark, false
	}
	x, mark, ok = Plain(append(plain, rest...), false)
	if mark == NoMark && separator != ' ' {
		if mark = Point; separator == '.' {
			mark = Comma
		}
	}
	return x, mark, ok
}
