package mercer_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

func totalsOf(t *testing.T, data table.Source, options mercer.TotalOptions) ([]mercer.Period, note.List) {
	t.Helper()
	totals, model, err := mercer.Total(t.Context(), data, options)
	if err != nil {
		t.Fatal(err)
	}
	return totals.Periods, model.Summary().Notes
}

func TestTotalsAddUpWhatAFillWritesOnEverySolver(t *testing.T) {
	l := simulatedLog(1, 500, 4, 0) // of 10 minutes, from a midnight
	for _, solver := range []mercer.Solver{mercer.Exact, mercer.Iterative, mercer.Nystrom} {
		options, text := quickRidge(), new(bytes.Buffer)
		options.Solver = solver
		sure(mercer.Fill(t.Context(), l.source(), table.Destination{Writer: text}, options))
		var filled []float64
		for _, line := range strings.Split(strings.TrimSpace(text.String()), "\n")[1:] {
			filled = append(filled, sure(strconv.ParseFloat(strings.Split(line, ",")[4], 64)))
		}
		days, _ := totalsOf(t, l.source(), mercer.TotalOptions{Options: options, Per: "day", Times: "c"})
		for k, day := range days {
			lo, hi := 144*k, min(500, 144*k+144)
			total, load := day.Targets[0], floats.Dot(filled[lo:hi], l.column("c")[lo:hi])
			oracle.Close(t, "the day", []float64{total.Sum, total.Mean, float64(day.Rows), float64(day.Labelled), day.Absent},
				[]float64{load, load / float64(hi-lo), float64(hi - lo), float64(hi-lo) / 4, float64(144 - hi + lo)}, 1e-9)
			if !day.Start.Equal(time.Date(2025, 3, 13+k, 0, 0, 0, 0, time.UTC)) || !(total.SumLow < load && load < total.SumHigh) || len(days) != 4 {
				t.Errorf("day %d of %d is %+v", k, len(days), day)
			}
		}
	}
}

func TestTotalsAllowForErrorsThatPersist(t *testing.T) {
	const rows, per = 6000, 100
	for _, method := range []mercer.Method{mercer.Auto, mercer.Ridge} {
		random := rand.New(rand.NewPCG(2, 2))
		x, drift := slowSeries(random, rows, 0.9), slowSeries(random, rows, 0.97)
		l := testLog{fields: []table.Field{{Name: "x", Numbers: x}}, truth: make([]float64, rows)}
		floats.AddScaledTo(l.truth, x, 0.5, drift)
		l = l.with("y", func(i int) float64 { return onlyIf(random.IntN(25) == 0, l.truth[i]) })
		periods, _ := totalsOf(t, l.source(), mercer.TotalOptions{Options: mercer.Options{Method: method}, Per: strconv.Itoa(per)})
		var covered float64
		for _, p := range periods {
			if mean := stat.Mean(l.truth[p.First-1:p.Last], nil); p.Targets[0].MeanLow <= mean && mean <= p.Targets[0].MeanHigh {
				covered += 1.0 / (rows / per)
			}
		}
		if covered < 0.8 || covered > 0.99 { // errors taken as independent would cover a quarter
			t.Errorf("%s: the intervals cover %.2f", method, covered)
		}
	}
}

// measuredAt returns a log that has a label on each row, at so many minutes after a midnight.
func measuredAt(minutes []float64, y func(minute float64) float64) table.Source {
	fields := []table.Field{{Name: "time"}, {Name: "x"}, {Name: "y"}}
	for i, minute := range minutes {
		fields[0].Times = append(fields[0].Times, time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC).UnixNano()+int64(minute*60e9))
		fields[1].Numbers = append(fields[1].Numbers, math.Sin(float64(i*i)))
		fields[2].Numbers = append(fields[2].Numbers, y(minute))
	}
	return sure(table.New(fields...))
}

func TestRowsCountByTheTimeThatTheyStandFor(t *testing.T) {
	every := func(step, from, to float64) []float64 {
		return floats.Span(make([]float64, int((to-from)/step)), from, to-step)
	}
	random, scattered := rand.New(rand.NewPCG(3, 3)), []float64{0, 720, 1440}
	for range 100 {
		scattered = append(scattered, 720*random.Float64(), 720*random.Float64(), 720+720*random.Float64())
	}
	morning := func(minute float64) float64 { return max(0, math.Copysign(1, 719.99-minute)) }
	for name, test := range map[string]struct {
		minutes      []float64
		mean, absent float64 // of the first day, the latter in hours
	}{
		"a change of pace":        {slices.Concat(every(2, 0, 720), every(20, 720, 1440)), 0.5, 0},
		"scattered times":         {slices.Sorted(slices.Values(scattered)), 0.5, 0},
		"an outage":               {slices.Concat(every(10, 0, 360), every(10, 720, 1440)), 1.0 / 3, 6},
		"a row missing now, then": {slices.Concat(every(10, 0, 600), every(20, 600, 720), every(10, 720, 1440)), 11.0 / 23, 1},
	} {
		totals, model, err := mercer.Total(t.Context(), measuredAt(test.minutes, morning), mercer.TotalOptions{Options: quickRidge(), Per: "day"})
		if err != nil {
			t.Fatal(err)
		}
		day := totals.Periods[0]
		total := day.Targets[0]
		oracle.Close(t, name, []float64{total.Mean, total.MeanLow, total.MeanHigh, day.Absent * totals.Step.Hours()}, []float64{test.mean, test.mean, test.mean, test.absent}, 1e-5)
		if model.Summary().Notes.Has(note.AbsentStretches) != (test.absent > 0) {
			t.Errorf("%s: the notes are %v", name, model.Summary().Warnings)
		}
	}
}

func TestTotalsSayWhenTheyRestOnRowsUnlikeTheLabelledOnes(t *testing.T) {
	usual := simulatedLog(1, 200, 1, 0)
	episode := func(i int) bool { return i >= 100 && i < 106 }
	extreme := usual.with("a", func(i int) float64 {
		if episode(i) {
			return slices.Max(usual.column("a")) + 2 + float64(i%3)/10
		}
		return usual.column("a")[i]
	})
	for _, measured := range []bool{true, false} {
		l := extreme.with("y", func(i int) float64 { return onlyIf(measured || !episode(i), usual.truth[i]) })
		_, notes := totalsOf(t, l.source(), mercer.TotalOptions{Options: quickRidge(), Per: "all"})
		said := strings.Join(notes.Spell(note.InGo), " ")
		if strings.Contains(said, "estimates for 6 rows unlike") == measured {
			t.Errorf("with the episode measured %t, the notes are: %s", measured, said)
		}
	}
}

func TestAbsentTimeGetsARemedyThatWorks(t *testing.T) {
	minutes := slices.Concat(floats.Span(make([]float64, 30), 0, 290), floats.Span(make([]float64, 30), 600, 890))
	for times, remedy := range map[string]string{"": "Regular estimates", "x": "with a value for x"} {
		_, notes := totalsOf(t, measuredAt(minutes, math.Sin), mercer.TotalOptions{Options: quickRidge(), Per: "day", Times: times})
		if said := strings.Join(notes.Spell(note.InGo), " "); !strings.Contains(said, remedy) {
			t.Errorf("times %q, the notes are: %s", times, said)
		}
	}
}

func TestPeriodsFollowTheLogsOwnClock(t *testing.T) {
	text := "time,unit,x,y\n"
	change := time.Date(2024, 10, 27, 1, 0, 0, 0, time.UTC)
	for i := range 24 * 9 {
		at, offset := change.Add(time.Duration(i-3-24)*time.Hour), 2
		if !at.Before(change) {
			offset = 1
		}
		for unit := range 2 {
			text += at.In(time.FixedZone("", 3600*offset)).Format(time.RFC3339) + ",u" + strconv.Itoa(unit) + "," + strconv.Itoa(i*i%7) + "," + strconv.Itoa(i%5) + "\n"
		}
	}
	file := sure(table.Open(t.Context(), []string{fileOf(t, text)}, table.Options{Group: "unit"}))
	defer file.Close()
	options := quickRidge()
	options.Group = "unit"
	for per, want := range map[string]string{
		"day":   "2024-10-27T00:00:00+02:00,2024-10-28T00:00:00+01:00,u1,25,25,25,0,",
		"hour":  "2024-10-27T02:00:00+01:00,2024-10-27T03:00:00+01:00,u0,1,1,1,0,",
		"week":  "2024-10-21T00:00:00+02:00,2024-10-28T00:00:00+01:00,u0,49,49,49,120,",
		"month": "2024-11-01T00:00:00+01:00,2024-12-01T00:00:00+01:00,u1,71,71,71,649,",
		"all":   "2024-10-26T00:00:00+02:00,2024-11-03T23:00:00+01:00,u1,216,216,216,0,",
	} {
		totals, _, err := mercer.Total(t.Context(), file, mercer.TotalOptions{Options: options, Per: per})
		var out bytes.Buffer
		if err != nil || totals.Write(t.Context(), table.Destination{Writer: &out}) != nil || !strings.Contains(out.String(), want) {
			t.Errorf("per %s: %v, and no %s in\n%.600s", per, err, want, &out)
		}
	}
}

func TestACompositeIsTheMeasuredMeanOfItsRows(t *testing.T) {
	l := simulatedLog(4, 720, 1, 0)
	lab := "time,y\n"
	for hour := range 120 {
		lab += time.Unix(0, l.fields[0].Times[6*hour]).UTC().Format(time.DateTime) + "," + strconv.FormatFloat(stat.Mean(l.truth[6*hour:][:6], nil), 'g', -1, 64) + "\n"
	}
	joined := sure(table.JoinLabels(t.Context(), l.without("y").source(), fileOf(t, lab), table.LabelOptions{Columns: []string{"y"}, Span: time.Hour}))
	days, _ := totalsOf(t, joined, mercer.TotalOptions{Options: quickRidge(), Per: "day"})
	total, want := days[2].Targets[0], floats.Sum(l.truth[288:432])
	oracle.Close(t, "a day of composites", []float64{total.Sum, total.SumLow, total.SumHigh}, []float64{want, want, want}, 1e-9)
	halves, _ := totalsOf(t, joined, mercer.TotalOptions{Options: quickRidge(), Per: "30m"})
	if half := halves[10].Targets[0]; !(half.SumLow < half.SumHigh) {
		t.Errorf("half of a composite is taken as measured: %+v", half)
	}
}

func TestASlipCountsAndItsIntervalReachesTheEstimate(t *testing.T) {
	l := simulatedLog(6, 432, 4, 0)
	slipped := l.with("y", func(i int) float64 { return l.column("y")[i] + map[int]float64{200: 1440}[i] })
	days, notes := totalsOf(t, slipped.source(), mercer.TotalOptions{Per: "day"})
	total, truth := days[1].Targets[0], stat.Mean(l.truth[144:288], nil)
	if math.Abs(total.Mean-truth-10) > 0.2 || total.MeanLow > truth || total.MeanLow < truth-0.5 || !notes.Has(note.DoubtedLabels) {
		t.Errorf("the true mean is %g, and the total %+v", truth, total)
	}
}

func TestWrongTotalsAreRefused(t *testing.T) {
	l := simulatedLog(5, 50, 1, 0).without("time")
	for _, o := range []mercer.TotalOptions{{}, {Per: "day"}, {Per: "0"}, {Per: "-3h"}, {Per: "fortnight"}, {Per: "all", Times: "absent"}, {Per: "all", Times: "y"}} {
		o.Targets = []string{"y"}
		if _, _, err := mercer.Total(t.Context(), l.source(), o); note.KindOf(err) != note.BadOption {
			t.Errorf("per %q and times %q: %v", o.Per, o.Times, err)
		}
	}
	scattered := measuredAt([]float64{0, 1, 3, 9, 10, 14, 15, 30}, func(minute float64) float64 { return minute })
	if _, _, err := mercer.Total(t.Context(), scattered, mercer.TotalOptions{Options: quickRidge(), Per: "1ns"}); note.KindOf(err) != note.TooLarge {
		t.Errorf("periods without end: %v", err)
	}
}

func TestScoresOfSeriesAndPeriodsMatchTheirDefinitions(t *testing.T) {
	l := newLiveLog(liveCut+240, true, "a", "b")
	model, later := l.fit(t, mercer.Options{Method: mercer.Ridge}), l.table(liveCut, liveCut+240)
	score := sure(model.ScorePer(t.Context(), later, "20", mercer.RunOptions{})).Targets[0]
	predicted := sure(model.Predict(t.Context(), later, mercer.RunOptions{})).Targets[0].Value
	given := later.All().Columns[sure(later.Schema().Find("y"))].Numbers
	var labels, values, labelMeans, valueMeans []float64 // of the series b
	for start := 0; start < 240; start += 40 {
		from := len(labels)
		for i := start + 1; i < start+40; i += 2 {
			if y := given[i]; !math.IsNaN(y) {
				labels, values = append(labels, y), append(values, predicted[i])
			}
		}
		labelMeans, valueMeans = append(labelMeans, stat.Mean(labels[from:], nil)), append(valueMeans, stat.Mean(values[from:], nil))
	}
	check := func(name string, a *mercer.Agreement, x, y []float64) {
		intercept, slope := stat.LinearRegression(x, y, nil, false)
		oracle.Close(t, name, []float64{float64(a.Labelled), a.RMSE, *a.Slope, *a.Intercept},
			[]float64{float64(len(x)), floats.Distance(x, y, 2) / math.Sqrt(float64(len(x))), slope, intercept}, 1e-9)
	}
	check("rows", &score.Series[1].Agreement, labels, values)
	check("periods", score.Series[1].Periods, labelMeans, valueMeans)
	if score.Periods.Labelled != 12 || score.Periods.Coverage == nil || score.Series[1].Group != "b" {
		t.Errorf("the pooled periods are %+v", score.Periods)
	}
}
