package validate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
)

// trialOf is that of predictions of the labels y, on rows x if there are any.
func trialOf(p *Plan, predicted, y []float64, x ...[]float64) Trial {
	row, columns := func(int) []float64 { return nil }, []int(nil)
	if x != nil {
		row, columns = func(label int) []float64 { return x[label] }, linalg.Count(len(x[0]))
	}
	return Trial{Labels: y, HeldOut: p.Situations(predicted, row), Strata: p.NewStrata(row, columns), Baseline: math.Inf(1), Optimism: 1, Drifts: true}
}

// calibrate takes the misses of a constant prediction.
func calibrate(p *Plan, misses []float64) *Calibration {
	return p.Calibrate(trialOf(p, make([]float64, len(p.Rows)), misses))
}

func TestNoiseFollowsWhatItDependsOn(t *testing.T) {
	const n = 4000
	random := rand.New(rand.NewPCG(5, 5))
	x, predicted := oracle.Normal(random, n, 20), oracle.Normal(random, 1, n)[0]
	for name, size := range map[string]func(prediction float64, row []float64) float64{
		"nothing":        func(float64, []float64) float64 { return 1 },
		"an input":       func(_ float64, row []float64) float64 { return 5.5 + math.Copysign(4.5, row[7]) },
		"the prediction": func(prediction float64, _ []float64) float64 { return math.Exp(prediction / 2) },
	} {
		p := evenPlan(n, 0)
		y := series(n, func(i int) float64 { return predicted[i] + size(predicted[i], x[i])*random.NormFloat64() })
		c := p.Calibrate(trialOf(p, predicted, y, x...))
		for _, value := range []float64{-1, 1} {
			s := Situation{Prediction: value, Row: linalg.Filled(20, value)}
			near(t, "the spread that depends on "+name, math.Sqrt(c.Variance(&s)), size(value, s.Row), 0.25)
		}
	}
}

func TestASlipMakesNoRamp(t *testing.T) {
	p, y := evenPlan(64, 0), series(64, alternating)
	weights, predicted := linalg.Filled(64, 1.0), series(64, func(i int) float64 { return 1e-3 * float64(i) })
	y[63], weights[63] = 300, 1e-4
	p.Weigh(weights)
	if ramps := p.Calibrate(trialOf(p, predicted, y)).Loudness.Ramps; ramps != nil {
		t.Errorf("the ramps are %v", ramps)
	}
}

func TestVarianceHasItsClosedForm(t *testing.T) {
	base := Calibration{Closeness: Closeness{Scale: 10}, Horizon: 100, Gaps: Spread{Variance: 1}, Later: Spread{Variance: 5}}
	ramp := func(c *Calibration) { c.Loudness = Loudness{Ramps: []Ramp{{1, 0, 4, 2}}, Most: 1.5} }
	for _, test := range []struct {
		name   string
		change func(*Calibration)
		Situation
		want float64
	}{
		{"between gaps and later rows", nil, Situation{Later: 0.25}, 2},
		{"with a doubt", nil, Situation{Doubt: 3}, 4},
		{"near a label", func(c *Calibration) { c.Closeness.Near = 0.5 }, Situation{Distance: 10}, 1 - 0.5/math.E},
		{"nearer than the nearest", func(c *Calibration) { c.Closeness = Closeness{0.5, 10, 10} }, Situation{}, 1 - 0.5/math.E},
		{"deep in an untested gap", func(c *Calibration) { c.Widest = 10 }, Situation{Distance: 40}, 4},
		{"just after the labels", func(c *Calibration) { c.Onset = 40 }, Situation{Distance: 10, Later: 1}, 2},
		{"on a ramp", ramp, Situation{Row: []float64{9, 1}}, math.E},
		{"louder than any label", ramp, Situation{Row: []float64{0, 9}}, math.Exp(3)},
		{"ahead of a trend", func(c *Calibration) { c.Trend = 0.01 }, Situation{Distance: 30, Later: 1}, 5 + 9},
		{"far ahead of a trend", func(c *Calibration) { c.Trend = 1 }, Situation{Distance: 1e9, Later: 1}, 5 + 1200*1200},
		{"in a gap of a trend", func(c *Calibration) { c.Trend = 1 }, Situation{Distance: 30}, 1},
		{"in a series without labels", func(c *Calibration) { c.Trend = 1 }, Situation{Distance: math.Inf(1), Later: 1}, 5},
	} {
		c := base
		if test.change != nil {
			test.change(&c)
		}
		near(t, "the variance "+test.name, c.Variance(&test.Situation), test.want, rounding)
	}
}

func TestDoubtsAreNotCountedTwice(t *testing.T) {
	// Half of the rows have a doubt of 99, and miss by as much more.
	p := evenPlan(400, 0)
	trial := trialOf(p, make([]float64, 400), series(400, func(i int) float64 { return alternating(i) * (5.5 + 4.5*alternating(i/2)) }))
	for i := range trial.HeldOut {
		trial.HeldOut[i].Doubt = 49.5 + 49.5*alternating(i/2)
	}
	near(t, "the variance without a doubt", p.Calibrate(trial).Later.Variance, 1, 0.05)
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
		near(t, "Near", calibrate(twoDistances(n, math.Sqrt(0.4))).Closeness.Near, want, rounding)
	}
}

func TestDistancesWithoutWeightShapeTheCurve(t *testing.T) {
	p, misses := twoDistances(1000, math.Sqrt(0.4))
	p.Weigh(slices.Concat(make([]float64, 1000), linalg.Filled(1000, 1.0)))
	near(t, "Near", calibrate(p, misses).Closeness.Near, 0.6, rounding)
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

func TestIntervalsTakeTheOptimismAndTheRegimes(t *testing.T) {
	p := evenPlan(600, 0)
	trial := trialOf(p, make([]float64, 600), regimes(1))
	trial.Optimism = 1.5
	near(t, "the variance", p.Calibrate(trial).Later.Variance, 1.5, rounding)
	trial.OwnBaseline = 80
	near(t, "the variance, with the regimes' factor at its limit", p.Calibrate(trial).Later.Variance, 1.5*4, rounding)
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
	order := random.Perm(n)
	copy(p.Rows[n:], order)
	near(t, "the worth of holes in any order", p.independentMisses(p.Gaps, linalg.Pick(misses, order)), n/(1+2*length), 0.15)

	p = evenPlan(100, 0)
	p.Weigh(slices.Concat(linalg.Filled(10, 1.0), make([]float64, 90)))
	near(t, "the worth of ten with all the weight", p.independentMisses(p.Later, series(100, alternating)), 10, rounding)

	p = evenPlan(100, 0)
	p.Rows = slices.Repeat(linalg.Count(20), 5)
	near(t, "the worth of 20 labels scored five times", p.independentMisses(p.Later, series(100, alternating)), 20, rounding)
}
