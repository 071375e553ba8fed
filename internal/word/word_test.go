package word

import "testing"

func TestANameIsFoundByItsOtherSpellings(t *testing.T) {
	x := NewIndex([]string{"False", "True", "007", "2.0", "03", "003", "1.10", "day"})
	x.Add("5", 8)
	for name, want := range map[string]int{
		"FALSE": 0, "0": 0, "00": 0, "true": 1, "1.0": 1, "7": 2, "7.0": 2, "2": 3, "03": 4, "003": 5, "5": 8,
		"3": -1, "1.1": -1, "Day": -1, "05": -1, "": -1,
	} {
		if got := x.Find(name); got != want {
			t.Errorf("%q is name %d, want %d", name, got, want)
		}
	}
}
