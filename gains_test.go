package mercer_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// throughLag delays a series and filters it, from a rest at its first value.
func throughLag(x []float64, delay int, alpha float64) []float64 {
	filtered, f := make([]float64, len(x)), x[0]
	for i := range x {
		f += alpha * (x[max(0, i-delay)] - f)
		filtered[i] = f
	}
	return filtered
}

// knownPlant has the gain 0.4 on steam, after 9 rows with a time constant of 6, and −6 on reflux, at once with
// one of 15. The input twin all but repeats reflux, idle does nothing, and the mode "b" adds 1.
func knownPlant(twin bool) testLog {
	const rows = 3000
	random := rand.New(rand.NewPCG(7, 7))
	steam, reflux, idle := slowSeries(random, rows, 0.95), slowSeries(random, rows, 0.95), slowSeries(random, rows, 0.95)
	l, mode := testLog{truth: make([]float64, rows)}, table.Field{Name: "mode"}
	l = l.with("steam", func(i int) float64 { return 80 + 5*steam[i] }).with("reflux", func(i int) float64 { return 3 + 0.2*reflux[i] }).
		with("idle", func(i int) float64 { return idle[i] })
	if twin {
		l = l.with("twin", func(i int) float64 { return reflux[i] + 0.02*random.NormFloat64() })
	}
	steam, reflux = throughLag(l.column("steam"), 9, -math.Expm1(-1.0/6)), throughLag(l.column("reflux"), 0, -math.Expm1(-1.0/15))
	for i := range rows {
		mode.Strings = append(mode.Strings, []string{"a", "b"}[i/170%2])
		l.truth[i] = 0.4*steam[i] - 6*reflux[i] + float64(i/170%2) + 0.1*random.NormFloat64()
	}
	return l.withField(mode).with("y", func(i int) float64 { return onlyIf(i%15 == 14, l.truth[i]) })
}

func gainsByName(g *mercer.Gains) map[string]mercer.Gain {
	named := map[string]mercer.Gain{}
	for _, input := range g.Targets[0].Inputs {
		named[input.Name] = input
	}
	return named
}

// formulaError runs a formula on a log as a control system would, and returns its RMSE on the labels.
func formulaError(f *mercer.Formula, l testLog) float64 {
	values := slices.Repeat([]float64{f.Constant}, len(l.truth))
	for _, term := range f.Terms {
		field := l.fields[slices.IndexFunc(l.fields, func(f table.Field) bool { return f.Name == term.Input })]
		x := field.Numbers
		for _, word := range field.Strings {
			x = append(x, map[bool]float64{true: 1}[word == *term.Word])
		}
		for i, filtered := range throughLag(x, term.Delay, term.Alpha) {
			values[i] += term.Coefficient * filtered
		}
	}
	var square, count float64
	for i, y := range l.column("y") {
		if !math.IsNaN(y) {
			square += (y - values[i]) * (y - values[i])
			count++
		}
	}
	return math.Sqrt(square / count)
}

func TestGainsAndLagsOfAKnownPlant(t *testing.T) {
	l := knownPlant(false)
	model := reloaded(l.fit(t, mercer.Options{}))
	g := sure(model.Gains(t.Context(), mercer.GainOptions{Step: []string{"steam=+5%", "reflux=-0.1"}}))
	found, target := gainsByName(g), g.Targets[0]
	for name, want := range map[string][3]float64{"steam": {0.4, 9, 6}, "reflux": {-6, 0, 15}} {
		in := found[name]
		if math.Abs(*in.Gain/want[0]-1) > 0.15 || math.Abs(*in.DeadTime-want[1]) > 2 || math.Abs(*in.TimeConstant/want[2]-1) > 0.35 {
			t.Errorf("%s has the gain %g, the dead time %g and the time constant %g", name, *in.Gain, *in.DeadTime, *in.TimeConstant)
		}
		if !in.HasSign() || *in.ErrorWithout < 2**target.Error || in.MovesWith != nil {
			t.Errorf("%s has %g to %g, moves with %v, and leaves an error of %g", name, *in.GainLow, *in.GainHigh, in.MovesWith, *in.ErrorWithout)
		}
	}
	if idle := found["idle"]; math.Abs(*idle.Gain) > 0.1 || *idle.ErrorWithout > 1.2**target.Error || found["mode"].Gain != nil {
		t.Errorf("an idle input has the gain %g, and leaves an error of %g for %g", *idle.Gain, *idle.ErrorWithout, *target.Error)
	}
	if step := target.Step; math.Abs(step.Settles/(0.4*4+0.6)-1) > 0.15 || math.Abs(step.Changes[slices.Index(step.Times, 5)]-0.2) > 0.15 {
		t.Errorf("the step settles at %g, by way of %v", step.Settles, step.Curve)
	}
	oracle.Close(t, "the formula's error", []float64{formulaError(target.Formula, l) / target.Formula.Error}, []float64{1}, 1e-3)
	if target.Formula.Error > 0.25 {
		t.Errorf("the formula has the error %g: %+v", target.Formula.Error, target.Formula.Terms)
	}
	alone := sure(model.Gains(t.Context(), mercer.GainOptions{Step: []string{"steam=+5%", "reflux=-0.1"}, Resources: mercer.Resources{Threads: 1}}))
	if !reflect.DeepEqual(g, alone) {
		t.Error("one thread gives other gains")
	}
	for _, step := range []string{"steam", "steam=much", "steam=NaN", "absent=1", "mode=1"} {
		if _, err := model.Gains(t.Context(), mercer.GainOptions{Step: []string{step}}); note.KindOf(err) != note.BadOption {
			t.Errorf("the step %q: %v", step, err)
		}
	}
}

func TestInputsThatMoveTogetherAreNamedAndCheapToDrop(t *testing.T) {
	g := sure(knownPlant(true).fit(t, mercer.Options{}).Gains(t.Context(), mercer.GainOptions{}))
	reflux := gainsByName(g)["reflux"]
	twin := gainsByName(g)["twin"]
	if twin.HasSign() || !slices.Equal(reflux.MovesWith, []string{"twin"}) || *reflux.ErrorWithout > 2**g.Targets[0].Error || !strings.Contains(g.String(), "too closely") {
		t.Errorf("reflux moves with %v, and leaves an error of %g:\n%s", reflux.MovesWith, *reflux.ErrorWithout, g)
	}
}

// A model may keep a spectrum only as a few blends of its wavelengths.
func TestGainsOfASpectrum(t *testing.T) {
	const rows, wavelengths = 120, 60
	random, l := rand.New(rand.NewPCG(3, 3)), testLog{truth: make([]float64, rows)}
	var amounts [rows][4]float64
	for i := range amounts {
		amounts[i] = [4]float64{random.Float64(), random.Float64(), random.Float64(), random.Float64()}
		l.truth[i] = 10*amounts[i][1] + 0.05*random.NormFloat64()
	}
	for w := range wavelengths {
		l = l.with(fmt.Sprint("w", w), func(i int) float64 {
			absorbance := 0.001 * random.NormFloat64()
			for k, amount := range amounts[i] {
				absorbance += amount * math.Exp(-math.Pow(float64(w-12*k-12)/15, 2))
			}
			return absorbance
		})
	}
	l = l.with("y", func(i int) float64 { return l.truth[i] })
	target := sure(l.fit(t, mercer.Options{}).Gains(t.Context(), mercer.GainOptions{})).Targets[0]
	oracle.Close(t, "the formula's error", []float64{formulaError(target.Formula, l) / target.Formula.Error}, []float64{1}, 1e-3)
	if first := target.Inputs[0]; target.Formula.Error > 0.15 || first.MovesWith == nil || first.GainLow == nil || *first.ErrorWithout > 1.5**target.Error {
		t.Errorf("the formula has the error %g, and the first input is %+v, without which the error is %g", target.Formula.Error, first, *first.ErrorWithout)
	}
}

func TestGainsOnEverySolver(t *testing.T) {
	l := simulatedLog(8, 400, 1, 0)
	l = l.with("y", func(i int) float64 { return 3*l.column("a")[i] - l.column("b")[i] + l.truth[i]/20 })
	for _, solver := range []mercer.Solver{mercer.Exact, mercer.Iterative, mercer.Nystrom} {
		g := sure(l.fit(t, mercer.Options{Lengthscales: []float64{8}, Lambdas: []float64{1e-6}, Solver: solver}).Gains(t.Context(), mercer.GainOptions{}))
		a, b := gainsByName(g)["a"], gainsByName(g)["b"]
		oracle.Close(t, string(solver), []float64{*a.Gain, *b.Gain, *a.DeadTime, *a.TimeConstant}, []float64{3, -1, 0, 0}, 0.06)
		oracle.Close(t, "the formula's error", []float64{formulaError(g.Targets[0].Formula, l) / g.Targets[0].Formula.Error}, []float64{1}, 1e-3)
	}
}

func TestDegenerateModelsHaveSensibleGains(t *testing.T) {
	l := simulatedLog(9, 60, 1, 0)
	for name, model := range map[string]*mercer.Model{
		"constant":    l.with("y", func(int) float64 { return 7 }).fit(t, mercer.Options{}),
		"one label":   l.with("y", func(i int) float64 { return onlyIf(i == 9, 1) }).fit(t, mercer.Options{}),
		"no input":    l.without("a").without("b").without("c").fit(t, mercer.Options{}),
		"unvalidated": l.fit(t, mercer.Options{NoValidate: true, Method: mercer.Semi}),
		"raw":         l.fit(t, mercer.Options{Raw: true, Independent: true}),
		"huge":        l.with("y", func(i int) float64 { return 1e300 * l.truth[i] }).with("a", func(i int) float64 { return 1e-300 * l.column("a")[i] }).fit(t, mercer.Options{}),
	} {
		g, err := model.Gains(t.Context(), mercer.GainOptions{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if _, err := json.Marshal(g); err != nil || strings.Contains(g.String(), "NaN") {
			t.Errorf("%s: %v\n%s", name, err, g)
		}
	}
}
