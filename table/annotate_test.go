package table_test

import (
	"cmp"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/mercer/mercer/table"
)

func TestFillKeepsEveryOtherCell(t *testing.T) {
	for input, want := range map[string]string{
		"\ufeff\"a\";y;b\r\n007;;\"x;y\"\r\n1,50;2,0;NA\r\n":     "\ufeff\"a\";y;b;filled\r\n007;0,5;\"x;y\";true\r\n1,50;2,0;NA;false\r\n",
		"a,y\n-999,-999\n-999,1\n1,-999\n":                       "a,y,filled\n-999,0.5,true\n-999,1,false\n1,1.5,true\n",
		"  a   y   b\n1.0       2\n2.0   3\n":                    "a y b filled\n1.0 0.5 2 true\n2.0 3 NA false\n",
		"y,filled\n,1\n2,1\n":                                    "y,filled,filled_2\n0.5,1,true\n2,1,false\n",
		"Pump 7\n# by  hand\na;y\n[m];[kg]\n# note\n1,5;\n2;3\n": "Pump 7\n# by  hand\na;y;filled\n[m];[kg];\n# note\n1,5;0,5;true\n2;3;false\n",
		"Log of  pump seven\na y\nm kg\n1 NA\n2 3\n":             "Log of  pump seven\na y filled\nm kg -\n1 0.5 true\n2 3 false\n",
		"\u00a0\u00a0a\u00a0\u00a0\u00a0y\n1.0  NA\n2.0   3\n":   "a y filled\n1.0 0.5 true\n2.0 3 false\n",
		"a\u00a0b y\n1\u00a0000 NA\n2 3\n":                       "a\u00a0b y filled\n1\u00a0000 0.5 true\n2 3 false\n",
		"a,y\n":                                                  "a,y,filled\n",
		"time,y\n2024-01-03,\n2024-01-01,\n?,5\n2024-01-02,\n2024-01-04,1\nTotal,6\n": "time,y,filled\n2024-01-03,2.5,true\n2024-01-01,0.5,true\n" +
			"?,5,\n2024-01-02,1.5,true\n2024-01-04,1,false\nTotal,6,\n",
	} {
		f := openText(t, input, table.Options{})
		equal(t, written(t, f, filling(f)), want)
	}
}

func TestChosenColumnsAreWrittenAsPlainCSV(t *testing.T) {
	f := openText(t, "Zeit;a;unit\n14.03.2024 01:00;1,5;A,1\n13.03.2024 01:00;2,5;B\n", table.Options{})
	got := written(t, f, table.Annotation{
		Keep: []int{0, 2}, Add: []table.Column{{Name: "p", Type: table.Number}, {Name: "s", Type: table.Category}},
		Compute: func(b *table.Batch) ([]table.Cells, error) {
			return []table.Cells{{Numbers: b.Columns[1].Numbers}, {Strings: []string{"ok", "=1+1"}}}, nil
		},
	})
	equal(t, got, "Zeit,unit,p,s\n14.03.2024 01:00,\"A,1\",1.5,'=1+1\n13.03.2024 01:00,B,2.5,ok\n")
}

var extensions = []string{".csv", ".tsv", ".csv.gz", ".txt.zst", ".jsonl", ".json", ".jsonl.gz", ".xlsx", ".parquet", ".parquet.gz", ".npy"}

func TestEveryFormatReadsBack(t *testing.T) {
	const want = "time: 03-13T23:00 03-14T00:00 03-14T01:00; it's °C: 1.5 NaN 3; mode: a,\"b\"||größe; y: 0.5 7 1.5; filled: true|false|true"
	for _, extension := range extensions {
		t.Run(extension, func(t *testing.T) {
			f := openText(t, "Date,Time,it's °C,mode,y\n13/03/2024,23:00,1.5,\"a,\"\"b\"\"\",\n14/03/2024,00:00,Bad,,7\n14/03/2024,01:00,3,größe,\n", table.Options{})
			for _, a := range []table.Annotation{filling(f), {KeepAll: true}} {
				path := filepath.Join(t.TempDir(), "out"+extension)
				if err := table.Annotate(t.Context(), f, table.Destination{Path: path}, a); err != nil {
					t.Fatal(err)
				}
				f = openPaths(t, table.Options{}, path)
				equal(t, dump(t, f), want)
			}
		})
	}
}

func TestNumbersReadBackExactly(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		x := rapid.SliceOfN(rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64), 1, 30).Draw(r, "x")
		path := filepath.Join(folder, "out"+rapid.SampledFrom(extensions).Draw(r, "extension"))
		whole := must(table.New(table.Field{Name: "x", Numbers: x}, table.Field{Name: "z", Numbers: x}))
		if err := table.Annotate(t.Context(), whole, table.Destination{Path: path}, table.Annotation{KeepAll: true}); err != nil {
			r.Fatal(err)
		}
		f := must(table.Open(t.Context(), []string{path}, table.Options{Missing: []string{"none"}}))
		defer f.Close()
		if got := must(table.Collect(t.Context(), f)).All().Columns[0].Numbers; !slices.Equal(got, x) {
			r.Fatalf("read back %v", got)
		}
	})
}

func TestFormulasStayText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.xlsx")
	f := openText(t, "a,b\n-1,=SUM(A:A)\n2,@x\n", table.Options{})
	if err := table.Annotate(t.Context(), f, table.Destination{Path: path}, table.Annotation{KeepAll: true}); err != nil {
		t.Fatal(err)
	}
	book := must(excelize.OpenFile(path))
	defer book.Close()
	equal(t, must(book.GetCellFormula("Sheet1", "B2")), "")
	equal(t, must(book.GetCellValue("Sheet1", "B2")), "=SUM(A:A)")
	equal(t, written(t, openPaths(t, table.Options{}, path), table.Annotation{KeepAll: true}), "a,b\n-1,'=SUM(A:A)\n2,'@x\n")
}

func TestNothingIsLost(t *testing.T) {
	input := saved(t, "log.csv", plainLog)
	f := openPaths(t, table.Options{}, input)
	failsWith(t, table.Annotate(t.Context(), f, table.Destination{Path: input}, filling(f)), "also an input")
	broken := table.Annotation{KeepAll: true, Compute: func(*table.Batch) ([]table.Cells, error) { return nil, errors.New("no luck") }}
	for _, extension := range extensions {
		failsWith(t, table.Annotate(t.Context(), f, table.Destination{Path: strings.TrimSuffix(input, "g.csv") + extension}, broken), "no luck")
	}
	equal(t, len(must(os.ReadDir(filepath.Dir(input)))), 1)
	equal(t, string(must(os.ReadFile(input))), plainLog)
}

func TestAppendingGoesOnAfterTheLastWholeLine(t *testing.T) {
	const header, rows = "time,flow\n", "2024-03-01 10:00,1\n2024-03-01 11:00,2\n"
	const earlier = "2024-03-01 09:00,0\n"
	log := openText(t, header+rows, table.Options{})
	for _, test := range []struct{ name, before, want string }{
		{"empty.csv", "", header + rows},
		{"whole.csv", header + earlier, header + earlier + rows},
		{"half a row.csv", header + earlier + "20", header + earlier + rows},
		{"half a header.csv", header[:6], header + rows},
		{"tabs.tsv", "", strings.ReplaceAll(header+rows, ",", "\t")},
		{"other columns.csv", "time,flow,heat\n1,2,3", ""},
		{"packed.csv.gz", "", ""},
	} {
		path := saved(t, test.name, test.before)
		err := table.Annotate(t.Context(), log, table.Destination{Path: path, Append: true}, table.Annotation{Keep: []int{0, 1}})
		if got := string(must(os.ReadFile(path))); got != cmp.Or(test.want, test.before) || (err != nil) != (test.want == "") {
			t.Errorf("%s holds %q (%v)", test.name, got, err)
		}
	}
}
