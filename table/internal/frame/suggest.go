package frame

import (
	"strconv"
	"strings"

	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
)

const (
	// lettersPerSlip is how many letters of a name allow for one mistyped.
	lettersPerSlip = 3
	// mostListed is how many names fit in a message.
	mostListed = 20
)

func (s *Schema) noSuchColumn(name string) error {
	if meant := s.nearest(name); meant != "" {
		return note.Fail(note.BadData, "no column {name:quoted}; did you mean {meant:quoted}?", name, meant)
	}
	var names []string
	for _, column := range s.Columns {
		names = append(names, strconv.Quote(column.Name))
	}
	return note.Fail(note.BadData, "no column {name:quoted}; the columns are {columns}", name, phrase.List(names, mostListed))
}

// nearest returns the column of which the name is a part or a misspelling, or "".
func (s *Schema) nearest(name string) (best string) {
	want := foldName(name)
	least := 1 + max(1, len(want)/lettersPerSlip)
	for _, column := range s.Columns {
		have := foldName(column.Name)
		distance := editDistance([]rune(want), []rune(have))
		if len(want) > 1 && strings.Contains(have, want) {
			distance = 1
		}
		if distance < least && distance < len(want) {
			best = column.Name
			least = distance
		}
	}
	return best
}

// editDistance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func editDistance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			change := old[j]
			if a[i] != b[j] {
				change++
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				change = min(change, older[j-1]+1)
			}
			row[j+1] = min(change, old[j+1]+1, row[j]+1)
		}
	}
	return row[len(b)]
}
