package survey

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

var mending = Roles{Mends: true}

func mapped(field table.Field, change func(i int, x float64) float64) table.Field {
	return numbers(field.Name, func(i int) float64 { return change(i, field.Numbers[i]) })
}

func around(level float64, field table.Field) table.Field {
	return mapped(field, func(_ int, x float64) float64 { return level + x })
}

// during sets the rows from lo to hi−1 that have a value.
func during(lo, hi int, value float64, field table.Field) table.Field {
	return mapped(field, func(i int, x float64) float64 {
		if i >= lo && i < hi && !math.IsNaN(x) {
			return value
		}
		return x
	})
}

// following returns the target of a sensor, on every fifth row.
func following(field table.Field) table.Field {
	noise := series(77, 0)
	return keeping(numbers("y", func(i int) float64 { return field.Numbers[i] + 0.1*noise[i] }), every(5))
}

func kinds(s *Survey) (all []note.Kind) {
	for _, n := range s.Notes {
		all = append(all, n.Kind)
	}
	return all
}

func total(rate table.Field, restart int) table.Field {
	var sum float64
	return mapped(rate, func(i int, x float64) float64 {
		if i%restart == 0 {
			sum = 0
		}
		sum += x
		return sum
	})
}

func stepped(field table.Field, gain, offset float64) table.Field {
	return mapped(field, func(i int, x float64) float64 {
		if i < 350 {
			return x
		}
		return gain*x + offset
	})
}

func TestEachFaultIsFoundAndItsLikenessIsNot(t *testing.T) {
	a, b := around(20, slow("a", 1)), around(50, slow("b", 2))
	y := following(a)
	cut := func(field table.Field) table.Field { // at 0, like sunlight
		return mapped(field, func(i int, x float64) float64 { return max(0, x*math.Sin(float64(i)/10)) })
	}
	ramps := numbers("a", func(i int) float64 { return float64(min(i, 200) + max(0, i-400)) })
	valve := mapped(a, func(i int, x float64) float64 { return min(x+max(0, 9-math.Abs(float64(i-300))/9), 24) })
	for name, test := range map[string]struct {
		fields []table.Field
		want   []note.Kind
	}{
		"a clean log":                {[]table.Field{a, b, y}, nil},
		"a frozen sensor":            {[]table.Field{during(300, 400, a.Numbers[299], a), b, y}, []note.Kind{note.StuckInputs}},
		"a set point's hold":         {[]table.Field{ramps, b, y}, nil},
		"a valve at its limit":       {[]table.Field{valve, b, y}, nil},
		"a zeroed sensor":            {[]table.Field{during(300, 400, 0, a), b, y}, []note.Kind{note.WildInputs}},
		"a wild code":                {[]table.Field{during(120, 150, 999, a), b, y}, []note.Kind{note.WildInputs}},
		"a pump that is truly off":   {[]table.Field{during(300, 400, 0, a), b, during(300, 400, 1, y)}, nil},
		"a shutdown":                 {[]table.Field{during(300, 400, 0, a), during(300, 400, 0, b), during(300, 400, 0, y)}, []note.Kind{note.Shutdown}},
		"a logger's zeros":           {[]table.Field{during(300, 400, 0, a), during(300, 400, 0, b), y}, []note.Kind{note.WildInputs}},
		"two sensors of sunlight":    {[]table.Field{cut(a), cut(b), cut(y)}, nil},
		"a total":                    {[]table.Field{total(a, logRows), b, y}, []note.Kind{note.RunningTotal}},
		"a total that restarts":      {[]table.Field{total(a, 24), b, y}, []note.Kind{note.RunningTotal}},
		"a total that matters":       {[]table.Field{total(a, 24), b, following(total(a, 24))}, nil},
		"the hour of the day":        {[]table.Field{numbers("a", func(i int) float64 { return float64(i % 24) }), b, y}, nil},
		"an offset":                  {[]table.Field{stepped(a, 1, 4), b, y}, []note.Kind{note.SensorStep}},
		"another unit":               {[]table.Field{stepped(a, 1000, 0), b, y}, []note.Kind{note.SensorStep}},
		"an offset, and a dead time": {[]table.Field{stepped(a, 1, 4), b, following(mapped(a, func(i int, _ float64) float64 { return a.Numbers[max(0, i-45)] }))}, []note.Kind{note.SensorStep}},
		"a new set point":            {[]table.Field{stepped(a, 1, 4), b, following(stepped(a, 1, 4))}, nil},
	} {
		if got := kinds(surveyed(t, mending, append(test.fields, minutes(logRows, regular))...)); !slices.Equal(got, test.want) {
			t.Errorf("%s: the notes are %v, want %v", name, got, test.want)
		}
	}
}

func TestASeriesMayHaveALevelOfItsOwn(t *testing.T) {
	a, unit := slow("a", 1), numbers("unit", func(i int) float64 { return float64(i / 570) })
	apart := mapped(a, func(i int, x float64) float64 { return x + 500*unit.Numbers[i] })
	if got := kinds(surveyed(t, Roles{Group: "unit", Mends: true}, apart, unit, following(a))); got != nil {
		t.Errorf("the notes are %v", got)
	}
}

func TestRepairedReadingsSetTheScale(t *testing.T) {
	a, b := around(20, slow("a", 1)), around(50, slow("b", 2))
	clean := surveyed(t, mending, a, b, following(a)).Plan(Robust).Channels[0].Scale
	for name, test := range map[string]struct {
		faulty table.Field
		unit   float64
	}{
		"zeros":        {during(300, 330, 0, a), 1},
		"an offset":    {stepped(a, 1, 4), 1},
		"another unit": {stepped(a, 1.8, 32), 1.8},
		"a total":      {total(a, 24), 1},
	} {
		scale := surveyed(t, mending, test.faulty, b, following(a)).Plan(Robust).Channels[0].Scale
		oracle.Close(t, name, []float64{scale / test.unit / clean}, []float64{1}, 0.1)
	}
}

func TestAHeldLabValueIsNoInput(t *testing.T) {
	a := slow("a", 1)
	held := func(rows int) table.Field {
		return numbers("held", func(i int) float64 { return a.Numbers[i/rows*rows] })
	}
	if got := reasons(surveyed(t, mending, a, held(10))); got["held"] != note.OtherLabValue {
		t.Errorf("a value of each sample: %v", got)
	}
	if got := reasons(surveyed(t, mending, a, held(5), keeping(white("y", 2), every(20)))); len(got) > 0 {
		t.Errorf("a slow sensor: %v", got)
	}
}

func TestALateSensorServesTheTargetThatItCan(t *testing.T) {
	late := func(i int) bool { return i >= logRows/2 }
	y := keeping(white("y", 3), every(10))
	z := keeping(white("z", 4), func(i int) bool { return !late(i) && i%3 == 0 })
	data := oracle.Must(table.New(keeping(slow("a", 1), late), slow("b", 2), y, z))
	s := oracle.Must(Read(oracle.Must(job.Start(t.Context(), job.Resources{})), data, Roles{Targets: []string{"y", "z"}, Mends: true}))
	if got := fmt.Sprint(s.Ignored, s.Targets[0].Patchy, s.Targets[0].Unfit, s.Targets[1].Patchy, s.Targets[1].Unfit); got != "[] [0] [] [] [0]" {
		t.Errorf("ignored, and each target's patchy and unfit inputs: %s", got)
	}
}

func TestAnEstimateHasOnlyTruePeers(t *testing.T) {
	a, noise := slow("a", 1), series(2, 0)
	twin := numbers("c", func(i int) float64 { return a.Numbers[i] + 0.3*noise[i] })
	inputs := surveyed(t, mending, a, slow("b", 3), twin).Plan(Robust).Inputs
	if got := fmt.Sprint(inputs[0].Estimate.Peers, inputs[1].Estimate.Peers, inputs[2].Estimate.Peers); got != "[2] [] [0]" {
		t.Errorf("the peers are %s", got)
	}
	oracle.Close(t, "persistence", inputs[1].Estimate.Persistence[:3], []float64{0.95, 0.9, 0.81}, 0.1)
}

func TestALargeCategoryKeepsAllItsLevels(t *testing.T) {
	site := table.Field{Name: "site"}
	for i := range logRows {
		site.Strings = append(site.Strings, fmt.Sprint("s", i%100))
	}
	p := surveyed(t, mending, site).Plan(Robust)
	if last := p.Features[len(p.Features)-1]; len(p.Inputs[0].Levels) != 100 || len(p.Channels) != commonLevels || last.Kind != features.Code {
		t.Errorf("%d levels, %d channels and %+v", len(p.Inputs[0].Levels), len(p.Channels), last)
	}
}

func TestAJumpThatCreepsBackIsNoStep(t *testing.T) {
	step, wave := features.Step{Place: features.Place{Time: 100}, Gain: 1, Offset: 5}, series(3, 0)
	for fading, want := range map[float64]bool{0: true, 0.1: false} {
		var readings []reading
		for i, x := range wave[:200] {
			if i >= 100 {
				x += 5 * math.Exp(-fading*float64(i-100))
			}
			readings = append(readings, reading{features.Place{Time: float64(i)}, x})
		}
		if lasts(step, readings) != want {
			t.Errorf("fading by %g a step, that it lasts is not %v", fading, want)
		}
	}
}

func TestPersistentResidualsNeedMoreEvidence(t *testing.T) {
	white, slow := regression{residual: series(3, 0)[:500]}, regression{residual: series(3, 0.98)[:500]}
	if white.decisiveFall() != decisive || slow.decisiveFall() < 3*decisive {
		t.Errorf("the falls are %g and %g", white.decisiveFall(), slow.decisiveFall())
	}
}
