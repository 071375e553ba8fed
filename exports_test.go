package mercer_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// savedLines writes a file of so many lines below a header.
func savedLines(t *testing.T, header string, count int, line func(i int, at string) string) string {
	t.Helper()
	var text strings.Builder
	text.WriteString(header + "\n")
	for i := range count {
		text.WriteString(line(i, time.Date(2024, 3, 4, 0, 10*i, 0, 0, time.UTC).Format(time.DateTime)))
	}
	path := filepath.Join(t.TempDir(), "table.csv")
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func opened(t *testing.T, path string, options table.Options) *table.File {
	t.Helper()
	file := oracle.Must(table.Open(t.Context(), []string{path}, options))
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func wave(i int) float64 { return math.Sin(float64(i)/7) + math.Sin(float64(i*i))/4 }

var fitY = mercer.Options{Targets: []string{"y"}}

func TestASavedModelPivotsLaterTablesAsItsOwn(t *testing.T) {
	path := savedLines(t, "tag,time,value", 200, func(i int, at string) string {
		lines := fmt.Sprintf("a,%s,%g\nb,%s7,%g\n", at, wave(i), at[:len(at)-1], wave(3*i))
		if i%4 == 0 {
			lines += fmt.Sprintf("y,%s,%g\n", at, 2*wave(i))
		}
		return lines
	})
	log := opened(t, path, table.Options{Targets: fitY.Targets})
	model := oracle.Must(mercer.Unmarshal(oracle.Must(oracle.Must(mercer.Fit(t.Context(), log, fitY)).MarshalBinary())))
	var outputs [2]strings.Builder
	for k, data := range []table.Source{log, opened(t, path, table.Options{Like: model.Like(false)})} {
		oracle.Must(model.Write(t.Context(), data, table.Destination{Writer: &outputs[k]}, mercer.RunOptions{}))
	}
	if got, want := outputs[1].String(), outputs[0].String(); got != want || strings.Count(want, "\n") != 201 {
		t.Errorf("got\n%.300s\nwant\n%.300s", got, want)
	}
}

func TestASensorStaysAnInputToLabelsOfItsName(t *testing.T) {
	log := savedLines(t, "time,y", 200, func(i int, at string) string { return fmt.Sprintf("%s,%g\n", at, wave(i)) })
	lab := savedLines(t, "time,y", 50, func(i int, at string) string { return fmt.Sprintf("%s,%g\n", at, 5+2*wave(i)) })
	joined := oracle.Must(table.JoinLabels(t.Context(), opened(t, log, table.Options{}), lab, table.LabelOptions{Columns: fitY.Targets}))
	model := oracle.Must(mercer.Fit(t.Context(), joined, fitY))
	if s := model.Summary(); !slices.Equal(s.Features, []string{"y"}) || s.Targets[0].Name != "y_lab" || s.Targets[0].Labelled != 50 {
		t.Errorf("the summary is %v", s)
	}
	again := oracle.Must(table.JoinLabels(t.Context(), opened(t, log, table.Options{Like: model.Like(true)}), lab, model.LabelOptions()))
	if scores := oracle.Must(model.Score(t.Context(), again, mercer.RunOptions{})); scores.Targets[0].RMSE > 0.1 {
		t.Errorf("the scores are %v", scores)
	}
}

func TestSeriesWithTheSameTimesAreFound(t *testing.T) {
	log := opened(t, savedLines(t, "batch,time,a,y", 40, func(i int, at string) (lines string) {
		for batch := range 3 {
			lines += fmt.Sprintf("%d,%s,%g,%g\n", batch, at, wave(i+50*batch), 2*wave(i+50*batch))
		}
		return lines
	}), table.Options{})
	given := fitY
	given.Group = "batch"
	want := oracle.Must(mercer.Fit(t.Context(), log, given)).Summary()
	if got := oracle.Must(mercer.Fit(t.Context(), log, fitY)).Summary(); !reflect.DeepEqual(got.Targets, want.Targets) || !got.Notes.Has(note.GroupFound) {
		t.Errorf("got %v, want %v", got, want)
	}
}
