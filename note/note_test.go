package note_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/mercer/mercer/note"
)

func asFlag(option, value string) string {
	return strings.TrimSpace("--" + strings.ToLower(option) + " " + value)
}

func TestEachPlaceIsWorded(t *testing.T) {
	n := note.New("test", "{count:row} of {name:quoted} ({count}) miss by {miss:figure} or {far:figure} in {span}; try {@Solver=exact} or {@Raw}",
		int64(2500), "flow", 0.12345, math.Inf(1), time.Minute)
	want := `2,500 rows of "flow" (2500) miss by 0.123 or +Inf in 1m0s; try --solver exact or --raw`
	if got := n.Spell(asFlag); got != want {
		t.Errorf("got %s", got)
	}
	if got := n.String(); !strings.HasSuffix(got, `try Solver "exact" or Raw`) {
		t.Errorf("got %s", got)
	}
	var back note.Note
	text, err := json.Marshal(n)
	if err := errors.Join(err, json.Unmarshal(text, &back)); err != nil || !reflect.DeepEqual(back, n) {
		t.Errorf("JSON gave %v, %v", back, err)
	}
}

func TestAUsersTextStaysText(t *testing.T) {
	const name = "{@Raw} {name} $1"
	if got := note.New("test", "column {name}", name).Spell(asFlag); got != "column "+name {
		t.Errorf("got %s", got)
	}
}

func TestAListHasEachNoteOnceAndIsNotShared(t *testing.T) {
	base := make(note.List, 0, 4)
	base.Add("test", "{n}", 1)
	base.Add("test", "{n}", 1)
	two, three := base.With(note.New("test", "{n}", 2)), base.With(note.New("test", "{n}", 3))
	if got := fmt.Sprint(base, two, three); got != "[1] [1 2] [1 3]" {
		t.Errorf("got %s", got)
	}
}

func TestWrappedErrorsAreSpelledAndFound(t *testing.T) {
	inner := note.Fail(note.TooLarge, "raise {@Memory}: {cause}", fs.ErrClosed)
	outer := fmt.Errorf("log.csv: %w", errors.Join(note.Fail(note.BadOption, "{@Kernel}: {cause}", inner)))
	if got := note.Spell(outer, asFlag); got != "log.csv: --kernel: raise --memory: file already closed" {
		t.Errorf("got %s", got)
	}
	if note.KindOf(outer) != note.BadOption || !errors.As(outer, new(note.OptionError)) || !errors.Is(outer, fs.ErrClosed) {
		t.Errorf("%v hides what it wraps", outer)
	}
	if errors.As(inner, new(note.OptionError)) {
		t.Errorf("%v is no wrong option", inner)
	}
}

// A template comes from a model's file, so it may be anything.
func FuzzSpell(f *testing.F) {
	f.Add("{a:row} {@B=c} {", 1e300)
	f.Fuzz(func(t *testing.T, template string, number float64) {
		got := note.Note{Template: template, Fields: map[string]any{"a": number}}.String()
		if !strings.Contains(template, "{") && got != template {
			t.Errorf("%q became %q", template, got)
		}
	})
}
