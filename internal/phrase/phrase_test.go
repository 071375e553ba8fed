package phrase

import "testing"

func TestPhrases(t *testing.T) {
	for _, pair := range [][2]string{
		{Counted(1, "row"), "1 row"}, {Counted(1234567, "row"), "1,234,567 rows"}, {Whole(-123), "-123"},
		{Figure(12345.6), "12346"}, {Figure(0.012345), "0.0123"}, {Percent(0.416), "42%"},
		{Span(8, 600), "80 minutes"}, {Span(1, 3600), "1 hour"}, {Span(2.54, 0), "2.5 rows"}, {Span(50, 3600), "2.1 days"},
		{List([]string{"a"}, 3), "a"}, {List([]string{"a", "b", "c"}, 3), "a, b and c"}, {List([]string{"a", "b", "c", "d"}, 3), "a, b and 2 more"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}
