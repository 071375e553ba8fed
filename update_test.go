package mercer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/kernel"
)

func (l testLog) update(t *testing.T, model *mercer.Model) *mercer.Model {
	t.Helper()
	updated, err := model.Update(t.Context(), l.source(), mercer.UpdateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return oracle.Must(mercer.Unmarshal(oracle.Must(updated.MarshalBinary())))
}

func TestUpdateEqualsARefit(t *testing.T) {
	l := simulatedLog(1, 500, 3, 0)
	l = l.with("z", func(i int) float64 { return onlyIf(i%3 == 0 && i < 250 || i%7 == 0 && i >= 250, l.column("a")[i]) })
	for _, method := range []mercer.Method{mercer.Ridge, mercer.Semi} {
		for _, solver := range []mercer.Solver{mercer.Exact, mercer.Iterative} {
			o := textbook(method, kernel.Matern32(2))
			o.Solver, o.Targets = solver, []string{"z", "y"} // which share rows only at first
			updated := l.cut(250, 450).update(t, l.cut(0, 250).fit(t, o))
			oracle.Close(t, fmt.Sprint(method, " ", solver), l.cut(450, 500).predicted(t, updated).Value, l.cut(450, 500).predicted(t, l.cut(0, 450).fit(t, o)).Value, 1e-5)
		}
	}
}

// However rows and labels arrive, and however often, the model is the same.
func TestUpdateTakesLateAndRepeatedLabels(t *testing.T) {
	l := simulatedLog(2, 1000, 4, 6)
	unlabelled := l.with("y", func(i int) float64 { return onlyIf(i < 500, l.column("y")[i]) })
	sheet := l.without("a").without("b").without("c")
	for _, o := range []mercer.Options{{}, {Method: mercer.Semi}, {Centres: 60}} {
		model, later := l.cut(0, 500).fit(t, o), l.cut(800, 1000)
		once := l.cut(500, 800).update(t, model)
		want := later.predicted(t, once).Value
		for name, updated := range map[string]*mercer.Model{
			"in two steps":  l.cut(600, 800).update(t, l.cut(500, 600).update(t, model)),
			"overlapping":   l.cut(0, 800).update(t, l.cut(480, 700).update(t, model)),
			"labels late":   l.cut(500, 800).update(t, unlabelled.cut(500, 800).update(t, model)),
			"only the labs": sheet.cut(400, 800).update(t, unlabelled.cut(500, 800).update(t, model)),
		} {
			oracle.Close(t, fmt.Sprint(o.Method, o.Centres, " ", name), later.predicted(t, updated).Value, want, 1e-5)
			if got := updated.Summary(); got.Rows != 800 || got.Targets[0].Labelled != 200 || got.Targets[0].Unlabelled != 600 {
				t.Errorf("%s: %d rows, %+v", name, got.Rows, got.Targets[0])
			}
		}
		if before, after := l.cut(500, 800).errorOf(t, model), l.cut(500, 800).errorOf(t, once); after >= before {
			t.Errorf("the update took the error from %g to %g", before, after)
		}
	}
}

// With little memory the rows are summed as they pass, and only a sample is held.
func TestFitsAndUpdatesOnSums(t *testing.T) {
	l := simulatedLog(3, 9000, 1, 0)
	for _, method := range []mercer.Method{mercer.Ridge, mercer.Semi, mercer.Auto} {
		o := mercer.Options{Method: method, Centres: 100}
		if o.MaxMemory = 2 << 20; method == mercer.Auto {
			o.MaxMemory = 8 << 20
		}
		data := l.with("y", func(i int) float64 { return onlyIf(method != mercer.Semi || i%4 > 0, l.truth[i]) })
		model, later := data.cut(0, 6000).fit(t, o), l.cut(8000, 9000)
		updated := data.cut(6000, 8000).update(t, model)
		stated, rmse := *model.Summary().Targets[0].Error.Later, later.errorOf(t, updated)
		// A fold of semi keeps the rows whose labels it blanks, which is harder than what follows.
		if stated < 0.8*rmse || stated > 1.35*rmse && method != mercer.Semi || rmse > 0.16 {
			t.Errorf("%s: stated %g, measured %g", method, stated, rmse)
		}
		stepwise := data.cut(7000, 8000).update(t, data.cut(6000, 7000).update(t, model))
		oracle.Close(t, string(method), later.predicted(t, stepwise).Value, later.predicted(t, updated).Value, 1e-3)
	}
}

func TestUpdateWhereTimesRepeat(t *testing.T) {
	l := simulatedLog(4, 500, 2, 3)
	for i, times := 0, l.fields[0].Times; i < len(times); i++ {
		times[i] = times[i/6*6]
	}
	updated := l.update(t, l.cut(302, 306).update(t, l.cut(0, 302).fit(t, mercer.Options{}))).Summary()
	if updated.Rows != 500 || updated.Targets[0].Labelled != 250 || strings.Contains(updated.String(), "replaced") {
		t.Error(updated)
	}
}
