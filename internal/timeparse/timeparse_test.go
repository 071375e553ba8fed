package timeparse

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var layouts = []string{
	time.RFC3339, time.DateTime, time.RFC1123Z, "2006-01-02T15:04:05.000-0700", "02/01/2006 15:04:05", "02.01.06 15.04.05",
	"20060102T150405", "Jan 02, 2006 03:04:05 PM", "02-Jan-2006 15:04:05", "Monday, 02 January 2006 15:04:05",
}

func instant(t interface{ Fatalf(string, ...any) }, s *Stamp, text string) int64 {
	parsed := s.Parse([]byte(text))
	midnight, exists := s.Date.Midnight(DMY)
	if !parsed || !exists {
		t.Fatalf("%q is not read", text)
	}
	return midnight + s.Clock - s.Offset
}

func TestReadsWhatPackageTimeWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("", 1800*rapid.IntRange(-20, 20).Draw(t, "half hours"))
		first := time.Unix(rapid.Int64Range(1e5, 3e9).Draw(t, "time"), 0).In(zone)
		second := first.Add(time.Duration(rapid.IntRange(0, 4000).Draw(t, "step")) * time.Second)
		for _, layout := range layouts {
			var s, other Stamp
			old, text := first.Format(layout), second.Format(layout)
			want, _ := time.Parse(layout, old)
			if got := instant(t, &s, old); got != want.UnixNano() {
				t.Fatalf("%q reads as %v", old, time.Unix(0, got).UTC())
			}
			if since, ok := s.Since([]byte(old), []byte(text)); ok && since != int64(second.Sub(first)) {
				t.Fatalf("%q is %d after %q", text, since, old)
			}
			if respelled := s.Respell([]byte(old), DMY, second); instant(t, &other, respelled) != instant(t, &other, text) {
				t.Fatalf("%q is respelled as %q, want %q", old, respelled, text)
			}
		}
	})
}

func TestRefusesWhatIsNoTime(t *testing.T) {
	for _, text := range []string{"2024-02-30", "2024-13-01", "2024-03-04 25:00", "2024-03-04 10:61", "1.5", "10.0.0.1", "May", ""} {
		var s Stamp
		if s.Parse([]byte(text)) {
			if _, exists := s.Date.Midnight(DMY); exists {
				t.Errorf("%q is read as a time", text)
			}
		}
	}
}

// FuzzSince checks the short cut against a full parse.
func FuzzSince(f *testing.F) {
	for _, layout := range layouts {
		f.Add(time.Unix(1.7e9, 0).UTC().Format(layout), time.Unix(1.7e9+61, 0).UTC().Format(layout))
	}
	f.Fuzz(func(t *testing.T, old, text string) {
		var s, full Stamp
		if !s.Parse([]byte(old)) {
			return
		}
		s.Respell([]byte(old), DMY, time.Unix(1e9, 0))
		if since, ok := s.Since([]byte(old), []byte(text)); ok && (!full.Parse([]byte(text)) || full.Date != s.Date || full.Clock != s.Clock+since) {
			t.Fatalf("%q is not %d after %q", text, since, old)
		}
	})
}

// FuzzStopwatch checks against package time's reading of the same digits.
func FuzzStopwatch(f *testing.F) {
	for _, seed := range []string{"33:15", "03:15.5", "100:00:59,25", "1:60", "1:2:3:4"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		nanos, isShort, ok := Stopwatch([]byte(cell))
		if !ok {
			return
		}
		units := []string{"h", "m", "s"}
		if isShort {
			units = units[1:]
		}
		var spelled strings.Builder
		for i, part := range strings.Split(strings.ReplaceAll(cell, ",", "."), ":") {
			spelled.WriteString(part + units[i])
		}
		if want, err := time.ParseDuration(spelled.String()); err != nil || int64(want) != nanos {
			t.Errorf("%q is %v, want %v (%v)", cell, time.Duration(nanos), want, err)
		}
	})
}
