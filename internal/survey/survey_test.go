package survey

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

const logRows = 600

// series is a first-order autoregression with the variance 1.
func series(seed uint64, correlation float64) []float64 {
	random := rand.New(rand.NewPCG(seed, 0))
	values := []float64{random.NormFloat64()}
	for i := range logRows - 1 {
		values = append(values, correlation*values[i]+math.Sqrt(1-correlation*correlation)*random.NormFloat64())
	}
	return values
}

func numbers(name string, value func(i int) float64) table.Field {
	field := table.Field{Name: name}
	for i := range logRows {
		field.Numbers = append(field.Numbers, value(i))
	}
	return field
}

func white(name string, seed uint64) table.Field {
	return table.Field{Name: name, Numbers: series(seed, 0)}
}

func slow(name string, seed uint64) table.Field {
	return table.Field{Name: name, Numbers: series(seed, 0.95)}
}

func keeping(field table.Field, kept func(i int) bool) table.Field {
	return numbers(field.Name, func(i int) float64 {
		if kept(i) {
			return field.Numbers[i]
		}
		return math.NaN()
	})
}

func every(rows int) func(int) bool { return func(i int) bool { return i%rows == 0 } }

func minutes(count int, minute func(i int) int) table.Field {
	field := table.Field{Name: "time"}
	for i := range count {
		field.Times = append(field.Times, int64(minute(i))*int64(time.Minute))
	}
	return field
}

func regular(i int) int { return i }

// surveyed reads the columns beside a target y, which is on every tenth row unless they have one.
func surveyed(t *testing.T, roles Roles, fields ...table.Field) *Survey {
	t.Helper()
	if !slices.ContainsFunc(fields, func(f table.Field) bool { return f.Name == "y" }) {
		fields = append(fields, keeping(white("y", 99), every(10)))
	}
	roles.Targets = []string{"y"}
	found, err := Read(oracle.Must(job.Start(t.Context(), job.Resources{})), oracle.Must(table.New(fields...)), roles)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func reasons(s *Survey) map[string]note.Kind {
	kinds := map[string]note.Kind{}
	for _, ignored := range s.Ignored {
		kinds[ignored.Column] = ignored.Reason.Kind
	}
	return kinds
}

func TestEachReasonToIgnoreAColumn(t *testing.T) {
	order := rand.New(rand.NewPCG(1, 1)).Perm(logRows)
	fields := []table.Field{
		slow("sensor", 1),
		slow("unwanted", 2),
		numbers("empty", func(int) float64 { return math.NaN() }),
		numbers("constant", func(int) float64 { return 4 }),
		{Name: "one word", Strings: slices.Repeat([]string{"on"}, logRows)},
		numbers("rising", func(i int) float64 { return float64(i * i) }),
		numbers("falling", func(i int) float64 { return float64(-3 * i) }),
		numbers("shuffled", func(i int) float64 { return float64(order[i]) }),
		numbers("ramp", func(i int) float64 { return float64(i) / 7 }),
		white("y_filled", 3),
		white("y_low", 4),
		keeping(white("assay", 5), every(10)),
		keeping(slow("patchy", 6), func(i int) bool { return i < logRows/2 }),
	}
	want := map[string]note.Kind{
		"unwanted": note.NotAsked, "empty": note.EmptyColumn, "constant": note.Constant, "one word": note.Constant,
		"rising": note.RowCounter, "falling": note.RowCounter, "shuffled": note.RowCounter,
		"y_filled": note.EarlierOutput, "y_low": note.EarlierOutput, "assay": note.OtherLabValue, "patchy": note.OftenBlank,
	}
	found := surveyed(t, Roles{Ignore: []string{"unwanted"}}, fields...)
	if got := reasons(found); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if !found.Notes.Has(note.NewestFirst) {
		t.Errorf("a counter that falls goes unremarked: %v", found.Notes)
	}
	if inputs := surveyed(t, Roles{Features: []string{"rising", "patchy"}}, fields...).Plan(Standard).Inputs; len(inputs) != 2 {
		t.Errorf("of two columns that were asked for, the inputs are %v", inputs)
	}
}

// retyped is a table whose first column has been read as another type.
type retyped struct {
	table.Source
	as table.Type
}

func (r retyped) Schema() *table.Schema {
	schema := *r.Source.Schema()
	schema.Columns = slices.Clone(schema.Columns)
	schema.Columns[0].Type = r.as
	return &schema
}

func TestFreeTextIsIgnored(t *testing.T) {
	remarks := table.Field{Name: "remark"}
	for i := range logRows {
		remarks.Strings = append(remarks.Strings, fmt.Sprint("shift ", i))
	}
	data := retyped{oracle.Must(table.New(remarks, slow("x", 1), white("y", 2))), table.Text}
	found := oracle.Must(Read(oracle.Must(job.Start(t.Context(), job.Resources{})), data, Roles{Targets: []string{"y"}}))
	if got := reasons(found); got["remark"] != note.FreeText {
		t.Errorf("the reasons are %v", got)
	}
}

func TestColumnsThatOnlyResembleIgnoredOnesStay(t *testing.T) {
	for name, fields := range map[string][]table.Field{
		"a slow sensor":        {slow("x", 1), keeping(slow("slow", 2), every(5))},
		"a lone counter":       {numbers("x", func(i int) float64 { return float64(i) })},
		"a lone name like one": {slow("x", 1), slow("y_low", 2)},
	} {
		if got := reasons(surveyed(t, Roles{}, fields...)); len(got) > 0 {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestScalingsMatchTheirDefinitions(t *testing.T) {
	x := numbers("x", func(i int) float64 { return 1e6 + math.Sqrt(float64(i)) })
	mean, spread := stat.PopMeanStdDev(x.Numbers, nil)
	found := surveyed(t, Roles{}, x)
	for scaling, want := range map[Scaling][]float64{
		Standard: {mean, spread, 0},
		Robust:   {mean, spread, 0},
		Raw:      {0, 1, mean},
	} {
		c := found.Plan(scaling).Channels[0]
		oracle.Close(t, fmt.Sprint("scaling ", scaling), []float64{c.Centre, c.Scale, c.Blank}, want, 1e-9)
	}
	c := found.Plan(Unit).Channels[0]
	oracle.Close(t, "from 0 to 1", []float64{c.Centre, (x.Numbers[logRows-1] - c.Centre) / c.Scale}, []float64{1e6, logRows / (logRows + 1.0)}, 1e-9)
}

func TestAWildReadingIsTamed(t *testing.T) {
	x := numbers("x", func(i int) float64 { return float64(i % 11) })
	x.Numbers[50] = 1e9
	c := surveyed(t, Roles{}, x).Plan(Robust).Channels[0]
	x.Numbers[50] = 15 // half of the others' span beyond them
	mean, spread := stat.PopMeanStdDev(x.Numbers, nil)
	oracle.Close(t, "channel", []float64{c.Centre, c.Scale, c.Floor, c.Ceiling}, []float64{mean, spread, (-5 - mean) / spread, (15 - mean) / spread}, 1e-9)
}

func TestOnlyAnAngleGetsACircle(t *testing.T) {
	angle := numbers("x", func(i int) float64 { return float64(i * 10 % 360) })
	channels := surveyed(t, Roles{}, angle).Plan(Robust).Channels
	if len(channels) != 3 || channels[1].Period != 360 || channels[2].Phase != math.Pi/2 {
		t.Errorf("an angle has the channels %+v", channels)
	}
	toggle := numbers("x", func(i int) float64 { return float64(i / 7 % 2) })
	for _, x := range []table.Field{slow("x", 1), white("x", 2), toggle} {
		if channels := surveyed(t, Roles{}, x).Plan(Robust).Channels; len(channels) != 1 {
			t.Errorf("%v… is taken for an angle", x.Numbers[:3])
		}
	}
}

func TestACategoryHasAChannelForEachLevel(t *testing.T) {
	mode := table.Field{Name: "mode", Strings: slices.Repeat([]string{"on", "on", "off", "on"}, logRows/4)}
	plan := surveyed(t, Roles{}, mode).Plan(Standard)
	if !slices.Equal(plan.Inputs[0].Levels, []string{"off", "on"}) || plan.Channels[0].Blank != 0.25 || plan.Channels[1].Level != 1 {
		t.Errorf("got %+v", plan)
	}
}

func TestACycleIsFoundOnlyWhereThereIsOne(t *testing.T) {
	noise := series(1, 0.9)
	for period, within := range map[float64]float64{24: 0, 13.4: 0.02} {
		x := numbers("x", func(i int) float64 { return noise[i] + 3*math.Sin(2*math.Pi*float64(i)/period) })
		if got := surveyed(t, Roles{}, x).Cycle(parallel.NewTeam(t.Context(), 2)); !(math.Abs(got-period) <= within) {
			t.Errorf("the period is %g, want %g", got, period)
		}
	}
	if got := surveyed(t, Roles{}, slow("a", 1), white("b", 2)).Cycle(parallel.NewTeam(t.Context(), 2)); got != 0 {
		t.Errorf("noise has the period %g", got)
	}
}

func TestTheTimeStep(t *testing.T) {
	for name, test := range map[string]struct {
		minute func(i int) int
		want   float64
	}{
		"regular":      {func(i int) int { return 5 * i }, 5},
		"with outages": {func(i int) int { return 5*i + i/200*900 }, 5},
		"in pairs":     {func(i int) int { return i / 2 * 5 }, 5},
		// All but the longest hundredth of the gaps are 540 of a minute and 53 of 91.
		"in bursts": {func(i int) int { return i + i/10*90 }, (540 + 53*91) / 593.0},
	} {
		plan := surveyed(t, Roles{}, minutes(logRows, test.minute), slow("x", 1)).Plan(Standard)
		oracle.Close(t, name, []float64{plan.Step / float64(time.Minute)}, []float64{test.want}, 1e-12)
	}
}

func TestDependence(t *testing.T) {
	for name, test := range map[string]struct {
		roles          Roles
		input          table.Field
		labels         []float64
		inputs, anyway bool
	}{
		"white":       {Roles{}, white("x", 1), series(2, 0), false, false},
		"slow inputs": {Roles{}, slow("x", 1), series(2, 0), true, true},
		"slow labels": {Roles{}, white("x", 1), series(2, 0.3), false, true},
		"few labels":  {Roles{}, white("x", 1), []float64{1, 2, 3, 4, 5}, false, false},
		"overruled":   {Roles{Independent: true}, slow("x", 1), series(2, 0.9), false, false},
	} {
		d := surveyed(t, test.roles, test.input).Dependence
		if d.Inputs != test.inputs || d.Given(test.labels).Rows() != test.anyway {
			t.Errorf("%s: %+v, and given the labels %+v", name, d, d.Given(test.labels))
		}
	}
}

func TestWhenAnInputGoesStaleOrSticks(t *testing.T) {
	inputOf := func(fields ...table.Field) features.Input {
		return surveyed(t, Roles{}, fields...).Plan(Standard).Inputs[0]
	}
	if in := inputOf(slow("x", 1)); in.StaleAfter != in.CorrelationLength || in.StaleAfter < 10 || in.StuckAfter != leastStuck {
		t.Errorf("a slow input: %+v", in)
	}
	if in := inputOf(white("x", 1)); in.StaleAfter != 0 || in.StuckAfter != 0 {
		t.Errorf("among unrelated rows: %+v", in)
	}
	if in := inputOf(keeping(white("x", 1), every(2)), minutes(logRows, regular)); in.StaleAfter != 3 {
		t.Errorf("on every second row: %+v", in)
	}
	values := series(1, 0.9)
	for run, want := range map[int]int{6: 30, 25: 0} {
		if in := inputOf(numbers("x", func(i int) float64 { return values[i/run] })); in.StuckAfter != want {
			t.Errorf("with runs of %d: %+v", run, in)
		}
	}
}

func TestStraysAtEitherEndAreLeftOut(t *testing.T) {
	const year = 525_600
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(300, 500).Draw(t, "rows")
		early, late := rapid.IntRange(0, mostStrays).Draw(t, "early"), rapid.IntRange(0, mostStrays).Draw(t, "late")
		data := oracle.Must(table.New(minutes(count, func(i int) int {
			switch {
			case i < early:
				return i - year
			case i >= count-late:
				return i + year
			}
			return i
		})))
		var spacing Spacing
		cut := rapid.IntRange(1, count-1).Draw(t, "cut")
		spacing.Add(data.All().Slice(0, cut))
		spacing.Add(data.All().Slice(cut, count))
		kept, notes, err := spacing.WithoutStrays(data, nil)
		if err != nil || notes.Has(note.StrayRows) != (early+late > 0) {
			t.Fatalf("the notes are %v: %v", notes, err)
		}
		if got := oracle.Must(table.Collect(t.Context(), kept)).All().Time; !slices.Equal(got, data.All().Time[early:count-late]) {
			t.Fatalf("%d rows are kept", len(got))
		}
	})
}

func TestASurveyLeavesOutStraysButNoCampaign(t *testing.T) {
	for late, want := range map[int]int64{1: logRows - 1, 50: logRows} {
		times := minutes(logRows, func(i int) int { return i + i/(logRows-late)*1e6 })
		if got := surveyed(t, Roles{}, times, slow("x", 1)).Rows; got != want {
			t.Errorf("with %d far later, %d rows count, want %d", late, got, want)
		}
	}
}

func TestAnEarlierLogOutvotesOnlyAFewRows(t *testing.T) {
	earlier := &Earlier{End: float64(500 * time.Minute), Step: float64(time.Minute)}
	for _, test := range []struct {
		rows, from int
		refused    bool
	}{{2, 1e6, true}, {4, 1e6, false}, {2, 2000, false}} {
		data := oracle.Must(table.New(minutes(test.rows, func(i int) int { return test.from + i })))
		var spacing Spacing
		spacing.Add(data.All())
		if _, notes, err := spacing.WithoutStrays(data, earlier); (note.KindOf(err) == note.BadData) != test.refused || notes != nil {
			t.Errorf("%+v: %v, %v", test, notes, err)
		}
	}
}

func TestASensorInstalledLateIsNoLabValue(t *testing.T) {
	installed := func(i int) bool { return i >= logRows*2/3 }
	y := keeping(keeping(white("y", 3), every(10)), installed)
	if got := reasons(surveyed(t, Roles{}, slow("x", 1), keeping(white("new", 2), installed), y)); len(got) > 0 {
		t.Errorf("the reasons are %v", got)
	}
}
