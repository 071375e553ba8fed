package frame

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mercer/mercer/internal/word"
	"github.com/mercer/mercer/note"
)

// Find returns the index of the named column. An exact match wins; otherwise letter case and
// stray spaces are ignored. The error suggests the name that was probably meant.
func (s *Schema) Find(name string) (int, error) {
	switch matches := s.matches(name); len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		return -1, s.noSuchColumn(name)
	default:
		return -1, note.Fail(note.BadData, "{name:quoted} could be column {one:quoted} or {other:quoted}; spell it exactly",
			name, s.Columns[matches[0]].Name, s.Columns[matches[1]].Name)
	}
}

// Index is [Schema.Find] for callers to whom an absent column is no error. It returns -1 for one.
func Index(s *Schema, name string) int {
	if matches := s.matches(name); len(matches) == 1 {
		return matches[0]
	}
	return -1
}

// Has reports whether [Schema.Find] finds the column.
func Has(s *Schema, name string) bool { return Index(s, name) >= 0 }

// FindAll is [Schema.Find] for each of the names.
func FindAll(s *Schema, names []string) ([]int, error) {
	indices := make([]int, len(names))
	for i, name := range names {
		j, err := s.Find(name)
		if err != nil {
			return nil, err
		}
		indices[i] = j
	}
	return indices, nil
}

func (s *Schema) matches(name string) []int {
	for i := range s.Columns { // by index, since copying each column would take most of a wide table's small fit
		if s.Columns[i].Name == name {
			return []int{i}
		}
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
	return strings.ToLower(strings.Join(strings.Fields(word.AsWhole(name)), " "))
}

// DistinctNames names blank columns by their position and numbers repeated names.
func DistinctNames(names []string) []string {
	distinct := make([]string, len(names))
	taken := map[string]bool{}
	for j, name := range names {
		if name == "" {
			name = "c" + strconv.Itoa(j+1)
		}
		distinct[j] = name
		for n := 2; taken[distinct[j]]; n++ {
			distinct[j] = name + "_" + strconv.Itoa(n)
		}
		taken[distinct[j]] = true
	}
	return distinct
}

// WordsOf cuts a name such as "SampleDate (GMT)" into its words, in lower case.
func WordsOf(name string) (words []string) {
	var spaced []rune
	before := ' '
	for _, r := range name {
		if unicode.IsLower(before) && unicode.IsUpper(r) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, unicode.ToLower(r))
		before = r
	}
	return strings.FieldsFunc(string(spaced), func(r rune) bool { return !unicode.IsLetter(r) })
}

// Says reports whether a name has one of the words, alone or run together with "date" or "time".
func Says(name string, words []string) bool {
	bare := strings.NewReplacer("date", "", "time", "")
	return slices.ContainsFunc(WordsOf(name), func(one string) bool {
		return slices.Contains(words, one) || slices.Contains(words, bare.Replace(one))
	})
}

// Naming returns a schema in which to find any of the names as a column is found.
func Naming(names []string) *Schema {
	s := &Schema{Columns: make([]Column, len(names))}
	for j, name := range names {
		s.Columns[j].Name = name
	}
	return s
}
