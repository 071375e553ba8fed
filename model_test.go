package mercer_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/table"
)

func TestSavedModelsStillPredictTheSame(t *testing.T) {
	l := simulatedLog(1, 230, 5, 2)
	for _, method := range []mercer.Method{mercer.Auto, mercer.Ridge, mercer.Semi} {
		for _, solver := range []mercer.Solver{mercer.Exact, mercer.Iterative, mercer.Nystrom} {
			checkSaved(t, string(method)+"-"+string(solver), l, func(past testLog) *mercer.Model {
				return past.fit(t, mercer.Options{Method: method, Solver: solver})
			})
		}
	}
	checkSaved(t, "auto-sums", l, func(past testLog) *mercer.Model {
		part := oracle.Must(past.fit(t, mercer.Options{}).Summarize(t.Context(), past.source(), mercer.SummarizeOptions{Centres: 20}))
		return oracle.Must(part.Solve(t.Context(), mercer.Resources{}))
	})
	checkSaved(t, "auto-groups", l.mixed(), func(past testLog) *mercer.Model {
		return past.fit(t, mercer.Options{Group: "unit", Weight: "w", Exclude: []string{"a>9"}, Range: &[2]float64{-5, 5}})
	})
}

// A saved model is never written again: every later release must open it and predict the same.
func checkSaved(t *testing.T, name string, l testLog, fit func(past testLog) *mercer.Model) {
	name = filepath.Join("testdata", "models", "v1-"+name)
	if _, err := os.Stat(name + ".mercer"); err != nil && *addFiles {
		model := fit(l.cut(0, 200))
		predictions := oracle.Must(json.Marshal(l.cut(200, 210).predicted(t, model)))
		if err := errors.Join(model.Save(t.Context(), name+".mercer"), os.WriteFile(name+".json", predictions, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	var want mercer.Prediction
	if err := json.Unmarshal(oracle.Must(os.ReadFile(name+".json")), &want); err != nil {
		t.Fatal(err)
	}
	model := oracle.Must(mercer.Load(name + ".mercer"))
	got := l.cut(200, 210).predicted(t, model)
	oracle.Close(t, name, got.Value, want.Value, releasedTolerance)
	for i, high := range want.High { // the migration recalibrates the intervals
		if ratio := (got.High[i] - got.Low[i]) / (high - want.Low[i]); !(ratio > 0.9 && ratio < 1.1) {
			t.Errorf("%s: interval %d is %.3f times as wide as it was", name, i, ratio)
		}
	}
	if labels := l.cut(200, 230).update(t, model).Summary().Targets[0].Labelled; labels != 46 {
		t.Errorf("%s: %d labels after an update", name, labels)
	}
}

// mixed adds two groups, a category and weights.
func (l testLog) mixed() testLog {
	units, grades := make([]string, len(l.truth)), make([]string, len(l.truth))
	for i := range units {
		units[i] = []string{"A", "B"}[i%2]
		grades[i] = []string{"fine", "coarse", "raw"}[i/7%3]
	}
	l = l.withField(table.Field{Name: "unit", Strings: units}).withField(table.Field{Name: "grade", Strings: grades})
	return l.with("w", func(i int) float64 { return float64(1 + i%3) })
}
