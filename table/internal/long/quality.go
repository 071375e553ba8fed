package long

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mercer/mercer/internal/word"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
)

// badWords start a word that disowns a reading.
var badWords = []string{"bad", "uncertain", "questionable", "invalid", "err", "fail", "fault", "suspect", "reject", "cancel", "void"}

// OPC's classic codes of good quality.
const leastGood, mostGood = 192, 219

// usualShare is how common a code must be to mean that all is well.
const usualShare = 0.6

// GoodCode returns the number or the flag that stands for good quality, given how often each cell
// occurs. Systems disagree on it, so it is the usual one. It is "" if there is none.
func GoodCode(counts map[string]int64) string {
	var all int64
	coded := map[string]int64{}
	for cell, n := range counts {
		all += n
		if _, isCode := codeOf(cell); isCode {
			coded[word.Plain(cell)] += n
		}
	}
	if classic := strconv.Itoa(leastGood); coded[classic] > 0 {
		return classic
	}
	for code, n := range coded {
		if float64(n) >= usualShare*float64(all) {
			return code
		}
	}
	return ""
}

func codeOf(cell string) (int64, bool) {
	code, err := strconv.ParseInt(word.AsNumber(cell), 0, 64)
	return code, err == nil
}

// IsBad judges a cell of the column of quality, given [GoodCode]'s.
func IsBad(cell, good string) bool {
	if code, isCode := codeOf(cell); isCode {
		usual, known := codeOf(good)
		return known && code != usual && (code < leastGood || code > mostGood)
	}
	words := frame.WordsOf(cell)
	return len(words) > 0 && slices.ContainsFunc(badWords, func(bad string) bool { return strings.HasPrefix(words[0], bad) })
}

// BadNote words the readings that were disowned.
func BadNote(count int64, column, example string) note.Note {
	return note.New(note.BadQuality, "{readings:reading} of bad {column:quoted}, such as {value:quoted}, read as missing", count, column, frame.Shortened(example))
}
