package summary

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mercer/mercer/note"
)

func TestASummaryFitsOneScreen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		errors := Errors{new(1.0), new(1.0), new(2.0), new(1.0), new(1.5)}
		var s Summary
		for i := range rapid.IntRange(1, 30).Draw(t, "targets") {
			inputs := []Input{{Name: "a", Importance: 0.5}, {Name: "b", Importance: 0.5}}
			s.Targets = append(s.Targets, Target{Name: fmt.Sprint("y\n\x1b", i), Error: errors, WithoutMemory: &errors, Inputs: inputs})
		}
		for i := range rapid.IntRange(0, 200).Draw(t, "columns") {
			s.Features = append(s.Features, fmt.Sprint("sensor ", i))
			s.Ignored = append(s.Ignored, Ignored{Column: "other", Reason: fmt.Sprint("reason ", i%9)})
		}
		s.Warnings = make([]string, rapid.IntRange(0, 40).Draw(t, "notes"))
		text := s.String()
		lines := strings.Split(text, "\n")
		if len(lines) > 24 || len(lines[1]) > 160 || strings.Contains(text, "\x1b") {
			t.Fatalf("%d lines:\n%s", len(lines), text)
		}
		if shown := strings.Count(text, "Note: "); shown < len(s.Warnings) && !strings.Contains(text, fmt.Sprint(len(s.Warnings)-shown, " more notes")) {
			t.Fatalf("notes are left out silently:\n%s", text)
		}
	})
}

func TestASpelledSummarySharesNothing(t *testing.T) {
	n := note.New(note.NotAsked, "{column} is not in {@Features}", "x")
	s := Summary{Notes: note.List{n}, Ignored: []Ignored{{Note: n}}, Targets: []Target{{Error: Errors{Later: new(1.0)}}}}
	spelled := s.Spelled(func(option, _ string) string { return strings.ToUpper(option) })
	if want := "x is not in FEATURES"; spelled.Warnings[0] != want || spelled.Ignored[0].Reason != want {
		t.Errorf("got %+v", spelled)
	}
	*spelled.Targets[0].Error.Later = 2
	spelled.Notes[0].Fields["column"] = "z"
	if *s.Targets[0].Error.Later != 1 || n.Fields["column"] != "x" {
		t.Errorf("the summary became %+v", s)
	}
}
