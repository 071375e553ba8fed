package read

import (
	"bytes"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/internal/word"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
	"github.com/mercer/mercer/table/internal/tally"
	"github.com/mercer/mercer/table/internal/transcript"
)

// storedKind picks how a format with types stores column j of a file without them.
func storedKind(schema *frame.Schema, j int, c *tally.Column, first [][]byte) tableformat.Kind {
	switch column := &schema.Columns[j]; {
	case column.Type == frame.Category && holdsFlags(c):
		return tableformat.Bool
	case column.IsGroup && holdsPlainNumbers(c):
		return tableformat.Float
	case column.Type == frame.Time:
		return storedTime(first, len(schema.Time) > 1)
	default:
		return transcript.NewColumn(column.Type).Stored
	}
}

// holdsFlags reports whether the column says only true and false.
func holdsFlags(c *tally.Column) bool {
	return allWords(c, func(w *tally.Word) bool { return word.IsFlag(w.Cell) })
}

// holdsPlainNumbers reports whether every word is a number that would be written as it is.
func holdsPlainNumbers(c *tally.Column) bool {
	return !c.IsCrowded() && allWords(c, func(w *tally.Word) bool {
		return w.Meaning == sense.Number && string(numparse.Append(nil, w.Value, false)) == word.AsWhole(w.Cell)
	})
}

// allWords reports whether the column has words, and all that are not missing pass.
func allWords(c *tally.Column, passes func(*tally.Word) bool) bool {
	return len(c.Words) > 0 && !slices.ContainsFunc(c.Words, func(w *tally.Word) bool { return w.Meaning != sense.Absent && !passes(w) })
}

// floatDigits is how many digits a float64 is sure to keep.
const floatDigits = 15

// storedTime judges by the first cells. A time with an offset from UTC stays text, which no kind could hold.
func storedTime(first [][]byte, isDateOnly bool) tableformat.Kind {
	var seen [sense.Looks]int
	var isLong, needsText bool
	var stamp timeparse.Stamp
	for _, cell := range first {
		seen[sense.LookOf(cell)]++
		switch {
		case len(cell) > floatDigits && len(bytes.Trim(cell, "0123456789")) == 0:
			isLong = true
		case stamp.Parse(cell) && (stamp.HasZone || !stamp.HasDate):
			needsText = true
		}
	}
	switch {
	case isLong:
		return tableformat.Integer
	case seen[sense.LooksNumber] > seen[sense.LooksTime]:
		return tableformat.Float
	case needsText || seen[sense.LooksTime] == 0:
		return tableformat.String
	case isDateOnly:
		return tableformat.Date
	}
	return tableformat.Time
}

// keptKind is the kind that a file stated, or text for numbers too long for that: unsigned ones and decimals.
func keptKind(stated tableformat.Kind, c *tally.Column) tableformat.Kind {
	size := max(c.Range.Hi, -c.Range.Lo)
	if stated == tableformat.Integer && c.Range.Hi > math.MaxInt64 || stated == tableformat.Float && c.Respelled && size >= math.Pow10(floatDigits-2) {
		return tableformat.String
	}
	return stated
}
