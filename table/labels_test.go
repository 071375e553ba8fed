package table_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mercer/mercer/table"
)

func TestJoinLabels(t *testing.T) {
	const (
		timed   = "time,a\n2024-03-04 00:00,1\n2024-03-04 01:00,2\n2024-03-04 02:00,3\n2024-03-04 08:00,4\n"
		untimed = "id,a\n11,1.5\n12,2\n13,3\n14,4\n"
	)
	for name, c := range map[string]struct {
		log, labels, want string
		options           table.LabelOptions
	}{
		"at or before":  {log: timed, labels: "taken,Y\n2024-03-04 00:59,5\n2024-03-04 02:00,6\n2024-03-04 05:00,7\n", want: "5 NaN 6 NaN"},
		"tolerance":     {timed, "taken,y\n2024-03-04 05:00,7\n", "NaN NaN 7 NaN", table.LabelOptions{Tolerance: 3 * time.Hour}},
		"delay":         {timed, "taken,y\n2024-03-04 02:10,7\n", "NaN 7 NaN NaN", table.LabelOptions{Delay: time.Hour}},
		"twice":         {log: timed, labels: "taken,y\n2024-03-04 00:10,5\n2024-03-04 00:20,8\n2024-03-04 00:10,5\n", want: "6.5 NaN NaN NaN"},
		"date order":    {log: timed, labels: "taken,y\n03/04/2024 01:10,5\n", want: "NaN 5 NaN NaN"},
		"local clock":   {log: strings.ReplaceAll(timed, ":00,", ":00+01:00,"), labels: "taken,y\n2024-03-04 01:10,5\n", want: "NaN 5 NaN NaN"},
		"two zones":     {log: strings.ReplaceAll(timed, ":00,", ":00+01:00,"), labels: "taken,y\n2024-03-04 01:10Z,5\n", want: "NaN NaN 5 NaN"},
		"row numbers":   {log: untimed, labels: "row,y\n4,5\n1,6\n9,7\n", want: "6 NaN NaN 5"},
		"shared column": {log: untimed, labels: "y,id\n5,12\n", want: "NaN 5 NaN NaN"},
		"line by line":  {log: untimed, labels: "y\n\n5.5\n\n", want: "NaN 5.5 NaN NaN"},
		"own values":    {log: "y,a\n1,1\n2,1\n,1\n", labels: "row,y\n2,5\n", want: "1 5 NaN"},
		"local, not GMT": {
			log: timed, labels: "date_gmt,time_gmt,date_local,time_local,y\n2024-03-04,00:10,2024-03-04,02:10,5\n", want: "NaN NaN 5 NaN",
		},
		"GMT beside a zone": {
			log: strings.ReplaceAll(timed, ":00,", ":00+01:00,"), labels: "Date GMT,Time GMT,y\n2024-03-04,00:10,5\n", want: "NaN 5 NaN NaN",
		},
		"not the analysis": {log: timed, labels: "AnalysisTime,when,y\n2024-03-04 08:00,2024-03-04 01:00,5\n", want: "NaN 5 NaN NaN"},
		"a serial date":    {log: timed, labels: "date_analysed,date_sampled,time_sampled,y\n2024-03-05,45355,01:00,5\n", want: "NaN 5 NaN NaN"},
		"when sampled":     {log: timed, labels: "time,collected,y\n2024-03-04 08:00,2024-03-04 01:00,5\n", want: "NaN 5 NaN NaN"},
		"a date twice":     {log: timed, labels: "a,b,y\n2024-03-04,2024-03-04 01:00,5\n", want: "NaN 5 NaN NaN"},
		"named time":       {timed, "p,q,y\n2024-03-04 08:00,2024-03-04 01:00,5\n", "NaN NaN NaN 5", table.LabelOptions{LabelTime: []string{"p"}}},
		"a model's time": {
			timed, "p,q,y\n2024-03-04 08:00,2024-03-04 01:00,5\n", "NaN NaN NaN 5",
			table.LabelOptions{Like: &table.Schema{Sampling: table.Sampling{Time: "p", Sheet: "Results", Pivot: "tag,value"}}},
		},
		"a date alone":   {log: timed, labels: "date,y\n2024-03-04,5\n", want: "NaN NaN NaN 5"},
		"a date's hour":  {timed, "date,y\n2024-03-04,5\n", "NaN 5 NaN NaN", table.LabelOptions{Delay: -time.Hour}},
		"a slower start": {log: longLog("time,a", "0 1", "900 1", "1800 1", "2700 1", "2701 1", "2702 1", "2703 1", "2704 1"), labels: longLog("time,y", "2000 5"), want: "NaN NaN 5 NaN NaN NaN NaN NaN"},
		"depths":         {log: "DEPT,sample\n10.5,1\n11,2\n11.5,3\n", labels: "sample,Core depth,y\n1,11.4,5\n2,13,6\n", want: "NaN NaN 5"},
		"named rows":     {untimed, "n,y\n2,5\n", "NaN 5 NaN NaN", table.LabelOptions{LabelTime: []string{"n"}}},
		"long": {
			log: timed, labels: longLog("time,Param,Value,Status", "0 pH 7 ok", "0 Y 5 ok", "3600 Y 9 rejected", "7200 Y <2 ok"), want: "5 NaN 1 NaN",
		},
		"long, mostly words": {log: timed, labels: longLog("time,test,result", "0 odour pass", "0 y 5", "0 colour clear"), want: "5 NaN NaN NaN"},
		"groups": {
			"time,unit\n2024-03-04,A\n2024-03-04,B\n2024-03-05,A\n2024-03-05,B\n", "time,unit,y\n2024-03-04 10:00,A,5\n2024-03-05 10:00,B,6\n",
			"5 NaN NaN 6", table.LabelOptions{Group: "unit"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Columns = []string{"y"}
			joined := must(table.JoinLabels(t.Context(), openText(t, c.log, table.Options{}), saved(t, "lab.csv", c.labels), c.options))
			y := must(table.Collect(t.Context(), joined)).All().Columns[must(joined.Schema().Find("y"))]
			equal(t, fmt.Sprint(y.Numbers), "["+c.want+"]")
		})
	}
}

func TestAJoinNeedsEvidence(t *testing.T) {
	timed := longLog("time,a", minutely("", 0, "1", "2", "3")...)
	for want, c := range map[string]struct{ log, labels, target string }{
		"taken with LabelTime":    {timed, "a,b,y\n2024-03-04 00:02,2024-03-04 00:01,5\n", "y"},
		`and "Sample date"`:       {timed, "Analysed,Sample date,y\n2024-03-04 00:02,Monday,5\n", "y"},
		"nothing shows which row": {"a\n1.5\n2.5\n3.5\n", "sample,y\n1,5\n2,6\n", "y"},
		`both "id" and "lot"`:     {"id,lot\n1,1\n2,2\n3,3\n", "id,lot,y\n1,2,5\n", "y"},
		`for each "Param"`:        {timed, longLog("time,Param,Value,Depth", "0 pH 7 1.5", "60 Na 50 1.5", "120 pH 7.2 1.5"), "Value"},
		`for each "place"`:        {timed, longLog("time,place,y", "0 in 70", "0 out 5", "60 in 72", "60 out 6"), "y"},
		`for each "Units"`:        {timed, longLog("time,Units,y", "0 ppm 1", "60 ppb 1100", "120 ppm 1.2"), "y"},
	} {
		_, err := table.JoinLabels(t.Context(), openText(t, c.log, table.Options{}), saved(t, "lab.csv", c.labels), table.LabelOptions{Columns: []string{c.target}})
		failsWith(t, err, want)
	}
}

func TestASampleFindsItsSeriesWithoutAGroup(t *testing.T) {
	values := strings.Fields("1 2 3 4 5 6 7 8 9 10")
	log := openText(t, longLog("time,unit,a", slices.Concat(minutely("A", 0, values...), minutely("B", 0, values...))...), table.Options{})
	joined := must(table.JoinLabels(t.Context(), log, saved(t, "lab.csv", longLog("time,unit,y", "0 A 5", "60 B 6")), table.LabelOptions{Columns: []string{"y"}}))
	equal(t, fmt.Sprint(must(table.Collect(t.Context(), joined)).All().Columns[3].Numbers[:4]), "[5 NaN NaN 6]")
}

func TestJoinReportsAndWrites(t *testing.T) {
	log, options := openText(t, "time;a\n2024-03-05;1,5\n2024-03-04;2\n", table.Options{}), table.LabelOptions{Columns: []string{"y"}}
	labels := saved(t, "lab.csv", "time,y\n2024-03-01,1\n2024-03-05,2.25\n2024-03-05,2.25\n")
	joined := must(table.JoinLabels(t.Context(), log, labels, options))
	equal(t, joined.Unmatched.All().Len, 1)
	for _, note := range []string{"joined 1 sample from", "1 sample sent again"} {
		equal(t, strings.Contains(strings.Join(joined.Notes, "\n"), note), true)
	}
	equal(t, written(t, joined, filling(joined)), "time;a;y;filled\n2024-03-05;1,5;2,25;false\n2024-03-04;2;0,5;true\n")
	failsWith(t, table.Annotate(t.Context(), joined, table.Destination{Path: labels}, filling(joined)), "also an input")
	_, err := table.JoinLabels(t.Context(), log, saved(t, "lab.csv", "time,y\n2023-03-01,1\n"), options)
	failsWith(t, err, "the log runs from 2024-03-04")
}

func TestJoinAgreesWithASearchOfAllRows(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		minutes := rapid.SliceOfN(rapid.Int64Range(0, 59), 1, 12).Draw(r, "rows")
		sample, tolerance := rapid.Int64Range(0, 59).Draw(r, "sample"), rapid.Int64Range(1, 9).Draw(r, "tolerance")
		slices.Sort(minutes)
		times, want := make([]int64, len(minutes)), -1
		for i, minute := range minutes {
			if times[i] = minute * 60e9; minute <= sample && sample-minute <= tolerance {
				want = i
			}
		}
		joined := must(table.JoinLabels(t.Context(), must(table.New(table.Field{Name: "t", Times: times})), "-", table.LabelOptions{
			Columns: []string{"y"}, Tolerance: time.Duration(tolerance) * time.Minute, AllowNone: true,
			Read: table.Options{Stdin: strings.NewReader(fmt.Sprintf("t,y\n1970-01-01 00:%02d,1\n", sample))},
		}))
		y := must(table.Collect(t.Context(), joined)).All().Columns[1].Numbers
		if got := slices.IndexFunc(y, func(x float64) bool { return !math.IsNaN(x) }); got != want {
			r.Fatalf("the label is on row %d, not %d", got, want)
		}
	})
}
