package live_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

func inputAt(minute int) float64 { return math.Sin(float64(minute) / 3) }

// logOf has a row a minute, and on every fourth one a label that is the input squared.
func logOf(lo, hi int) *table.Table {
	times, x, y := table.Field{Name: "time"}, table.Field{Name: "x"}, table.Field{Name: "y"}
	for minute := lo; minute < hi; minute++ {
		label := math.NaN()
		if minute%4 == 0 {
			label = inputAt(minute) * inputAt(minute)
		}
		times.Times = append(times.Times, int64(minute)*int64(time.Minute))
		x.Numbers = append(x.Numbers, inputAt(minute))
		y.Numbers = append(y.Numbers, label)
	}
	return oracle.Must(table.New(times, x, y))
}

func fitted(t *testing.T) *mercer.Model {
	options := mercer.Options{Lengthscales: []float64{1}, Lambdas: []float64{1e-3}, Raw: true, Exclude: []string{"x>0.99"}}
	return oracle.Must(mercer.Fit(t.Context(), logOf(0, 100), options))
}

func sheetOf(at time.Duration, value float64) *table.Table {
	return oracle.Must(table.New(table.Field{Name: "time", Times: []int64{int64(at)}}, table.Field{Name: "y", Numbers: []float64{value}}))
}

func TestALabValueGetsTheFeaturesOfItsRow(t *testing.T) {
	const value = 0.125
	updated := oracle.Must(fitted(t).Update(t.Context(), sheetOf(41*time.Minute+50*time.Second, value), mercer.UpdateOptions{}))
	e := (*model.Model)(updated).Content().Ensembles[0]
	i := slices.Index(e.Store.Set().Y.Row(0), e.Targets[0].Standard(value))
	if i < 0 {
		t.Fatal("the model lacks the label")
	}
	oracle.Close(t, "time, series, age and input", e.Store.Set().X.Row(i), []float64{41, 0, 41, inputAt(41)}, 1e-12)
}

func TestALabValueWithoutAUsableRowIsNeverTakenSilently(t *testing.T) {
	for name, at := range map[string]time.Duration{"too early": -time.Minute, "too late": 150 * time.Minute, "excluded": 5 * time.Minute} {
		sheet := sheetOf(at, 0.5)
		if _, err := fitted(t).Update(t.Context(), sheet, mercer.UpdateOptions{}); note.KindOf(err) != note.BadData {
			t.Errorf("%s, by itself: %v", name, err)
		}
		stated := oracle.Must(fitted(t).Update(t.Context(), logOf(100, 110), mercer.UpdateOptions{Late: sheet})).Summary()
		if !stated.Notes.Has(note.LostLabels) {
			t.Errorf("%s, beside new rows: %q", name, stated.Warnings)
		}
	}
}

func TestRowsThatAModelHasCountOnce(t *testing.T) {
	overlapping := oracle.Must(fitted(t).Update(t.Context(), logOf(50, 140), mercer.UpdateOptions{})).Summary()
	following := oracle.Must(fitted(t).Update(t.Context(), logOf(100, 140), mercer.UpdateOptions{})).Summary()
	if overlapping.Rows != 140 || overlapping.Targets[0].Labelled != following.Targets[0].Labelled || !overlapping.Notes.Has(note.SeenRows) {
		t.Errorf("got %v, want %v", overlapping, following)
	}
}

func TestALabValueNeedsEnoughHistoryInTheTail(t *testing.T) {
	c := (*model.Model)(fitted(t)).Content()
	c.Ensembles[0].Members[0].Reach = 10
	const first = 50
	c.Tail.Stamps = c.Tail.Stamps[first:]
	c.Tail.Inputs = c.Tail.Inputs.Slice(first, c.Tail.Inputs.Count)
	c.Tail.Cut = true
	for minute, taken := range map[time.Duration]bool{first + 19: false, first + 20: true} {
		_, err := (*mercer.Model)(model.New(c)).Update(t.Context(), sheetOf(minute*time.Minute, 0.5), mercer.UpdateOptions{})
		if (err == nil) != taken {
			t.Errorf("at minute %d: %v", minute, err)
		}
	}
}
