package diagnose

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/lab"
	"github.com/mercer/mercer/mixing"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// fixed leaves a fit nothing to tune.
var fixed = mercer.Options{Lengthscales: []float64{1}, Lambdas: []float64{1e-3}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func simulated(t *testing.T, s lab.Simulation) table.Source {
	var text bytes.Buffer
	if err := s.WriteCSV(t.Context(), &text); err != nil {
		t.Fatal(err)
	}
	file := must(table.Open(t.Context(), []string{"-"}, table.Options{Stdin: &text}))
	t.Cleanup(func() { file.Close() })
	return file
}

// diagnosed also checks that every number is finite, which JSON demands.
func diagnosed(t *testing.T, data table.Source, options mercer.Options) *Diagnosis {
	t.Helper()
	d, err := Run(t.Context(), data, options)
	if err == nil {
		_, err = json.Marshal(d)
	}
	if err != nil {
		t.Fatal(err)
	}
	if text := d.String(); strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
		t.Fatal(text)
	}
	return d
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*want }

func TestLaboratorysDecayAndCapacityAreRecovered(t *testing.T) {
	for _, c := range []struct {
		process lab.Process
		degree  int
		law     mixing.Law
		rate    float64
	}{
		{lab.Process{Kind: lab.IID}, 2, mixing.Independent, 0},
		{lab.Process{Kind: lab.Sticky, Parameter: 0.8}, 4, mixing.Geometric, -math.Log(0.8)},
		{lab.Process{Kind: lab.AR1, Parameter: 0.9}, 2, mixing.Geometric, -math.Log(0.9)},
		{lab.Process{Kind: lab.Renewal, Parameter: 1}, 6, mixing.Polynomial, 1},
	} {
		problem := lab.Problem{Process: c.process, Smoothness: 0.5, Capacity: 1 / float64(c.degree), Noise: 0.5}
		d := diagnosed(t, simulated(t, lab.Simulation{Problem: &problem, Rows: 20000, Labels: 100}),
			mercer.Options{Kernel: kernel.Circle(c.degree), Lambdas: []float64{0.01}})
		if decay := d.Inputs[0].Decay; decay.Law != c.law || !near(decay.Rate, c.rate, 0.25) || !d.Stationary {
			t.Errorf("%v: got %+v, stationary %t; want the rate %g", c.process, decay, d.Stationary, c.rate)
		}
		if !(math.Abs(d.Capacity.Beta-problem.Capacity) < 0.05) {
			t.Errorf("%v: β = %g, want %g", c.process, d.Capacity.Beta, problem.Capacity)
		}
		for _, p := range d.Capacity.Curve {
			want := 1 / (1 + p.Lambda)
			for k := 1.0; k < 5000; k++ {
				want += 2 / (1 + p.Lambda*math.Pow(k, float64(c.degree)))
			}
			if !near(p.Value, want, 0.15) {
				t.Errorf("%v: N(%g) = %g, want %g", c.process, p.Lambda, p.Value, want)
			}
		}
	}
}

// autoregression returns a series of variance 1 with the given correlation length.
func autoregression(random *rand.Rand, n int, length float64) []float64 {
	series, q, z := make([]float64, n), math.Exp(-1/length), random.NormFloat64()
	for i := range series {
		z = q*z + math.Sqrt(1-q*q)*random.NormFloat64()
		series[i] = z
	}
	return series
}

func TestScatteredLabelsShowTheirNoiseInTheLogsUnits(t *testing.T) {
	const n, inputLength, noiseLength = 40000, 30.0, 120.0
	random := rand.New(rand.NewPCG(1, 0))
	x, y, times := autoregression(random, n, inputLength), autoregression(random, n, noiseLength), make([]int64, n)
	for i := range n {
		if y[i], times[i] = x[i]+0.3*y[i], int64(i)*60e9; random.IntN(30) > 0 {
			y[i] = math.NaN()
		}
	}
	data := must(table.New(table.Field{Name: "time", Times: times}, table.Field{Name: "x", Numbers: x}, table.Field{Name: "y", Numbers: y}))
	d := diagnosed(t, data, fixed)
	if !near(d.Inputs[0].CorrelationLength, inputLength, 0.2) || !near(d.Residuals.CorrelationLength, noiseLength, 0.3) {
		t.Errorf("correlation lengths: %g and %g", d.Inputs[0].CorrelationLength, d.Residuals.CorrelationLength)
	}
	if s := d.Spacing; !near(s.Distance, 15, 0.15) || !near(s.Now, 30*math.Ln2, 0.15) || !near(s.Doubled, 15, 0.1) {
		t.Errorf("spacing: %+v", s)
	}
	if d.StepSeconds != 60 || strings.Contains(d.String(), "bunched") || !d.Stationary {
		t.Error(d)
	}
}

// Least squares on p normal inputs and m labels has the mean square error σ²(1 + p/(m − p − 1)).
func TestCurveFollowsLeastSquares(t *testing.T) {
	const n, m, p = 2000, 480, 20
	random := rand.New(rand.NewPCG(2, 0))
	x, y := autoregression(random, n*p, 0), autoregression(random, n, 0)
	for i := range n {
		if y[i] += x[i*p]; i >= m {
			y[i] = math.NaN()
		}
	}
	d := diagnosed(t, must(mercer.Arrays(x, p, y)), mercer.Options{Kernel: kernel.Linear(), Lambdas: []float64{1e-6}, Independent: true})
	for _, point := range slices.Concat(d.Gaps.Measured, d.Gaps.Forecast) {
		want := math.Sqrt(1 + p/float64(point.Labels-p-1))
		if !near(point.Error, want, 0.1) || !(point.Low < point.Error && point.Error < point.High) {
			t.Errorf("got %+v, want %g", point, want)
		}
	}
	if d.Gaps.Forecast[0].Labels != 2*m || d.Residuals != nil || d.Capacity.Beta > 0.01 {
		t.Error(d)
	}
}

func TestPartsShareOutEveryLabelOnce(t *testing.T) {
	data := simulated(t, lab.Simulation{Rows: 9000, Labels: 803})
	column := must(data.Schema().Find("purity"))
	labelled := func(source table.Source) (places []int) {
		for i, v := range must(table.Collect(t.Context(), source)).All().Columns[column].Numbers {
			if !math.IsNaN(v) {
				places = append(places, i)
			}
		}
		return places
	}
	var union []int
	for part := range 8 {
		places := labelled(thinned{data, column, part, 8, false})
		if union = append(union, places...); len(places) != 100 && len(places) != 101 {
			t.Errorf("part %d has %d labels", part, len(places))
		}
	}
	if slices.Sort(union); !slices.Equal(union, labelled(data)) {
		t.Error("the parts do not make up the labels")
	}
}

func TestGroupsAreSeparateSeriesAndAShiftIsPlaced(t *testing.T) {
	const n = 4000
	random := rand.New(rand.NewPCG(3, 0))
	x, y, groups := autoregression(random, n, 0), autoregression(random, n, 0), make([]string, n)
	for i := range n {
		x[i], groups[i] = x[i]+float64(10*(i%2)), "ab"[i%2:][:1]
		if y[i] += float64(3 * (4 * i / (3 * n))); i%9 > 0 {
			y[i] = math.NaN()
		}
	}
	options := fixed
	options.Group = "unit"
	d := diagnosed(t, must(table.New(table.Field{Name: "unit", Strings: groups}, table.Field{Name: "x", Numbers: x}, table.Field{Name: "y", Numbers: y})), options)
	if input := d.Inputs[0]; input.Decay.Law != mixing.Independent || len(input.Changes) > 0 {
		t.Errorf("%+v", input)
	}
	if changes := d.Residuals.Changes; d.Stationary || changes[0].Kind != mixing.Level || !near(changes[0].At, 0.75, 0.03) {
		t.Errorf("%+v", changes)
	}
}

func TestDegenerateLogsGetADiagnosis(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 0))
	for trial := range 36 {
		n := []int{1, 2, 5, 30, 90, 200}[trial%6]
		x, y := autoregression(random, n, 20*random.Float64()), autoregression(random, n, 3)
		inputScale, targetScale := []float64{0, 1, 1e100}[random.IntN(3)], []float64{0, 1, 1e-100}[random.IntN(3)]
		for i := range n {
			if x[i], y[i] = x[i]*inputScale, y[i]*targetScale; i > 0 && random.IntN(3) < trial%4 {
				y[i] = math.NaN()
			}
			if i > 0 && random.IntN(20) == 0 {
				x[i] = math.NaN()
			}
		}
		options := mercer.Options{Method: []mercer.Method{mercer.Auto, mercer.Ridge, mercer.Semi}[trial/6%3]}
		diagnosed(t, must(mercer.Arrays(x, 1, y)), options)
	}
}

func TestDiagnosisDoesNotDependOnThreads(t *testing.T) {
	data := simulated(t, lab.Simulation{Rows: 500, Labels: 50})
	on := func(threads int) *Diagnosis {
		return diagnosed(t, data, mercer.Options{Targets: []string{"purity"}, Resources: mercer.Resources{Threads: threads}})
	}
	if one, three := on(1), on(3); !reflect.DeepEqual(one, three) {
		t.Errorf("%v\n\n%v", one, three)
	}
}

func TestRunRefusesAndStops(t *testing.T) {
	data := simulated(t, lab.Simulation{Rows: 100, Labels: 30})
	for _, options := range []mercer.Options{{Targets: []string{"purity", "steam"}}, {NoValidate: true}} {
		if _, err := Run(t.Context(), data, options); note.KindOf(err) != note.BadOption {
			t.Errorf("%+v: got %v", options, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, data, mercer.Options{Targets: []string{"purity"}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCurveScalesToTheEndsOfFloatingPoint(t *testing.T) {
	curve := func(scale float64) *Curve {
		errors := func(values ...float64) (all []mercer.Errors) {
			for _, v := range values {
				all = append(all, mercer.Errors{Later: new(v * scale)})
			}
			return all
		}
		return newCurve([]level{{20, 2, errors(1, 1.6), nil}, {40, 1, errors(1), nil}}, func(e mercer.Errors) *float64 { return e.Later }, 1, 0, true)
	}
	for _, scale := range []float64{1e-315, 5e307} {
		got, want := curve(scale).Forecast[0], curve(1).Forecast[0]
		if !near(got.Error/scale, want.Error, 1e-6) {
			t.Errorf("at the scale %g: %+v, and at 1: %+v", scale, got, want)
		}
	}
	if _, err := json.Marshal(curve(1e308)); err != nil {
		t.Error(err)
	}
}

// driftingLog has a target that wanders by itself, with a label on the rows that pass a test.
func driftingLog(drift float64, isLabelled func(i int) bool) table.Source {
	const n = 4000
	random := rand.New(rand.NewPCG(5, 0))
	x, wander, y := autoregression(random, n, 10), autoregression(random, n, 300), make([]float64, n)
	for i := range n {
		y[i] = math.NaN()
		if isLabelled(i) {
			y[i] = x[i] + drift*wander[i] + 0.05*random.NormFloat64()
		}
	}
	return must(mercer.Arrays(x, 1, y))
}

func TestHalfTheSamplesCostMoreWhereTheTargetWanders(t *testing.T) {
	cost := func(drift float64) *Halving {
		return diagnosed(t, driftingLog(drift, func(i int) bool { return i%16 == 0 }), fixed).Halving
	}
	// A random walk's error grows as the root of the time since the last label, by 41% for twice that.
	if wandering, steady := cost(1), cost(0); !near(wandering.Halved/wandering.Error, math.Sqrt2, 0.15) || wandering.Cost < 0.15 || steady.Cost > 0.08 {
		t.Errorf("with drift: %+v, and without: %+v", wandering, steady)
	}
}

func TestBunchedLabelsAreToBeSpreadAndGetNoForecast(t *testing.T) {
	d := diagnosed(t, driftingLog(1, func(i int) bool { return i%1000 < 40 }), fixed)
	text := strings.Join(d.Findings, " ")
	if !strings.Contains(text, "spread evenly, 25 rows apart") || d.Halving != nil || len(d.Gaps.Forecast)+len(d.Later.Forecast) > 0 {
		t.Error(text)
	}
}

func TestASteepCurveIsNotSaidToBuyLittle(t *testing.T) {
	errors := func(v float64) []mercer.Errors { return []mercer.Errors{{Gaps: &v}, {Gaps: &v}} }
	// The fits' own errors are flat, as they can be by chance, while unseen labels show a steep fall.
	levels := []level{{50, 4, errors(1), &tested{size: 2}}, {100, 2, errors(1), &tested{size: 1}}, {200, 1, errors(1)[:1], nil}}
	if c := newCurve(levels, func(e mercer.Errors) *float64 { return e.Gaps }, 1, 0, true); c.Gain < 0.15 || c.GainHigh < 0.5 {
		t.Errorf("%+v", c)
	}
}
