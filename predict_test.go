package mercer_test

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
)

func TestPredictionsAreCausalAndMemoryCarriesOver(t *testing.T) {
	timed := simulatedLog(1, 900, 4, 6)
	for _, l := range []testLog{timed, timed.without("time")} {
		model := oracle.Must(mercer.Unmarshal(oracle.Must(l.cut(0, 700).fit(t, mercer.Options{}).MarshalBinary())))
		run := func(lo, hi int, options mercer.RunOptions) mercer.Prediction {
			return oracle.Must(model.Predict(t.Context(), l.cut(lo, hi).without("y").source(), options)).Targets[0]
		}
		whole := run(700, 900, mercer.RunOptions{Continues: true})
		state := new(mercer.State)
		first := run(700, 737, mercer.RunOptions{Continues: true, State: state})
		if err := state.UnmarshalBinary(oracle.Must(state.MarshalBinary())); err != nil {
			t.Fatal(err)
		}
		rest := run(737, 900, mercer.RunOptions{State: state})
		oracle.Close(t, "values", slices.Concat(first.Value, rest.Value), whole.Value, 0)
		oracle.Close(t, "intervals", slices.Concat(first.High, rest.High), whole.High, 0)
		if cold := run(300, 310, mercer.RunOptions{}); slices.Contains(whole.Status, mercer.WarmUp) || cold.Status[0] != mercer.WarmUp {
			t.Errorf("a cold start is %s", cold.Status[0])
		}
	}
	model := timed.cut(0, 700).fit(t, mercer.Options{})
	oracle.Close(t, "resumed", timed.cut(700, 900).predicted(t, model).Value, timed.predicted(t, model).Value[700:], 1e-9)
}

func TestStatusesWidenIntervals(t *testing.T) {
	l := simulatedLog(2, 1200, 4, 0)
	model := l.cut(0, 900).fit(t, mercer.Options{Exclude: []string{"c>8"}})
	changed := l.with("a", func(i int) float64 { return onlyIf(i < 1000 || i > 1050, l.column("a")[i]) }).
		with("b", func(i int) float64 { return l.column("b")[i] + map[int]float64{1100: 8}[i] }).
		with("c", func(i int) float64 { return l.column("c")[i] + map[int]float64{1190: 30}[i] })
	predictions := oracle.Must(model.Predict(t.Context(), changed.cut(900, 1200).source(), mercer.RunOptions{}))
	p, usual := predictions.Targets[0], l.cut(900, 1200).predicted(t, model)
	for row, want := range map[int]mercer.Status{150: mercer.Stale, 200: mercer.Outside, 290: mercer.Excluded} {
		if p.Status[row] != want || p.High[row]-p.Low[row] <= usual.High[row]-usual.Low[row] || math.Abs(p.Value[row]) > 8 {
			t.Errorf("row %d is %s: %g, in %g to %g", row, p.Status[row], p.Value[row], p.Low[row], p.High[row])
		}
	}
	if p.Status[100] == mercer.Stale {
		t.Error("one blank made an input stale")
	}
	wantWarning(t, predictions.Warnings, "range that the model has seen: ")
	wantWarning(t, predictions.Warnings, "a (51 rows)")
}

func TestScoreMatchesItsDefinitions(t *testing.T) {
	l := simulatedLog(3, 800, 2, 0)
	model, later := l.cut(0, 600).fit(t, mercer.Options{Method: mercer.Ridge}), l.cut(600, 800)
	p, want := later.predicted(t, model), make([]float64, 4)
	for i := 0; i < 200; i += 2 {
		miss := p.Value[i] - later.truth[i]
		want[0], want[1], want[2] = want[0]+miss*miss/100, want[1]+math.Abs(miss)/100, want[2]+miss/100
		if p.Low[i] <= later.truth[i] && later.truth[i] <= p.High[i] {
			want[3] += 0.01
		}
	}
	s := oracle.Must(model.Score(t.Context(), later.source(), mercer.RunOptions{})).Targets[0]
	oracle.Close(t, "scores", []float64{s.RMSE * s.RMSE, s.MAE, s.Bias, *s.Coverage}, want, 1e-12)
	shifted := oracle.Must(model.Score(t.Context(), later.with("y", func(i int) float64 { return later.truth[i] + 2 }).source(), mercer.RunOptions{}))
	if s.Stale || !shifted.Targets[0].Stale {
		t.Errorf("stale: %t, and after a shift %t", s.Stale, shifted.Targets[0].Stale)
	}
}

func TestScoresAndMemoryHoldAtAnySize(t *testing.T) {
	l := simulatedLog(3, 200, 4, 2)
	want := oracle.Must(l.fit(t, mercer.Options{}).Score(t.Context(), l.source(), mercer.RunOptions{})).Targets[0]
	for _, size := range []float64{0x1p-600, 0x1p600} {
		scaled := l.with("y", func(i int) float64 { return size * l.column("y")[i] }).with("a", func(i int) float64 { return size * l.column("a")[i] })
		got := oracle.Must(scaled.fit(t, mercer.Options{}).Score(t.Context(), scaled.source(), mercer.RunOptions{})).Targets[0]
		oracle.Close(t, "scores", []float64{got.RMSE / size, got.Bias / size, *got.R2}, []float64{want.RMSE, want.Bias, *want.R2}, 1e-4)
	}
}

func TestValuesOnlyGivesTheSameValues(t *testing.T) {
	l := simulatedLog(3, 200, 4, 2)
	model := l.fit(t, mercer.Options{})
	got := oracle.Must(model.Predict(t.Context(), l.source(), mercer.RunOptions{ValuesOnly: true})).Targets[0]
	if oracle.Close(t, "values", got.Value, l.predicted(t, model).Value, 0); got.Status != nil {
		t.Error("it has statuses")
	}
}

func TestOneModelPredictsFromManyGoroutines(t *testing.T) {
	l := simulatedLog(4, 400, 4, 3)
	model, results := l.fit(t, mercer.Options{}), make([][]float64, 6)
	var all sync.WaitGroup
	for i := range results {
		all.Go(func() {
			results[i] = oracle.Must(model.Predict(t.Context(), l.source(), mercer.RunOptions{})).Targets[0].Value
		})
	}
	all.Wait()
	for _, values := range results[1:] {
		oracle.Close(t, "values", values, results[0], 0)
	}
}

func TestAPauseAndAnUpdateBothOutdateTheMemory(t *testing.T) {
	l := simulatedLog(5, 1200, 4, 10)
	model, state := l.cut(0, 800).fit(t, mercer.Options{}), new(mercer.State)
	if p := l.cut(840, 900).predicted(t, model); p.Status[0] != mercer.WarmUp || p.Status[59] == mercer.WarmUp {
		t.Errorf("after a pause, rows go from %s to %s", p.Status[0], p.Status[59])
	}
	oracle.Must(model.Predict(t.Context(), l.cut(800, 850).source(), mercer.RunOptions{State: state}))
	model = l.cut(800, 1000).update(t, model)
	got := oracle.Must(model.Predict(t.Context(), l.cut(1000, 1200).source(), mercer.RunOptions{State: state})).Targets[0]
	oracle.Close(t, "with an old state", got.Value, l.cut(1000, 1200).predicted(t, model).Value, 0)
}

func TestAConditionOnTheTargetIsNotRemembered(t *testing.T) {
	l := simulatedLog(6, 300, 2, 0)
	model := l.fit(t, mercer.Options{Exclude: []string{"y>1"}})
	oracle.Close(t, "without the target", l.without("y").predicted(t, model).Value, l.predicted(t, model).Value, 0)
}
