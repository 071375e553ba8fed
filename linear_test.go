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
	if a, b := len(sure(small.MarshalBinary())), len(sure(whole.MarshalBinary())); 20*a > b {
		t.Errorf("the file has %d bytes, and %d with every row", a, b)
	}
	wantSameValues(t, "fit", small, whole, next.source())
	update := func(m *mercer.Model) *mercer.Model {
		return sure(m.Update(t.Context(), next.source(), mercer.UpdateOptions{}))
	}
	wantSameValues(t, "update", update(small), update(whole), next.source())
	merge := func(m *mercer.Model) *mercer.Model {
		return sure(sure(m.Summarize(t.Context(), next.source(), mercer.SummarizeOptions{})).Solve(t.Context(), mercer.Resources{}))
	}
	wantSameValues(t, "merge", merge(small), merge(whole), next.source())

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
	options.Solver, options.NoValidate = "", true
	if !holdsRows(l.withField(table.Field{Name: "time", Times: times}).fit(t, options)) {
		t.Error("rows with times were dropped, so no late label can find them")
	}
}
