package mercer_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/table"
)

var abc = []string{"a", "b", "c"}

func textbook(method mercer.Method, k kernel.Kernel) mercer.Options {
	return mercer.Options{Method: method, Kernel: k, Lambdas: []float64{1e-3}, Raw: true, Independent: true, NoValidate: true}
}

// papers returns the estimators' predictions as the papers define them, with weights.
func papers(method mercer.Method, k kernel.Kernel, x [][]float64, y, weights []float64, at [][]float64) []float64 {
	var kept []int
	var all, labelled float64
	for i, w := range weights {
		if w > 0 && (method == mercer.Semi || !math.IsNaN(y[i])) {
			kept, all = append(kept, i), all+w
		}
		if !math.IsNaN(y[i]) {
			labelled += w
		}
	}
	labels, noise := linalg.Pick(y, kept), linalg.Pick(weights, kept)
	for i := range kept {
		if labels[i], noise[i] = labels[i]*all/labelled, 1e-3*all/noise[i]; math.IsNaN(labels[i]) {
			labels[i] = 0
		}
	}
	return oracle.Ridge(k.On(abc...), abc, linalg.Pick(x, kept), labels, noise, at)
}

type cauchy struct{}

func (cauchy) Fill(dst, x, rows []float64) {
	for i := range dst {
		dst[i] = 1
		for j, v := range x {
			dst[i] /= 1 + (v-rows[i*len(x)+j])*(v-rows[i*len(x)+j])/9
		}
	}
}

func TestEstimatorsAreThoseOfThePapers(t *testing.T) {
	l := simulatedLog(1, 150, 3, 0).with("w", func(i int) float64 { return float64(i % 4) })
	train, later := l.cut(0, 120), l.cut(120, 150)
	for _, method := range []mercer.Method{mercer.Ridge, mercer.Semi} {
		for _, k := range []kernel.Kernel{
			kernel.Gaussian(1.5), kernel.Laplacian(1, 2, 3), kernel.Linear(), kernel.Polynomial(2, 2), kernel.Periodic(3, 1.5),
			kernel.Sum(kernel.Matern52(1).On("a"), kernel.Product(kernel.Linear().On("b"), kernel.Matern32(2).On("c"))),
		} {
			o := textbook(method, k)
			o.Weight = "w"
			want := papers(method, k, train.inputs(), train.column("y"), train.column("w"), later.inputs())
			oracle.Close(t, fmt.Sprint(method, " ", k), later.predicted(t, train.fit(t, o)).Value, want, 1e-7)
		}
	}
}

func TestOwnKernelOnEverySolver(t *testing.T) {
	kernel.Register("cauchy", cauchy{})
	l := simulatedLog(2, 330, 1, 0)
	train, later := l.cut(0, 300), l.cut(300, 330)
	o := textbook(mercer.Ridge, kernel.Named("cauchy"))
	saved := oracle.Must(train.fit(t, o).MarshalBinary())
	want := later.predicted(t, oracle.Must(mercer.Unmarshal(saved))).Value
	for _, o.Solver = range []mercer.Solver{mercer.Iterative, mercer.Nystrom} {
		oracle.Close(t, string(o.Solver), later.predicted(t, train.fit(t, o)).Value, want, 1e-3)
	}
}

// Under a penalty above the kernel's own size, the preconditioner has no pivot at all.
func TestHeavyPenaltyOnEverySolver(t *testing.T) {
	l, o := simulatedLog(2, 100, 1, 0), textbook(mercer.Ridge, kernel.Gaussian(1))
	o.Lambdas = []float64{5}
	want := l.predicted(t, l.fit(t, o)).Value
	for _, o.Solver = range []mercer.Solver{mercer.Iterative, mercer.Nystrom} {
		oracle.Close(t, string(o.Solver), l.predicted(t, l.fit(t, o)).Value, want, 1e-5)
	}
}

// The closed forms must give what refits do, each fold centred by its own labels.
func TestStatedErrorIsThatOfRefits(t *testing.T) {
	l, k := simulatedLog(3, 120, 2, 0).without("time"), kernel.Matern32(2)
	x, y := l.inputs(), l.column("y")
	for j := range abc {
		mean, spread := stat.PopMeanStdDev(l.column(abc[j]), nil)
		for _, row := range x {
			row[j] = (row[j] - mean) / spread
		}
	}
	for _, method := range []mercer.Method{mercer.Ridge, mercer.Semi} {
		var square float64
		for fold := range 4 {
			var kept []float64
			labels, weights := slices.Clone(y), linalg.Filled(120, 1.0)
			for i := range labels {
				if i/30 == fold {
					labels[i] = math.NaN()
				} else if i%2 == 0 {
					kept = append(kept, y[i])
				}
			}
			mean := stat.Mean(kept, nil)
			for i := range labels {
				labels[i] -= mean
			}
			fitted := k
			if method == mercer.Ridge { // nλ stays that of all 60 labels
				fitted = k.Scaled(45.0 / 60)
			}
			for i, v := range papers(method, fitted, x, labels, weights, x[30*fold:30*fold+30]) {
				if i%2 == 0 {
					miss := v + mean - y[30*fold+i]
					square += miss * miss / 60
				}
			}
		}
		stated := l.fit(t, mercer.Options{Method: method, Kernel: k, Lambdas: []float64{1e-3}, Independent: true, Folds: 4}).Summary().Targets[0].Error
		oracle.Close(t, string(method), []float64{*stated.Later, *stated.Gaps}, []float64{math.Sqrt(square), math.Sqrt(square)}, 1e-7)
	}
}

func TestGridSearchFindsTheBest(t *testing.T) {
	l := simulatedLog(4, 900, 1, 0)
	o := mercer.Options{Independent: true, Folds: 5, Lengthscales: []float64{0.3, 1, 2, 4, 10}, Lambdas: []float64{1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2}}
	chosen, best := *l.fit(t, o).Summary().Targets[0].Error.Later, math.Inf(1)
	for _, lengthscale := range o.Lengthscales {
		for _, lambda := range o.Lambdas {
			one := mercer.Options{Independent: true, Folds: 5, Lengthscales: []float64{lengthscale}, Lambdas: []float64{lambda}}
			best = min(best, *l.fit(t, one).Summary().Targets[0].Error.Later)
		}
	}
	if chosen > 1.01*best {
		t.Errorf("chose an error of %g where the grid has %g", chosen, best)
	}
}

func TestLinearKernelGivesCertifiedFits(t *testing.T) {
	for _, name := range []string{"Norris", "Longley"} {
		file, err := os.ReadFile("../shared/data/nist/" + name + ".dat")
		if err != nil {
			t.Skip("NIST's reference data is absent")
		}
		var certified, x, y, want []float64
		for _, match := range regexp.MustCompile(`(?m)^\s+B\d\s+(\S+)`).FindAllSubmatch(file, -1) {
			certified = append(certified, oracle.Must(strconv.ParseFloat(string(match[1]), 64)))
		}
		for _, line := range strings.Split(string(file), "\n")[60:] {
			for j, cell := range strings.Fields(line) {
				if v := oracle.Must(strconv.ParseFloat(cell, 64)); j == 0 {
					y, want = append(y, v), append(want, certified[0])
				} else {
					x, want[len(want)-1] = append(x, v), want[len(want)-1]+certified[j]*v
				}
			}
		}
		data := oracle.Must(mercer.Arrays(x, len(certified)-1, y))
		model := oracle.Must(mercer.Fit(t.Context(), data, mercer.Options{Kernel: kernel.Linear(), Lambdas: []float64{1e-18}, Independent: true}))
		oracle.Close(t, name, oracle.Must(model.Predict(t.Context(), data, mercer.RunOptions{})).Targets[0].Value, want, 1e-11)
	}
}

func TestResultsAreUnitFreeAndRepeatable(t *testing.T) {
	l := simulatedLog(5, 700, 4, 6)
	moved := l.with("a", func(i int) float64 { return 1e-6 * l.column("a")[i] }).with("b", func(i int) float64 { return 1e9 - l.column("b")[i] }).
		with("y", func(i int) float64 { return 1e6 + 1000*l.column("y")[i] }).with("constant", func(int) float64 { return 3 })
	for _, method := range []mercer.Method{mercer.Auto, mercer.Ridge, mercer.Semi} {
		one, three := mercer.Options{Method: method}, mercer.Options{Method: method}
		one.Threads, three.Threads = 1, 3
		model := l.cut(0, 600).fit(t, one)
		if !bytes.Equal(oracle.Must(model.MarshalBinary()), oracle.Must(l.cut(0, 600).fit(t, three).MarshalBinary())) {
			t.Errorf("%s: the number of threads changed the model", method)
		}
		got := moved.cut(600, 700).predicted(t, moved.cut(0, 600).fit(t, three)).Value
		for i := range got {
			got[i] = (got[i] - 1e6) / 1000
		}
		oracle.Close(t, string(method), got, l.cut(600, 700).predicted(t, model).Value, 5e-3)
	}
}

func TestEachTargetIsFittedAsIfAlone(t *testing.T) {
	l := simulatedLog(6, 400, 4, 3)
	l = l.with("twin", func(i int) float64 { return 2 * l.column("y")[i] }).with("z", func(i int) float64 { return onlyIf(i%5 == 1, l.column("a")[max(0, i-9)]) })
	for _, method := range []mercer.Method{mercer.Auto, mercer.Ridge} {
		all := oracle.Must(l.fit(t, mercer.Options{Method: method, Targets: []string{"z", "y", "twin"}}).Predict(t.Context(), l.source(), mercer.RunOptions{})).Targets
		alone := l.predicted(t, l.without("twin").without("z").fit(t, mercer.Options{Method: method})).Value
		oracle.Close(t, string(method), all[1].Value, alone, 1e-7)
		linalg.Scale(alone, 2)
		oracle.Close(t, string(method)+" twin", all[2].Value, alone, 1e-7)
	}
}

func TestColumnsThatCannotServeAreLeftOut(t *testing.T) {
	l := simulatedLog(7, 300, 3, 0)
	l = l.with("id", func(i int) float64 { return float64(i + 100) }).with("set point", func(int) float64 { return 5 }).
		with("lab", func(i int) float64 { return l.column("y")[i] + l.column("a")[i] }).with("dead", func(i int) float64 { return onlyIf(i < 40, l.column("b")[i]) })
	want := map[string]string{"id": "row counter", "set point": "constant", "lab": "another lab value", "dead": "blank on"}
	summary := l.fit(t, mercer.Options{Method: mercer.Ridge}).Summary()
	for _, ignored := range summary.Ignored {
		if !strings.HasPrefix(ignored.Reason, want[ignored.Column]) {
			t.Errorf("%s: %s", ignored.Column, ignored.Reason)
		}
	}
	if !slices.Equal(summary.Features, abc) {
		t.Errorf("the inputs are %q", summary.Features)
	}
	if got := l.fit(t, mercer.Options{Features: []string{"id", "a"}}).Summary().Features; len(got) != 2 {
		t.Errorf("the inputs asked for are %q", got)
	}
}

func TestDegenerateDataGivesSensibleResults(t *testing.T) {
	l := simulatedLog(8, 200, 2, 0)
	cases := map[string]testLog{
		"constant target": l.with("y", func(i int) float64 { return onlyIf(i%2 == 0, 7.5) }),
		"only time":       l.without("a").without("b").without("c"),
		"only the target": l.without("a").without("b").without("c").without("time"),
		"repeated rows":   l.with("a", func(i int) float64 { return float64(i % 2) }).without("b").without("c").without("time"),
		"huge values":     l.with("a", func(i int) float64 { return 1e300 * l.column("a")[i] }).with("y", func(i int) float64 { return 1e200 * l.column("y")[i] }),
		"tiny values":     l.with("a", func(i int) float64 { return 1e-310 * l.column("a")[i] }).with("y", func(i int) float64 { return 1e-300 * l.column("y")[i] }),
		"one row":         l.cut(0, 1),
	}
	for labels := 1; labels <= 5; labels++ {
		cases[fmt.Sprint(labels, " labels")] = l.with("y", func(i int) float64 { return onlyIf(i%40 == 0 && i < 40*labels, l.truth[i]) })
	}
	for name, l := range cases {
		labels := slices.DeleteFunc(slices.Clone(l.column("y")), math.IsNaN)
		low, high := slices.Min(labels), slices.Max(labels)
		for _, o := range []mercer.Options{{}, {Method: mercer.Ridge}, {Method: mercer.Semi}, {Solver: mercer.Nystrom}, {Solver: mercer.Iterative}} {
			t.Run(fmt.Sprint(name, " ", o.Method, o.Solver), func(t *testing.T) {
				model := oracle.Must(mercer.Unmarshal(oracle.Must(l.fit(t, o).MarshalBinary())))
				p := l.predicted(t, model)
				for i, v := range p.Value {
					if !(v >= low-4*(high-low) && v <= high+4*(high-low)) || len(labels) > 2 && !(p.Low[i] <= v && v <= p.High[i]) {
						t.Fatalf("row %d is %g, in %g to %g, and the labels go from %g to %g", i, v, p.Low[i], p.High[i], low, high)
					}
				}
			})
		}
	}
}

func TestWrongOptionsAreRefused(t *testing.T) {
	data := simulatedLog(9, 50, 1, 0).source()
	for words, o := range map[string]mercer.Options{
		"builds its own":  {Method: mercer.Auto, Raw: true},
		"takes none":      {Kernel: kernel.Linear(), Lengthscales: []float64{1}},
		"not an input":    {Kernel: kernel.Gaussian().On("y")},
		"2 lengthscales":  {Kernel: kernel.Gaussian(1, 2)},
		"registered":      {Kernel: kernel.Named("nobody's")},
		"one role":        {Features: []string{"y"}},
		"Lambdas cannot":  {Smoothness: 0.5, Lambdas: []float64{1}},
		"Centres applies": {Solver: mercer.Exact, Centres: 5},
		"Level must":      {Level: 90},
	} {
		if _, err := mercer.Fit(t.Context(), data, o); !errors.As(err, new(mercer.OptionError)) || !strings.Contains(err.Error(), words) {
			t.Errorf("want %q, got %v", words, err)
		}
	}
}

func TestSchedulesSetLambda(t *testing.T) {
	l := simulatedLog(10, 400, 4, 0)
	ridge := l.fit(t, mercer.Options{Smoothness: 0.5}).Summary().Targets[0]
	semi := l.fit(t, mercer.Options{Method: mercer.Semi, Smoothness: 0.25, Capacity: 0.5}).Summary().Targets[0]
	oracle.Close(t, "λ", []float64{ridge.Lambda, semi.Lambda}, []float64{0.1, 0.01}, 1e-12)
	if *semi.EnoughUnlabelled { // 100^1.5 rows in all
		t.Error("300 unlabelled rows passed for 900")
	}
}

type cancelling struct {
	table.Source
	cancel func()
}

func (c cancelling) Scan(ctx context.Context, yield func(*table.Batch) error) error {
	defer c.cancel()
	return c.Source.Scan(ctx, yield)
}

func TestCancellingStopsAFit(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := mercer.Fit(ctx, cancelling{simulatedLog(11, 300, 1, 0).source(), cancel}, mercer.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
