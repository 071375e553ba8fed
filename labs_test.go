package mercer_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

func TestRecurringEventsAreNoSlips(t *testing.T) {
	l := simulatedLog(4, 700, 1, 0).without("time").without("c")
	a, random := l.column("a"), rand.New(rand.NewPCG(1, 0))
	event := func(i int) float64 {
		if a[i] > 1 && random.IntN(8) == 0 {
			return 1
		}
		return 0
	}
	options := mercer.Options{Independent: true, NoValidate: true}
	isDistrusted := func(m *mercer.Model) bool {
		return m.Summary().Notes.Has(note.DoubtedLabels) || m.Summary().Notes.Has(note.UnusedLabels)
	}
	for name, log := range map[string]testLog{
		"positives": l.with("y", event),
		"wet days":  l.with("y", func(i int) float64 { return event(i) * (1 + random.ExpFloat64()) }),
		"spikes":    l.with("y", func(i int) float64 { return event(i) + 0.02*random.NormFloat64() }),
	} {
		m := log.fit(t, options)
		if isDistrusted(m) {
			t.Errorf("%s are distrusted: %q", name, m.Summary().Warnings)
		}
		if tied := (*model.Model)(m).Content().Ensembles[0].Targets[0].Tied; (tied == 1) != (name == "positives") {
			t.Errorf("%s: a share of %g is tied", name, tied)
		}
		if !isDistrusted(log.changed("y", 300, 50).fit(t, options)) {
			t.Errorf("a slip among %s is trusted", name)
		}
	}
}

// linearLog has y = 10 + a + b/2 + noise on every so many rows.
func linearLog(rows, every int) testLog {
	l, random := simulatedLog(5, rows, 1, 0).without("c"), rand.New(rand.NewPCG(2, 0))
	for i := range l.truth {
		l.truth[i] = 10 + l.column("a")[i] + l.column("b")[i]/2 + 0.1*random.NormFloat64()
	}
	return l.with("y", func(i int) float64 { return onlyIf(i%every == 0, l.truth[i]) })
}

// censored returns the log with a word for each label under a limit.
func (l testLog) censored(limit float64, word string) testLog {
	cells := make([]string, len(l.truth))
	for i, y := range l.column("y") {
		if y < limit {
			cells[i] = word
		} else if y >= limit {
			cells[i] = fmt.Sprint(y)
		}
	}
	return l.withField(table.Field{Name: "y", Strings: cells})
}

func fileOf(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func filledText(t *testing.T, data table.Source) (*mercer.Model, string) {
	var out bytes.Buffer
	return oracle.Must(mercer.Fill(t.Context(), data, table.Destination{Writer: &out}, mercer.Options{})), out.String()
}

func labelled(m *mercer.Model) int64 { return m.Summary().Targets[0].Labelled }

func reloaded(m *mercer.Model) *mercer.Model {
	return oracle.Must(mercer.Unmarshal(oracle.Must(m.MarshalBinary())))
}

func TestABoundIsNoValue(t *testing.T) {
	const limit = 9.8
	l := linearLog(1200, 8)
	given, later := l.censored(limit, "ND"), l.cut(800, 1200)
	first := given.cut(0, 600).fit(t, mercer.Options{DetectionLimit: new(limit)})
	whole := l.censored(limit, "<9.8").cut(0, 800).fit(t, mercer.Options{})
	sheet := given.cut(600, 800).without("a").without("b")
	atLimit := later.errorOf(t, l.with("y", func(i int) float64 { return max(l.column("y")[i], limit) }).cut(0, 800).fit(t, mercer.Options{}))
	for name, m := range map[string]*mercer.Model{
		"a fit":       whole,
		"an update":   given.cut(600, 800).update(t, reloaded(first)),
		"late labels": sheet.update(t, l.cut(600, 800).without("y").update(t, first)),
		"parts":       given.summed(t, first, 0, 400, 800),
	} {
		if rmse := later.errorOf(t, m); labelled(m) != 100 || !(rmse < atLimit/2) || m.Summary().Notes.Has(note.DoubtedLabels) {
			t.Errorf("%s: %d labels give an RMSE of %g: %q", name, labelled(m), rmse, m.Summary().Warnings)
		}
	}
	if announced := *whole.Summary().Targets[0].Error.Gaps; announced < 0.09 {
		t.Errorf("bounds flatter the error to %g, under the noise", announced)
	}
	score := oracle.Must(first.Score(t.Context(), given.cut(800, 1200).source(), mercer.RunOptions{})).Targets[0]
	if score.Labelled != 50 || !(score.RMSE < 0.15) {
		t.Errorf("the score of %d labels has an RMSE of %g", score.Labelled, score.RMSE)
	}
}

func TestWhatIsNotDetectedIsNotNegative(t *testing.T) {
	l := linearLog(400, 4)
	l = l.with("y", func(i int) float64 { return l.column("y")[i] - 9.5 })
	least := func(given testLog) float64 { return slices.Min(l.predicted(t, given.fit(t, mercer.Options{})).Low) }
	if got := least(l.censored(0.2, "<0.2")); got != 0 {
		t.Errorf("an amount reaches down to %g", got)
	}
	if got := least(l.censored(-0.2, "<-0.2")); !(got < -0.5) {
		t.Errorf("a target with a sign reaches only down to %g", got)
	}
}

func TestRareDetectionsAreNoSlips(t *testing.T) {
	l := linearLog(300, 3).changed("y", 150, 15)
	if m := l.censored(14, "<14").fit(t, mercer.Options{}); m.Summary().Notes.Has(note.DoubtedLabels) {
		t.Error(m.Summary().Warnings)
	}
}

func TestBoundsEnterAFitOnSums(t *testing.T) {
	l := linearLog(1000, 1).without("time")
	m := l.censored(9.5, "<9.5").cut(0, 800).fit(t, mercer.Options{Independent: true, Centres: 40, Resources: mercer.Resources{MaxMemory: 512 << 10}})
	if rmse := l.cut(800, 1000).errorOf(t, reloaded(m)); holdsRows(m) || !(rmse < 0.3) {
		t.Errorf("the RMSE is %g, and the rows are held: %v", rmse, holdsRows(m))
	}
}

func TestFillingTwiceIsFillingOnce(t *testing.T) {
	first, once := filledText(t, linearLog(300, 6).censored(9.5, "<LOD").source())
	file := oracle.Must(table.Open(t.Context(), []string{fileOf(t, once)}, table.Options{}))
	defer file.Close()
	second, twice := filledText(t, file)
	if !strings.Contains(once, ",<LOD,false,") || twice != once || labelled(second) != labelled(first) {
		t.Errorf("%d labels became %d, and\n%.300s became\n%.300s", labelled(first), labelled(second), once, twice)
	}
}

func TestCopiesOfALabValueAreOneLabel(t *testing.T) {
	l := linearLog(800, 1)
	held := l.with("y", func(i int) float64 { return l.truth[i-i%10] })
	m := held.cut(0, 505).fit(t, mercer.Options{})
	updated := held.cut(505, 535).update(t, reloaded(m))
	if rmse := l.cut(600, 800).errorOf(t, updated); labelled(m) != 51 || labelled(updated) != 54 || !(rmse < 0.2) {
		t.Errorf("%d labels and then %d, with an RMSE of %g", labelled(m), labelled(updated), rmse)
	}
}

// labOf returns a file with the mean of each run of so many rows, written late by a delay.
func (l testLog) labOf(t *testing.T, every, span int, delay time.Duration) string {
	text := "time,y\n"
	for i := 0; i+span <= len(l.truth); i += every {
		at := time.Unix(0, l.fields[0].Times[i]).Add(delay).UTC()
		text += fmt.Sprintf("%s,%g\n", at.Format(time.DateTime), stat.Mean(l.truth[i:i+span], nil))
	}
	return fileOf(t, text)
}

func TestAModelRemembersHowItsLabelsWereTaken(t *testing.T) {
	const delay = 3 * time.Hour
	l := linearLog(1800, 1).without("y")
	for _, span := range []int{1, 12} {
		join := func(rows, samples testLog, options table.LabelOptions) *table.Joined {
			options.AllowNone = true
			return oracle.Must(table.JoinLabels(t.Context(), rows.source(), samples.labOf(t, 12, span, delay), options))
		}
		options := table.LabelOptions{Columns: []string{"y"}, Delay: delay, Span: time.Duration(span) * 10 * time.Minute}
		m := reloaded(oracle.Must(mercer.Fit(t.Context(), join(l.cut(0, 1086), l.cut(0, 960), options), mercer.Options{})))
		straddling, overlapping := join(l.cut(1086, 1440), l.cut(960, 1440), m.LabelOptions()), join(l.cut(600, 1440), l.cut(600, 1440), m.LabelOptions())
		sheet := oracle.Must(table.Open(t.Context(), []string{l.cut(960, 1440).labOf(t, 12, span, delay)}, table.Options{}))
		defer sheet.Close()
		for name, updated := range map[string]*mercer.Model{
			"late labels": oracle.Must(m.Update(t.Context(), straddling, mercer.UpdateOptions{Late: straddling.Unmatched})),
			"seen rows":   oracle.Must(m.Update(t.Context(), overlapping, mercer.UpdateOptions{})),
			"a sheet":     oracle.Must(l.cut(1086, 1440).update(t, m).Update(t.Context(), sheet, mercer.UpdateOptions{})),
		} {
			if rmse := l.cut(1440, 1800).errorOf(t, updated); labelled(updated) != 120 || !(rmse < 0.2) {
				t.Errorf("%s of %d rows each: %d labels give an RMSE of %g", name, span, labelled(updated), rmse)
			}
		}
		later := l.cut(1440, 1800)
		if announced, rmse := *m.Summary().Targets[0].Error.Later, later.errorOf(t, m); !(announced > rmse/1.5) {
			t.Errorf("labels of %d rows each announce %g for single rows, where it is %g", span, announced, rmse)
		}
		score := oracle.Must(m.Score(t.Context(), join(later, later, m.LabelOptions()), mercer.RunOptions{})).Targets[0]
		if score.Labelled != 30 || !(score.RMSE < 0.2/math.Sqrt(float64(span))) {
			t.Errorf("the score of %d labels of %d rows each has an RMSE of %g", score.Labelled, span, score.RMSE)
		}
	}
}

func TestOneReferenceIsNotMemorised(t *testing.T) {
	const rows, units = 100, 3
	l, random := linearLog(rows+300, 1), rand.New(rand.NewPCG(3, 0))
	for i := range l.truth {
		l.truth[i] += 0.4 * random.NormFloat64()
	}
	fleet := testLog{truth: make([]float64, rows*units)}
	times, names := make([]int64, rows*units), make([]string, rows*units)
	for i := range times {
		times[i], names[i] = l.fields[0].Times[i/units], fmt.Sprint("unit ", i%units)
	}
	fleet.fields = []table.Field{{Name: "time", Times: times}, {Name: "unit", Strings: names}}
	for _, name := range []string{"a", "b"} {
		fleet = fleet.with(name, func(i int) float64 { return l.column(name)[i/units] + 0.01*random.NormFloat64() })
	}
	m := fleet.with("y", func(i int) float64 { return l.truth[i/units] }).fit(t, mercer.Options{Group: "unit"})
	later := l.cut(rows, rows+300).withField(table.Field{Name: "unit", Strings: strings.Split(strings.Repeat("unit 0,", 300), ",")[:300]})
	if rmse := later.errorOf(t, m); !(rmse < 0.5) || !m.Summary().Notes.Has(note.SharedLabels) {
		t.Errorf("the RMSE is %g, where the noise is 0.41: %q", rmse, m.Summary().Warnings)
	}
}
