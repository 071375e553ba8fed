// Package sense says what the text of one cell means, before anything is known of its column.
package sense

import (
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/table/internal/frame"
)

// A Sense is what the text of a cell means.
type Sense uint8

// The senses.
const (
	Blank      Sense = iota
	Absent           // NA and its kin: missing in any column
	Fault            // what a logger writes in place of a number: missing among numbers
	Limit            // <0.05
	Undetected       // ND: missing among numbers, but a bound in a target
	Number
	Word
	Count // how many there are
)

// HasValue reports whether a cell of this sense gives a number.
func (s Sense) HasValue() bool { return s == Number || s == Limit }

// Qualifier returns that of a cell which has this sense.
func (s Sense) Qualifier(cell string) frame.Qualifier {
	switch {
	case s == Undetected:
		return frame.Undetected
	case s != Limit:
		return 0
	case strings.ContainsAny(cell, "<≤"):
		return frame.Below
	}
	return frame.Above
}

var (
	// undetectedWords are without their points, slashes and spaces, and any "<" or "below" before them.
	undetectedWords = []string{"nd", "bdl", "bql", "bld", "blq", "bloq", "notdetected", "nondetect", "undetected"}
	limitWords      = []string{"lod", "loq", "lloq", "lor", "dl", "mdl", "idl", "ql", "pql", "rl", "mrl", "nd", "detection", "detectionlimit"}
	absentWords     = []string{
		"na", "n/a", "n.a.", "nan", "-nan", "null", "<na>", "nat", `\n`,
		"#n/a", "#na", "#nv", "#div/0!", "#value!", "#wert!", "#ref!", "#num!", "#name?", "#null!",
	}
	faultWords = []string{
		"-", "--", "---", "----", "–", "—", ".", "?", "*", "mm", "none", "nil", "missing",
		"inf", "-inf", "+inf", "infinity", "-infinity", "err", "error", "fault", "invalid", "overflow",
		"bad", "bad input", "bad data", "bad quality", "i/o timeout", "comm fail", "calc failed", "no data", "no result",
		"no sample", "not connect", "pt created", "configure", "scan off", "intf shut", "shutdown", "out of serv",
		"over range", "under range", "unit down", "equip fail", "arc off-line", "offline", "unavailable", "unknown",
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
	if string(cell) == "Na" { // among words, that is sodium
		return Fault, 0, numparse.NoMark
	}
	lower := strings.ToLower(string(cell))
	if slices.Contains(absentWords, lower) {
		return Absent, 0, numparse.NoMark
	}
	isTooNarrow := strings.HasPrefix(lower, "###") && strings.Trim(lower, "#") == "" // as a spreadsheet shows it
	if slices.Contains(faultWords, lower) || isTooNarrow {
		return Fault, 0, numparse.NoMark
	}
	if isUndetected(lower) {
		return Undetected, 0, numparse.NoMark
	}
	if limit := strings.TrimLeft(lower, "<>≤≥= "); limit != lower && lower[0] != '=' {
		if x, mark, ok := numparse.Parse([]byte(limit), comma); ok {
			if Limit.Qualifier(lower) == frame.Below {
				x = frame.Halved(x)
			}
			return Limit, x, mark
		}
	}
	return Word, 0, numparse.NoMark
}

var punctuation = strings.NewReplacer(".", "", "/", "", " ", "", "-", "")

func isUndetected(lower string) bool {
	if !strings.ContainsAny(lower[:1], "<bnu") {
		return false
	}
	word := punctuation.Replace(lower)
	limit := strings.TrimPrefix(strings.TrimPrefix(word, "<"), "below")
	return slices.Contains(undetectedWords, word) || limit != word && slices.Contains(limitWords, limit)
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }
