package table

import (
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/timeparse"
)

// A sense is what the text of a cell means.
type sense uint8

const (
	senseBlank  sense = iota
	senseAbsent       // NA and its kin: missing in any column
	senseFault        // what a logger writes in place of a number: missing among numbers
	senseLimit        // <0.05
	senseNumber
	senseWord
	senses
)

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

// interpret reads a cleaned cell. A value below a detection limit is taken as half the limit, and
// one above a limit as that limit.
func interpret(cell []byte, comma bool) (meaning sense, x float64, mark numparse.Mark) {
	if len(cell) == 0 {
		return senseBlank, 0, mark
	}
	if x, mark, ok := numparse.Parse(cell, comma); ok {
		return senseNumber, x, mark
	}
	if len(cell) > 24 || isDigit(cell[0]) || isDigit(cell[len(cell)-1]) && isLetter(cell[0]) { // a time or an identifier
		return senseWord, 0, numparse.NoMark
	}
	lower := strings.ToLower(string(cell))
	if slices.Contains(absentWords, lower) {
		return senseAbsent, 0, numparse.NoMark
	}
	if slices.Contains(faultWords, lower) || strings.Trim(lower, "#") == "" && len(lower) > 2 {
		return senseFault, 0, numparse.NoMark
	}
	if limit := strings.TrimLeft(lower, "<>≤≥= "); limit != lower && lower[0] != '=' {
		if x, mark, ok := numparse.Parse([]byte(limit), comma); ok {
			if x > 0 && strings.ContainsAny(lower, "<≤") {
				x /= 2
			}
			return senseLimit, x, mark
		}
	}
	return senseWord, 0, numparse.NoMark
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }

// A look is what a cell appears to be before anything is known of its column.
type look uint8

const (
	looksMissing look = iota
	looksNumber
	looksTime
	looksWord
	looks
)

func lookOf(cell []byte) look {
	var stamp timeparse.Stamp
	switch meaning, _, _ := interpret(cell, false); {
	case meaning == senseNumber || meaning == senseLimit:
		return looksNumber
	case meaning != senseWord:
		return looksMissing
	case stamp.Parse(cell):
		return looksTime
	}
	return looksWord
}
