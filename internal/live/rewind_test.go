package live_test

import (
	"io"
	"math"
	"strconv"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

func TestABacktestRewindsOnlyIfEnoughLabelsAreLeft(t *testing.T) {
	const series, length = 40, 6
	for name, c := range map[string]struct {
		labelled func(series, row int) bool
		rewinds  bool
	}{
		"all at one time":    {func(_, row int) bool { return row == length-1 }, false},
		"hardly any earlier": {func(series, row int) bool { return row == length-1 || series < 3 && row == 0 }, false},
		"at all times":       {func(_, _ int) bool { return true }, true}, // the middle one of the log starts its series
	} {
		batch, x, y := table.Field{Name: "batch"}, table.Field{Name: "x"}, table.Field{Name: "y"}
		for i := range series * length {
			label := math.NaN()
			if c.labelled(i/length, i%length) {
				label = inputAt(i) * inputAt(i)
			}
			batch.Strings = append(batch.Strings, "b"+strconv.Itoa(i/length))
			x.Numbers = append(x.Numbers, inputAt(i))
			y.Numbers = append(y.Numbers, label)
		}
		log := oracle.Must(table.New(batch, x, y))
		m := oracle.Must(mercer.Fit(t.Context(), log, mercer.Options{Group: "batch", Lengthscales: []float64{1}, Lambdas: []float64{1e-3}, Raw: true}))
		result, _, err := m.Track(t.Context(), log, table.Destination{Writer: io.Discard}, mercer.TrackOptions{})
		if err != nil || result.Notes.Has(note.Rewound) != c.rewinds {
			t.Errorf("%s: the backtest gave %v, %v", name, result, err)
		}
	}
}
