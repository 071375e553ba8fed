package exclude

import (
	"errors"
	"strings"
	"testing"

	"github.com/mercer/mercer/table"
)

func collected(t testing.TB, log string) *table.Table {
	file, err := table.Open(t.Context(), []string{"-"}, table.Options{Stdin: strings.NewReader(log), Group: "unit"})
	if err != nil {
		t.Fatal(err)
	}
	whole, err := table.Collect(t.Context(), file)
	if err := errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
	return whole
}

func TestConditions(t *testing.T) {
	const timed = "time,flow,mode\n2024-02-29 23:00,1,on\n2024-03-01 08:00,5,off\n2024-03-01 23:30,,off\n2024-03-02 00:00,9,\n"
	for log, cases := range map[string]map[string]string{
		timed: {
			"2024-03-01": ".xx.", "2024-03": ".xxx", "..2024-03-01": "xxx.", "2024-03-01 08:00..": ".xxx", "2024-02-29/2024-03-01T08:00": "xx..",
			"2024-03-01T09:00+01:00..2024-03-01": ".xx.", "08:00..23:00": "xx..", "time > 2024-03-01": "...x",
			"flow<5": "x...", "Flow >= 5": ".x.x", "flow!=5": "x..x", "mode=OFF": ".xx.", "mode != off": "x...", "mode==off and flow<9": ".x..",
			"flow<low": "", "flux<5": "", "mode<off": "", "flow=>5": "", "2024-03-02..2024-03-01": "", "01/03/2024": "", "..": "", "shutdown": "",
		},
		"a\n5\n6\n7\n8\n":                      {"2..3": ".xx.", "4": "...x", "2024-03-01": ""},
		"unit,a\n1.1,1\n1.10,1\n3,1\neast,1\n": {"unit=1.10": ".x..", "unit<2": "xx.."},
		"time (h),a\n0,1\n0.5,1\n1,1\n1.5,1\n": {"0.5..1": ".xx."},
	} {
		whole := collected(t, log)
		for condition, want := range cases {
			if got := marked(t, whole, condition); got != want {
				t.Errorf("%q marks %q, want %q", condition, got, want)
			}
		}
	}
}
