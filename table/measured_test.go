package table_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// results spells out the column y, with ( and ) at the ends of a composite.
func results(t *testing.T, source table.Source) string {
	t.Helper()
	v := must(table.Collect(t.Context(), source)).All().Columns[must(source.Schema().Find("y"))]
	var cells []string
	for i := range v.Numbers {
		cell := strings.Replace(fmt.Sprint(v.Limit(i)), "NaN", "_", 1)
		for flag, form := range map[table.Qualifier]string{table.Below: "<%s", table.Above: ">%s", table.Opens: "(%s", table.Closes: "%s)"} {
			if v.Qualifier(i)&flag != 0 {
				cell = fmt.Sprintf(form, cell)
			}
		}
		cells = append(cells, cell)
	}
	return strings.Join(cells, " ")
}

func measuredOf(t *testing.T, source table.Source, options table.MeasuredOptions) table.Source {
	options.Targets = []string{"y"}
	return must(table.Measured(t.Context(), source, options))
}

func TestBoundsKeepTheirLimitsThroughASort(t *testing.T) {
	text := "time,y,y_filled\n"
	for i, row := range []string{"0.1,TRUE", "n.d.,false", "< LOD,", "<-2,", ">100,", "≤0.5,", "0.7,false"} {
		text += fmt.Sprintf("2025-01-20 %02d:00,%s\n", 9-i, row)
	}
	file := openText(t, text, table.Options{})
	for limit, want := range map[*float64]string{nil: "0.7 <0.5 >100 <-2 <-2 <-2 _", new(0.3): "0.7 <0.5 >100 <-2 <0.3 <0.3 _"} {
		if got := results(t, measuredOf(t, file, table.MeasuredOptions{DetectionLimit: limit})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyLabValuesCountAsCopiedDown(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var slow, held float64
	sample := func(isDue bool, v float64) float64 {
		if isDue {
			held = v
		}
		return held
	}
	for _, test := range []struct {
		name   string
		value  func(i int) float64
		copied bool
	}{
		{"on a schedule", func(i int) float64 { return sample(i%8 == 0, math.Round(2*random.NormFloat64())) }, true},
		{"at random", func(int) float64 { return sample(random.IntN(20) == 0, math.Round(100*random.NormFloat64())) }, true},
		{"between campaigns", func(i int) float64 { return sample(i%1000 < 50, random.NormFloat64()) }, true},
		{"on a schedule that pauses", func(i int) float64 { return sample(i%8 == 0 && i%1000 < 500, random.NormFloat64()) }, true},
		{"to the end", func(i int) float64 { return sample(i < 500, random.NormFloat64()) }, true},
		{"coarse", func(int) float64 { return math.Round(3 * slow) }, false},
		{"a ramp", func(i int) float64 { return float64(i / 20) }, false},
		{"at rest", func(int) float64 { return max(0, slow-0.3) }, false},
		{"a setting", func(int) float64 { return sample(random.IntN(20) == 0, float64(random.IntN(5))) }, false},
	} {
		y := make([]float64, 3000)
		for i := range y {
			slow = 0.995*slow + 0.1*random.NormFloat64()
			y[i] = test.value(i)
		}
		source := measuredOf(t, must(table.New(table.Field{Name: "y", Numbers: y})), table.MeasuredOptions{})
		blanks := strings.Count(results(t, source), "_")
		if table.NotesOf(source).Has(note.HeldLabels) != test.copied || (blanks > 0) != test.copied {
			t.Errorf("%s: %d copies", test.name, blanks)
		}
		if test.name == "on a schedule that pauses" && len(y)-blanks > len(y)/14 {
			t.Errorf("copies in a pause count as samples: %d are left", len(y)-blanks)
		}
		if test.name == "on a schedule" && len(y)-blanks != len(y)/8 {
			t.Errorf("samples that agree with the last are lost: %d are left", len(y)-blanks)
		}
	}
}

func TestCompositesCoverTheirSpans(t *testing.T) {
	log := "time,x\n"
	for i := range 8 {
		log += fmt.Sprintf("2025-01-%d %02d:00,%d\n", 20+i/2, i%2*12, i)
	}
	for _, test := range []struct {
		lab  string
		span time.Duration
		want string
	}{
		{"date,y\n2025-01-20,1\n2025-01-22,<2\n", 24 * time.Hour, "(_ 1) _ _ (_ <2) _ _"},
		{"date,y\n2025-01-20,1\n2025-01-23,2\n", 72 * time.Hour, "(_ _ _ _ _ 1) _ _"},
		{"End,Start,y\n2025-01-21 12:00,2025-01-20 00:00,1\n,2025-01-23 00:00,2\n", 0, "(_ _ 1) _ _ _ 2 _"},
		{"from,to,y\n2025-01-20,2025-01-21,1\n2025-01-22,2025-01-22,2\n", 0, "(_ _ _ 1) (_ 2) _ _"},
		{"StartDate,StartTime,EndDate,EndTime,y\n20.01.2025,12:00,21.01.2025,12:00,1\n21.01.2025,12:00,23.01.2025,00:00,2\n", 0, "_ (_ 1) (_ _ 2) _ _"},
		{"date,start time,end time,y\n2025-01-20,12:00,12:00,1\n2025-01-22,00:00,23:00,2\n", 0, "_ (_ 1) _ (_ 2) _ _"},
	} {
		options := table.LabelOptions{Columns: []string{"y"}, Span: test.span}
		joined, err := table.JoinLabels(t.Context(), openText(t, log, table.Options{}), saved(t, "lab.csv", test.lab), options)
		if err != nil {
			t.Errorf("%s: %v", test.lab, err)
		} else if got := results(t, joined); got != test.want {
			t.Errorf("%sgot %s, want %s", test.lab, got, test.want)
		}
	}
}

func TestASampleWithoutAGroupServesEverySeries(t *testing.T) {
	log := openText(t, "time,unit,x\n2025-01-20,A,1\n2025-01-20,B,2\n2025-01-21,A,3\n2025-01-21,B,4\n", table.Options{})
	joined := must(table.JoinLabels(t.Context(), log, saved(t, "lab.csv", "time,y\n2025-01-20,ND\n2025-01-21,>5\n"), table.LabelOptions{Columns: []string{"y"}, Group: "unit"}))
	if got := results(t, measuredOf(t, joined, table.MeasuredOptions{DetectionLimit: new(1.0)})); got != "<1 <1 >5 >5" {
		t.Error(got)
	}
	var out bytes.Buffer
	err := table.Annotate(t.Context(), joined, table.Destination{Writer: &out}, table.Annotation{KeepAll: true, Drop: []int{2}})
	if err != nil || !strings.HasSuffix(out.String(), "B,ND\n2025-01-21,A,>5\n2025-01-21,B,>5\n") {
		t.Error(out.String(), err)
	}
}

func TestASampleReplacesAnEarlierEstimate(t *testing.T) {
	log := openText(t, "time,y,y_filled\n2025-01-20,1,true\n2025-01-21,2,true\n", table.Options{})
	joined := must(table.JoinLabels(t.Context(), log, saved(t, "lab.csv", "time,y\n2025-01-21,5\n"), table.LabelOptions{Columns: []string{"y"}}))
	if got := results(t, measuredOf(t, joined, table.MeasuredOptions{})); got != "_ 5" {
		t.Error(got)
	}
}
