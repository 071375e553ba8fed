package mercer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/table"
)

// lineTable has 40 inputs, and two targets that are linear in a few of them, one with far more noise.
func lineTable(seed uint64, rows int) testLog {
	l, random := testLog{truth: make([]float64, rows)}, rand.New(rand.NewPCG(seed, 0))
	for j := range 40 {
		l = l.with(fmt.Sprint("x", j), func(int) float64 { return random.NormFloat64() })
	}
	a, b := l.column("x0"), l.column("x1")
	l = l.with("y", func(i int) float64 { return 5 + a[i] - 2*b[i] + 0.1*random.NormFloat64() })
	return l.with("noisy", func(i int) float64 { return a[i] + 4*random.NormFloat64() })
}

func wantSameValues(t *testing.T, what string, got, want *mercer.Model, rows table.Source) {
	t.Helper()
	a, b := sure(got.Predict(t.Context(), rows, mercer.RunOptions{})), sure(want.Predict(t.Context(), rows, mercer.RunOptions{}))
	for k := range a.Targets {
		if gap := floats.Distance(a.Targets[k].Value, b.Targets[k].Value, math.Inf(1)); !(gap < 1e-8) {
			t.Errorf("%s: the predictions of target %d differ by %g", what, k, gap)
		}
	}
}

// A sum of one linear kernel is the same function, but is solved on its rows at each λ.
func TestALinearSearchFindsWhatWholeFitsDo(t *testing.T) {
	l := lineTable(1, 150).changed("y", 7, math.NaN()).changed("noisy", 7, math.NaN())
	for _, method := range []mercer.Method{mercer.Ridge, mercer.Semi} {
		options := mercer.Options{Targets: []string{"y", "noisy"}, Method: method, Independent: true, NoValidate: true}
		options.Kernel = kernel.Linear(2).Scaled(3)
		quick := l.fit(t, options)
		options.Kernel = kernel.Sum(options.Kernel)
		wantSameValues(t, string(method), quick, l.fit(t, options), l.source())
		if stated := quick.Summary().Targets; !(stated[1].Lambda > 3*stated[0].Lambda) {
			t.Errorf("%s: λ is %g for the noisy target, and %g for the other", method, stated[1].Lambda, stated[0].Lambda)
		}
	}
}

func TestALargeLinearModelKeepsSumsAndStillLearns(t *testing.T) {
	const rows = 26_000
	l, next := lineTable(2, rows), lineTable(3, 3000)
	options := mercer.Options{Targets: []string{"y", "noisy"}, Kernel: kernel.Linear(), Lambdas: []float64{0.01}, Independent: true}
	small := reloaded(l.fit(t, options))
	options.Solver = mercer.Exact
	whole := l.fit(t, options)
	if a, b := len(sure(small.MarshalBinary())), len(sure(whole.MarshalBinary())); 4*a > b {
		t.Errorf("the file has %d bytes, and %d with every row", a, b)
	}
	wantSameValues(t, "fit", small, whole, next.source())
	options.Solver, options.MaxMemory = "", 32<<20 // in which the rows are summed as they pass
	streamed := reloaded(l.fit(t, options))
	if a, b := len(sure(streamed.MarshalBinary())), len(sure(small.MarshalBinary())); a > 2*b {
		t.Errorf("the file has %d bytes after a fit in passes, and otherwise %d", a, b)
	}
	update := func(m *mercer.Model) *mercer.Model {
		return sure(m.Update(t.Context(), next.source(), mercer.UpdateOptions{}))
	}
	wantSameValues(t, "update", update(small), update(whole), next.source())
	if got := labelled(update(streamed)); got != rows+3000 {
		t.Errorf("the updated model has %d labels", got)
	}
	merge := func(m *mercer.Model) *mercer.Model {
		return sure(sure(m.Summarize(t.Context(), next.source(), mercer.SummarizeOptions{})).Solve(t.Context(), mercer.Resources{}))
	}
	wantSameValues(t, "merge", merge(small), merge(whole), next.source())

	for _, m := range []*mercer.Model{small, streamed} {
		wantGainWithin(t, m, -2, 0.2)
	}

	p, covered := next.predicted(t, small), 0.0
	for i, y := range next.column("y") {
		if p.Low[i] <= y && y <= p.High[i] {
			covered += 1.0 / 3000
		}
	}
	if math.Abs(covered-0.9) > 0.025 {
		t.Errorf("the 90%% intervals cover %.3f", covered)
	}
	start := time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC)
	times := make([]int64, rows)
	for i := range times {
		times[i] = start.Add(time.Duration(i) * time.Minute).UnixNano()
	}
	options.MaxMemory, options.NoValidate = 0, true
	if !holdsRows(l.withField(table.Field{Name: "time", Times: times}).fit(t, options)) {
		t.Error("rows with times were dropped, so no late label can find them")
	}
}

// wantGainWithin checks that the interval of the largest gain holds the truth, and reaches no further from it than a margin.
func wantGainWithin(t *testing.T, m *mercer.Model, truth, margin float64) {
	t.Helper()
	g := sure(m.Gains(t.Context(), mercer.GainOptions{})).Targets[0].Inputs[0]
	if g.GainLow == nil {
		t.Fatalf("the gain of %s has no interval", g.Name)
	}
	if low, high := *g.GainLow, *g.GainHigh; !(truth-margin < low && low < truth && truth < high && high < truth+margin) {
		t.Errorf("the gain of %s is from %g to %g", g.Name, low, high)
	}
}

// Only a sample of so many labels is studied, which must have those that were held out.
func TestGainsOfVeryManyLabelsHaveIntervals(t *testing.T) {
	l, random := testLog{truth: make([]float64, 200_000)}, rand.New(rand.NewPCG(4, 0))
	l = l.with("a", func(int) float64 { return random.NormFloat64() })
	a := l.column("a")
	l = l.with("y", func(i int) float64 { return 3*a[i] + random.NormFloat64() })
	wantGainWithin(t, l.fit(t, mercer.Options{Kernel: kernel.Linear(), Lambdas: []float64{1e-6}, Solver: mercer.Exact, Independent: true}), 3, 0.3)
}
