package mercer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

// A liveLog is simulated: y follows a lagged input, a category and the time of day.
type liveLog struct {
	rows  []mercer.Row
	y, z  []float64
	timed bool
}

func newLiveLog(count int, timed bool, groups ...string) *liveLog {
	l, random := &liveLog{timed: timed}, rand.New(rand.NewPCG(7, 7))
	groups = append(groups, make([]string, max(0, 1-len(groups)))...)
	flows, lagged := make([]float64, len(groups)), make([]float64, len(groups))
	for i := range count {
		g, step, mode := i%len(groups), i/len(groups), random.IntN(2)
		flows[g] = 0.9*flows[g] + 0.44*random.NormFloat64()
		lagged[g] += (flows[g] - lagged[g]) / 4
		row := mercer.Row{Group: groups[g], Numbers: []float64{flows[g], 0}, Words: []string{"", []string{"low", "high"}[mode]}}
		y := math.Sin(lagged[g]) + 0.3*float64(mode) + 0.1*random.NormFloat64()
		if timed {
			row.Time = time.Date(2024, 3, 4, step, 0, 0, 0, time.UTC)
			y += 0.4 * math.Cos(2*math.Pi*float64(step)/24)
		}
		if i%97 == 50 {
			row.Numbers[0] = math.NaN()
		}
		l.rows, l.y, l.z = append(l.rows, row), append(l.y, y), append(l.z, flows[g]+0.1*random.NormFloat64())
	}
	return l
}

// table has a label of y on every third row, and of z on every fifth.
func (l *liveLog) table(lo, hi int) *table.Table {
	fields := []table.Field{{Name: "flow"}, {Name: "mode"}, {Name: "y"}, {Name: "z"}}
	groups, times := table.Field{Name: "unit"}, table.Field{Name: "time"}
	for i := lo; i < hi; i++ {
		row, y, z := l.rows[i], math.NaN(), math.NaN()
		if i%3 == 0 {
			y = l.y[i]
		}
		if i%5 == 0 {
			z = l.z[i]
		}
		fields[0].Numbers, fields[1].Strings = append(fields[0].Numbers, row.Numbers[0]), append(fields[1].Strings, row.Words[1])
		fields[2].Numbers, fields[3].Numbers = append(fields[2].Numbers, y), append(fields[3].Numbers, z)
		groups.Strings, times.Times = append(groups.Strings, row.Group), append(times.Times, row.Time.UnixNano())
	}
	if l.rows[0].Group != "" {
		fields = append(fields, groups)
	}
	if l.timed {
		fields = append(fields, times)
	}
	return sure(table.New(fields...))
}

const liveCut = 300

func squared(x float64) float64 { return x * x }

func (l *liveLog) fit(t *testing.T, options mercer.Options) *mercer.Model {
	options.Features = []string{"flow", "mode"}
	if l.rows[0].Group != "" {
		options.Group = "unit"
	}
	return sure(mercer.Fit(t.Context(), l.table(0, liveCut), options))
}

func TestStreamGivesTheNumbersOfABatchWithoutAllocating(t *testing.T) {
	for name, c := range map[string]struct {
		log     *liveLog
		options mercer.Options
		run     mercer.RunOptions
	}{
		"auto":        {log: newLiveLog(700, true)},
		"groups":      {newLiveLog(700, true, "a", "b"), mercer.Options{Targets: []string{"z", "y"}, Exclude: []string{"flow<-1.5", "y>100"}}, mercer.RunOptions{Level: 0.5}},
		"untimed":     {log: newLiveLog(700, false)},
		"continues":   {newLiveLog(700, false, "a", "b"), mercer.Options{}, mercer.RunOptions{Continues: true}},
		"ridge":       {newLiveLog(700, true), mercer.Options{Method: mercer.Ridge}, mercer.RunOptions{Exclude: []string{"02:00..04:00"}}},
		"no interval": {log: newLiveLog(700, true), options: mercer.Options{Method: mercer.Semi, NoValidate: true, Independent: true}},
	} {
		t.Run(name, func(t *testing.T) {
			model, later := c.log.fit(t, c.options), c.log.rows[liveCut:]
			want := sure(model.Predict(t.Context(), c.log.table(liveCut, len(c.log.rows)), c.run))
			var stream *mercer.Stream
			var i int
			half := func() {
				for end := i + len(later)/2; i < end; i++ {
					for k, got := range sure(stream.Predict(later[i])) {
						p := &want.Targets[k]
						if got.Value != p.Value[i] || p.Status != nil && (got.Low != p.Low[i] || got.High != p.High[i] || got.Status != p.Status[i]) {
							t.Fatalf("row %d is %+v, and %v in a batch", i, got, p.Value[i])
						}
					}
				}
			}
			// The count is of the whole process, whose runtime allocates now and then. A stream's own would recur.
			allocations := math.Inf(1)
			for range 3 {
				stream, i = sure(model.NewStream(mercer.StreamOptions{RunOptions: c.run})), 0
				allocations = min(allocations, testing.AllocsPerRun(1, half)) // it warms up on the first half
			}
			if allocations > 0 {
				t.Errorf("%d rows allocated %v times", len(later)/2, allocations)
			}
		})
	}
}

// follow gives the stream the rows from lo to hi, and every sixth one's label, plus an offset, four
// rows late. It returns the estimates and their RMSE.
func (l *liveLog) follow(t *testing.T, stream *mercer.Stream, lo, hi int, offset func(i int) float64) (all []mercer.Estimate, rmse float64) {
	for i := lo; i < hi; i++ {
		all = append(all, sure(stream.Predict(l.rows[i]))[0])
		rmse += squared(all[i-lo].Value-l.y[i]-offset(i)) / float64(hi-lo)
		if sampled := i - 4; sampled%6 == 0 && sampled >= liveCut {
			label := mercer.Label{Time: l.rows[sampled].Time, Value: l.y[sampled] + offset(sampled)}
			if !l.timed {
				label.Ago = 4
			}
			if err := stream.Label(label); err != nil {
				t.Fatal(err)
			}
		}
	}
	return all, math.Sqrt(rmse)
}

func TestLabelsCorrectDriftAndDoNoHarmWithoutIt(t *testing.T) {
	for _, method := range []mercer.Method{mercer.Auto, mercer.Ridge} {
		l := newLiveLog(1200, method == mercer.Auto)
		model, options := l.fit(t, mercer.Options{Method: method}), mercer.StreamOptions{RunOptions: mercer.RunOptions{Continues: true}}
		var plain float64
		for i, value := range sure(model.Predict(t.Context(), l.table(liveCut, 1200), options.RunOptions)).Targets[0].Value {
			plain += squared(value-l.y[liveCut+i]) / (1200 - liveCut)
		}
		for name, c := range map[string]struct {
			offset func(i int) float64
			most   float64 // times the error without any offset
		}{
			"steady": {func(int) float64 { return 0 }, 1.05},
			"ramp":   {func(i int) float64 { return float64(i-liveCut) / 500 }, 1.4},
			"step":   {func(i int) float64 { return float64(i / 700) }, 1.8},
		} {
			if _, rmse := l.follow(t, sure(model.NewStream(options)), liveCut, 1200, c.offset); !(rmse < c.most*math.Sqrt(plain)) {
				t.Errorf("%s, %s: the error is %.3f, and %.3f without drift or labels", method, name, rmse, math.Sqrt(plain))
			}
		}
	}
}

func TestLiveStream(t *testing.T) {
	l := newLiveLog(600, true)
	model, shifted := l.fit(t, mercer.Options{}), func(int) float64 { return 0.5 }
	begin := func(options mercer.StreamOptions) *mercer.Stream {
		stream := sure(model.NewStream(options))
		for _, row := range l.rows[liveCut:400] {
			sure(stream.Predict(row))
		}
		return stream
	}
	after := func(labels []mercer.Label) mercer.Estimate {
		stream := begin(mercer.StreamOptions{})
		for _, label := range labels {
			if err := stream.Label(label); err != nil {
				t.Fatal(err)
			}
		}
		return sure(stream.Predict(l.rows[400]))[0]
	}
	var labels []mercer.Label
	for i := 305; i < 400; i += 6 {
		labels = append(labels, mercer.Label{Time: l.rows[i].Time.Add(20 * time.Minute), Value: l.y[i] + 0.5})
	}
	inOrder := after(labels)

	t.Run("order and repeats do not matter", func(t *testing.T) {
		mixed := append([]mercer.Label{{Ago: 399 - 305, Value: 0}}, slices.Concat(labels, labels[:5])...)
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(mixed)-1, func(i, j int) { mixed[i+1], mixed[j+1] = mixed[j+1], mixed[i+1] })
		if got := after(mixed); got != inOrder || math.Abs(got.Value-after(nil).Value-0.5) > 0.15 || got.High-got.Low > 2 {
			t.Errorf("got %+v, and %+v in order", got, inOrder)
		}
	})
	t.Run("a typing slip does little harm", func(t *testing.T) {
		if got := after(append(labels, mercer.Label{Value: l.y[399] + 20})); math.Abs(got.Value-inOrder.Value) > 0.6 {
			t.Errorf("got %+v, and %+v without it", got, inOrder)
		}
	})
	t.Run("resumes", func(t *testing.T) {
		options := mercer.StreamOptions{History: 50}
		want, _ := l.follow(t, sure(model.NewStream(options)), liveCut, 600, shifted)
		first := sure(model.NewStream(options))
		l.follow(t, first, liveCut, 452, shifted) // the label of row 450 is still to come
		options.State = new(mercer.State)
		if err := options.State.UnmarshalBinary(sure(first.State().MarshalBinary())); err != nil {
			t.Fatal(err)
		}
		if got, _ := l.follow(t, sure(model.NewStream(options)), 452, 600, shifted); !slices.Equal(got, want[452-liveCut:]) {
			t.Errorf("it resumed with %+v, and not %+v", got[0], want[452-liveCut])
		}
		updated := sure(model.Update(t.Context(), l.table(liveCut, 452), mercer.UpdateOptions{}))
		if got := sure(sure(updated.NewStream(options)).Predict(l.rows[452]))[0]; got.Correction != 0 {
			t.Errorf("an updated model took over the correction %v", got.Correction)
		}
	})
	t.Run("refuses", func(t *testing.T) {
		stream, next := begin(mercer.StreamOptions{History: 10}), l.rows[400]
		predict := func(row mercer.Row) error {
			_, err := stream.Predict(row)
			return err
		}
		for want, err := range map[string]error{
			"backwards":      predict(l.rows[398]),
			"no time":        predict(mercer.Row{Numbers: next.Numbers, Words: next.Words}),
			"1 number":       predict(mercer.Row{Time: next.Time, Numbers: []float64{1}}),
			"needs Words":    predict(mercer.Row{Time: next.Time, Numbers: next.Numbers}),
			"infinite":       predict(mercer.Row{Time: next.Time, Numbers: []float64{math.Inf(1), 0}, Words: next.Words}),
			"without groups": predict(mercer.Row{Time: next.Time, Group: "a", Numbers: next.Numbers, Words: next.Words}),
			"last 10":        stream.Label(mercer.Label{Time: l.rows[380].Time}),
			"finds no row":   stream.Label(mercer.Label{Time: l.rows[410].Time}),
			"time and group": stream.Label(mercer.Label{Group: "a"}),
			"far beyond":     stream.Label(mercer.Label{Value: math.NaN()}),
			"predicts":       stream.Label(mercer.Label{Target: "w"}),
		} {
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("the error is %v, and should say %q", err, want)
			}
		}
		if got, want := sure(stream.Predict(next))[0], after(nil); got != want {
			t.Errorf("refusals changed %+v to %+v", want, got)
		}
	})
}
