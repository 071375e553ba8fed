package mercer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

// A cutLog is a simulated log whose target follows an input with a lag, under noise that drifts.
type cutLog struct {
	times            []int64
	units            []string
	a, b, y, weights []float64
}

func newCutLog(rows, every int, timed bool, units int) *cutLog {
	l, random := &cutLog{}, rand.New(rand.NewPCG(1, 2))
	type unit struct{ a, b, slow, noise float64 }
	state, now := make([]unit, units), time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC)
	for i := range rows {
		s := &state[i%units]
		s.a, s.b = 0.9*s.a+0.4*random.NormFloat64(), 0.8*s.b+0.6*random.NormFloat64()
		s.slow, s.noise = s.slow+0.15*(s.a-s.slow), 0.98*s.noise+0.02*random.NormFloat64()
		y, b := math.NaN(), s.b
		if random.IntN(every) == 0 {
			y = math.Sin(2*s.slow) + 0.5*s.b + s.noise + 0.05*random.NormFloat64()
		}
		if i%211 > 204 {
			b = math.NaN()
		}
		if i%units == 0 {
			now = now.Add(time.Minute * time.Duration(1+i%997/996*300))
		}
		if timed {
			l.times = append(l.times, now.UnixNano())
		}
		if units > 1 {
			l.units = append(l.units, fmt.Sprint("unit ", i%units))
		}
		l.a, l.b, l.y, l.weights = append(l.a, s.a), append(l.b, b), append(l.y, y), append(l.weights, float64(random.IntN(20)))
	}
	return l
}

func (l *cutLog) rows(lo, hi int) *table.Table {
	fields := []table.Field{{Name: "a", Numbers: l.a[lo:hi]}, {Name: "b", Numbers: l.b[lo:hi]}, {Name: "y", Numbers: l.y[lo:hi]}, {Name: "w", Numbers: l.weights[lo:hi]}}
	if l.times != nil {
		fields = append(fields, table.Field{Name: "time", Times: l.times[lo:hi]})
	}
	if l.units != nil {
		fields = append(fields, table.Field{Name: "unit", Strings: l.units[lo:hi]})
	}
	return sure(table.New(fields...))
}

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (l *cutLog) template(t *testing.T, method mercer.Method, lo, hi int) *mercer.Model {
	options := mercer.Options{Method: method, Weight: "w", Centres: 60}
	if l.units != nil {
		options.Group = "unit"
	}
	return sure(mercer.Fit(t.Context(), l.rows(lo, hi), options))
}

// merged summarizes the rows between cuts, each part from the state that stateAt gives, and adds
// them from the last to the first.
func (l *cutLog) merged(t *testing.T, template *mercer.Model, cuts []int, stateAt func(row int) *mercer.State) *mercer.Model {
	var parts []*mercer.Part
	for i := 1; i < len(cuts); i++ {
		options := mercer.SummarizeOptions{RunOptions: mercer.RunOptions{State: stateAt(cuts[i-1])}}
		part := sure(template.Summarize(t.Context(), l.rows(cuts[i-1], cuts[i]), options))
		parts = append(parts, sure(mercer.UnmarshalPart(sure(part.MarshalBinary()))))
	}
	sum := parts[len(parts)-1]
	for _, part := range slices.Backward(parts[:len(parts)-1]) {
		sum = sure(part.Add(sum))
	}
	return sure(mercer.Unmarshal(sure(sure(sum.Solve(t.Context(), mercer.Resources{})).MarshalBinary())))
}

// checkAlike compares two models on the log's first rows, and on those after the end of their own.
func (l *cutLog) checkAlike(t *testing.T, got, want *mercer.Model, end int) {
	t.Helper()
	for _, lo := range []int{0, end} {
		predict := func(m *mercer.Model) []float64 {
			options := mercer.RunOptions{Continues: true}
			if lo == 0 {
				options.State = m.Start()
			}
			p := sure(m.Predict(t.Context(), l.rows(lo, min(lo+4000, len(l.y))), options)).Targets[0]
			return slices.Concat(p.Value, p.Low, p.High)
		}
		if gap := floats.Distance(predict(got), predict(want), math.Inf(1)); !(gap < 1e-6) {
			t.Errorf("from row %d, predictions or intervals differ by %g", lo, gap)
		}
	}
	a, b := got.Summary(), want.Summary()
	if last := len(b.Warnings) - 1; a.Rows != int64(end) || a.Targets[0].Labelled != b.Targets[0].Labelled ||
		a.Targets[0].Unlabelled != b.Targets[0].Unlabelled || !slices.Equal(a.Warnings[:len(a.Warnings)-1], b.Warnings[:last]) {
		t.Errorf("the summary is\n%s\nand not\n%s", a, b)
	}
}

func stateless(int) *mercer.State { return nil }

func TestAnyCutGivesTheSameModel(t *testing.T) {
	const end = 12_000
	cuts := []int{0, 1, 210, 997, 1003, 5001, 11_000, 11_999, end}
	for _, method := range []mercer.Method{mercer.Ridge, mercer.Semi, mercer.Auto} {
		for _, timed := range []bool{true, false} {
			for _, units := range []int{1, 3} {
				t.Run(fmt.Sprintf("%s timed=%v units=%d", method, timed, units), func(t *testing.T) {
					l := newCutLog(end+300, 8, timed, units)
					template, relay := l.template(t, method, 3000, 4200), new(mercer.State)
					whole := l.merged(t, template, []int{0, end}, stateless)
					l.checkAlike(t, l.merged(t, template, cuts, func(int) *mercer.State { return relay }), whole, end)
					if !timed {
						return
					}
					l.checkAlike(t, l.merged(t, template, cuts, func(row int) *mercer.State {
						state := template.Start()
						if lo, _ := slices.BinarySearch(l.times, l.times[row]-int64(template.History())); lo < row {
							if err := template.Advance(t.Context(), l.rows(lo, row), mercer.RunOptions{State: state}); err != nil {
								t.Fatal(err)
							}
						}
						return state
					}), whole, end)
				})
			}
		}
	}
}

func TestThinnedLabelsDoNotDependOnTheCut(t *testing.T) {
	const end = 150_000
	l := newCutLog(end+300, 1, true, 3)
	template, relay := l.template(t, mercer.Auto, 0, 300), new(mercer.State)
	parts := l.merged(t, template, []int{0, 20_000, 149_900, end}, func(int) *mercer.State { return relay })
	l.checkAlike(t, parts, l.merged(t, template, []int{0, end}, stateless), end)
}

// With every row of the template as a centre, the merged model solves (ΦᵀΦ + nλK)c = Φᵀy.
func TestMergedModelSolvesTheNormalEquations(t *testing.T) {
	const rows, centres, lambda = 500, 8, 1e-3
	random := rand.New(rand.NewPCG(3, 4))
	x, y := make([]float64, rows), make([]float64, rows)
	for i := range x {
		if x[i] = float64(i); i >= centres {
			x[i] = centres * random.Float64()
		}
		y[i] = math.Sin(x[i]) + 0.1*random.NormFloat64()
	}
	slice := func(lo, hi int) *table.Table { return sure(mercer.Arrays(x[lo:hi], 1, y[lo:hi])) }
	template := sure(mercer.Fit(t.Context(), slice(0, centres), mercer.Options{Raw: true, Independent: true, Lengthscales: []float64{1}, Lambdas: []float64{lambda}}))
	summarize := func(lo, hi int) *mercer.Part {
		return sure(template.Summarize(t.Context(), slice(lo, hi), mercer.SummarizeOptions{}))
	}
	model := sure(sure(summarize(0, 123).Add(summarize(123, rows))).Solve(t.Context(), mercer.Resources{}))

	phi := mat.NewDense(rows, centres, nil)
	phi.Apply(func(i, j int, _ float64) float64 { return math.Exp(-(x[i] - x[j]) * (x[i] - x[j]) / 2) }, phi)
	var normal, penalty mat.Dense
	var moments, c, want mat.VecDense
	normal.Mul(phi.T(), phi)
	penalty.Scale(rows*lambda, phi.Slice(0, centres, 0, centres))
	normal.Add(&normal, &penalty)
	moments.MulVec(phi.T(), mat.NewVecDense(rows, y))
	if err := c.SolveVec(&normal, &moments); err != nil {
		t.Fatal(err)
	}
	want.MulVec(phi, &c)
	if got := sure(model.Predict(t.Context(), slice(0, rows), mercer.RunOptions{})).Targets[0].Value; !floats.EqualApprox(got, want.RawVector().Data, 1e-9) {
		t.Errorf("predictions differ by %g", floats.Distance(got, want.RawVector().Data, math.Inf(1)))
	}
}

func TestPartsThatDoNotBelongTogetherAreRefused(t *testing.T) {
	l := newCutLog(1500, 4, false, 1)
	template := l.template(t, mercer.Ridge, 0, 500)
	summarize := func(m *mercer.Model, lo, hi int, options mercer.SummarizeOptions) *mercer.Part {
		return sure(m.Summarize(t.Context(), l.rows(lo, hi), options))
	}
	var plain mercer.SummarizeOptions
	first, second := summarize(template, 0, 700, plain), summarize(template, 700, 1400, plain)
	for _, c := range []struct {
		other *mercer.Part
		want  string
	}{
		{summarize(template, 0, 700, plain), "same rows"},
		{sure(second.Add(first)), "same rows"},
		{summarize(l.template(t, mercer.Ridge, 500, 1000), 700, 1400, plain), "different centres"},
		{summarize(template, 700, 1400, mercer.SummarizeOptions{Centres: 20}), "different centres"},
		{summarize(template, 700, 1400, mercer.SummarizeOptions{RunOptions: mercer.RunOptions{Continues: true}}), "their place"},
	} {
		if _, err := first.Add(c.other); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got the error %v, want %q", err, c.want)
		}
	}
	blank := slices.IndexFunc(l.y, math.IsNaN)
	_, unlabelled := summarize(template, blank, blank+1, plain).Solve(t.Context(), mercer.Resources{})
	if !strings.Contains(fmt.Sprint(unlabelled), "no part has a label") {
		t.Errorf("a part without labels gave %v", unlabelled)
	}
}
