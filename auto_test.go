package mercer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

// retargeted gives a log another truth, with a little noise, and labels on the rows that had them.
func (l testLog) retargeted(truth func(i int) float64) testLog {
	random, labels := rand.New(rand.NewPCG(9, 9)), l.column("y")
	values := make([]float64, len(labels))
	for i := range values {
		values[i] = truth(i) + 0.05*random.NormFloat64()
	}
	l.truth = values
	return l.with("y", func(i int) float64 { return onlyIf(!math.IsNaN(labels[i]), values[i]) })
}

// laterError fits the first three quarters of a log, and returns the error on the rest.
func (l testLog) laterError(t *testing.T) (float64, mercer.Summary) {
	t.Helper()
	model := l.cut(0, len(l.truth)*3/4).fit(t, mercer.Options{})
	return l.cut(len(l.truth)*3/4, len(l.truth)).errorOf(t, model), model.Summary()
}

func TestAutoLearnsALongDeadTime(t *testing.T) {
	rmse, summary := simulatedLog(1, 4000, 10, 230).laterError(t)
	target := summary.Targets[0]
	input := target.Inputs[slices.IndexFunc(target.Inputs, func(in mercer.Input) bool { return in.Name == "a" })]
	if lag := float64(input.Delay) + input.HalfLife; rmse > 0.2 || math.Abs(lag-230) > 2 || *target.WithoutMemory.Later < 2**target.Error.Later {
		t.Errorf("error %g, with %+v", rmse, input)
	}
}

// Where noise drifts, the stated error is meant to err on the high side.
func TestAutoStatesItsErrorAndCovers(t *testing.T) {
	var covered, rows float64
	for seed := range uint64(4) {
		l := simulatedLog(seed, 3000, 11, 5)
		wander := slowSeries(rand.New(rand.NewPCG(seed, 1)), 3000, 0.99)
		l = l.retargeted(func(i int) float64 { return l.truth[i] + 0.3*wander[i] })
		model := l.cut(0, 2200).fit(t, mercer.Options{})
		stated := model.Summary().Targets[0].Error
		for part, want := range map[*testLog]float64{new(l.cut(0, 2200)): *stated.Gaps, new(l.cut(2200, 3000)): *stated.Later} {
			if ratio := want / part.errorOf(t, model); ratio < 1/1.3 || ratio > 2 {
				t.Errorf("seed %d: the stated error is %.2f of the true one", seed, ratio)
			}
			p := part.predicted(t, model)
			for i, y := range part.truth {
				if rows++; p.Low[i] <= y && y <= p.High[i] {
					covered++
				}
			}
		}
	}
	if share := covered / rows; share < 0.87 || share > 0.97 {
		t.Errorf("90%% intervals covered %.2f", share)
	}
}

func TestAutoClaimsNoSkillFromUnrelatedSeries(t *testing.T) {
	var ratio float64
	for seed := range uint64(4) {
		noise := slowSeries(rand.New(rand.NewPCG(seed, 2)), 2000, 0.5)
		rmse, summary := simulatedLog(seed, 2000, 6, 0).retargeted(func(i int) float64 { return noise[i] }).laterError(t)
		wantWarning(t, summary.Warnings, "say nothing")
		ratio += rmse / 4
	}
	if ratio > 1.05 {
		t.Errorf("the error is %.2f where the mean's is 1", ratio)
	}
}

func TestAutoDropsMemoryAndDriftForShuffledRows(t *testing.T) {
	l, random := simulatedLog(2, 400, 1, 0).without("time"), rand.New(rand.NewPCG(3, 3))
	for _, name := range abc {
		l = l.with(name, func(int) float64 { return random.NormFloat64() })
	}
	l = l.retargeted(func(i int) float64 { return math.Sin(l.column("a")[i]) })
	model := l.cut(0, 300).fit(t, mercer.Options{})
	whole, alone := l.cut(300, 400).predicted(t, model), l.cut(350, 351).predicted(t, model)
	if whole.Value[50] != alone.Value[0] || slices.Contains(whole.Status, mercer.WarmUp) || l.cut(300, 400).errorOf(t, model) > 0.1 {
		t.Errorf("%g among rows, %g alone", whole.Value[50], alone.Value[0])
	}
}

func TestAutoSurvivesABadLabelAndABadReading(t *testing.T) {
	l := simulatedLog(3, 1600, 5, 0)
	clean, _ := l.laterError(t)
	for name, change := range map[string]float64{"y": 1e4, "a": 1e6} {
		spoilt := l.with(name, func(i int) float64 { return l.column(name)[i] + map[int]float64{500: change}[i] })
		if rmse, _ := spoilt.laterError(t); rmse > 1.2*clean {
			t.Errorf("a bad %s took the error from %g to %g", name, clean, rmse)
		}
	}
	slip := l.with("y", func(i int) float64 { return l.column("y")[i] + map[int]float64{500: 6}[i] })
	if rmse, _ := slip.laterError(t); rmse > 1.25*clean {
		t.Errorf("a plausible slip took the error from %g to %g", clean, rmse)
	}
}

func TestAutoKeepsToAFloorAndARange(t *testing.T) {
	l := simulatedLog(4, 1200, 4, 0)
	l = l.with("y", func(i int) float64 { return max(0, l.column("y")[i]) })
	if p := l.predicted(t, l.fit(t, mercer.Options{})); slices.Min(p.Value) != 0 || slices.Min(p.Low) != 0 {
		t.Errorf("predictions go down to %g", slices.Min(p.Low))
	}
	if p := l.predicted(t, l.fit(t, mercer.Options{Range: &[2]float64{0, 1}})); slices.Max(p.High) != 1 {
		t.Errorf("intervals go up to %g", slices.Max(p.High))
	}
}

func TestAutoFindsCyclesAndAngles(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	l := simulatedLog(5, 2400, 7, 0).without("time")
	l = l.with("a", func(i int) float64 { return math.Sin(2*math.Pi*float64(i)/48) + 2*random.NormFloat64() })
	l = l.retargeted(func(i int) float64 { return math.Cos(4 * math.Pi * float64(i) / 48) })
	scores, err := l.cut(0, 1800).fit(t, mercer.Options{}).Score(t.Context(), l.cut(1800, 2400).source(), mercer.RunOptions{Continues: true})
	if err != nil || scores.Targets[0].RMSE > 0.2 {
		t.Errorf("a cycle without times: %v, %v", scores, err)
	}

	l = simulatedLog(6, 2400, 30, 0)
	turns := l.column("a")
	l = l.with("a", func(i int) float64 { return math.Mod(3600+80*turns[i], 360) }).retargeted(func(i int) float64 { return math.Sin(turns[i] * 80 * math.Pi / 180) })
	if rmse, _ := l.laterError(t); rmse > 0.09 {
		t.Errorf("an angle: error %g", rmse)
	}
}

func TestAutoWithGroupsAndCategories(t *testing.T) {
	l, sites, modes := simulatedLog(7, 1800, 5, 0), make([]string, 1800), make([]string, 1800)
	for i := range sites {
		sites[i], modes[i] = fmt.Sprint("site ", i%3), []string{"high", "low"}[i/70%2]
	}
	l = l.withField(table.Field{Name: "site", Strings: sites}).withField(table.Field{Name: "mode", Strings: modes})
	l = l.retargeted(func(i int) float64 { return l.column("a")[max(0, i-6)] + float64(i%3) + float64(i/70%2) })
	model := l.cut(0, 1500).fit(t, mercer.Options{Group: "site"})
	if rmse := l.cut(1500, 1800).errorOf(t, model); rmse > 0.12 {
		t.Errorf("error %g", rmse)
	}
	sites[1700], modes[1750] = "a new site", "a new mode"
	p := l.cut(1500, 1800).predicted(t, model)
	if p.Status[250] != mercer.Outside || p.High[200]-p.Low[200] < 3*(p.High[199]-p.Low[199]) {
		t.Errorf("a new mode is %s, and a new site has the interval %g to %g", p.Status[250], p.Low[200], p.High[200])
	}
}

func TestAutoNamesInputsThatGiveTheTargetAway(t *testing.T) {
	l := simulatedLog(8, 800, 3, 0)
	l = l.with("part", func(i int) float64 { return l.truth[i] - l.column("b")[i] })
	target := l.fit(t, mercer.Options{}).Summary().Targets[0]
	if !slices.Equal(target.Giveaways, []string{"b", "part"}) || *target.WithoutGiveaways.Later < 5**target.Error.Later {
		t.Errorf("got %q", target.Giveaways)
	}
}

func TestAutoKeepsRareEvents(t *testing.T) {
	l := simulatedLog(9, 4000, 8, 0)
	third := slices.Sorted(slices.Values(l.with("at", func(i int) float64 { return onlyIf(i%8 == 0, -l.column("a")[i]) }).column("at")))[3500+3]
	l = l.retargeted(func(i int) float64 { return l.truth[i] + map[bool]float64{true: 60}[-l.column("a")[i] <= third] })
	if target := l.fit(t, mercer.Options{}).Summary().Targets[0]; target.Labelled != 500 || *target.Error.Gaps < 1 {
		t.Errorf("%d labels, and an error of %g", target.Labelled, *target.Error.Gaps)
	}
}

// Sites that are sampled together must not vouch for each other.
func TestGapsErrorWithSitesThatShareTheirWeather(t *testing.T) {
	one, weather := simulatedLog(10, 600, 10, 0), slowSeries(rand.New(rand.NewPCG(1, 1)), 600, 0.7)
	l := testLog{truth: make([]float64, 2400)}.with("site", func(i int) float64 { return float64(i % 4) })
	times := make([]int64, 2400)
	for i := range times {
		times[i] = one.fields[0].Times[i/4]
	}
	for _, name := range []string{"a", "b", "y"} {
		l = l.with(name, func(i int) float64 { return one.column(name)[i/4] })
	}
	l = l.withField(table.Field{Name: "time", Times: times}).retargeted(func(i int) float64 { return one.column("a")[i/4] + weather[i/4]/2 })
	model := l.fit(t, mercer.Options{Group: "site"})
	if ratio := *model.Summary().Targets[0].Error.Gaps / l.errorOf(t, model); ratio < 0.8 || ratio > 1.6 {
		t.Errorf("the stated error is %.2f of the true one", ratio)
	}
}
