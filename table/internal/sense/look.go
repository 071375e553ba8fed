package sense

import (
	"bytes"

	"github.com/mercer/mercer/internal/timeparse"
)

// A Look is what a cell appears to be, which tells a header from a row.
type Look uint8

// The looks.
const (
	LooksMissing Look = iota
	LooksNumber
	LooksTime
	LooksWord
	Looks // how many there are
)

// IsValue reports whether the look is that of a number or a time.
func (l Look) IsValue() bool { return l == LooksNumber || l == LooksTime }

// LookOf takes a cleaned cell.
func LookOf(cell []byte) Look {
	var stamp timeparse.Stamp
	switch meaning, _, _ := Of(cell, false); {
	case meaning.HasValue():
		return LooksNumber
	case meaning != Word:
		return LooksMissing
	case stamp.Parse(cell):
		return LooksTime
	}
	if _, _, isStopwatch := timeparse.Stopwatch(cell); isStopwatch {
		return LooksTime
	}
	return LooksWord
}

// StartsComment reports whether a line with this first cell is a comment or a code fence.
func StartsComment(first []byte) bool {
	return len(first) > 0 && (first[0] == '#' && LookOf(first) != LooksMissing || bytes.HasPrefix(first, []byte("```")))
}
