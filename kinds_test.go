package mercer_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mercer/mercer"

	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/table"
)

// sprung is a log of a spring that stiffens as it stretches, driven by a, with a label on every row.
func sprung(rows int) testLog {
	l := simulatedLog(21, rows, 1, 0).without("c")
	random, a, position := rand.New(rand.NewPCG(5, 5)), make([]float64, rows), make([]float64, rows)
	for i := 2; i < rows; i++ {
		a[i] = random.NormFloat64()
		position[i] = 1.6*position[i-1] - 0.85*position[i-2] - 0.04*position[i-1]*squared(position[i-1]) + 0.3*a[i-1]
	}
	return l.with("a", func(i int) float64 { return a[i] }).retargeted(func(i int) float64 { return position[i] })
}

// ringing is a log in which a sets off a resonance, and b passes three lags in series and then a threshold is added.
func ringing(rows int) testLog {
	l := simulatedLog(22, rows, 6, 0)
	a, ring := l.column("a"), make([]float64, rows)
	for i := 2; i < rows; i++ {
		ring[i] = 1.85*ring[i-1] - 0.95*ring[i-2] + 0.05*a[i-1]
	}
	lagged := throughLag(throughLag(throughLag(l.column("b"), 4, 0.15), 0, 0.15), 0, 0.15)
	return l.retargeted(func(i int) float64 { return ring[i] + lagged[i] + math.Copysign(0.4, l.column("c")[i]-0.3) })
}

// tableOf has independent normal columns a to d, and the target of each row.
func tableOf(rows int, target func(a, b, c, d float64) float64) testLog {
	x, l := oracle.Normal(rand.New(rand.NewPCG(23, 0)), 4, rows), testLog{truth: make([]float64, rows)}
	for j, name := range []string{"a", "b", "c", "d", "y"} {
		l = l.with(name, func(i int) float64 { return x[j%4][i] })
	}
	return l.retargeted(func(i int) float64 { return target(x[0][i], x[1][i], x[2][i], x[3][i]) })
}

// skewed is a table whose inputs are given as their exponentials.
func skewed(rows int) testLog {
	l := tableOf(rows, func(a, b, c, _ float64) float64 { return a + 2*math.Tanh(b) + c/2 })
	for _, name := range []string{"a", "b", "c"} {
		column := l.column(name)
		l = l.with(name, func(i int) float64 { return math.Exp(2 * column[i]) })
	}
	return l
}

// spectra is a table of 80 channels, in which a large baseline hides the faint peaks of the target's amounts.
func spectra(rows int) testLog {
	amounts := tableOf(rows, func(a, b, _, _ float64) float64 { return a + 0.3*b*b })
	l, random := testLog{truth: amounts.truth}, rand.New(rand.NewPCG(6, 6))
	for channel := range 80 {
		at := float64(channel) / 80
		l = l.with("nm"+strconv.Itoa(channel), func(i int) float64 {
			peaks := amounts.column("a")[i]*math.Exp(-squared(at-0.3)/0.01) + amounts.column("b")[i]*math.Exp(-squared(at-0.5)/0.02)
			return 100*(amounts.column("c")[i]+at*amounts.column("d")[i]) + peaks + 0.01*random.NormFloat64()
		})
	}
	return l.with("y", func(i int) float64 { return l.truth[i] })
}

// kinds are simulated, with noise of 0.05. Without its view, each has at least twice the error that is allowed.
var kinds = map[string]struct {
	log  testLog
	view string
	most float64
}{
	"a nonlinear resonance":       {sprung(1200), "fed back", 0.075},
	"a ring and lags in series":   {ringing(2400), "learned lags", 0.1},
	"thresholds":                  {tableOf(600, func(a, b, _, _ float64) float64 { return math.Copysign(1, a-0.3) + b }), "steps", 0.14},
	"skewed inputs":               {skewed(600), "smooth", 0.1},
	"faint peaks on a background": {spectra(160), "principal", 0.1},
}

func TestAutoLearnsEachKindOfData(t *testing.T) {
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l, cut := kind.log, len(kind.log.truth)*3/4
			model, later := l.cut(0, cut).fit(t, mercer.Options{}), l.cut(cut, len(l.truth))
			stated := model.Summary().Targets[0]
			hasView := slices.ContainsFunc(stated.Views, func(v mercer.View) bool { return strings.HasPrefix(v.Name, kind.view) })
			if rmse := later.errorOf(t, model); !(rmse < kind.most) || !hasView || *stated.Error.Later < rmse/2 {
				t.Errorf("the error is %g, and %g was announced, with the views %v", rmse, *stated.Error.Later, stated.Views)
			}
			want := later.predicted(t, model).Value
			oracle.Close(t, "from its file", later.predicted(t, sure(mercer.Unmarshal(sure(model.MarshalBinary())))).Value, want, 0)
			oracle.Close(t, "in a stream", later.oneByOne(t, model), want, 1e-9)

			approximate := l.cut(0, cut).fit(t, mercer.Options{Centres: 100})
			if rmse := later.errorOf(t, approximate); !(rmse < 2*kind.most) {
				t.Errorf("on 100 centres the error is %g", rmse)
			}
			grown := sure(l.cut(0, cut/2).fit(t, mercer.Options{}).Update(t.Context(), l.cut(cut/2, cut).source(), mercer.UpdateOptions{}))
			if rmse := later.errorOf(t, grown); !(rmse < 2*kind.most) {
				t.Errorf("after an update the error is %g", rmse)
			}
		})
	}
}

func (l testLog) oneByOne(t *testing.T, model *mercer.Model) (values []float64) {
	t.Helper()
	stream := sure(model.NewStream(mercer.StreamOptions{}))
	for i := range l.truth {
		var row mercer.Row
		if times := l.fields[0].Times; times != nil {
			row.Time = time.Unix(0, times[i]).UTC()
		}
		for _, column := range stream.Columns() {
			row.Numbers = append(row.Numbers, l.column(column.Name)[i])
		}
		values = append(values, sure(stream.Predict(row))[0].Value)
	}
	return values
}

func TestALogWithALoopCanBeCut(t *testing.T) {
	model := sprung(900).fit(t, mercer.Options{})
	history := int(model.History() / float64(10*time.Minute))
	l := sprung(history + 600)
	state := model.Start()
	if err := model.Advance(t.Context(), l.cut(499, history+500).source(), mercer.RunOptions{State: state}); err != nil {
		t.Fatal(err)
	}
	whole := sure(model.Predict(t.Context(), l.source(), mercer.RunOptions{State: model.Start()})).Targets[0].Value
	part := sure(model.Predict(t.Context(), l.cut(history+500, history+600).source(), mercer.RunOptions{State: state})).Targets[0].Value
	oracle.Close(t, "after the cut", part, whole[history+500:], 1e-9)
}

func TestFillLooksAheadAtASlowSensor(t *testing.T) {
	l := simulatedLog(24, 1500, 8, 0).without("c")
	cause := l.column("a")
	slow := throughLag(cause, 1, 0.3)
	l = l.retargeted(func(i int) float64 { return cause[i] + l.column("b")[i]/2 }).with("a", func(i int) float64 { return slow[i] })
	var result table.Result
	model := sure(mercer.Fill(t.Context(), l.source(), table.Destination{Result: &result}, mercer.Options{}))
	filled := result.All.Columns[slices.IndexFunc(result.Columns, func(c table.Column) bool { return c.Name == "y" })].Numbers
	var squares float64
	for i, v := range filled {
		if i%8 != 0 {
			squares += squared(v-l.truth[i]) / (1500 * 7 / 8)
		}
	}
	rmse, causal, stated := math.Sqrt(squares), l.errorOf(t, model), *model.Summary().Targets[0].Error.Gaps
	if !(rmse < causal/3) || stated > 1.5*rmse || stated < rmse/1.5 {
		t.Errorf("fill has the error %g and announces %g, where a prediction has %g", rmse, stated, causal)
	}
	wantWarning(t, model.Summary().Warnings, "after each row")
	oracle.Close(t, "the model that fill returns", l.predicted(t, model).Value, l.predicted(t, l.fit(t, mercer.Options{})).Value, 0)
}

func TestATrendingInputIsFollowedBeyondItsRange(t *testing.T) {
	l := simulatedLog(25, 2000, 8, 0)
	l = l.with("c", func(i int) float64 { return float64(i)/100 + l.column("b")[i]/50 })
	l = l.retargeted(func(i int) float64 { return l.column("c")[i]/5 + l.column("a")[i]/4 })
	if rmse, _ := l.laterError(t); rmse > 0.07 {
		t.Errorf("the error is %g", rmse)
	}
}

func TestManySensorsThatMoveTogetherKeepWhatIsTheirOwn(t *testing.T) {
	base := tableOf(240, func(_, b, _, _ float64) float64 { return b })
	l, random := testLog{truth: base.truth}, rand.New(rand.NewPCG(7, 7))
	for sensor := range 60 {
		l = l.with("s"+strconv.Itoa(sensor), func(i int) float64 { return base.column("a")[i] + 0.2*random.NormFloat64() })
	}
	l = l.with("s0", func(i int) float64 { return base.column("a")[i] + 0.1*base.column("b")[i] })
	l = l.with("s1", func(i int) float64 { return base.column("a")[i] }).with("y", func(i int) float64 { return l.truth[i] })
	if rmse, _ := l.laterError(t); rmse > 0.3 {
		t.Errorf("the error is %g", rmse)
	}
}

func TestABlankChannelDoesNotThrowASpectrumOff(t *testing.T) {
	l := spectra(160)
	model, later := l.cut(0, 120).fit(t, mercer.Options{}), l.cut(120, 160)
	later = later.with("nm24", func(i int) float64 { return onlyIf(i == 0, later.column("nm24")[0]) })
	predicted, covered := later.predicted(t, model), 0
	for i, y := range later.truth {
		if predicted.Low[i] <= y && y <= predicted.High[i] {
			covered++
		}
	}
	if rmse := later.errorOf(t, model); rmse > 1.2 || covered < 32 { // the target's spread is 1.1
		t.Errorf("the error is %g, and %d of 40 intervals hold", rmse, covered)
	}
}

func TestASeriesKeepsItsLevelInALogThatCannotBePlaced(t *testing.T) {
	l, units := simulatedLog(26, 1200, 4, 0).without("time"), table.Field{Name: "unit"}
	for i := range l.truth {
		units.Strings = append(units.Strings, []string{"east", "west"}[i/100%2])
	}
	l = l.withField(units).retargeted(func(i int) float64 { return l.column("a")[i] + 5*float64(i/100%2) })
	if rmse := l.cut(1000, 1200).errorOf(t, l.cut(0, 1000).fit(t, mercer.Options{Group: "unit"})); rmse > 0.3 {
		t.Errorf("the error is %g", rmse)
	}
}
