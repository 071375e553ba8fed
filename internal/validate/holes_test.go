package validate

import (
	"math"
	"slices"
	"testing"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
)

func holesAt(l Layout, wanted ...float64) []solve.Fold {
	return l.holes(drift.NewTimeline(l.Labels), wanted)
}

// holeOf returns the labels that are left out to score one.
func holeOf(folds []solve.Fold, label int) []int {
	return folds[slices.IndexFunc(folds, func(f solve.Fold) bool { return slices.Contains(f.Scored, label) })].Out
}

func TestGapScaleIsTheBlanksUpperQuartile(t *testing.T) {
	// Between labels 40 apart, the blanks' distances are even from 1 to 20.
	near(t, "GapScale", NewPlan(layout(4001, one, func(i int) bool { return i%40 == 0 })).GapScale, 15, rounding)
}

func TestAHoleLeavesTheWantedDistance(t *testing.T) {
	if got := holeOf(holesAt(layout(100, one, all), 4), 50); !slices.Equal(got, []int{47, 48, 49, 50, 51, 52, 53}) {
		t.Errorf("the hole is %v", got)
	}
}

func TestLonelyLabelsGetTheLongDistances(t *testing.T) {
	// Labels 0 to 99 are a step apart, and 100 to 199 ten steps.
	l := layout(1100, one, func(i int) bool { return i < 100 || i%10 == 9 })
	folds := holesAt(l, 1, 20)
	for i := 1; i < 99; i++ {
		if dense, lonely := len(holeOf(folds, i)), len(holeOf(folds, 100+i)); dense != 1 || lonely != 3 {
			t.Fatalf("label %d has a hole of %d, and label %d one of %d", i, dense, 100+i, lonely)
		}
	}
}

func TestLargeHolesAreSharedAndBounded(t *testing.T) {
	l := layout(900, one, all)
	if folds := holesAt(l, 100); len(folds) > 900/8 {
		t.Errorf("holes of 160 labels make %d folds", len(folds))
	}
	for _, wanted := range []float64{500, 1e6} {
		if size := len(holeOf(holesAt(l, wanted), 450)); size > 900/3+64 { // with the rounding
			t.Errorf("for a distance of %g a hole has %d of 900 labels", wanted, size)
		}
	}
}

func TestBlanksOfANewSeriesHoldOutWholeSeries(t *testing.T) {
	l := layout(300, func(i int) int { return i % 3 }, func(i int) bool { return i%3 < 2 })
	p := NewPlan(l)
	if nearest := slices.Min(p.Gaps.Of(p.Distances)); !math.IsInf(nearest, 1) {
		t.Errorf("a hole leaves a label of its series at a distance of %g", nearest)
	}
}

func TestManyLabelsGetHolesInThreeStretches(t *testing.T) {
	var scored []int
	for _, f := range holesAt(layout(6000, one, all), 1) {
		scored = append(scored, f.Scored...)
	}
	labels := linalg.Count(6000)
	if want := slices.Concat(labels[800:1200], labels[2800:3200], labels[4800:5200]); !slices.Equal(distinct(scored), want) {
		t.Errorf("%d labels are scored, from %d to %d", len(scored), slices.Min(scored), slices.Max(scored))
	}
}

// inPairs has two series that take turns, whose labels are a step apart, and one blank so far beyond them.
func inPairs(labels, beyond int) Layout {
	l := layout(labels+beyond, func(i int) int { return i % 2 }, func(i int) bool { return i < labels })
	l.Blanks = l.Blanks.Slice(l.Blanks.Count-1, l.Blanks.Count)
	return l
}

func TestHolesReachAcrossSeries(t *testing.T) {
	if got := holeOf(holesAt(inPairs(100, 3), 3), 50); !slices.Equal(got, []int{48, 49, 50, 51, 52}) {
		t.Errorf("the hole is %v", got)
	}
	// Some 160 labels are rounded outwards to sixteens.
	if got := inPairs(900, 100).acrossSeries().around(450, 0, 300); got != (interval{368, 544}) {
		t.Errorf("a large hole is %v", got)
	}
	if got := inPairs(900, 1000).acrossSeries().around(450, 0, 300); got != (interval{298, 606}) {
		t.Errorf("a hole at its bound is %v", got)
	}
	if got := inPairs(4, 9).acrossSeries().widen([]int{2}, interval{0, 4}); !slices.Equal(got, []int{2}) {
		t.Errorf("a hole over all labels is %v", got)
	}
}

func TestPackedHolesDoNotTouch(t *testing.T) {
	var holes []solve.Fold
	for i := range 30 {
		holes = append(holes, solve.Fold{Out: []int{i}, Scored: []int{i}})
	}
	checkRuns(t, "packed", packed(holes, 2, 30), run{0, 8, 0, 8}, run{1, 9, 1, 9})

	l := layout(600, one, all)
	l.Fits = 2
	if folds := holesAt(l, 1); len(folds) != 2 {
		t.Errorf("two fits get %d folds", len(folds))
	}
}

func TestWeightsMatchTheBlanksDistances(t *testing.T) {
	repeat := linalg.Filled[float64]
	// The one row at 20 is too few for its band, which joins that at 100. No blank is at 2,000.
	distances := slices.Concat(repeat(60, 1), repeat(19, 100), repeat(1, 20), repeat(20, 2000))
	wanted := slices.Concat(repeat(120, 1), repeat(50, 20), repeat(150, 100))
	weights := make([]float64, len(distances))
	matchDistances(weights, distances, wanted)
	near(t, "the weight at 1", weights[0], 120.0/60, 1e-4)
	near(t, "the weight at 100", weights[60], 200.0/20, 1e-4)
	near(t, "the weight at 20", weights[79], 200.0/20, 1e-4)
	near(t, "the weight at 2,000", weights[80], 1e-3/20, rounding)
}

func TestAPlansGapsAreWeighedByDistance(t *testing.T) {
	// Labels are two steps apart at first, and then 41.
	l := layout(3640, one, func(i int) bool { return i < 2000 && i%2 == 0 || i >= 2000 && i%41 == 0 })
	p := NewPlan(l)
	var beside float64
	for i, d := range p.Gaps.Of(p.Distances) {
		if d < 3 {
			beside += p.Gaps.Of(p.Weights)[i]
		}
	}
	timeline := drift.NewTimeline(l.Labels)
	var want float64
	for i := range l.Blanks.Count {
		if timeline.Around(l.Blanks.Row(i)).Distance() < 3 {
			want += 1 / float64(l.Blanks.Count)
		}
	}
	near(t, "the weight beside labels", beside, want, 1e-4)
}
