// Package word says which spellings name the same category or series. Programs write one value as
// True, true, 1 or 1.0, and its meaning must not depend on the way that it came.
package word

import "strings"

// AsWhole drops the ".0" that pandas gives the whole numbers of a column with a blank.
func AsWhole(cell string) string {
	if whole, found := strings.CutSuffix(cell, ".0"); found && whole != "" && strings.Trim(whole, "-0123456789") == "" {
		return whole
	}
	return cell
}

// Plain returns the spelling that a table holds: 7 for 7.0, and true and false in lower case.
func Plain(cell string) string {
	switch {
	case len(cell) == len("true") && strings.EqualFold(cell, "true"):
		return "true"
	case len(cell) == len("false") && strings.EqualFold(cell, "false"):
		return "false"
	}
	return AsWhole(cell)
}

// IsFlag reports whether a cell says true or false.
func IsFlag(cell string) bool {
	plain := Plain(cell)
	return plain == "true" || plain == "false"
}

// AsNumber returns what is left of a word that has been through a column of numbers: 1 for true,
// 0 for false, and 7 for 007 or 7.0. Other words stay as they are.
func AsNumber(cell string) string {
	plain := Plain(cell)
	switch {
	case plain == "true":
		return "1"
	case plain == "false":
		return "0"
	case len(plain) > 1 && plain[0] == '0' && strings.Trim(plain, "0123456789") == "":
		return plain[min(len(plain)-len(strings.TrimLeft(plain, "0")), len(plain)-1):]
	}
	return plain
}

// Set reports of each name whether it is among some, spelled exactly so.
func Set(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// An Index finds the names that a model knows.
type Index struct{ exact, alike map[string]int }

// ambiguous stands for several names that are alike.
const ambiguous = -1

// NewIndex numbers the names. Each is also found by another spelling, unless that fits several.
func NewIndex(names []string) Index {
	x := Index{make(map[string]int, len(names)), make(map[string]int, len(names))}
	for i, name := range names {
		x.exact[name] = i
		number := AsNumber(name)
		if _, taken := x.alike[number]; taken {
			i = ambiguous
		}
		x.alike[number] = i
	}
	return x
}

// Add numbers a name that is found only as it is spelled, so that one log's 07 and 7 stay apart.
func (x *Index) Add(name string, number int) { x.exact[name] = number }

// Find returns the number of a name, or −1.
func (x *Index) Find(name string) int {
	if number, known := x.exact[name]; known {
		return number
	}
	if number, known := x.alike[AsNumber(name)]; known {
		return number
	}
	return -1
}
