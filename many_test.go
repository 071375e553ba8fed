package mercer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/table"
)

// withSensors adds slow inputs s0, s1… that the target does not depend on.
func (l testLog) withSensors(count int) testLog {
	random := rand.New(rand.NewPCG(7, 7))
	for j := range count {
		values := slowSeries(random, len(l.truth), 0.9)
		l = l.with(fmt.Sprint("s", j), func(i int) float64 { return values[i] })
	}
	return l
}

// weightOf adds up that of the views whose names start so, on later rows.
func weightOf(model *mercer.Model, prefix string) (weight float64) {
	for _, view := range model.Summary().Targets[0].Views {
		if strings.HasPrefix(view.Name, prefix) {
			weight += view.Later
		}
	}
	return weight
}

// mixed is a log whose target depends on two mixtures of seven inputs, one of them with a lag.
func mixed(rows int, noise float64) testLog {
	l, random := simulatedLog(5, rows, 1, 0).withSensors(4), rand.New(rand.NewPCG(5, 5))
	var first, second float64
	for i := range l.truth {
		at := func(name string) float64 { return l.column(name)[i] }
		first += 0.3 * ((at("a")-at("b")+at("s0")+at("s1"))/2 - first)
		second = (at("b") + at("c") - at("s2") + at("s3")) / 2
		l.truth[i] = math.Sin(2*first) * math.Cos(2*second)
		l.truth[i] += noise * random.NormFloat64()
	}
	return l.with("y", func(i int) float64 { return l.truth[i] })
}

func TestManyLabelsFindTheMixturesThatMatterAndNeedFewCentres(t *testing.T) {
	const given, all, noise = 5000, 6000, 0.1
	l := mixed(all, noise)
	model := l.cut(0, given).fit(t, mercer.Options{})
	model = oracle.Must(mercer.Unmarshal(oracle.Must(model.MarshalBinary())))
	later, stated := l.cut(given, all), model.Summary().Targets[0]
	if rmse := later.errorOf(t, model); rmse > 2.5*noise || weightOf(model, "turned") < 0.9 {
		t.Errorf("the error is %.3f, with the views %v", rmse, stated.Views)
	}
	if stated.Centres == 0 || stated.Centres > given/4 {
		t.Errorf("%s was solved on %d centres", stated.Solver, stated.Centres)
	}

	readings := later.column("a")
	lost := later.with("a", func(i int) float64 { return onlyIf(i < 200 || i >= 600, readings[i]) }).predicted(t, model)
	if covered, _ := later.coverage(lost, 200, 605); covered < 0.8 || slices.Contains(lost.Status[250:600], mercer.OK) {
		t.Errorf("without an input, rows are covered by %.2f", covered)
	}
}

// crowded is a log whose target depends on two of its 63 inputs, one of them with a lag.
func crowded(rows int) testLog {
	l := simulatedLog(6, rows, 10, 0).withSensors(60)
	a, c, random := l.column("a"), l.column("c"), rand.New(rand.NewPCG(6, 6))
	var lagged float64
	for i := range l.truth {
		lagged += 0.15 * (a[i] - lagged)
		l.truth[i] = lagged*c[i] + lagged*lagged + 0.1*random.NormFloat64()
	}
	return l.with("y", func(i int) float64 { return onlyIf(i%10 == 0, l.truth[i]) })
}

func TestAmongManySensorsTheFewThatMatterGetAMemory(t *testing.T) {
	const given, all = 3000, 3500
	l := crowded(all)
	model := l.cut(0, given).fit(t, mercer.Options{})
	if rmse := l.cut(given, all).errorOf(t, model); rmse > 0.3 || weightOf(model, "chosen inputs, averages") < 0.9 {
		t.Errorf("the error is %.3f, with the views %v", rmse, model.Summary().Targets[0].Views)
	}
}

func TestEveryOneOfHundredsOfInputsHasItsShare(t *testing.T) {
	const rows, columns = 300, 160
	x := oracle.Normal(rand.New(rand.NewPCG(2, 2)), rows, columns)
	y := make([]float64, rows)
	for i := range y {
		y[i] = floats.Sum(x[i])
	}
	options := mercer.Options{Independent: true}
	model := oracle.Must(mercer.Fit(t.Context(), oracle.Must(mercer.Arrays(slices.Concat(x...), columns, y)), options))
	inputs := model.Summary().Targets[0].Inputs
	if len(inputs) != columns || inputs[columns-1].Importance < 0.5/columns || inputs[0].Importance > 2.0/columns {
		t.Errorf("%d inputs, from %v to %v", len(inputs), inputs[0], inputs[len(inputs)-1])
	}
}

func TestWithDenseLabelsTheLiveErrorIsAnnouncedFromTheLastOne(t *testing.T) {
	l := simulatedLog(8, 12_000, 1, 0).without("b").without("c")
	hidden := slowSeries(rand.New(rand.NewPCG(8, 8)), len(l.truth), 0.95)
	stated := l.with("y", func(i int) float64 { return hidden[i] }).fit(t, mercer.Options{}).Summary().Targets[0].Error
	if best := math.Sqrt(1 - 0.95*0.95); *stated.Live < 0.9*best || *stated.Live > 1.2*best {
		t.Errorf("%.3f is announced, where the best is %.3f and the last label gives %.3f", *stated.Live, best, *stated.Hold)
	}
}

func TestASpectrumWithADeadBandKeepsItsDirectionsAndALoneInput(t *testing.T) {
	const given, all, columns, live, peaks = 200, 400, 300, 220, 4
	random := rand.New(rand.NewPCG(3, 3))
	x, amounts, y := oracle.Normal(random, all, columns), oracle.Normal(random, all, peaks), make([]float64, all)
	for i, row := range x {
		for j := range live {
			row[j] *= 0.01
			for k, amount := range amounts[i] {
				row[j] += amount * math.Exp(-math.Pow(float64(j-k*live/peaks)/60, 2))
			}
		}
		y[i] = amounts[i][1] + 0.3*amounts[i][2]*amounts[i][2] + 0.5*row[columns-1] + 0.1*random.NormFloat64()
	}
	arrays := func(lo, hi int) table.Source {
		return oracle.Must(mercer.Arrays(slices.Concat(x[lo:hi]...), columns, y[lo:hi]))
	}
	model := oracle.Must(mercer.Fit(t.Context(), arrays(0, given), mercer.Options{Independent: true}))
	score := oracle.Must(model.Score(t.Context(), arrays(given, all), mercer.RunOptions{})).Targets[0]
	if score.RMSE > 0.2 || weightOf(model, "principal and") < 0.9 {
		t.Errorf("the error is %.3f, with the views %v", score.RMSE, model.Summary().Targets[0].Views)
	}
}
