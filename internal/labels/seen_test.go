package labels

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/table"
)

func rawRow(series int, time, input float64) *features.Raw {
	return &features.Raw{Stamp: features.Stamp{Place: features.Place{Time: time, Series: series}}, Inputs: []float64{input}}
}

func TestSeenGoesByTimesAndThenByInputs(t *testing.T) {
	memory := &features.Memory{Series: []*features.Series{{Started: true, Time: 9, Next: 10}, {Started: true, Time: 4, Next: 5}}}
	tied := new(features.Tail)
	tied.Add(rawRow(0, 9, 1))
	tied.Add(rawRow(0, 9, 2))
	for name, test := range map[string]struct {
		tail *features.Tail
		row  *features.Raw
		want bool
	}{
		"earlier":               {tied, rawRow(0, 8, 7), true},
		"later":                 {nil, rawRow(0, 9.5, 1), false},
		"later in its series":   {nil, rawRow(1, 8, 1), false},
		"of a new series":       {nil, rawRow(2, 0, 1), false},
		"the last, corrected":   {nil, rawRow(0, 9, 7), true},
		"one of the tied rows":  {tied, rawRow(0, 9, 1), true},
		"another at their time": {tied, rawRow(0, 9, 7), false},
	} {
		if got := NewSeen(true, memory, test.tail, Closing{}).Has(test.row); got != test.want {
			t.Errorf("%s: seen is %v", name, got)
		}
	}
}

// leading returns how many rows of a table, in batches of a size, a model of its first rows has.
func leading(x []float64, known, batch int) int64 {
	data := oracle.Must(table.New(table.Field{Name: "x", Numbers: x}))
	closing := Closing{Columns: []string{"x"}}
	var last survey.LastRows
	last.Add(data.All().Slice(0, known))
	closing.Hashes = closing.After(data.Schema(), last)
	seen := NewSeen(false, nil, nil, closing)
	for lo := 0; lo < len(x); lo += batch {
		seen.Watch(data.Schema(), data.All().Slice(lo, min(lo+batch, len(x))))
	}
	return seen.Leading()
}

func TestWithoutTimesAGrownFileIsKnownByTheModelsLastRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		known := rapid.IntRange(survey.Remembered/2, 150).Draw(t, "known")
		if got := leading(normal(150), known, rapid.IntRange(1, 150).Draw(t, "batch")); got != int64(known) {
			t.Fatalf("%d rows are known", got)
		}
	})
	if got := leading(make([]float64, 150), 100, 50); got != 0 {
		t.Errorf("%d rows of a plant at rest are known", got)
	}
}
