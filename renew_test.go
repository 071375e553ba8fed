package mercer_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/lab"
	"github.com/mercer/mercer/note"
)

// moved returns the log with a function applied to a column, from row lo to hi−1.
func (l testLog) moved(name string, lo, hi int, to func(v float64) float64) testLog {
	values := l.column(name)
	return l.with(name, func(i int) float64 {
		if lo <= i && i < hi {
			return to(values[i])
		}
		return values[i]
	})
}

// following returns the log with a target that is a function of its row, and noise, labelled where it was.
func (l testLog) following(f func(i int) float64) testLog {
	y, noise := l.column("y"), simulatedLog(99, len(l.truth), 1, 0).column("a")
	l.truth = make([]float64, len(y))
	for i := range y {
		l.truth[i] = f(i)
		if l.truth[i] != 0 {
			l.truth[i] += 0.1 * noise[i*101%len(y)]
		}
	}
	return l.with("y", func(i int) float64 { return onlyIf(!math.IsNaN(y[i]), l.truth[i]) })
}

func from(start, i int, size float64) float64 {
	if i < start {
		return 0
	}
	return size
}

func TestAnUpdateIsAboutAsGoodAsAFit(t *testing.T) {
	const first, then, end = 800, 1600, 1750
	l := simulatedLog(5, end, 8, 0)
	a, b := l.column("a"), l.column("b")
	farther := l.moved("a", first+100, end, func(v float64) float64 { return v + 30 })
	newRange := farther.following(func(i int) float64 { return farther.column("a")[i] + b[i]/2 })
	constant := l.following(func(i int) float64 { return from(first, i, a[max(0, i-20)]) })
	for name, log := range map[string]testLog{
		"a level shift":              l.following(func(i int) float64 { return a[i] + from(first+100, i, 4) }),
		"a shift of a hundredfold":   l.following(func(i int) float64 { return a[i] + from(first+100, i, 300) }),
		"a new range":                newRange,
		"a new range, without times": newRange.without("time"),
		"a constant start and a lag": constant,
		"few labels at first":        l.following(func(i int) float64 { return a[max(0, i-20)] }).moved("y", 50, first, func(float64) float64 { return math.NaN() }),
	} {
		updated, fresh := log.cut(first, then).update(t, log.cut(0, first).fit(t, mercer.Options{})), log.cut(0, then).fit(t, mercer.Options{})
		later := log.cut(then, end)
		if got, want := later.errorOf(t, updated), later.errorOf(t, fresh); !(got < 1.3*want) {
			t.Errorf("%s: the error is %g, and that of a fit %g", name, got, want)
		}
		stated, want := updated.Summary(), *fresh.Summary().Targets[0].Error.Later
		if got := *stated.Targets[0].Error.Later; !stated.Notes.Has(note.Retuned) || got > 2*want || got < want/2 {
			t.Errorf("%s: it announces %g, and a fit %g: %q", name, got, want, stated.Warnings)
		}
	}
}

func TestAnOrdinaryUpdateValidatesButDoesNotTune(t *testing.T) {
	l := simulatedLog(6, 1200, 4, 3)
	model := l.cut(0, 1000).fit(t, mercer.Options{})
	updated := l.cut(1000, 1200).update(t, model)
	before, after := model.Summary().Targets[0], updated.Summary()
	if after.Notes.Has(note.Retuned) || after.Notes.Has(note.EarlierErrors) || *after.Targets[0].Error.Later == *before.Error.Later || after.Targets[0].Error.Gaps == nil {
		t.Error(after)
	}
}

func TestAnUpdateThatBringsNothingChangesNoNumber(t *testing.T) {
	l := simulatedLog(6, 900, 4, 3)
	tuned := l.cut(400, 900).update(t, l.cut(0, 400).fit(t, mercer.Options{}))
	once := l.update(t, tuned)
	oracle.Close(t, "intervals", l.predicted(t, once).High, l.predicted(t, tuned).High, 0)
	if !bytes.Equal(oracle.Must(l.update(t, once).MarshalBinary()), oracle.Must(once.MarshalBinary())) || once.Summary().Notes.Has(note.ChangedLabels) {
		t.Errorf("the file has changed: %q", once.Summary().Warnings)
	}
}

func TestAStateOutlivesNewDeadTimes(t *testing.T) {
	l := simulatedLog(7, 1000, 6, 30)
	model := l.cut(0, 60).fit(t, mercer.Options{})
	state := model.Start()
	oracle.Must(model.Predict(t.Context(), l.cut(0, 900).source(), mercer.RunOptions{State: state}))
	updated := l.cut(60, 900).update(t, model)
	got := oracle.Must(updated.Predict(t.Context(), l.cut(900, 1000).source(), mercer.RunOptions{State: state}))
	oracle.Close(t, "predictions", got.Targets[0].Value, l.cut(900, 1000).predicted(t, updated).Value, 0)
}

func TestADayInTheWrongUnitsIsSetAside(t *testing.T) {
	const first, day = 1200, 144
	l := simulatedLog(8, first+3*day, 8, 0)
	a := l.column("a")
	l = l.following(func(i int) float64 { return 10 + a[i] })
	model, later := l.cut(0, first).fit(t, mercer.Options{}), l.cut(first+2*day, first+3*day)
	for _, factor := range []float64{0.1, 1.8, 10, 1000} {
		wrong := l.moved("y", first, first+day, func(v float64) float64 { return factor * v })
		updated := wrong.cut(first, first+day).update(t, model)
		wantWarning(t, updated.Summary().Warnings, "Set aside: 18 labels of y")
		oracle.Close(t, "predictions", later.predicted(t, updated).Value, later.predicted(t, model).Value, 1e-3)

		next := wrong.cut(first, first+2*day).update(t, updated)
		wantWarning(t, next.Summary().Warnings, "Set aside: 18 labels of y")
		mended := l.cut(first, first+day).update(t, next).Summary()
		if mended.Notes.Has(note.OddLabels) || mended.Targets[0].Labelled != (first+2*day)/8 {
			t.Errorf("×%g, then mended: %v", factor, mended)
		}
		without := l.moved("y", first, first+day, func(float64) float64 { return math.NaN() })
		merged := wrong.summed(t, model, 0, first, first+day)
		if gap := later.rmsGap(t, merged, without.summed(t, model, 0, first, first+day)); !(gap < 0.025) {
			t.Errorf("×%g moves a merged model by %g: %q", factor, gap, merged.Summary().Warnings)
		}
	}
}

func TestALevelThatLastsIsFollowedDayByDay(t *testing.T) {
	const first, day, days = 1200, 144, 4
	l := simulatedLog(8, first+(days+1)*day, 8, 0)
	a := l.column("a")
	l = l.following(func(i int) float64 { return a[i] + from(first, i, 20) })
	model := l.cut(0, first).fit(t, mercer.Options{})
	for lo := first; lo < first+days*day; lo += day {
		model = l.cut(lo, lo+day).update(t, model)
	}
	later := l.cut(first+days*day, first+(days+1)*day)
	got, want := later.errorOf(t, model), later.errorOf(t, l.cut(0, first+days*day).fit(t, mercer.Options{}))
	if stated := model.Summary(); !(got < 1.5*want) || stated.Targets[0].Labelled != (first+days*day)/8 {
		t.Errorf("the error is %g, and that of a fit %g: %v", got, want, stated)
	}
}

func TestAModelOnSumsSaysThatItCannotTune(t *testing.T) {
	l := simulatedLog(1, 900, 4, 0).moved("y", 400, 900, func(v float64) float64 { return v + 3 })
	updated := l.cut(400, 900).update(t, l.summed(t, l.cut(0, 400).fit(t, mercer.Options{}), 0, 400))
	wantWarning(t, updated.Summary().Warnings, "cannot be tuned again")
}

func TestLateLabelsOnStaleRowsCountLess(t *testing.T) {
	l := simulatedLog(9, 1000, 4, 0).moved("a", 800, 900, func(float64) float64 { return math.NaN() })
	model := l.cut(0, 750).fit(t, mercer.Options{})
	unlabelled := l.moved("y", 750, 1000, func(float64) float64 { return math.NaN() })
	late := l.cut(750, 900).update(t, unlabelled.cut(750, 900).update(t, model))
	later := l.cut(900, 1000)
	oracle.Close(t, "predictions", later.predicted(t, late).Value, later.predicted(t, l.cut(750, 900).update(t, model)).Value, 1e-6)
}

func TestBoundsSentAgainChangeNothing(t *testing.T) {
	traits := lab.Traits{Rows: 400, Labels: 60, Units: 1, Sampling: "hours", Pattern: "scattered", Fault: "detection limit"}
	data, _ := openPlant(t, traits.Log(), false)
	model := oracle.Must(mercer.Fit(t.Context(), data, mercer.Options{Targets: []string{"purity"}}))
	updated := oracle.Must(model.Update(t.Context(), data, mercer.UpdateOptions{}))
	high := func(m *mercer.Model) []float64 {
		return oracle.Must(m.Predict(t.Context(), data, mercer.RunOptions{})).Targets[0].High
	}
	oracle.Close(t, "intervals", high(updated), high(model), 0)
}

func TestAStreamTakesALabelOnAStaleRow(t *testing.T) {
	l := simulatedLog(9, 500, 4, 0)
	for method, takes := range map[mercer.Method]bool{mercer.Auto: true, mercer.Ridge: false} {
		stream := oracle.Must(l.cut(0, 400).fit(t, mercer.Options{Method: method}).NewStream(mercer.StreamOptions{RunOptions: mercer.RunOptions{Continues: true}}))
		for _, row := range l.cut(400, 500).inputs() {
			row[2] = math.NaN()
			oracle.Must(stream.Predict(mercer.Row{Numbers: row}))
		}
		if err := stream.Label(mercer.Label{Value: 0}); (err == nil) != takes {
			t.Errorf("%s: %v", method, err)
		}
	}
}
