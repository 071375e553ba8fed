// Package sense says what the text of one cell means, before anything is known of its column.
package sense

import (
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/numparse"
)

// A Sense is what the text of a cell means.
type Sense uint8

// The senses.
const (
	Blank  Sense = iota
	Absent       // NA and its kin: missing in any column
	Fault        // what a logger writes in place of a number: missing among numbers
	Limit        // <0.05
	Number
	Word
	Count // how many there are
)

// HasValue reports whether a cell of this sense gives a number.
func (s Sense) HasValue() bool { return s == Number || s == Limit }

var (
	absentWords = []string{
		"na", "n/a", "n.a.", "nan", "-nan", "null", "<na>", "nat", `\n`,
		"#n/a", "#na", "#nv", "#div/0!", "#value!", "#wert!", "#ref!", "#num!", "#name?", "#null!",
	}
	faultWords = []string{
		"-", "--", "---", "----", "–", "—", ".", "?", "*", "mm", "none", "nil", "missing", "nd", "n.d.",
		"inf", "-inf", "+inf", "infinity", "-infinity", "err", "error", "fault", "invalid", "overflow",
		"bad", "bad input", "bad data", "bad quality", "i/o timeout", "comm fail", "calc failed", "no data", "no result",
		"no sample", "not connect", "pt created", "configure", "scan off", "intf shut", "shutdown", "out of serv",
		"over range", "under range", "unit down", "equip fail", "arc off-line", "offline",
	}
)

// longestCode is more bytes than any word for a missing value has, or any limit.
const longestCode = 24

// Of reads a cleaned cell. A value below a detection limit is taken as half the limit, and one
// above a limit as that limit.
func Of(cell []byte, comma bool) (meaning Sense, x float64, mark numparse.Mark) {
	if len(cell) == 0 {
		return Blank, 0, numparse.NoMark
	}
	if x, mark, ok := numparse.Parse(cell, comma); ok {
		return Number, x, mark
	}
	isTimeOrIdentifier := isDigit(cell[0]) || isLetter(cell[0]) && isDigit(cell[len(cell)-1])
	if len(cell) > longestCode || isTimeOrIdentifier {
		return Word, 0, numparse.NoMark
	}
	lower := strings.ToLower(string(cell))
	if slices.Contains(absentWords, lower) {
		return Absent, 0, numparse.NoMark
	}
	isTooNarrow := strings.HasPrefix(lower, "###") && strings.Trim(lower, "#") == "" // as a spreadsheet shows it
	if slices.Contains(faultWords, lower) || isTooNarrow {
		return Fault, 0, numparse.NoMark
	}
	if limit := strings.TrimLeft(lower, "<>≤≥= "); limit != lower && lower[0] != '=' {
		if x, mark, ok := numparse.Parse([]byte(limit), comma); ok {
			if x > 0 && strings.ContainsAny(lower, "<≤") {
				x /= 2
			}
			return Limit, x, mark
		}
	}
	return Word, 0, numparse.NoMark
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }
