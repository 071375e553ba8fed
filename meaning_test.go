package mercer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A mixedLog is simulated. Its time of day, its flag and its unit each move the target, and its flow has a code.
type mixedLog struct {
	times               []time.Time
	flow, pump, unit, y []float64
}

func newMixedLog() (l mixedLog) {
	random := rand.New(rand.NewPCG(1, 2))
	start := time.Date(2024, 3, 4, 0, 0, 0, 0, time.FixedZone("", 9*60*60))
	for i := range 300 {
		now := start.Add(time.Duration(i) * time.Hour)
		flow, pump, unit := random.Float64(), float64(random.IntN(2)), float64(1+random.IntN(2))
		l.y = append(l.y, flow+2*pump+3*unit+math.Cos(2*math.Pi*float64(now.Hour())/24))
		if i%50 == 7 {
			flow = -999
		}
		l.times, l.flow, l.pump, l.unit = append(l.times, now), append(l.flow, flow), append(l.pump, pump), append(l.unit, unit)
	}
	return l
}

// An opener gives the log to a fit, or with a schema to a model.
type opener func(like *table.Schema) table.Source

func (l mixedLog) text(t *testing.T, layout string, flags [2]string, unit string) opener {
	lines := []string{"time,flow,pump,unit,y"}
	for i, now := range l.times {
		lines = append(lines, fmt.Sprintf("%s,%v,%s,"+unit+",%v", now.Format(layout), l.flow[i], flags[int(l.pump[i])], l.unit[i], l.y[i]))
	}
	path := filepath.Join(t.TempDir(), "log.csv")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	return opening(t, path, nil)
}

func opening(t *testing.T, path string, fields []table.Field) opener {
	return func(like *table.Schema) table.Source {
		file := oracle.Must(table.Open(t.Context(), []string{path}, table.Options{Group: "unit", Like: like, Fields: fields}))
		t.Cleanup(func() { file.Close() })
		return file
	}
}

func (l mixedLog) fields(zone *time.Location, flags []string) []table.Field {
	clock, pump := table.Field{Name: "time"}, table.Field{Name: "pump"}
	for i, now := range l.times {
		_, offset := now.In(zone).Zone()
		clock.Times = append(clock.Times, now.UnixNano())
		clock.Walls = append(clock.Walls, now.Add(time.Duration(offset)*time.Second).UnixNano())
		if flags != nil {
			pump.Strings = append(pump.Strings, flags[int(l.pump[i])])
		}
	}
	if flags == nil {
		pump.Numbers = l.pump
	}
	return []table.Field{clock, {Name: "flow", Numbers: l.flow}, pump, {Name: "unit", Numbers: l.unit}, {Name: "y", Numbers: l.y}}
}

func valuesOf(t *testing.T, m *mercer.Model, open opener) []float64 {
	return oracle.Must(m.Predict(t.Context(), open(m.Like(false)), mercer.RunOptions{})).Targets[0].Value
}

func TestColumnsMeanTheSameWhateverTheyCameThrough(t *testing.T) {
	l := newMixedLog()
	tokyo := l.times[0].Location()
	ways := map[string]opener{
		"pandas' text":  l.text(t, time.RFC3339, [2]string{"False", "True"}, "%.1f"),
		"Excel's text":  l.text(t, time.DateTime, [2]string{"FALSE", "TRUE"}, "%03.0f"),
		"text of 0 / 1": l.text(t, time.RFC3339, [2]string{"0.0", "1.0"}, "%.0f"),
		"fields":        opening(t, "", l.fields(tokyo, []string{"false", "true"})),
		"numbers":       opening(t, "", l.fields(tokyo, nil)),
	}
	options := mercer.Options{Group: "unit", Exclude: []string{"pump=true and flow>0.95"}}
	fitted := map[string][]float64{}
	for name, open := range ways {
		m := oracle.Must(mercer.Fit(t.Context(), open(nil), options))
		fitted[name] = valuesOf(t, m, open)
		for other, open := range ways {
			oracle.Close(t, name+" to "+other, valuesOf(t, m, open), fitted[name], 1e-9)
		}
		if m.Like(false).Zoned {
			plain := func(*table.Schema) table.Source { return oracle.Must(table.New(l.fields(time.UTC, nil)...)) }
			oracle.Close(t, name+" to slices in UTC", valuesOf(t, m, plain), fitted[name], 1e-9)
		}
	}
	oracle.Close(t, "a fit on flags", fitted["fields"], fitted["pandas' text"], 1e-9)
	oracle.Close(t, "a fit on numbers", fitted["numbers"], fitted["text of 0 / 1"], 1e-9)
}

func TestAnUpdateFromSlicesHeedsTheModelsCodes(t *testing.T) {
	l := newMixedLog()
	open := opening(t, "", l.fields(time.UTC, nil))
	log := oracle.Must(table.Collect(t.Context(), open(nil)))
	m := oracle.Must(mercer.Fit(t.Context(), log.Take([]int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}), mercer.Options{Method: mercer.Ridge, Group: "unit"}))
	fromFile := oracle.Must(m.Update(t.Context(), log, mercer.UpdateOptions{}))
	fromSlices := oracle.Must(m.Update(t.Context(), oracle.Must(table.New(l.fields(time.UTC, nil)...)), mercer.UpdateOptions{}))
	oracle.Close(t, "the update", valuesOf(t, fromSlices, open), valuesOf(t, fromFile, open), 1e-9)
}

func TestAResultInMemoryKnowsItsRows(t *testing.T) {
	fields := newMixedLog().fields(time.UTC, nil)
	slices.Reverse(fields[0].Times)
	slices.Reverse(fields[0].Walls)
	fields[0].Times[298] = table.NoTime
	fields[4].Numbers[297] = math.NaN()
	result := table.Result{ComputedOnly: true}
	m := oracle.Must(mercer.Fill(t.Context(), opening(t, "", fields)(nil), table.Destination{Result: &result}, mercer.Options{Method: mercer.Ridge}))
	if got := result.Rows[:3]; !slices.Equal(got, []int64{299, 297, 296}) {
		t.Errorf("the first rows in time are %v", got)
	}
	y, filled := result.All.Columns[0].Numbers, result.All.Columns[1].Strings
	if result.Columns[1].Name != "y_filled" || y[0] != fields[4].Numbers[299] || math.IsNaN(y[1]) || filled[1] != "true" {
		t.Errorf("%v start with %v and %v", result.Columns, y[:2], filled[:2])
	}
	notes := m.Summary().Notes
	if i := slices.IndexFunc(notes, func(n note.Note) bool { return n.Kind == note.UntimedRows }); i < 0 || notes[i].Fields["place"] != "row 299" {
		t.Errorf("the notes do not name the row without a time: %v", notes)
	}
}
