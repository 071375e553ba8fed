package mercer_test

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/table"
)

// These tests open the files of format version 2, which were fitted on simulated logs. Beside each are the
// rows that follow its log, and what it gave for them. Nothing is pinned that a new fit could change.

// A savedCase is a model with something that version 1 could not hold.
type savedCase struct {
	name  string
	log   func() testLog
	rows  int // that the model has; savedLater more are saved as a table
	fit   func(t *testing.T, past testLog) *mercer.Model
	holds func(model.Content) bool
}

const savedLater = 12

func fitting(options mercer.Options) func(*testing.T, testLog) *mercer.Model {
	return func(t *testing.T, past testLog) *mercer.Model {
		return sure(mercer.Fit(t.Context(), openedText(t, past.text(), table.Options{Targets: []string{"y"}, Group: options.Group}), options))
	}
}

func hasFeatures(kinds ...features.Kind) func(model.Content) bool {
	return func(c model.Content) bool {
		return !slices.ContainsFunc(kinds, func(kind features.Kind) bool {
			return !slices.ContainsFunc(c.Plan.Features, func(f features.Feature) bool { return f.Kind == kind })
		})
	}
}

func hasView(prefix string) func(model.Content) bool {
	return func(c model.Content) bool {
		return slices.ContainsFunc(c.Ensembles[0].Members, func(m model.Member) bool { return strings.HasPrefix(m.View, prefix) })
	}
}

func hasInput(is func(features.Input) bool) func(model.Content) bool {
	return func(c model.Content) bool { return slices.ContainsFunc(c.Plan.Inputs, is) }
}

func allOf(tests ...func(model.Content) bool) func(model.Content) bool {
	return func(c model.Content) bool {
		return !slices.ContainsFunc(tests, func(test func(model.Content) bool) bool { return !test(c) })
	}
}

var independently = fitting(mercer.Options{Independent: true})

var savedCases = []savedCase{
	{"loop", func() testLog { return sprung(420).without("b") }, 400, fitting(mercer.Options{}), hasFeatures(features.Fed)},
	{"ring", func() testLog { return ringing(920) }, 900, fitting(mercer.Options{}), func(c model.Content) bool {
		return slices.ContainsFunc(c.Plan.Filters, func(f features.Filter) bool { return f.Period > 0 }) &&
			slices.ContainsFunc(c.Plan.Filters, func(f features.Filter) bool { return f.Repeats > 0 })
	}},
	{"bends", func() testLog { return skewed(170) }, 150, independently, hasFeatures(features.Bent)},
	{"directions", func() testLog { return spectra(80) }, 60, independently, hasFeatures(features.Mix)},
	{"turned", func() testLog { return mixed(3120, 0.1) }, 3100, fitOnLastRows, allOf(hasFeatures(features.Mix), hasView("turned"))},
	{"chosen", func() testLog { return crowded(820) }, 800, fitOnLastRows, hasView("chosen inputs")},
	{"levels", func() testLog { return levelled(320) }, 300, independently, hasFeatures(features.Above, features.Mark, features.Code)},
	{"repairs", func() testLog { return repaired(720) }, 700, fitting(mercer.Options{}), allOf(
		hasInput(func(in features.Input) bool { return in.Total }),
		hasInput(func(in features.Input) bool { return in.Running && in.Estimate != nil }),
		hasInput(func(in features.Input) bool { return in.Steps != nil }),
		func(c model.Content) bool { return len(c.Plan.Zones) == 2 && c.Memory.Series[0].Doubt.Offsets != nil },
	)},
	{"runs", func() testLog { return elapsed(220) }, 200, fitting(mercer.Options{}), func(c model.Content) bool { return c.Plan.Landmarks != nil }},
	{"bounds", func() testLog { return linearLog(220, 4).censored(9.5, "ND") }, 200, fitting(mercer.Options{DetectionLimit: new(9.5)}), func(c model.Content) bool {
		return c.Ensembles[0].Store.Set().BoundCount() > 0
	}},
	{"composites", func() testLog { return linearLog(320, 1).without("y") }, 300, fitComposites, func(c model.Content) bool {
		return c.Schema.Sampling.Delay > 0 && c.Ensembles[0].Targets[0].Span > 1
	}},
	{"long", func() testLog { return linearLog(220, 4).stacked() }, 450, fitting(mercer.Options{}), func(c model.Content) bool { return c.Schema.Pivot != nil }},
	{"aside", func() testLog { return linearLog(320, 5) }, 300, fitWithWrongUnits, func(c model.Content) bool { return c.Ensembles[0].Learning.Aside != nil }},
	{"sums", func() testLog { return linearLog(220, 4) }, 200, fitOnSums, func(c model.Content) bool { return !c.Ensembles[0].Store.Whole() }},
	{"tracked", func() testLog { return linearLog(380, 3) }, 362, fitAndTrack, func(c model.Content) bool {
		t := c.Track
		return t != nil && t.Transit != nil && t.Pending != nil && t.Leaps != nil && t.Events != nil && t.Records.Count > 0
	}},
}

// levelled is a table with a threshold in a, a blank of b that tells something, and a category of many words.
func levelled(rows int) testLog {
	const words = 70
	l, sites := tableOf(rows, func(a, _, _, _ float64) float64 { return math.Copysign(2, a-0.3) }).without("c").without("d"), make([]string, rows)
	for i := range sites {
		sites[i] = fmt.Sprint("site ", i%words)
	}
	l = l.with("b", func(i int) float64 { return onlyIf(i%3 > 0, l.column("b")[i]) })
	l = l.retargeted(func(i int) float64 { return l.truth[i] + float64(min(1, i%3)) + math.Sin(float64(i%words))/3 })
	return l.withField(table.Field{Name: "site", Strings: sites})
}

// repaired is a log across a change of the clocks. The sensor a has a step in its offset,
// b is blank at the end, and c is a running total.
func repaired(rows int) testLog {
	l, total := simulatedLog(7, rows, 14, 0), 0.0
	a, b, c := l.column("a"), l.column("b"), l.column("c")
	l = l.retargeted(func(i int) float64 { return a[i] + b[i] + c[i] })
	l = l.with("a", func(i int) float64 { return 50 + a[i] + 30*float64(min(1, i/300)) })
	l = l.with("b", func(i int) float64 { return onlyIf(i < rows-30, 80+b[i]) })
	l = l.with("d", func(i int) float64 { return 20 + b[i] + math.Sin(float64(i*i))/3 })
	l = l.with("c", func(i int) float64 {
		total += 9 + c[i]
		return total
	})
	stamps := make([]string, rows)
	for i, at := range l.fields[0].Times {
		stamps[i] = time.Unix(0, at).In(time.FixedZone("", 3600*(1+min(1, i/400)))).Format(time.RFC3339)
	}
	return l.withField(table.Field{Name: "time", Strings: stamps})
}

// elapsed is a log whose time is the seconds since its start.
func elapsed(rows int) testLog {
	return linearLog(rows, 4).with("time", func(i int) float64 { return 2 * float64(i) })
}

// stacked returns the log as a long table.
func (l testLog) stacked() testLog {
	fields := []table.Field{{Name: "time"}, {Name: "tag"}, {Name: "value"}}
	for i, at := range l.fields[0].Times {
		for _, f := range l.fields[1:] {
			if !math.IsNaN(f.Numbers[i]) {
				fields[0].Times = append(fields[0].Times, at)
				fields[1].Strings = append(fields[1].Strings, f.Name)
				fields[2].Numbers = append(fields[2].Numbers, f.Numbers[i])
			}
		}
	}
	return testLog{fields: fields, truth: fields[2].Numbers}
}

func fitComposites(t *testing.T, past testLog) *mercer.Model {
	const span, delay = 6, 3 * time.Hour
	options := table.LabelOptions{Columns: []string{"y"}, Delay: delay, Span: span * 10 * time.Minute}
	joined := sure(table.JoinLabels(t.Context(), past.source(), past.labOf(t, span, span, delay), options))
	return sure(mercer.Fit(t.Context(), joined, mercer.Options{}))
}

func fitWithWrongUnits(t *testing.T, past testLog) *mercer.Model {
	wrong := past.with("y", func(i int) float64 { return 10 * past.column("y")[i] })
	return wrong.cut(270, 300).update(t, past.cut(0, 270).fit(t, mercer.Options{}))
}

// onSums returns a model with the views of a whole log, and the sums over some of its rows.
func onSums(t *testing.T, whole, summed testLog) *mercer.Model {
	part := sure(whole.fit(t, mercer.Options{}).Summarize(t.Context(), summed.source(), mercer.SummarizeOptions{Centres: 20}))
	return sure(part.Solve(t.Context(), mercer.Resources{}))
}

func fitOnSums(t *testing.T, past testLog) *mercer.Model { return onSums(t, past, past) }

// fitOnLastRows keeps few rows, so that its file is small.
func fitOnLastRows(t *testing.T, past testLog) *mercer.Model {
	const kept = 100
	return onSums(t, past, past.cut(len(past.truth)-kept, len(past.truth)))
}

// fitAndTrack tracks through a refit and a doubted label. It stops just after a gap, with labels in the lab.
func fitAndTrack(t *testing.T, past testLog) *mercer.Model {
	m := past.cut(0, 300).fit(t, mercer.Options{Turnaround: mercer.Turnaround{Duration: 4 * time.Hour}})
	_, m, _ = backtest(t, m, past.changed("y", 303, 3).cut(300, 348).source(), mercer.TrackOptions{})
	_, m, _ = backtest(t, m, past.cut(359, 362).source(), mercer.TrackOptions{})
	return m
}

// text returns the log as CSV.
func (l testLog) text() string {
	lines := make([][]string, 1+len(l.truth))
	for _, f := range l.fields {
		lines[0] = append(lines[0], f.Name)
		for i := range l.truth {
			var cell string
			switch {
			case f.Times != nil:
				cell = time.Unix(0, f.Times[i]).UTC().Format(time.DateTime)
			case f.Strings != nil:
				cell = f.Strings[i]
			case !math.IsNaN(f.Numbers[i]):
				cell = fmt.Sprintf("%.7g", f.Numbers[i])
			}
			lines[1+i] = append(lines[1+i], cell)
		}
	}
	var text strings.Builder
	for _, cells := range lines {
		text.WriteString(strings.Join(cells, ",") + "\n")
	}
	return text.String()
}

func openedText(t *testing.T, text string, options table.Options) table.Source {
	file := sure(table.Open(t.Context(), []string{fileOf(t, text)}, options))
	t.Cleanup(func() { file.Close() })
	return file
}

func savedNamed(name string) savedCase {
	return savedCases[slices.IndexFunc(savedCases, func(c savedCase) bool { return c.name == name })]
}

// pinnedValue opens a file of testdata, and checks that it can be saved again.
func pinnedValue[T encoding.BinaryMarshaler](t *testing.T, name string, open func([]byte) (T, error), create func() T) T {
	t.Helper()
	file := pinned(t, name, func() []byte { return sure(create().MarshalBinary()) })
	return wantSavedWhole(t, name, sure(open(file)), open)
}

func (c savedCase) model(t *testing.T) *mercer.Model {
	t.Helper()
	return pinnedValue(t, "models/v2-"+c.name+".mercer", mercer.Unmarshal, func() *mercer.Model {
		m := c.fit(t, c.log().cut(0, c.rows))
		if !c.holds((*model.Model)(m).Content()) {
			t.Fatalf("the fit of %s lacks what it is to show:\n%v", c.name, m.Summary())
		}
		return m
	})
}

// later returns some of the saved rows that follow the model's.
func (c savedCase) later(t *testing.T, m *mercer.Model, from, to int) table.Source {
	t.Helper()
	text := pinned(t, "rows/v2-"+c.name+".csv", func() []byte { return []byte(c.log().cut(c.rows, c.rows+savedLater).text()) })
	lines := slices.Collect(strings.Lines(string(text)))
	return openedText(t, lines[0]+strings.Join(lines[1+from:1+to], ""), table.Options{Like: m.Like(true)})
}

// wantPinnedPrediction allows intervals to be recalibrated a little.
func wantPinnedPrediction(t *testing.T, name string, got mercer.Prediction) {
	t.Helper()
	var want mercer.Prediction
	if err := json.Unmarshal(pinned(t, name, func() []byte { return sure(json.Marshal(got)) }), &want); err != nil {
		t.Fatal(err)
	}
	oracle.Close(t, name, got.Value, want.Value, releasedTolerance)
	for i, high := range want.High {
		if ratio := (got.High[i] - got.Low[i]) / (high - want.Low[i]); !(ratio > 0.9 && ratio < 1.1) {
			t.Errorf("%s: interval %d is %.3f times as wide as it was", name, i, ratio)
		}
	}
}

func TestSavedModelsOfVersion2PredictTheSame(t *testing.T) {
	for _, c := range savedCases {
		t.Run(c.name, func(t *testing.T) {
			m := c.model(t)
			if !c.holds((*model.Model)(m).Content()) {
				t.Error("it has lost what it is to show")
			}
			later := c.later(t, m, 0, savedLater)
			wantPinnedPrediction(t, "models/v2-"+c.name+".json", sure(m.Predict(t.Context(), later, mercer.RunOptions{})).Targets[0])
			if rows := sure(m.Update(t.Context(), later, mercer.UpdateOptions{})).Summary().Rows; rows <= m.Summary().Rows {
				t.Errorf("it has %d rows after an update", rows)
			}
		})
	}
}

func TestSavedModelsHaveEveryKindOfFeature(t *testing.T) {
	var saved []features.Feature
	for _, c := range savedCases {
		saved = append(saved, (*model.Model)(c.model(t)).Content().Plan.Features...)
	}
	first := []features.Kind{features.Signal, features.Clock, features.Cycle, features.Elapsed, features.Weekdays}
	for _, kind := range features.Kinds {
		if !slices.Contains(first, kind) && !slices.ContainsFunc(saved, func(f features.Feature) bool { return f.Kind == kind }) {
			t.Errorf("no saved model has a feature of the kind %s; add one to savedCases", kind)
		}
	}
}

func unmarshalState(file []byte) (*mercer.State, error) {
	state := new(mercer.State)
	return state, state.UnmarshalBinary(file)
}

func TestSavedStatesOfVersion2CarryTheMemoryOn(t *testing.T) {
	const half = savedLater / 2
	for _, name := range []string{"loop", "ring", "repairs"} {
		c := savedNamed(name)
		m := c.model(t)
		state := pinnedValue(t, "states/v2-"+name+".state", unmarshalState, func() *mercer.State {
			state := new(mercer.State)
			sure(m.Predict(t.Context(), c.later(t, m, 0, half), mercer.RunOptions{State: state}))
			return state
		})
		got := sure(m.Predict(t.Context(), c.later(t, m, half, savedLater), mercer.RunOptions{State: state})).Targets[0]
		whole := sure(m.Predict(t.Context(), c.later(t, m, 0, savedLater), mercer.RunOptions{})).Targets[0]
		oracle.Close(t, name, got.Value, whole.Value[half:], releasedTolerance)
	}
}

// trackedValues returns the estimates for some rows, which must all come before the next refit.
func trackedValues(t *testing.T, m *mercer.Model, rows table.Source, state *mercer.State) (values []float64, learned *mercer.Model) {
	t.Helper()
	var options mercer.TrackOptions
	options.State = state
	result, learned, _ := backtest(t, m, rows, options)
	if result.Refits > 0 {
		t.Fatal("the stream has refitted, so its values are no longer those of the saved file")
	}
	for _, p := range result.Targets[0].Rows {
		values = append(values, p.Value)
	}
	return values, learned
}

func TestASavedStreamTakesTheLabelsThatWereInTheLab(t *testing.T) {
	const beforeRefit = 4 // rows
	c := savedNamed("tracked")
	m := c.model(t)
	values, learned := trackedValues(t, m, c.later(t, m, 0, beforeRefit), nil)
	wantPinned(t, "models/v2-tracked-on.json", append(values, float64(labelled(learned)-labelled(m))))
	if labelled(learned) == labelled(m) {
		t.Error("no label has come back from the lab")
	}
}

func TestASavedStreamsStateHoldsWhatItLearned(t *testing.T) {
	c := savedNamed("bounds")
	m := c.model(t)
	state := pinnedValue(t, "states/v2-stream.state", unmarshalState, func() *mercer.State {
		stream, l := sure(m.NewStream(mercer.StreamOptions{})), c.log()
		sure(stream.Predict(mercer.Row{Time: time.Unix(0, l.fields[0].Times[c.rows]).UTC(), Numbers: []float64{l.column("a")[c.rows], l.column("b")[c.rows]}}))
		if err := stream.Label(mercer.Label{Value: l.truth[c.rows] + 1}); err != nil {
			t.Fatal(err)
		}
		return stream.State()
	})
	values, learned := trackedValues(t, m, c.later(t, m, 1, 4), state)
	wantPinned(t, "states/v2-stream.json", values)
	if labelled(learned) != labelled(m)+1 {
		t.Errorf("it has %d labels, and its model %d", labelled(learned), labelled(m))
	}
}

// The template has centres, so that a part made on any machine has the same ones.
func TestASavedPartOfVersion2AddsToANewOne(t *testing.T) {
	c := savedNamed("sums")
	template, l := c.model(t), c.log()
	summarize := func(from, to int) *mercer.Part {
		return sure(template.Summarize(t.Context(), l.cut(from, to).source(), mercer.SummarizeOptions{}))
	}
	merged := func(first *mercer.Part) []float64 {
		m := sure(sure(first.Add(summarize(120, 200))).Solve(t.Context(), mercer.Resources{}))
		return l.cut(200, 210).predicted(t, m).Value
	}
	saved := pinnedValue(t, "parts/v2-sums.summary", mercer.UnmarshalPart, func() *mercer.Part { return summarize(0, 120) })
	oracle.Close(t, "predictions", merged(saved), merged(summarize(0, 120)), releasedTolerance)
}
