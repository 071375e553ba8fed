package mercer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

func quickRidge() mercer.Options {
	return mercer.Options{Lengthscales: []float64{2}, Lambdas: []float64{1e-3}}
}

// joinedFiles returns a log, written newest first and with a constant column, joined to its labels.
func joinedFiles(t *testing.T) table.Source {
	t.Helper()
	var log, lab strings.Builder
	log.WriteString("time,a,same\n")
	lab.WriteString("time,y\n")
	for minute := range 60 {
		fmt.Fprintf(&log, "2025-03-13 10:%02d:00,%d.5,1\n", 59-minute, minute*7%11)
		fmt.Fprintf(&lab, "2025-03-13 10:%02d:00,%d.5\n", minute, minute%5)
	}
	logPath, labPath := filepath.Join(t.TempDir(), "log.csv"), filepath.Join(t.TempDir(), "lab.csv")
	for path, text := range map[string]string{logPath: log.String(), labPath: lab.String()} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file := oracle.Must(table.Open(t.Context(), []string{logPath}, table.Options{}))
	t.Cleanup(func() { file.Close() })
	return oracle.Must(table.JoinLabels(t.Context(), file, labPath, table.LabelOptions{Columns: []string{"y"}}))
}

func TestAFitKeepsTheNotesOfItsFiles(t *testing.T) {
	stated := oracle.Must(mercer.Fit(t.Context(), joinedFiles(t), quickRidge())).Summary()
	for _, kind := range []note.Kind{note.RowsSorted, note.SamplesJoined} {
		if !stated.Notes.Has(kind) {
			t.Errorf("no note is of the kind %s: %q", kind, stated.Warnings)
		}
	}
}

func TestNotesKeepTheirKindsAndFieldsThroughASave(t *testing.T) {
	options := quickRidge()
	options.Notes = []string{"A caller's own {braces}."}
	options.Exclude = []string{"a>10"}
	fitted := oracle.Must(mercer.Fit(t.Context(), joinedFiles(t), options))
	got := oracle.Must(mercer.Unmarshal(oracle.Must(fitted.MarshalBinary()))).Summary()
	if want := fitted.Summary(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	fields := map[note.Kind]map[string]any{}
	for _, n := range got.Notes {
		fields[n.Kind] = n.Fields
	}
	if fields[note.ExcludedRows]["count"] != 6.0 || fields[note.Remark]["text"] != options.Notes[0] {
		t.Errorf("the fields are %v", fields)
	}
	if len(got.Ignored) != 1 || got.Ignored[0].Note.Kind != note.Constant {
		t.Errorf("the ignored columns are %+v", got.Ignored)
	}
}

func TestAWeightColumnOfWordsIsAnError(t *testing.T) {
	l := simulatedLog(1, 80, 1, 0).with("w", func(i int) float64 { return float64(1 + i%3) })
	options := quickRidge()
	options.Weight = "w"
	fitted := l.cut(0, 60).fit(t, options)
	words := l.withField(table.Field{Name: "w", Strings: strings.Fields(strings.Repeat("light heavy ", 40))})
	for what, data := range map[string]table.Source{"new rows": words.cut(60, 80).source(), "old rows": words.cut(0, 60).source()} {
		_, updating := fitted.Update(t.Context(), data, mercer.UpdateOptions{})
		_, summing := fitted.Summarize(t.Context(), data, mercer.SummarizeOptions{})
		for _, err := range []error{updating, summing} {
			if note.KindOf(err) != note.BadData || !strings.Contains(err.Error(), `"w"`) {
				t.Errorf("%s gave %v", what, err)
			}
		}
	}
}
