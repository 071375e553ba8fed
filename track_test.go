package mercer_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// backtest returns the result on some rows, the model after them, and what was written without its header.
func backtest(t *testing.T, m *mercer.Model, rows table.Source, options mercer.TrackOptions) (*mercer.Tracking, *mercer.Model, []string) {
	t.Helper()
	var text strings.Builder
	result, learned, err := m.Track(t.Context(), rows, table.Destination{Writer: &text}, options)
	if err != nil {
		t.Fatal(err)
	}
	return result, learned, slices.Collect(strings.Lines(text.String()))[1:]
}

// shifted returns a copy of the log whose y is higher from some row on.
func (l *liveLog) shifted(from int, by float64) *liveLog {
	other := *l
	other.y = slices.Clone(l.y)
	for i := from; i < len(l.y); i++ {
		other.y[i] += by
	}
	return &other
}

var trackedLog = newLiveLog(1000, true)

var trackedModel = sync.OnceValue(func() *mercer.Model {
	options := mercer.Options{Features: []string{"flow", "mode"}, Turnaround: mercer.Turnaround{Duration: 7 * time.Hour}}
	return sure(mercer.Fit(context.Background(), trackedLog.table(0, liveCut), options))
})

func TestABacktestKnowsNoLabelEarlyAndScoresEach(t *testing.T) {
	const onset, end = 390, 480
	_, _, plain := backtest(t, trackedModel(), trackedLog.table(liveCut, end), mercer.TrackOptions{})
	l := trackedLog.shifted(onset, 1.5)
	result, _, changed := backtest(t, trackedModel(), l.table(liveCut, end), mercer.TrackOptions{})
	if known := onset + 7 - liveCut; !slices.Equal(changed[:known], plain[:known]) || changed[known] == plain[known] {
		t.Errorf("a label did not count from exactly seven hours after its row")
	}
	frozen, got := sure(trackedModel().Predict(t.Context(), l.table(liveCut, end), mercer.RunOptions{})).Targets[0].Value, result.Targets[0]
	var squares [3]float64
	for i := liveCut; i < end; i += 3 {
		last := max(i-9, liveCut-3) // the fit has those before
		for k, said := range []float64{got.Rows[i-liveCut].Value, frozen[i-liveCut], l.y[last]} {
			squares[k] += squared(said-l.y[i]) / float64(got.Labelled)
		}
	}
	oracle.Close(t, "the errors", []float64{squared(*got.Error.Live), squared(*got.Error.Frozen), squared(*got.Error.Hold)}, squares[:], 1e-9)
	if !slices.ContainsFunc(result.Events, func(e mercer.Event) bool { return e.Kind == note.TargetShift }) || result.Refits == 0 || 2*squares[0] > squares[1] {
		t.Errorf("the shift gave %v", result)
	}
}

func TestARestartChangesNoNumber(t *testing.T) {
	const end = 420
	for name, c := range map[string]struct {
		log     *liveLog
		options mercer.Options
	}{
		"tuned again":          {trackedLog.shifted(330, 2), mercer.Options{}},
		"groups without times": {newLiveLog(end, false, "a", "b"), mercer.Options{Targets: []string{"y", "z"}, Method: mercer.Ridge}},
		"no refit":             {trackedLog, mercer.Options{Method: mercer.Semi}},
	} {
		c.options.Turnaround.Rows = 5
		m := c.log.fit(t, c.options)
		options := mercer.TrackOptions{StreamOptions: mercer.StreamOptions{History: 350}}
		_, whole, want := backtest(t, m, c.log.table(liveCut, end), options)
		var got []string
		for from := liveCut; from < end; from += 17 {
			var lines []string
			_, m, lines = backtest(t, reloaded(m), c.log.table(from, min(end, from+17)), options)
			got = append(got, lines...)
		}
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("%s: row %d is %s, and in one run %s", name, i, got[i], want[i])
			}
		}
		updated := sure(whole.Update(t.Context(), c.log.table(end-1, end), mercer.UpdateOptions{})).Summary().Targets[0]
		if updated.Labelled < end/3-3 && c.options.Method != "" {
			t.Errorf("%s: an update has kept only %d labels", name, updated.Labelled)
		}
	}
}

func TestABacktestOnTheModelsOwnLogForgetsItsLaterLabels(t *testing.T) {
	fits := []*liveLog{trackedLog, trackedLog.shifted(270, 0.3)}
	var lines [2][]string
	for k, l := range fits {
		m := l.fit(t, mercer.Options{Method: mercer.Ridge, Raw: true, Lambdas: []float64{1e-3}, Lengthscales: []float64{2}, NoValidate: true})
		var result *mercer.Tracking
		var after *mercer.Model
		result, after, lines[k] = backtest(t, m, l.table(0, liveCut), mercer.TrackOptions{})
		if !result.Notes.Has(note.Rewound) || result.Targets[0].Labelled != liveCut/6 || !bytes.Equal(sure(after.MarshalBinary()), sure(m.MarshalBinary())) {
			t.Errorf("the backtest gave %v", result)
		}
	}
	if !slices.Equal(lines[0][:271], lines[1][:271]) || lines[0][271] == lines[1][271] {
		t.Errorf("labels counted before their time")
	}
}

func TestRowsThatTheModelHasSeenAreNotScored(t *testing.T) {
	_, _, want := backtest(t, trackedModel(), trackedLog.table(liveCut, 330), mercer.TrackOptions{})
	result, _, got := backtest(t, trackedModel(), trackedLog.table(0, 330), mercer.TrackOptions{})
	if !slices.Equal(got[liveCut:], want) || result.Targets[0].Labelled != 10 || !result.Notes.Has(note.SeenRows) || strings.Contains(got[0], ",,") {
		t.Errorf("the backtest gave %v", result)
	}
}

func TestFitAnnouncesTheErrorsOfLiveUse(t *testing.T) {
	var square float64
	for i := 9; i < liveCut; i += 3 {
		square += squared(trackedLog.y[i]-trackedLog.y[i-9]) / (liveCut/3 - 3)
	}
	oracle.Close(t, "hold", []float64{*reloaded(trackedModel()).Summary().Targets[0].Error.Hold}, []float64{math.Sqrt(square)}, 1e-9)

	wandering := trackedLog.shifted(0, 0)
	for i := range wandering.y {
		wandering.y[i] += 2 * math.Sin(float64(i)/40)
	}
	m := wandering.fit(t, mercer.Options{Method: mercer.Ridge})
	result, _, _ := backtest(t, m, wandering.table(liveCut, 600), mercer.TrackOptions{})
	stated := m.Summary().Targets[0].Error
	if ratio := *stated.Live / *result.Targets[0].Error.Live; ratio < 1/1.5 || ratio > 1.5 || *stated.Live > *stated.Later/2 {
		t.Errorf("the fit announced %g, which is %g times the error, and %g without labels", *stated.Live, ratio, *stated.Later)
	}
	if e := trackedLog.fit(t, mercer.Options{Independent: true, Method: mercer.Ridge}).Summary().Targets[0].Error; e.Live != nil || e.Hold != nil {
		t.Errorf("independent rows have %v and %v", e.Live, e.Hold)
	}
}

func TestAMistypedTimeLeavesNoTrace(t *testing.T) {
	run := func(typo func(mercer.Row) []mercer.Row) (last mercer.Estimate) {
		stream := sure(trackedModel().NewStream(mercer.StreamOptions{}))
		for i, row := range trackedLog.rows[liveCut:330] {
			for k := 0; i == 10 && k < len(typo(row)); k++ {
				if _, err := stream.Predict(typo(row)[k]); err == nil {
					_ = stream.Label(mercer.Label{Value: 1})
				}
				stream = sure(reloaded(stream.Model()).NewStream(mercer.StreamOptions{}))
			}
			last = sure(stream.Predict(row))[0]
		}
		return last
	}
	want := run(func(mercer.Row) []mercer.Row { return nil })
	for _, c := range []struct{ years, days, rows int }{{100, 0, 1}, {1, 0, 5}, {0, 1, 2}, {-1, 0, 1}} {
		got := run(func(row mercer.Row) (rows []mercer.Row) {
			row.Time = row.Time.AddDate(c.years, 0, c.days)
			for range c.rows {
				rows = append(rows, row)
				row.Time = row.Time.Add(time.Hour)
			}
			return rows
		})
		if got != want {
			t.Errorf("after %+v the estimate is %+v, and not %+v", c, got, want)
		}
	}
}

func TestAFittedLabelCanBeCorrectedAndWithdrawn(t *testing.T) {
	options := mercer.Options{Method: mercer.Ridge, Raw: true, Lambdas: []float64{1e-3}, Lengthscales: []float64{2}, NoValidate: true}
	stream := sure(trackedLog.fit(t, options).NewStream(mercer.StreamOptions{}))
	l := trackedLog.shifted(0, 0)
	l.y[30], l.y[60] = 3, math.NaN()
	if err := errors.Join(stream.Label(mercer.Label{Time: l.rows[30].Time, Value: 3}), stream.Withdraw(mercer.Label{Time: l.rows[60].Time})); err != nil {
		t.Fatal(err)
	}
	sure(stream.Predict(l.rows[liveCut]))
	values := func(m *mercer.Model) []float64 {
		return sure(m.Predict(t.Context(), l.table(liveCut+1, 340), mercer.RunOptions{})).Targets[0].Value
	}
	oracle.Close(t, "the refit", values(stream.Model()), values(l.fit(t, options)), 1e-8)
}

func TestAStreamKeepsBoundedLabelsAndRows(t *testing.T) {
	l := newLiveLog(6000, true)
	m := l.fit(t, mercer.Options{Method: mercer.Ridge, Lambdas: []float64{1e-3}, Lengthscales: []float64{2}, NoValidate: true})
	options := mercer.TrackOptions{StreamOptions: mercer.StreamOptions{History: 500}}
	_, early, _ := backtest(t, m, l.table(liveCut, 3600), options)
	_, late, _ := backtest(t, early, l.table(3600, 6000), options)
	if before, after := len(sure(early.MarshalBinary())), len(sure(late.MarshalBinary())); after > before*11/10 {
		t.Errorf("the model grew from %d bytes to %d", before, after)
	}
}

func TestEventsNameTheInputOrTheLabel(t *testing.T) {
	var events []string
	tell := func(e mercer.Event) {
		if e.Kind != note.Retuned && e.Kind != note.OutsideInputs {
			events = append(events, string(e.Kind)+" "+e.When[:10])
		}
	}
	stream := sure(trackedModel().NewStream(mercer.StreamOptions{OnEvent: tell}))
	for i := liveCut; i < 900; i++ {
		row := trackedLog.rows[i]
		row.Numbers = slices.Clone(row.Numbers)
		if i >= 480 && i < 576 {
			row.Numbers[0] = math.NaN()
		} else if i >= 720 {
			row.Numbers[0] += 7
		}
		sure(stream.Predict(row))
		if i == 360 || i == 363 {
			_ = stream.Label(mercer.Label{Value: trackedLog.y[i] + float64(363-i)})
		}
	}
	if len(events) < 3 || events[0] != "doubted-labels 2024-03-19" || !strings.HasPrefix(events[1], "input-died") || events[2] != "input-back 2024-03-28" || len(events) != 4 {
		t.Errorf("the events are %q", events)
	}
}

func TestAKernelsPanicIsAStreamsError(t *testing.T) {
	k := uneven{new(atomic.Bool)}
	kernel.Register("streamed", k)
	stream := sure(trackedLog.fit(t, mercer.Options{Kernel: kernel.Named("streamed"), Lambdas: []float64{0.1}, NoValidate: true}).NewStream(mercer.StreamOptions{}))
	sure(stream.Predict(trackedLog.rows[liveCut]))
	k.broken.Store(true)
	_, err := stream.Predict(trackedLog.rows[liveCut+1])
	if labelErr := stream.Label(mercer.Label{Value: 0}); note.KindOf(err) != note.Bug || note.KindOf(labelErr) != note.Bug {
		t.Errorf("the errors are %v and %v", err, labelErr)
	}
}
