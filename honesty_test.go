package mercer_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
)

// coverage returns the share of the rows lo to hi−1 that lie in their intervals, and those intervals' mean width.
func (l testLog) coverage(p mercer.Prediction, lo, hi int) (share, width float64) {
	for i := lo; i < hi; i++ {
		width += (p.High[i] - p.Low[i]) / float64(hi-lo)
		if p.Low[i] <= l.truth[i] && l.truth[i] <= p.High[i] {
			share += 1 / float64(hi-lo)
		}
	}
	return share, width
}

func TestATrendWidensTheRowsBeyondTheLabels(t *testing.T) {
	l := simulatedLog(1, 3000, 8, 0)
	l = l.retargeted(func(i int) float64 { return l.truth[i] + float64(i)/300 })
	l = l.with("y", func(i int) float64 { return onlyIf(i < 1000 && i%8 == 0, l.truth[i]) })
	model := l.fit(t, mercer.Options{})
	covered, _ := l.coverage(l.predicted(t, model), 2000, 3000)
	if ratio := *model.Summary().Targets[0].Error.Gaps / l.errorOf(t, model); covered < 0.8 || ratio < 0.5 {
		t.Errorf("the last third is covered by %.2f, and the stated error is %.2f of the true one", covered, ratio)
	}
}

func TestAnUnknownInputWidensARowByWhatItExplains(t *testing.T) {
	l := simulatedLog(2, 3000, 5, 0)
	a := l.column("a")
	l = l.retargeted(func(i int) float64 { return a[i] + l.truth[i] - math.Sin(a[i]) - l.column("b")[i]*l.column("c")[i]/2 })
	model, later := l.cut(0, 2000).fit(t, mercer.Options{}), l.cut(2000, 3000)
	_, usual := later.coverage(later.predicted(t, model), 200, 800)
	for _, name := range []string{"a", "c"} {
		readings := later.column(name)
		lost := later.with(name, func(i int) float64 { return onlyIf(i < 200 || i >= 800, readings[i]) })
		covered, width := later.coverage(lost.predicted(t, model), 200, 800)
		if covered < 0.8 || name == "c" && width > 1.2*usual {
			t.Errorf("without %s, rows are covered by %.2f, in intervals %.2f times as wide", name, covered, width/usual)
		}
	}
}

func TestNoiseInManyColumnsIsNoSkill(t *testing.T) {
	const rows, columns = 60, 150
	random := rand.New(rand.NewPCG(1, 1))
	x, y := slices.Concat(oracle.Normal(random, 5*rows, columns)...), oracle.Normal(random, 1, 5*rows)[0]
	model := oracle.Must(mercer.Fit(t.Context(), oracle.Must(mercer.Arrays(x[:rows*columns], columns, y[:rows])), mercer.Options{Independent: true}))
	fresh := oracle.Must(mercer.Arrays(x[rows*columns:], columns, y[rows:]))
	predicted := oracle.Must(model.Predict(t.Context(), fresh, mercer.RunOptions{})).Targets[0].Value
	rmse, stated := floats.Distance(predicted, y[rows:], 2)/math.Sqrt(4*rows), *model.Summary().Targets[0].Error.Later
	if rmse > 1.15*stat.StdDev(y, nil) || stated < rmse/1.3 {
		t.Errorf("the error is %.2f, and %.2f is stated", rmse, stated)
	}
}

func TestTheBaselineIsEachSeriesOwnMean(t *testing.T) {
	l := simulatedLog(3, 1000, 5, 0)
	l = l.retargeted(func(i int) float64 { return l.truth[i] + 20*float64(i%2) }).mixed()
	if baseline := *l.fit(t, mercer.Options{Group: "unit"}).Summary().Targets[0].Error.Baseline; baseline > 1.5 {
		t.Errorf("the baseline is %.2f, between series that lie 20 apart", baseline)
	}
}

func TestPersistentNoiseLowersTheEffectiveLabels(t *testing.T) {
	l := simulatedLog(4, 600, 1, 0)
	wander := slowSeries(rand.New(rand.NewPCG(4, 1)), 600, 0.95)
	tied := l.retargeted(func(i int) float64 { return l.truth[i] + wander[i]/2 })
	worth := func(l testLog) float64 { return l.fit(t, mercer.Options{}).Summary().Targets[0].EffectiveLabels }
	if free, tied := worth(l), worth(tied); free < 450 || tied > 200 {
		t.Errorf("600 labels are worth %.0f, and %.0f if their noise persists", free, tied)
	}
}

func TestATargetThatIsMostlyZeroKeepsItsMean(t *testing.T) {
	l := simulatedLog(5, 4000, 4, 0)
	random := rand.New(rand.NewPCG(5, 1))
	l = l.retargeted(func(i int) float64 { return max(0, l.truth[i]-0.7) * math.Exp(random.NormFloat64()) })
	if ratio := stat.Mean(l.predicted(t, l.fit(t, mercer.Options{})).Value, nil) / stat.Mean(l.truth, nil); math.Abs(ratio-1) > 0.2 {
		t.Errorf("the predictions' mean is %.2f of the true one", ratio)
	}
}
