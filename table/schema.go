package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mercer/mercer/internal/phrase"
)

// A Type says what a column holds.
type Type string

// The types of column.
const (
	Number   Type = "number"
	Category Type = "category" // words that repeat
	Time     Type = "time"     // the rows' time, or a part of it
	Text     Type = "text"     // words that hardly repeat
	Empty    Type = "empty"    // no value in any row
	Flag     Type = "flag"     // true or false; only for a column that [Annotate] adds
)

// HoldsNumbers reports whether a column of this type comes in [Values.Numbers].
func (t Type) HoldsNumbers() bool { return t == Number || t == Empty }

// HoldsStrings reports whether a column of this type comes in [Values.Strings].
func (t Type) HoldsStrings() bool { return t == Category || t == Text }

// A Column describes one column of a [Source].
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Missing and MissingWords are the codes that stand for no value, beside blanks and NA.
	Missing      []float64 `json:"missing,omitempty"`
	MissingWords []string  `json:"missing_words,omitempty"`
	// IsGroup marks the column that [Options.Group] named.
	IsGroup bool `json:"group,omitempty"`
	// Joined marks a column that the log lacks and [JoinLabels] added.
	Joined bool `json:"joined,omitempty"`
}

// A TimePart is one of the columns whose sum is a row's time.
type TimePart struct {
	Column string `json:"column"`
	// Role is "stamp" (a date, with or without a time of day), "clock", "year", "month", "day",
	// "hour", "minute" or "second", or the unit of a time that counts from an arbitrary start:
	// "milliseconds", "seconds", "minutes", "hours" or "days".
	Role string `json:"role"`
}

// A Schema says how the columns of a [Source] are read. It names no file, so a model can hold it.
type Schema struct {
	Columns   []Column   `json:"columns"`
	Time      []TimePart `json:"time,omitempty"`       // empty if the rows have no time
	DateOrder string     `json:"date_order,omitempty"` // "dmy", "mdy" or "ymd"; empty if no date needed one
	Decimal   string     `json:"decimal,omitempty"`    // "," or, for a point, empty
	// Logged names the first file's columns. It outlasts changes to Columns, so that rows that come
	// without their header can still be read.
	Logged []string `json:"logged,omitempty"`
}

// HasTime reports whether batches carry [Batch.Time].
func (s *Schema) HasTime() bool { return len(s.Time) > 0 }

// HasCalendar reports whether the times are dates, and do not merely count from some start.
func (s *Schema) HasCalendar() bool {
	return s.HasTime() && (s.Time[0].Role == roleStamp || s.Time[0].Role == roleYear)
}

// TimeName names the time by its columns, as in "Date + Time". It is empty if there is none.
func (s *Schema) TimeName() string {
	names := make([]string, len(s.Time))
	for i, part := range s.Time {
		names[i] = part.Column
	}
	return strings.Join(names, " + ")
}

// TimeColumns returns the indices of the columns that make up the time, in ascending order.
func (s *Schema) TimeColumns() []int {
	var indices []int
	for i, column := range s.Columns {
		if column.Type == Time {
			indices = append(indices, i)
		}
	}
	return indices
}

// Find returns the index of the named column. An exact match wins; otherwise letter case and
// stray spaces are ignored. The error suggests the name that was probably meant.
func (s *Schema) Find(name string) (int, error) {
	switch matches := s.matches(name); len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		return -1, fmt.Errorf("no column %q; %s", name, s.suggestion(name))
	default:
		return -1, fmt.Errorf("%q could be column %q or %q; spell it exactly",
			name, s.Columns[matches[0]].Name, s.Columns[matches[1]].Name)
	}
}

// index is Find for callers to whom an absent column is no error. It returns -1 for one.
func (s *Schema) index(name string) int {
	if matches := s.matches(name); len(matches) == 1 {
		return matches[0]
	}
	return -1
}

func (s *Schema) findAll(names []string) ([]int, error) {
	indices := make([]int, len(names))
	for i, name := range names {
		var err error
		if indices[i], err = s.Find(name); err != nil {
			return nil, err
		}
	}
	return indices, nil
}

func (s *Schema) matches(name string) []int {
	if i := slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return []int{i}
	}
	var loose []int
	want := foldName(name)
	for i, column := range s.Columns {
		if foldName(column.Name) == want {
			loose = append(loose, i)
		}
	}
	return loose
}

func foldName(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(asWhole(name)), " "))
}

// asWhole drops the ".0" that pandas gives the whole numbers of a column with a blank.
func asWhole(cell string) string {
	if whole, found := strings.CutSuffix(cell, ".0"); found && whole != "" && strings.Trim(whole, "-0123456789") == "" {
		return whole
	}
	return cell
}

func (s *Schema) suggestion(name string) string {
	want := foldName(name)
	best, least := "", 1+max(1, len(want)/3)
	var names []string
	for _, column := range s.Columns {
		names = append(names, strconv.Quote(column.Name))
		have := foldName(column.Name)
		distance := editDistance([]rune(want), []rune(have))
		if len(want) > 1 && strings.Contains(have, want) {
			distance = 1
		}
		if distance < least && distance < len(want) {
			best, least = column.Name, distance
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "the columns are " + phrase.List(names, 20)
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
