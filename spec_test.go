package mercer_test

import (
	"bytes"
	"encoding/csv"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

func TestChancesAgreeWithIntervalsAndWithWhatHappens(t *testing.T) {
	l := simulatedLog(4, 2400, 1, 0)
	model, later := l.cut(0, 400).fit(t, mercer.Options{}), l.cut(400, 2400)
	predict := func(o mercer.RunOptions) mercer.Prediction {
		return sure(model.Predict(t.Context(), later.source(), o)).Targets[0]
	}
	for _, level := range []float64{0.4, 0.9, 0.995} {
		p := predict(mercer.RunOptions{Level: level})
		both := predict(mercer.RunOptions{Spec: []mercer.Limits{{Low: &p.Low[50], High: &p.High[50]}}})
		above := predict(mercer.RunOptions{Spec: []mercer.Limits{{Target: "y", High: &p.Low[50]}}})
		if math.Abs(both.OffSpec[50]-(1-level)) > 1e-9 || math.Abs(above.OffSpec[50]-(1+level)/2) > 1e-9 {
			t.Errorf("at the level %g, %g lies outside the interval and %g above its low end", level, both.OffSpec[50], above.OffSpec[50])
		}
	}
	var chances, outcomes []float64
	for i, chance := range predict(mercer.RunOptions{Spec: []mercer.Limits{{High: new(0.3)}}}).OffSpec {
		if chance > 0.05 && chance < 0.5 {
			chances = append(chances, chance)
			outcomes = append(outcomes, max(0, math.Copysign(1, later.column("y")[i]-0.3)))
		}
	}
	if said, was := stat.Mean(chances, nil), stat.Mean(outcomes, nil); len(chances) < 100 || math.Abs(said-was) > 0.08 {
		t.Errorf("%d rows had a chance of %.2f, and %.2f of them were over", len(chances), said, was)
	}
}

func TestChancesAllowForSkewedErrors(t *testing.T) {
	l, random := simulatedLog(7, 3000, 1, 0), rand.New(rand.NewPCG(7, 7))
	l = l.with("y", func(i int) float64 { return l.column("a")[i] + random.ExpFloat64() })
	model, next := l.cut(0, 2990).fit(t, mercer.Options{Kernel: kernel.Linear(), Lambdas: []float64{1e-6}}), l.cut(2990, 3000)
	mean := next.predicted(t, model).Value[0]
	p := sure(model.Predict(t.Context(), next.source(), mercer.RunOptions{Spec: []mercer.Limits{{High: &mean}}})).Targets[0]
	if want := 1 / math.E; math.Abs(p.OffSpec[0]-want) > 0.04 { // of an exponential lying above its mean
		t.Errorf("the chance of exceeding the prediction is %.3f, want %.3f", p.OffSpec[0], want)
	}
}

func TestTheChanceOfATwoValuedTargetIsItsPrediction(t *testing.T) {
	l := simulatedLog(5, 300, 1, 0)
	l = l.with("y", func(i int) float64 { return max(0, math.Copysign(1, l.column("y")[i])) })
	p := sure(l.fit(t, mercer.Options{}).Predict(t.Context(), l.source(), mercer.RunOptions{Spec: []mercer.Limits{{High: new(0.5)}}})).Targets[0]
	if !slices.EqualFunc(p.OffSpec, p.Value, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Errorf("the chances are %v, and the predictions %v", p.OffSpec[:5], p.Value[:5])
	}
}

func TestAFillKnowsWhetherAMeasuredRowIsOffSpec(t *testing.T) {
	l, out := simulatedLog(6, 300, 3, 0), new(bytes.Buffer)
	options := mercer.Options{Method: mercer.Ridge, Spec: []mercer.Limits{{Low: new(0.0)}}}
	sure(mercer.Fill(t.Context(), l.source(), table.Destination{Writer: out}, options))
	rows := sure(csv.NewReader(out).ReadAll())
	column := slices.Index(rows[0], "y_p_outside")
	for i, y := range l.column("y") {
		if cell := rows[i+1][column]; y < 0 && cell != "1" || y >= 0 && cell != "0" || cell == "" {
			t.Fatalf("row %d has the label %g and the chance %q", i, y, cell)
		}
	}
	if _, err := mercer.Fit(t.Context(), l.source(), options); note.KindOf(err) != note.BadOption {
		t.Errorf("a fit took limits: %v", err)
	}
	for _, spec := range [][]mercer.Limits{{{}}, {{Low: new(2.0), High: new(1.0)}}, {{Low: new(math.NaN())}}, {{Target: "a", Low: new(1.0)}}, {{Low: new(1.0)}, {High: new(2.0)}}} {
		if _, err := mercer.Fill(t.Context(), l.source(), table.Destination{Writer: out}, mercer.Options{Spec: spec}); note.KindOf(err) != note.BadOption {
			t.Errorf("%+v: %v", spec, err)
		}
	}
}
