package gains

import (
	"math"
	"testing"

	"github.com/mercer/mercer/internal/features"
)

func FuzzSteps(f *testing.F) {
	for _, text := range []string{"a=b=+5%", "a=b= -2 ", "a=b=", "=1", "%", "a=b=1e999", "a=b=Inf%"} {
		f.Add(text)
	}
	plan := &features.Plan{Inputs: []features.Input{{Name: "a=b"}}}
	f.Fuzz(func(t *testing.T, text string) {
		if changes, err := parseSteps([]string{text}, plan); err == nil && (changes[0].input != 0 || finite(changes[0].By) == nil) {
			t.Errorf("%q gives %+v", text, changes)
		}
	})
}

func TestALagIsRecoveredFromItsRecursion(t *testing.T) {
	for _, want := range [][2]float64{{0, 0}, {13, 0}, {0, 25}, {13, 4.3}} {
		var c Curve
		var value float64
		for time := range 200 {
			if float64(time) >= want[0] {
				value += (1 - math.Exp(-1/want[1])) * (-3 - value)
			}
			c.Times, c.Changes = append(c.Times, float64(time)), append(c.Changes, value)
		}
		if dead, constant := fitLag(&c); dead != want[0] || math.Abs(constant-want[1]) > 0.03*want[1] {
			t.Errorf("got %g and %g, want %v", dead, constant, want)
		}
	}
}
