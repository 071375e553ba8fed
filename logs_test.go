package mercer_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/table"
)

// A testLog is simulated columns, which tests change and cut.
type testLog struct {
	fields []table.Field
	truth  []float64 // y on every row
}

func slowSeries(random *rand.Rand, n int, q float64) []float64 {
	values, v := make([]float64, n), random.NormFloat64()
	for i := range values {
		v = q*v + math.Sqrt(1-q*q)*random.NormFloat64()
		values[i] = v
	}
	return values
}

// simulatedLog has the inputs a, b and c, and on every so many rows y = sin(a, lag rows ago) + bc/2 + noise.
func simulatedLog(seed uint64, rows, every, lag int) testLog {
	random := rand.New(rand.NewPCG(seed, 0))
	a, b, c := slowSeries(random, rows, 0.9), slowSeries(random, rows, 0.9), slowSeries(random, rows, 0.9)
	l, times := testLog{truth: make([]float64, rows)}, make([]int64, rows)
	for i := range rows {
		times[i] = time.Date(2025, 3, 13, 0, 10*i, 0, 0, time.UTC).UnixNano()
		l.truth[i] = math.Sin(a[max(0, i-lag)]) + b[i]*c[i]/2 + 0.1*random.NormFloat64()
	}
	l.fields = []table.Field{{Name: "time", Times: times}, {Name: "a", Numbers: a}, {Name: "b", Numbers: b}, {Name: "c", Numbers: c}}
	return l.with("y", func(i int) float64 { return onlyIf(i%every == 0, l.truth[i]) })
}

func onlyIf(present bool, v float64) float64 {
	if present {
		return v
	}
	return math.NaN()
}

func (l testLog) column(name string) []float64 {
	return l.fields[slices.IndexFunc(l.fields, func(f table.Field) bool { return f.Name == name })].Numbers
}

func (l testLog) without(name string) testLog {
	l.fields = slices.DeleteFunc(slices.Clone(l.fields), func(f table.Field) bool { return f.Name == name })
	return l
}

func (l testLog) with(name string, value func(i int) float64) testLog {
	values := make([]float64, len(l.truth))
	for i := range values {
		values[i] = value(i)
	}
	return l.withField(table.Field{Name: name, Numbers: values})
}

func (l testLog) withField(field table.Field) testLog {
	l = l.without(field.Name)
	l.fields = append(l.fields, field)
	return l
}

func (l testLog) cut(lo, hi int) testLog {
	part := testLog{truth: l.truth[lo:hi]}
	for _, f := range l.fields {
		switch {
		case f.Times != nil:
			f.Times = f.Times[lo:hi]
		case f.Strings != nil:
			f.Strings = f.Strings[lo:hi]
		default:
			f.Numbers = f.Numbers[lo:hi]
		}
		part.fields = append(part.fields, f)
	}
	return part
}

func (l testLog) source() *table.Table { return oracle.Must(table.New(l.fields...)) }

// inputs returns the rows of a, b and c.
func (l testLog) inputs() (rows [][]float64) {
	for i := range l.truth {
		rows = append(rows, []float64{l.column("a")[i], l.column("b")[i], l.column("c")[i]})
	}
	return rows
}

func (l testLog) fit(t testing.TB, options mercer.Options) *mercer.Model {
	t.Helper()
	model, err := mercer.Fit(t.Context(), l.source(), options)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func (l testLog) predicted(t testing.TB, model *mercer.Model) mercer.Prediction {
	t.Helper()
	predictions, err := model.Predict(t.Context(), l.source(), mercer.RunOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return predictions.Targets[0]
}

func (l testLog) errorOf(t testing.TB, model *mercer.Model) (rmse float64) {
	t.Helper()
	for i, v := range l.predicted(t, model).Value {
		rmse += (v - l.truth[i]) * (v - l.truth[i]) / float64(len(l.truth))
	}
	return math.Sqrt(rmse)
}

func wantWarning(t testing.TB, warnings []string, words string) {
	t.Helper()
	if !slices.ContainsFunc(warnings, func(w string) bool { return strings.Contains(w, words) }) {
		t.Errorf("no warning has %q: %q", words, warnings)
	}
}
