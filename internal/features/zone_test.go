package features

import (
	"testing"
	"time"
)

func TestARowIsReadInTheLogsZone(t *testing.T) {
	const hour = int64(time.Hour)
	date := func(year int, month time.Month, day int) int64 {
		return time.Date(year, month, day, 1, 0, 0, 0, time.UTC).UnixNano()
	}
	p := planOf(Input{})
	p.Zones = Zones{{date(2024, 1, 1), hour}, {date(2024, 3, 31), 2 * hour}, {date(2024, 10, 27), hour}}
	for name, test := range map[string]struct {
		time, offset int64
		local        bool
		moved, want  int64
	}{
		"UTC in the log's summer": {time: date(2024, 7, 1), want: 2 * hour},
		"UTC in the next winter":  {time: date(2025, 1, 1), want: hour},
		"UTC in a later summer":   {time: date(2026, 7, 1), want: 2 * hour},
		"a far zone":              {time: date(2024, 2, 1), offset: 9 * hour, want: hour},
		"a neighbour's summer":    {time: date(2024, 7, 1), offset: hour, want: 2 * hour},
		"its next summer":         {time: date(2025, 7, 1), offset: hour, want: 2 * hour},
		"the log's own, early":    {time: date(2025, 3, 25), offset: 2 * hour, want: 2 * hour},
		"no zone":                 {time: date(2024, 7, 1), local: true, moved: -2 * hour, want: 2 * hour},
	} {
		r := fresh(p)
		r.local = test.local
		if instant, wall := r.rezone(test.time, test.time+test.offset); instant-test.time != test.moved || wall-instant != test.want {
			t.Errorf("%s: the instant moved by %v, and the offset is %v", name, time.Duration(instant-test.time), time.Duration(wall-instant))
		}
	}
}
