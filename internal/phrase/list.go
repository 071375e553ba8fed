package phrase

import (
	"fmt"
	"strings"
)

// Few returns at most so many items, of which the last counts the rest if there are more.
func Few(items []string, most int) []string {
	if len(items) <= most {
		return items
	}
	return append(items[:most-1:most-1], fmt.Sprintf("%d more", len(items)-most+1))
}

// List joins a [Few] items as "a, b and c".
func List(items []string, most int) string {
	items = Few(items, most)
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
