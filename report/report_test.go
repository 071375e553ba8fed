package report_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/diagnose"
	"github.com/mercer/mercer/lab"
	"github.com/mercer/mercer/report"
	"github.com/mercer/mercer/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fitPage(t *testing.T, data table.Source, options mercer.Options, about report.Options) string {
	t.Helper()
	var page bytes.Buffer
	if err := report.Fit(t.Context(), &page, must(mercer.Fit(t.Context(), data, options)), data, mercer.RunOptions{}, about); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func plant(t *testing.T) table.Source {
	file := must(table.Open(t.Context(), []string{"../examples/plant.csv"}, table.Options{}))
	t.Cleanup(func() { file.Close() })
	return file
}

func diagnosisPage(t *testing.T, data table.Source, options mercer.Options) string {
	var page bytes.Buffer
	if err := report.Diagnosis(&page, must(diagnose.Run(t.Context(), data, options)), report.Options{}); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func ratesPage(t *testing.T) string {
	experiment, page := lab.Theorems()[0], new(bytes.Buffer)
	experiment.Labels, experiment.Replicates = []int{32, 64, 128}, 4
	if err := report.Rates(page, []*lab.Result{must(experiment.Run(t.Context(), 1))}, report.Options{}); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// generated returns a table of the inputs x and w and a target y, which label gives.
func generated(rows int, label func(i int, x, noise float64) float64, more ...table.Field) table.Source {
	random, fields := rand.New(rand.NewPCG(1, 2)), []table.Field{{Name: "x"}, {Name: "w"}, {Name: "y"}}
	for i := range rows {
		x := random.Float64()
		for j, value := range []float64{x, random.Float64(), label(i, x, random.NormFloat64())} {
			fields[j].Numbers = append(fields[j].Numbers, value)
		}
	}
	return must(table.New(append(fields, more...)...))
}

// oddPages are the reports on degenerate fits, by what each must say.
func oddPages(t *testing.T) map[string]string {
	page := func(rows int, options mercer.Options, label func(i int, x, noise float64) float64) string {
		return fitPage(t, generated(rows, label), options, report.Options{})
	}
	return map[string]string{
		">Strong<":                      page(200, mercer.Options{}, func(_ int, x, noise float64) float64 { return 1e12 + math.Sin(5*x) + 0.05*noise }),
		"No better than the mean":       page(200, mercer.Options{Independent: true}, func(_ int, _, noise float64) float64 { return 1e-9 * noise }),
		"guessing the mean does better": page(200, mercer.Options{Lengthscales: []float64{0.3}, Lambdas: []float64{1e-9}}, func(_ int, _, noise float64) float64 { return noise }),
		"nothing to learn":              page(50, mercer.Options{}, func(int, float64, float64) float64 { return 7 }),
		"its error is unknown":          page(50, mercer.Options{NoValidate: true}, func(_ int, x, _ float64) float64 { return x }),
		"rests on 2 labels":             page(2, mercer.Options{}, func(_ int, x, _ float64) float64 { return x }),
		"all but reproduced by x":       page(100, mercer.Options{}, func(_ int, x, _ float64) float64 { return 2 * x }),
	}
}

func TestVerdicts(t *testing.T) {
	for want, page := range oddPages(t) {
		_, body, _ := strings.Cut(page, "<body>")
		text, _, _ := strings.Cut(body, "<script")
		if !strings.Contains(text, want) || strings.Contains(text, "NaN") || strings.Contains(text, "%!") {
			t.Errorf("the page lacks %q, or is garbled:\n%s", want, text)
		}
	}
}

func TestTheLargestPageIsUnderTwoMegabytes(t *testing.T) {
	const rows = 36000
	long := strings.Repeat("<&", 400)
	for _, targets := range []int{1, 8} {
		random, group := rand.New(rand.NewPCG(3, 4)), table.Field{Name: "unit"}
		column := func(name string) table.Field {
			f := table.Field{Name: name, Numbers: make([]float64, rows)}
			for i := range f.Numbers {
				f.Numbers[i] = random.NormFloat64()
			}
			return f
		}
		var units []string
		for k := range 1200 {
			units = append(units, fmt.Sprint(k, long))
		}
		for i := range rows {
			group.Strings = append(group.Strings, units[i/30])
		}
		options := mercer.Options{Group: "unit", Lambdas: []float64{0.01}, Lengthscales: []float64{1}, Solver: mercer.Nystrom, Centres: 8, Notes: units}
		fields := []table.Field{group, column("x" + long), column("w" + long)}
		for k := range targets {
			fields, options.Targets = append(fields, column(units[k])), append(options.Targets, units[k])
		}
		page := fitPage(t, must(table.New(fields...)), options, report.Options{Source: long, Command: strings.Repeat(long, 100)})
		if !strings.Contains(page, "of the 1,200 series can be picked") {
			t.Error("the picker stops in silence")
		}
		if t.Logf("%d targets: %d bytes", targets, len(page)); len(page) >= 2e6 {
			t.Error("that is too many")
		}
	}
}

func TestABacktestsReportNamesTheLogsZones(t *testing.T) {
	log := troubledLog(t)
	model := must(mercer.Fit(t.Context(), log, mercer.Options{Group: "unit", Method: mercer.Ridge}))
	result, _, err := model.Track(t.Context(), log, table.Destination{Writer: io.Discard}, mercer.TrackOptions{})
	var page strings.Builder
	if err := report.Track(&page, model, must(result, err), report.Options{}); err != nil {
		t.Fatal(err)
	}
	change := time.Date(2024, 3, 31, 1, 0, 0, 0, time.UTC)
	if want := fmt.Sprintf(`"offset":3600},{"from":%d,"offset":7200}]`, change.Unix()); !strings.Contains(page.String(), want) {
		t.Errorf("the page lacks %s; the zones are %v", want, result.Zones)
	}
}

func TestReportsAreRepeatable(t *testing.T) {
	pages := map[string]bool{}
	for threads := range 2 {
		options := mercer.Options{Targets: []string{"purity"}, Method: mercer.Ridge, Resources: mercer.Resources{Threads: 1 + threads}}
		pages[fitPage(t, plant(t), options, report.Options{})] = true
	}
	if len(pages) != 1 {
		t.Error("two runs gave different pages")
	}
}
