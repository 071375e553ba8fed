package validate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
)

func layout(rows int, series func(int) int, labelled func(int) bool) (l Layout) {
	for i := range rows {
		if place := []float64{float64(i), float64(series(i))}; labelled(i) {
			l.Labels.Append(place)
		} else {
			l.Blanks.Append(place)
		}
	}
	return l
}

func one(int) int { return 0 }

func TestFoldsAreSoundForAnyLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		rows, groups, share := rapid.IntRange(3, 400).Draw(t, "rows"), rapid.IntRange(1, 12).Draw(t, "groups"), rapid.Float64Range(0.02, 1).Draw(t, "share")
		stacked := rapid.Bool().Draw(t, "stacked")
		l := layout(rows, func(i int) int { return map[bool]int{true: i * groups / rows, false: i % groups}[stacked] }, func(i int) bool { return i < 3 || random.Float64() < share })
		l.Independent, l.Fits, l.Folds, l.Buffer = rapid.Bool().Draw(t, "independent"), rapid.SampledFrom([]int{0, 1, 5}).Draw(t, "fits"), rapid.SampledFrom([]int{0, 2, 50}).Draw(t, "folds"), 20
		for _, p := range []*Plan{NewPlan(l), Blocked(l)} {
			for _, f := range p.Folds {
				if len(f.Out) == 0 || len(f.Out) >= l.Labels.Count || !slices.IsSorted(f.Out) || !slices.IsSorted(f.Scored) ||
					slices.ContainsFunc(f.Scored, func(i int) bool { return !slices.Contains(f.Out, i) }) {
					t.Fatalf("fold %v of %d labels", f, l.Labels.Count)
				}
			}
			if sum := linalg.Dot(p.Later.Of(p.Weights), linalg.Filled(p.Later.Len(), 1.0)); !(math.Abs(sum-1) < 1e-9) || l.Fits > 0 && len(p.Folds) > 63 {
				t.Fatalf("%d folds, whose weights sum to %g", len(p.Folds), sum)
			}
		}
	})
}

func TestHeldOutDistancesAreLikeThoseOfTheBlanks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, labelled := range map[string]func(int) bool{
		"scattered": func(int) bool { return random.IntN(20) == 0 },
		"campaigns": func(i int) bool { return i%1000 < 100 },
	} {
		l := layout(8000, one, labelled)
		p, timeline := NewPlan(l), drift.NewTimeline(l.Labels)
		var held, blank []float64
		for _, d := range p.Gaps.Of(p.Distances) {
			held = append(held, math.Log(d))
		}
		for i := range l.Blanks.Count {
			blank = append(blank, math.Log(timeline.Around(l.Blanks.Row(i)).Distance()))
		}
		if ratio := math.Exp(stat.Mean(held, p.Gaps.Of(p.Weights)) - stat.Mean(blank, nil)); ratio < 0.7 || ratio > 4 {
			t.Errorf("%s: held-out labels lie %.2f times as far from the rest", name, ratio)
		}
	}
}

func TestBlocksHaveABuffer(t *testing.T) {
	l := layout(1000, one, func(int) bool { return true })
	l.Buffer = 30
	p := Blocked(l)
	if len(p.Rows) != 1000 || slices.Min(p.Distances) != 30 {
		t.Errorf("%d rows are scored, the nearest %g from a label", len(p.Rows), slices.Min(p.Distances))
	}
}

func TestIntervalsCoverErrorsThatGrowWithDistance(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	l := layout(20000, one, func(int) bool { return random.IntN(20) == 0 })
	p, spread := NewPlan(l), func(d float64) float64 { return math.Sqrt(1 - 0.9*math.Exp(-d/16)) }
	predicted, y := make([]float64, len(p.Rows)), make([]float64, len(p.Rows))
	p.Rows = linalg.Count(len(y)) // so that each has a label of its own
	for i, d := range p.Distances {
		y[i] = spread(d) * random.NormFloat64() * 1e-3
	}
	c := p.Calibrate(trialOf(p, predicted, y))
	for _, d := range []float64{2, 10, 60} {
		below, above := c.Reach(0.9, 0)
		if ratio := (below + above) / 2 * math.Sqrt(c.Variance(&Situation{Distance: d})) / (1.645e-3 * spread(d)); math.Abs(ratio-1) > 0.2 {
			t.Errorf("at a distance of %g the interval is %.2f times as wide as it should be", d, ratio)
		}
	}
}

func all(int) bool { return true }

// near fails the test unless a value is within a share of the wanted one.
func near(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*math.Abs(want)) {
		t.Errorf("%s is %.6g, want %.6g", what, got, want)
	}
}

// rounding is the share by which a closed form may be missed.
const rounding = 1e-9

func series(n int, value func(i int) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

// alternating is +1, −1, +1, …: misses with no tails, no bias and no positive correlation.
func alternating(i int) float64 { return float64(1 - 2*(i%2)) }

// evenPlan scores so many labels as later rows and so many more as gaps, all alike and beside a label.
func evenPlan(later, gaps int) *Plan {
	return &Plan{
		Rows:      linalg.Count(later + gaps),
		Distances: make([]float64, later+gaps),
		Weights:   slices.Concat(linalg.Filled(later, 1/float64(later)), linalg.Filled(gaps, 1/float64(gaps))),
		Later:     Part{0, later},
		Gaps:      Part{later, later + gaps},
	}
}
