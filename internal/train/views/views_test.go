package views

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/table"
)

func TestUnskewing(t *testing.T) {
	standardised := func(shape func(u float64) float64) []float64 {
		z := make([]float64, 500)
		for i := range z {
			z[i] = shape(distuv.UnitNormal.Quantile((float64(i) + 0.5) / 500))
		}
		mean, spread := stat.MeanStdDev(z, nil)
		floats.AddConst(-mean, z)
		floats.Scale(1/spread, z)
		return z
	}
	if w := unskew(standardised(func(u float64) float64 { return max(0, u) })); w != nil {
		t.Errorf("labels of which half are 0 get the warp %+v", w)
	}
	normal := standardised(func(u float64) float64 { return u })
	if w := unskew(normal); w != nil {
		t.Errorf("normal labels get the warp %+v", w)
	}
	for _, sign := range []float64{1, -1} {
		z := standardised(func(u float64) float64 { return sign * math.Exp(u/2) })
		w := unskew(z)
		for i := range z {
			z[i] = w.Apply(z[i])
		}
		oracle.Close(t, "a lognormal, unskewed", z, normal, 0.1)
	}
}

const logRows = 1500

// inputs returns two first-order autoregressions.
func inputs(correlation float64) (a, b []float64) {
	columns := oracle.Normal(rand.New(rand.NewPCG(1, 1)), 2, logRows)
	for _, column := range columns {
		for i := 1; i < logRows; i++ {
			column[i] = correlation*column[i-1] + math.Sqrt(1-correlation*correlation)*column[i]
		}
	}
	return columns[0], columns[1]
}

func sourceOf(t *testing.T, fields ...table.Field) labels.Source {
	j := oracle.Must(job.Start(t.Context(), job.Resources{}))
	found := oracle.Must(survey.Read(j, oracle.Must(table.New(fields...)), survey.Roles{Targets: []string{"y"}}))
	return labels.Source{Job: j, Survey: found, Policy: model.Auto.Policy}
}

// begun returns the study of a log that has a label, with a little noise, on every tenth row.
func begun(t *testing.T, a, b []float64, truth func(i int) float64) *Study {
	y, random := linalg.Filled(logRows, math.NaN()), rand.New(rand.NewPCG(2, 2))
	for i := 0; i < logRows; i += 10 {
		y[i] = truth(i) + random.NormFloat64()/20
	}
	source := sourceOf(t, table.Field{Name: "a", Numbers: a}, table.Field{Name: "b", Numbers: b}, table.Field{Name: "y", Numbers: y})
	bank := oracle.Must(NewBank(source.Team, source.Survey))
	designs := oracle.Must(source.Designs(bank.Width()))
	histories := bank.Histories(logRows / 10)
	designs[0].Visit = histories.Record
	reading := oracle.Must(source.Read(bank.Plan, designs))
	return oracle.Must(bank.Begin(source.Team, reading.Samples[0].Admit(0, 1).Store.Set(), reading.Plan.Names(), histories))
}

func hasView(views []view, name string) bool {
	return slices.ContainsFunc(views, func(v view) bool { return v.name == name })
}

func TestTheSearchFindsEachInputsLag(t *testing.T) {
	a, b := inputs(0.5)
	average := slices.Clone(b)
	for i := 1; i < logRows; i++ {
		average[i] = b[i] + math.Exp2(-1.0/8)*(average[i-1]-b[i])
	}
	s := begun(t, a, b, func(i int) float64 { return a[max(0, i-70)] + 4*average[i] })
	lags := s.Lags()
	if lags[0].Filter != (features.Filter{Delay: 70}) || lags[1].Filter != (features.Filter{Channel: 1, HalfLife: 8}) {
		t.Errorf("the lags are %+v", s.lags)
	}
	if !hasView(s.pending, "learned lags") {
		t.Errorf("the new views are %v", s.pending)
	}
	if members := s.Members(); members[0].Reach != 0 || !(members[1].Reach > 0) {
		t.Errorf("the plain view reaches back %g steps, and the averages %g", members[0].Reach, members[1].Reach)
	}
}

func TestTheSearchFindsNoLagByChance(t *testing.T) {
	a, b := inputs(0.5)
	if s := begun(t, a, b, func(i int) float64 { return a[i] }); s.lags != nil || s.pending != nil {
		t.Errorf("the lags are %+v", s.lags)
	}
}

func TestLabelsStampedLateDelayEveryInput(t *testing.T) {
	a, b := inputs(0.5)
	s := begun(t, a, b, func(i int) float64 { return a[max(0, i-25)] * (2 + b[max(0, i-25)]) })
	if !hasView(s.pending, "delayed") || !slices.Contains(s.bank.Plan.Filters, features.Filter{Channel: 1, Delay: 25}) {
		t.Errorf("the new views are %v", s.pending)
	}
}

func TestDriftIsFoundBehindStrongInputs(t *testing.T) {
	a, b := inputs(0)
	for size, want := range map[float64]bool{0: false, 0.2: true} {
		s := begun(t, a, b, func(i int) float64 { return a[i] + size*math.Sin(float64(i)/100) })
		if drifts := len(s.Members()[0].Drift) > 0; drifts != want {
			t.Errorf("with a drift of %g, the member has one: %v", size, drifts)
		}
	}
}

func TestTheCalendarHasTheCyclesThatALogResolvesAndRepeats(t *testing.T) {
	a, y := inputs(0)
	for step, want := range map[time.Duration][]string{
		time.Minute:        nil,
		5 * time.Minute:    {"@time of day"},
		time.Hour:          {"@time of day", "@weekend"},
		24 * time.Hour:     {"@weekend", "@season"},
		7 * 24 * time.Hour: {"@season"},
	} {
		times := make([]int64, logRows)
		for i := range times {
			times[i] = int64(i) * int64(step)
		}
		source := sourceOf(t, table.Field{Name: "time", Times: times}, table.Field{Name: "a", Numbers: a}, table.Field{Name: "y", Numbers: y})
		if got := oracle.Must(NewBank(source.Team, source.Survey)).calendar; !slices.Equal(got, want) {
			t.Errorf("every %v: %v, want %v", step, got, want)
		}
	}
}

func TestReachFollowsTheColumnsThatMatter(t *testing.T) {
	b := &Bank{Plan: &features.Plan{Channels: make([]features.Channel, 1)}, byName: map[string]features.Feature{}, span: 3000}
	now, delayed := b.add("now", b.signal(features.Filter{})), b.add("delayed", b.signal(features.Filter{Delay: 100}))
	for lengthscale, want := range map[float64]float64{
		0.5: 3000 / 20,       // twice the mean would be more of the log
		0.8: 2 * 100 / 1.64,  // twice the mean
		3:   100,             // a tenth of the slope, so no less than its dead time
		7:   2 * 100 * 0.020, // a fiftieth
	} {
		term := kernel.Product(kernel.Matern32(1, lengthscale).On(now, delayed))
		oracle.Close(t, "reach", []float64{b.reach([]kernel.Kernel{term})}, []float64{want}, 1e-12)
	}
}

func TestTheShortlistShrinksAsLabelsGrow(t *testing.T) {
	log, unrelated := survey.Dependence{Inputs: true}, survey.Dependence{}
	for name, test := range map[string]struct {
		dependence survey.Dependence
		labels     int
		weights    []float64
		want       string
	}{
		"the best four":      {unrelated, 3000, []float64{1, 2, 6, 3, 5, 4}, "cdef"},
		"no faint ones":      {unrelated, 3000, []float64{0, 0.5, 6, 0, 5, 0}, "ce"},
		"plain stays in log": {log, 3000, []float64{0, 2, 6, 3, 5, 4}, "acef"},
		"a large log":        {log, 20_000, []float64{1, 2, 6, 3, 5, 4}, "cef"},
		"a larger log":       {log, 70_000, []float64{1, 2, 6, 3, 5, 4}, "ce"},
		"a large table":      {unrelated, 6000, []float64{1, 2, 6, 3, 5, 4}, "c"},
	} {
		s := &Study{Dependence: test.dependence}
		var weighed []model.Member
		for i, weight := range test.weights {
			s.candidates = append(s.candidates, &candidate{view: view{name: "abcdef"[i : i+1]}})
			weighed = append(weighed, model.Member{Gaps: weight})
		}
		s.Shortlist(weighed, &labels.Set{X: linalg.Rows[float64]{Count: test.labels}})
		got := ""
		for _, c := range s.candidates {
			got += c.name
		}
		if got != test.want {
			t.Errorf("%s: %s, want %s", name, got, test.want)
		}
	}
}

func TestASampleIsDistinctRunsFromAllOfTheLog(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const most, count = 100, 100 / runLength
		n := rapid.IntRange(most+1, 5000).Draw(t, "n")
		picked := runs(n, most, runLength, rapid.Float64Range(0, 1).Draw(t, "phase"))
		if len(picked) != most {
			t.Fatalf("%d rows are picked", len(picked))
		}
		for k := range count {
			first, last := picked[k*runLength], picked[(k+1)*runLength-1]
			if last-first != runLength-1 || first < k*n/count || last >= (k+1)*n/count {
				t.Fatalf("run %d is from %d to %d", k, first, last)
			}
		}
	})
}

func TestHistoriesFollowTheLabelsThatRemain(t *testing.T) {
	h := &Histories{labels: []int{0, 2, 3, 7}, past: []linalg.Rows[float32]{linalg.Stack([]float32{0, 20, 30, 70}).Transposed()}}
	left := h.Without([]int{2, 5})
	if !slices.Equal(left.labels, []int{0, 2, 5}) || !slices.Equal(left.past[0].Data, []float32{0, 30, 70}) {
		t.Errorf("the labels %v have the past %v", left.labels, left.past[0].Data)
	}
}
