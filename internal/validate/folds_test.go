package validate

import (
	"math"
	"slices"
	"testing"

	"github.com/mercer/mercer/internal/solve"
)

// A run is a fold's first and last label, of those left out and of those scored.
type run struct{ outFrom, outTo, scoredFrom, scoredTo int }

func checkRuns(t *testing.T, what string, folds []solve.Fold, want ...run) {
	t.Helper()
	var got []run
	for _, f := range folds {
		got = append(got, run{slices.Min(f.Out), slices.Max(f.Out), slices.Min(f.Scored), slices.Max(f.Scored)})
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s: the folds are %v, want %v", what, got, want)
	}
}

func TestTwoLabelsGetNoFolds(t *testing.T) {
	checkRuns(t, "two labels", NewPlan(layout(2, one, all)).Folds)
}

func TestForwardFoldsLookToTheHorizon(t *testing.T) {
	l := layout(800, one, all) // the horizon is 799/3
	checkRuns(t, "by default", NewPlan(l).Folds,
		run{300, 799, 300, 566}, run{400, 799, 400, 666}, run{500, 799, 500, 766}, run{600, 799, 600, 799}, run{700, 799, 700, 799})
	checkRuns(t, "with a far horizon", l.forward(1e9)[:1], run{300, 799, 300, 699})
	l.Fits = 1
	checkRuns(t, "with one fit", NewPlan(l).Folds, run{600, 799, 600, 799})
}

func TestForwardFoldsDoNotRepeat(t *testing.T) {
	checkRuns(t, "three labels", NewPlan(layout(3, one, all)).Folds, run{1, 2, 1, 1}, run{2, 2, 2, 2})
}

func TestAFoldScoresABoundedSample(t *testing.T) {
	if scored := len(NewPlan(layout(30000, one, all)).Folds[0].Scored); scored != 4000 {
		t.Errorf("a fold scores %d labels", scored)
	}
}

func TestLaterRowsCountInFullOnlyFarFromALabel(t *testing.T) {
	p := NewPlan(layout(901, one, all)) // the horizon is 300, and row i is i+1 from a label
	near(t, "the weight at 10 over that at 50", p.Weights[9]/p.Weights[49], 0.2, rounding)
	near(t, "the weight at 200 over that at 50", p.Weights[199]/p.Weights[49], 1, rounding)
}

func TestBoundariesMoveToPausesAndNewSeries(t *testing.T) {
	pause := func(length int) Layout {
		return layout(100+length, one, func(i int) bool { return i < 53 || i >= 53+length })
	}
	for _, test := range []struct {
		name string
		l    Layout
		want int
	}{
		{"a long pause", pause(50), 53},
		{"a short pause", pause(5), 50},
		{"a new series", layout(100, func(i int) int { return i / 54 }, all), 54},
		{"series that take turns", layout(100, func(i int) int { return i % 2 }, all), 50},
	} {
		if got := test.l.cut(50, 5); got != test.want {
			t.Errorf("%s: the boundary is at %d, want %d", test.name, got, test.want)
		}
	}
}

func TestFoldsStartAtSuchBoundaries(t *testing.T) {
	l := layout(900, one, func(i int) bool { return i < 310 || i >= 410 })
	checkRuns(t, "a pause near the first origin", NewPlan(l).Folds[:1], run{310, 799, 310, 609})

	l = layout(800, func(i int) int { return i / 730 }, all)
	l.Independent, l.Fits = true, 1
	checkRuns(t, "a series near the last block", NewPlan(l).Folds, run{730, 799, 730, 799})
}

func TestBuffersAreBounded(t *testing.T) {
	l := layout(90, one, all)
	l.Buffer, l.Folds = 1000, 3
	checkRuns(t, "a long memory", Blocked(l).Folds, run{0, 39, 0, 29}, run{20, 69, 30, 59}, run{50, 89, 60, 89})
	l.Independent = true
	checkRuns(t, "independent rows", Blocked(l).Folds, run{0, 29, 0, 29}, run{30, 59, 30, 59}, run{60, 89, 60, 89})
}

func TestFoldsAreWholeSeriesWhereThereAreEnough(t *testing.T) {
	for series, independent := range map[int]bool{10: false, 2: true} {
		l := layout(200, func(i int) int { return i % series }, all)
		l.Independent = independent
		if nearest := slices.Min(Blocked(l).Distances); !math.IsInf(nearest, 1) {
			t.Errorf("of %d series, a fold keeps a label of its own at a distance of %g", series, nearest)
		}
	}
}

func TestIndependentRowsHaveOnePartAndNoDistances(t *testing.T) {
	l := layout(101, one, func(i int) bool { return i < 100 })
	l.Independent = true
	p := NewPlan(l)
	if len(p.Folds) != 10 || p.Gaps != p.Later || slices.Max(p.Distances) != 0 {
		t.Errorf("%d folds, the parts %v and %v, and distances up to %g", len(p.Folds), p.Later, p.Gaps, slices.Max(p.Distances))
	}
	l.Fits = 1
	checkRuns(t, "with one fit", NewPlan(l).Folds, run{90, 99, 90, 99})

	l = layout(4000, one, all)
	l.Independent = true
	checkRuns(t, "many labels", NewPlan(l).Folds, run{3600, 3999, 3600, 3999})
}

func TestDistancesAreToKeptLabelsOfTheSameSeries(t *testing.T) {
	var p Plan
	out := []int{2, 4, 6, 8}
	p.add(layout(12, func(i int) int { return i % 2 }, all), []solve.Fold{{Out: out, Scored: out}})
	if want := []float64{2, 4, 4, 2}; !slices.Equal(p.Distances, want) {
		t.Errorf("the distances are %v, want %v", p.Distances, want)
	}
}
