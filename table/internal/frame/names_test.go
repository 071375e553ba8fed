package frame

import (
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	schema := &Schema{Columns: []Column{{Name: "time"}, {Name: "T °C"}, {Name: "flow"}, {Name: "ab"}, {Name: "AB"}}}
	const sloppy = " t  °c"
	for name, want := range map[string]int{sloppy: 1, "flow": 2, "AB": 4} {
		if got, err := schema.Find(name); got != want {
			t.Errorf("%q is column %d (%v), want %d", name, got, err, want)
		}
	}
	for name, want := range map[string]string{"flwo": `did you mean "flow"?`, "Ab": "spell it exactly", "pressure": `the columns are "time"`} {
		if _, err := schema.Find(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, which should mention %q", name, err, want)
		}
	}
}
