package mercer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/table"
)

// These logs have inputs that fail.

func TestAnOutageIsRememberedInASavedState(t *testing.T) {
	l := simulatedLog(3, 1400, 8, 0)
	l = l.retargeted(func(i int) float64 { return l.column("a")[max(0, i-30)] + 0.1*l.truth[i] })
	model := l.cut(0, 1200).fit(t, mercer.Options{})
	broken := l.with("a", func(i int) float64 { return onlyIf(i < 1220 || i >= 1280, l.column("a")[i]) })
	want := broken.cut(1200, 1400).predicted(t, model)
	if slices.Contains(want.Status[80:110], mercer.OK) {
		t.Errorf("while the lag reads the outage: %v", want.Status[80:110])
	}
	var got mercer.Prediction
	state := new(mercer.State)
	for _, cut := range [][2]int{{1200, 1225}, {1225, 1290}, {1290, 1400}} {
		p := oracle.Must(model.Predict(t.Context(), broken.cut(cut[0], cut[1]).source(), mercer.RunOptions{State: state})).Targets[0]
		got.High = append(got.High, p.High...)
		if err := state.UnmarshalBinary(oracle.Must(state.MarshalBinary())); err != nil {
			t.Fatal(err)
		}
	}
	oracle.Close(t, "upper ends", got.High, want.High, 1e-12)
}

func TestLabelsShowTheEffectOfASensorBeforeItIsInstalled(t *testing.T) {
	l := simulatedLog(4, 1200, 3, 0)
	l = l.retargeted(func(i int) float64 { return l.column("a")[i] + 0.1*l.truth[i] })
	late := l.with("a", func(i int) float64 { return onlyIf(i >= 600, l.column("a")[i]) })
	model := late.fit(t, mercer.Options{})
	// Straight lines between the labels would leave about 0.3 before, and the mean 1.
	if before, after := late.cut(0, 600).errorOf(t, model), late.cut(600, 1200).errorOf(t, model); before > 0.4 || after > 0.1 {
		t.Errorf("the error is %g without the sensor, and %g with it", before, after)
	}
}

func TestABlankMayBeInformative(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	l := simulatedLog(5, 500, 1, 0).without("time")
	l = l.with("a", func(int) float64 { return onlyIf(random.IntN(5) > 0, random.NormFloat64()) })
	l = l.retargeted(func(i int) float64 { return l.column("b")[i] + map[bool]float64{true: 2}[math.IsNaN(l.column("a")[i])] })
	if rmse := l.cut(300, 500).errorOf(t, l.cut(0, 300).fit(t, mercer.Options{Independent: true})); rmse > 0.1 {
		t.Errorf("the error is %g", rmse)
	}
}

func TestEveryLevelOfACategoryIsLearned(t *testing.T) {
	const levels = 100
	l, sites := simulatedLog(6, 700, 1, 0).without("time"), make([]string, 700)
	for i := range sites {
		sites[i] = fmt.Sprint("site ", i%levels)
	}
	l = l.retargeted(func(i int) float64 { return l.column("b")[i] + math.Sin(float64(i%levels*(i%levels))) })
	l = l.withField(table.Field{Name: "site", Strings: sites})
	if rmse := l.cut(500, 700).errorOf(t, l.cut(0, 500).fit(t, mercer.Options{Independent: true})); rmse > 0.1 {
		t.Errorf("the error is %g", rmse)
	}
}

func TestAnUpdateLearnsAFarRangeButTakesNoTotalForOne(t *testing.T) {
	l, total := simulatedLog(7, 1000, 4, 0), 0.0
	l = l.with("b", func(i int) float64 { return l.column("b")[i] + map[bool]float64{true: 40}[i >= 500] })
	l = l.with("c", func(i int) float64 {
		total += 9 + l.column("c")[i]
		return total
	})
	model := l.cut(500, 900).update(t, l.cut(0, 500).fit(t, mercer.Options{}))
	if summary := model.Summary().String(); !strings.Contains(summary, "b has moved") || strings.Contains(summary, "c has moved") {
		t.Error(summary)
	}
	if statuses := l.cut(900, 1000).predicted(t, model).Status; slices.Contains(statuses, mercer.Stale) {
		t.Error(statuses)
	}
}
