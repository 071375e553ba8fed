package exclude

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/table"
)

// marked spells which rows a condition picks, or returns "" if it is refused.
func marked(t *testing.T, log *table.Table, condition string) string {
	rules, err := Parse(log.Schema(), []string{condition})
	if err != nil {
		if _, refused := errors.AsType[*table.OptionError](err); !refused {
			t.Fatalf("%q gives %v", condition, err)
		}
		return ""
	}
	marks := bytes.Repeat([]byte("."), log.All().Len)
	for i, excluded := range rules.Mark(log.All()) {
		if excluded {
			marks[i] = 'x'
		}
	}
	return string(marks)
}

// FuzzParse checks that any text is refused or can be applied, and that a number picks the same
// rows as a time, as a row's number, and as a value in a column that repeats those.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"2024-03-01 08:00..2024-03", "..13/03/2024", "2024-02-29/2024-03-01T08:00+01:00", "08:00 to 23:00", "2..3", "3", "2.5e0", "10000000", "-1e300", "1e19",
		"time >= 45352", `"unit" != 'east' && copy<=2,5`, "unit<2", "=", "..",
	} {
		f.Add(seed)
	}
	counted := collected(f, "copy,unit\n1,1.1\n2,east\n3,\n")
	elapsed := collected(f, "time (h),copy\n1,1\n2,2\n3,3\n")
	logs := []*table.Table{
		counted, elapsed,
		collected(f, "time;copy;unit\n13/03/2024 08:00;1,5;7\n14/03/2024 08:00;;east\n"),
		collected(f, "time,copy\n2024-03-01T08:00+01:00,\n2024-03-01T09:00+01:00,\n"),
		collected(f, "time,copy\n08:00,1\n09:00,2\n"),
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, log := range logs {
			marked(t, log, text)
		}
		x, _, isNumber := numparse.Plain([]byte(text), false)
		isRounded := x != math.Round(x) && math.Abs(x-math.Round(x)) < 1e-9 // to a nanosecond of a row
		if !isNumber || isRounded || strings.HasPrefix(text, ".") || strings.HasSuffix(text, ".") {
			return
		}
		for period, comparison := range map[string]string{text + "..": "copy>=" + text, ".." + text: "copy<=" + text} {
			want := marked(t, elapsed, comparison)
			if got := marked(t, elapsed, period); got != want {
				t.Errorf("%q marks %q of the times, where %q marks %q", period, got, comparison, want)
			}
			if got := marked(t, counted, period); got != want && x >= 1 && x == math.Trunc(x) {
				t.Errorf("%q marks %q of the rows, where %q marks %q", period, got, comparison, want)
			}
		}
	})
}
