package validate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer/mercer/internal/linalg"
)

// calibrate takes the misses of a constant prediction, and has no caution.
func calibrate(p *Plan, misses []float64) *Calibration {
	return p.Calibrate(make([]float64, len(p.Rows)), misses, 0, 1)
}

func TestWidthFollowsThePredictedLevel(t *testing.T) {
	// Predictions are 1 or 3, and each misses by its own size: a slope of ½ about 2, of which 0.8 is kept.
	for n, want := range map[int]float64{400: 1.4 / 0.6, 36: 1} {
		predicted := series(n, func(i int) float64 { return 2 + alternating(i/2) })
		y := series(n, func(i int) float64 { return predicted[i] * (1 + alternating(i)) })
		c := evenPlan(n, 0).Calibrate(predicted, y, 0, 1)
		near(t, "the width at 3 over that at 1", math.Sqrt(c.Variance(3, 0, 1)/c.Variance(1, 0, 1)), want, rounding)
		if want != 1 {
			near(t, "the variance at the centre", c.Variance(2, 0, 1), (1/(0.6*0.6)+9/(1.4*1.4))/2, rounding)
		}
	}
}

func TestVarianceHasItsClosedForm(t *testing.T) {
	base := Calibration{Scale: 10, Horizon: 100, Gaps: Spread{Variance: 1}, Later: Spread{Variance: 5}}
	for _, test := range []struct {
		name                              string
		change                            func(*Calibration)
		prediction, distance, later, want float64
	}{
		{name: "between gaps and later rows", later: 0.25, want: 2},
		{name: "at the horizon", distance: 100, want: 1},
		{name: "at four horizons", distance: 400, want: 1.5},
		{name: "far past the horizon", distance: 1e30, want: 2},
		{name: "in a series without labels", distance: math.Inf(1), want: 1},
		{name: "near a label", change: func(c *Calibration) { c.Near = 0.5 }, distance: 10, want: 1 - 0.5/math.E},
		{name: "nearer than the nearest", change: func(c *Calibration) { c.Near, c.Nearest = 0.5, 10 }, want: 1 - 0.5/math.E},
		{name: "far above the centre", change: func(c *Calibration) { c.Slope = 1 }, prediction: 100, want: 9},
		{name: "far below the centre", change: func(c *Calibration) { c.Slope = 1 }, prediction: -100, want: 0.16},
		{name: "with a lapse", change: func(c *Calibration) { c.Lapse = 3 }, want: 4},
	} {
		c := base
		if test.change != nil {
			test.change(&c)
		}
		near(t, "the variance "+test.name, c.Variance(test.prediction, test.distance, test.later), test.want, rounding)
	}
}

func TestReachLiesBetweenLevelsAndParts(t *testing.T) {
	var c Calibration
	for k, level := range levels {
		c.Gaps.Below[k], c.Later.Below[k] = level, 3*level
		c.Gaps.Above[k], c.Later.Above[k] = 10*level, 30*level
	}
	below, above := c.Reach(0.85, 0.5)
	near(t, "the reach below", below, 2*0.85, rounding)
	near(t, "the reach above", above, 20*0.85, rounding)
}

// twoDistances has n misses of the given size beside a label, and n of size 1 far from any.
func twoDistances(n int, size float64) (*Plan, []float64) {
	p, misses := evenPlan(2*n, 0), series(2*n, alternating)
	p.Horizon = 1
	linalg.Scale(misses[:n], size)
	copy(p.Distances[n:], linalg.Filled(n, 1000.0))
	return p, misses
}

func TestNearnessNeedsEvidence(t *testing.T) {
	for n, want := range map[int]float64{1000: 0.6, 2: 0} {
		near(t, "Near", calibrate(twoDistances(n, math.Sqrt(0.4))).Near, want, rounding)
	}
}

func TestDistancesWithoutWeightShapeTheCurve(t *testing.T) {
	p, misses := twoDistances(1000, math.Sqrt(0.4))
	p.Weigh(slices.Concat(make([]float64, 1000), linalg.Filled(1000, 1.0)))
	near(t, "Near", calibrate(p, misses).Near, 0.6, rounding)
}

func TestUnseenIsTheShareOfSeriesWithoutLabels(t *testing.T) {
	p := evenPlan(4, 0)
	p.Distances[0] = math.Inf(1)
	near(t, "the share", calibrate(p, series(4, alternating)).Unseen, 0.25, rounding)
	p.Independent = true
	near(t, "the share of independent rows", calibrate(p, series(4, alternating)).Unseen, 1, rounding)
}

func TestLaterRowsAreNoEasierThanGaps(t *testing.T) {
	for _, gapSize := range []float64{0.5, 2} {
		misses := series(20, alternating)
		linalg.Scale(misses[10:], gapSize)
		c := calibrate(evenPlan(10, 10), misses)
		near(t, "the variance in gaps", c.Gaps.Variance, gapSize*gapSize, rounding)
		near(t, "the variance on later rows", c.Later.Variance, max(1, gapSize*gapSize), rounding)
	}
}

func TestIntervalsTakeTheOptimismAndHalfTheCaution(t *testing.T) {
	// The caution is at its limit, exp(0.9).
	c := evenPlan(600, 0).Calibrate(make([]float64, 600), regimes(1), 80, 1.5)
	near(t, "the variance", c.Later.Variance, 1.5*math.Exp(0.45), rounding)
}

func TestIntervalsFollowSkewedMisses(t *testing.T) {
	// The misses are exponential less 1, whose size passes ln 10 − 1 one time in ten.
	const n = 20000
	order := rand.New(rand.NewPCG(3, 3)).Perm(n)
	misses := series(n, func(i int) float64 { return -math.Log((float64(order[i])+0.5)/n) - 1 })
	below, above := calibrate(evenPlan(n, 0), misses).Reach(0.9, 1)
	size := math.Log(10) - 1
	near(t, "the reach below", below, (size+1+math.Log(0.95))/2, 0.005)
	near(t, "the reach above", above, (size+math.Log(20)-1)/2, 0.005)
}

func TestFewMissesLeanOnStudent(t *testing.T) {
	// Of 20 misses two lie outside a 90% interval, so their own quantile, 1, counts half.
	_, above := calibrate(evenPlan(20, 0), series(20, alternating)).Reach(0.9, 1)
	const normal, student = 1.644854, 1.724718
	near(t, "the reach", above, (1+normal)/2*student/normal, 1e-6)

	_, above = calibrate(evenPlan(2, 0), series(2, alternating)).Reach(0.9, 1)
	trust := 0.2 / 2.2
	near(t, "the reach of two misses", above, (trust+(1-trust)*normal)*distuv.StudentsT{Sigma: 1, Nu: 3}.Quantile(0.95)/normal, 1e-6)
}

func TestWiderLevelsNeverReachLess(t *testing.T) {
	// One side's quantile is believed less at high levels, so without care a short side would grow back, and a long one shrink.
	misses := series(200, func(i int) float64 { return 0.01 * alternating(i) })
	for i := 0; i < len(misses); i += 17 {
		misses[i] = 1
	}
	for range 2 {
		s := calibrate(evenPlan(len(misses), 0), misses).Later
		if !slices.IsSorted(s.Below[:]) || !slices.IsSorted(s.Above[:]) {
			t.Errorf("the reaches are %.2f below and %.2f above", s.Below, s.Above)
		}
		linalg.Scale(misses, -1)
	}
}

func TestMissesCountAsFarAsTheyAreIndependent(t *testing.T) {
	const n, length = 20000, 10.0
	random, keep := rand.New(rand.NewPCG(4, 4)), math.Exp(-1/length)
	var miss float64
	misses := series(n, func(int) float64 {
		miss = keep*miss + random.NormFloat64()
		return miss
	})
	p := evenPlan(n, n)
	near(t, "the worth of correlated misses", p.independentMisses(p.Later, misses), n/(1+2*length), 0.15)
	near(t, "the worth of holes", p.independentMisses(p.Gaps, misses), n, rounding)

	p = evenPlan(100, 0)
	p.Weigh(slices.Concat(linalg.Filled(10, 1.0), make([]float64, 90)))
	near(t, "the worth of ten with all the weight", p.independentMisses(p.Later, series(100, alternating)), 10, rounding)

	p = evenPlan(100, 0)
	p.Rows = slices.Repeat(linalg.Count(20), 5)
	near(t, "the worth of 20 labels scored five times", p.independentMisses(p.Later, series(100, alternating)), 20, rounding)
}
