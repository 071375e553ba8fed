package mercer_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/table"
)

// These logs have the faults that real ones do.

func (l testLog) changed(name string, row int, by float64) testLog {
	return l.with(name, func(i int) float64 { return l.column(name)[i] + map[int]float64{row: by}[i] })
}

// postponed dates the rows from one on ten years later.
func (l testLog) postponed(from int) testLog {
	times := slices.Clone(l.fields[0].Times)
	for i := from; i < len(times); i++ {
		times[i] += int64(10 * 365 * 24 * time.Hour)
	}
	return l.withField(table.Field{Name: "time", Times: times})
}

func TestASlipInTheLastLabelMovesNoPrediction(t *testing.T) {
	l := simulatedLog(1, 1400, 5, 3)
	later, slipped := l.cut(1200, 1400), l.changed("y", 1195, 5)
	clean, fitted := later.errorOf(t, l.cut(0, 1200).fit(t, mercer.Options{})), slipped.cut(0, 1200).fit(t, mercer.Options{})
	for name, model := range map[string]*mercer.Model{
		"fitted":     fitted,
		"sent again": slipped.cut(0, 1200).update(t, fitted),
		"updated":    slipped.cut(1000, 1200).update(t, l.cut(0, 1000).fit(t, mercer.Options{})),
	} {
		if wantWarning(t, model.Summary().Warnings, "1 label of y got almost no weight"); later.errorOf(t, model) > 1.15*clean {
			t.Errorf("%s: the error is %g, and %g without the slip", name, later.errorOf(t, model), clean)
		}
	}
	for name, rows := range map[string]testLog{"corrected": l.cut(0, 1200), "confirmed": slipped.changed("y", 1200, 5).changed("y", 1205, 5).cut(1200, 1206)} {
		if summary := rows.update(t, fitted).Summary().String(); strings.Contains(summary, "almost no weight") {
			t.Errorf("%s: %s", name, summary)
		}
	}
}

func TestAMistypedYearIsLeftOut(t *testing.T) {
	l, o := simulatedLog(5, 400, 3, 0), mercer.Options{}
	want := l.cut(0, 300).fit(t, o)
	stray := l.postponed(300).cut(0, 301).fit(t, o)
	wantWarning(t, stray.Summary().Warnings, "leaves out 1 row dated far")
	oracle.Close(t, "fit", l.cut(300, 400).predicted(t, stray).Value, l.cut(300, 400).predicted(t, want).Value, 1e-12)
	if rows := l.cut(380, 400).update(t, l.postponed(380).cut(300, 382).update(t, want)).Summary().Rows; rows != 400 {
		t.Errorf("%d rows after two updates", rows)
	}
	if _, err := want.Update(t.Context(), l.postponed(300).cut(300, 301).source(), mercer.UpdateOptions{}); err == nil || !strings.Contains(err.Error(), "mistyped time") {
		t.Errorf("a lone stray gave %v", err)
	}
	if rows := l.postponed(350).cut(300, 400).update(t, want).Summary().Rows; rows != 400 {
		t.Errorf("%d rows after a long pause", rows)
	}
}

func TestAGrowingFileWithoutTimesCountsOnce(t *testing.T) {
	l := simulatedLog(5, 400, 3, 0).without("time")
	model := l.cut(0, 200).fit(t, mercer.Options{Lambdas: []float64{1e-3}})
	want := l.cut(200, 400).update(t, model)
	for _, cuts := range [][][2]int{{{0, 400}}, {{100, 210}, {150, 400}, {0, 400}}, {{200, 205}, {0, 400}}} {
		got := model
		for _, cut := range cuts {
			got = l.cut(cut[0], cut[1]).update(t, got)
		}
		if oracle.Close(t, "predictions", l.predicted(t, got).Value, l.predicted(t, want).Value, 1e-9); got.Summary().Rows != 400 {
			t.Errorf("%v: %d rows", cuts, got.Summary().Rows)
		}
	}
}

func TestAStuckSensorIsStale(t *testing.T) {
	l := simulatedLog(2, 600, 4, 0)
	stuck := l.with("a", func(i int) float64 { return l.column("a")[map[bool]int{false: i, true: 450}[i > 450 && i < 550]] })
	p := oracle.Must(l.cut(0, 400).fit(t, mercer.Options{}).Predict(t.Context(), stuck.cut(400, 600).source(), mercer.RunOptions{}))
	wantWarning(t, p.Warnings, "stuck at one value")
	for i, status := range p.Targets[0].Status {
		fading := i >= 150 && i < 190 // from the averages
		if !fading && (status == mercer.Stale) != (i >= 60 && i < 150) {
			t.Errorf("row %d is %s", i, status)
		}
	}
}

func TestWarmUpLastsThroughADeadTime(t *testing.T) {
	l := simulatedLog(3, 2000, 8, 0)
	l = l.retargeted(func(i int) float64 { return l.column("a")[max(0, i-60)] + 0.1*l.truth[i] })
	if statuses := l.cut(1800, 2000).predicted(t, l.fit(t, mercer.Options{})).Status; slices.Contains(statuses[:55], mercer.OK) || !slices.Contains(statuses, mercer.OK) {
		t.Error(statuses)
	}
}

func TestLabelsStampedLateKeepTheirInteractions(t *testing.T) {
	l := simulatedLog(4, 2400, 6, 0)
	late := l.retargeted(func(i int) float64 { return l.truth[max(0, i-9)] })
	onTime := l.cut(2000, 2400).errorOf(t, l.cut(0, 2000).fit(t, mercer.Options{}))
	if rmse := late.cut(2000, 2400).errorOf(t, late.cut(0, 2000).fit(t, mercer.Options{})); rmse > 1.2*onTime {
		t.Errorf("the error is %g, and %g without the delay", rmse, onTime)
	}
}

func TestHeldLabelsAreNamedAndCountOnce(t *testing.T) {
	l := simulatedLog(6, 600, 1, 0)
	summary := l.with("y", func(i int) float64 { return l.truth[i/20*20] }).fit(t, mercer.Options{}).Summary()
	if wantWarning(t, summary.Warnings, "for about 20 rows"); summary.Targets[0].EffectiveLabels > 31 {
		t.Errorf("30 samples are worth %g", summary.Targets[0].EffectiveLabels)
	}
	coarse := l.with("y", func(i int) float64 { return math.Round(l.column("a")[i] / 1.5) }).fit(t, mercer.Options{})
	if summary := coarse.Summary().String(); strings.Contains(summary, "keeps values") {
		t.Error(summary)
	}
}

func TestASlowSensorIsNoLabValue(t *testing.T) {
	l := simulatedLog(7, 1500, 12, 0)
	slow := l.with("a", func(i int) float64 { return onlyIf(i%3 == 0, l.column("a")[i]) })
	model := slow.fit(t, mercer.Options{})
	// The labels see only fresh values, and the stated error must allow for the carried ones.
	if summary, rmse := model.Summary(), slow.errorOf(t, model); len(summary.Features) != 3 || math.Abs(math.Log(*summary.Targets[0].Error.Gaps/rmse)) > 0.2 {
		t.Errorf("the error is %g after\n%s", rmse, summary)
	}
}

func TestAGroupWithOneLabelIsOutside(t *testing.T) {
	l := simulatedLog(8, 900, 4, 0)
	units := make([]string, 900)
	for i := range units {
		units[i] = map[bool]string{false: []string{"A", "B"}[i/4%2], true: "C"}[i >= 800]
	}
	l = l.withField(table.Field{Name: "unit", Strings: units})
	model := l.cut(800, 803).update(t, l.cut(0, 800).fit(t, mercer.Options{Group: "unit"}))
	if statuses := l.cut(803, 900).predicted(t, model).Status; slices.Contains(statuses, mercer.OK) {
		t.Error(statuses)
	}
}

func TestEmptyListsAndNilDataAreTheDefaults(t *testing.T) {
	l := simulatedLog(9, 120, 3, 0)
	unlabelled := l.with("y", func(i int) float64 { return onlyIf(i < 90, l.column("y")[i]) })
	model := unlabelled.fit(t, mercer.Options{Method: mercer.Ridge, Lengthscales: []float64{}, Lambdas: []float64{}})
	updated := oracle.Must(model.Update(t.Context(), nil, mercer.UpdateOptions{Late: l.without("a").without("b").without("c").source()}))
	if labels := updated.Summary().Targets[0].Labelled; labels != 40 {
		t.Errorf("%d labels", labels)
	}
}
