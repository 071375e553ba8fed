package numparse

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestSpelled is in bytes, of which a full-width digit has three.
const longestSpelled = 64

// Parse is [Plain] for every other spelling too: thousands separators, a typographic or trailing
// minus, an accountant's brackets, full-width digits, a per cent sign, a currency's sign and Fortran's 1.5D+03.
func Parse(cell []byte, comma bool) (x float64, mark Mark, ok bool) {
	x, mark, ok = Plain(cell, comma)
	if ok || len(cell) == 0 || len(cell) > longestSpelled || isLetter(cell[0]) {
		return x, mark, ok
	}
	text := strings.TrimRight(strings.Map(toASCII, string(cell)), " %")
	text = withoutCurrency(text)
	sign := 1.0
	if inner, found := strings.CutSuffix(text, ")"); found && strings.HasPrefix(inner, "(") {
		text = inner[1:]
		sign = -1
	} else if inner, found := strings.CutSuffix(text, "-"); found {
		text = inner
		sign = -1
	}
	if sign < 0 && strings.IndexAny(text, "+-") == 0 {
		return 0, NoMark, false
	}
	if x, mark, ok = Plain([]byte(text), comma); !ok {
		x, mark, ok = grouped(text)
	}
	return sign * x, mark, ok
}

// withoutCurrency drops one sign such as $ or €, and the spaces around it, unless it stands among the digits.
func withoutCurrency(text string) string {
	const digits = "0123456789"
	at := strings.IndexFunc(text, func(r rune) bool { return unicode.Is(unicode.Sc, r) })
	if at < 0 {
		return text
	}
	_, size := utf8.DecodeRuneInString(text[at:])
	before, after := text[:at], text[at+size:]
	if strings.ContainsAny(before, digits) && strings.ContainsAny(after, digits) {
		return text
	}
	return strings.TrimSpace(before) + strings.TrimSpace(after)
}

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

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
	if lead < 1 || lead > groupDigits || digits[0] == '0' {
		return 0, NoMark, false
	}
	rest := digits[lead:]
	separator := rest[0]
	plain := []byte(text[:len(text)-len(rest)])
	for len(rest) > groupDigits && rest[0] == separator {
		plain = append(plain, rest[1:1+groupDigits]...)
		rest = rest[1+groupDigits:]
	}
	if len(bytes.Trim(plain, "+-0123456789")) > 0 || rest != "" && (rest[0] == separator || rest[0] != '.' && rest[0] != ',') {
		return 0, NoMark, false
	}
	x, mark, ok = Plain(append(plain, rest...), false)
	if mark == NoMark && separator != ' ' {
		mark = Point
		if separator == '.' {
			mark = Comma
		}
	}
	return x, mark, ok
}
