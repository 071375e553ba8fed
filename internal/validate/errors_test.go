package validate

import (
	"math"
	"testing"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/solve"
)

func TestLossesFollowTheLabelsWeights(t *testing.T) {
	p := evenPlan(2, 0)
	p.Weigh([]float64{3, 1})
	predicted, y := []float64{1, 0}, []float64{0, 3}
	near(t, "the loss", p.Loss(p.Later, predicted, y), 0.75*1+0.25*9, rounding)
	near(t, "the mean absolute miss", p.Absolute(p.Later, predicted, y), 0.75*1+0.25*3, rounding)
}

func TestBaselineDoesNotSeeItsOwnLabels(t *testing.T) {
	p := &Plan{Folds: []solve.Fold{{Out: []int{2, 3}, Scored: []int{3}}}}
	got := p.Baseline([]float64{1, 5, 100, 200}, []float64{3, 1, 1, 1})
	near(t, "the held-out mean", got[0], (3*1+5)/4.0, rounding)
}

func TestEachSeriesHasItsOwnMean(t *testing.T) {
	p := &Plan{Folds: []solve.Fold{{Out: []int{2, 3}, Scored: []int{2, 3}}}}
	y, weights := []float64{1, 50, 100, 200}, []float64{1, 1, 1, 1}
	got := p.OwnMeans(p.Baseline(y, weights), y, weights, []float64{0, 1, 1, 2})
	oracle.Close(t, "its own, and all", got, []float64{50, 25.5}, rounding)
}

func TestASpikeCountsLessInALog(t *testing.T) {
	// Four misses in ten are 1, so the mean absolute miss implies 1.41·√0.4 of their root mean square.
	p, misses := evenPlan(100, 100), series(200, func(i int) float64 { return float64(min(1, i%5/3)) })
	near(t, "the loss on later rows", p.expect(p.Later, misses, Trial{Optimism: 1.5, Baseline: 9}), 1.5*0.4*math.Pow(1.41*1.41*0.4, 0.75), rounding)
	near(t, "the loss in gaps", p.expect(p.Gaps, misses, Trial{Optimism: 1, Baseline: 9}), 0.4*1.41*math.Sqrt(0.4), rounding)
	clear(misses[4:])
	near(t, "the loss of one spike", p.expect(p.Later, misses, Trial{Optimism: 1, Baseline: 9}), 0.01/1.3/1.3, rounding)
	p.Independent = true
	near(t, "the loss of independent rows", p.expect(p.Later, misses, Trial{Optimism: 1.5, Baseline: 9}), 1.5*0.01, rounding)
}

func TestTheErrorOnBlanksIsThatOfTheirVariances(t *testing.T) {
	p := evenPlan(100, 100)
	trial := trialOf(p, make([]float64, 200), series(200, alternating))
	c := p.Calibrate(trial)
	near(t, "the loss", p.OnBlanks(c, trial, []float64{1, 5}), 3*p.expect(p.Gaps, trial.Labels, Trial{Optimism: 1, Baseline: 9}), rounding)
	p.Independent = true
	near(t, "the loss of blanks that are harder by chance", p.OnBlanks(c, trial, []float64{1, 5}), 1, rounding)
	near(t, "the loss of harder blanks", p.OnBlanks(c, trial, []float64{5, 5}), 5, rounding)
}

func TestATrendMustStandOutFromChance(t *testing.T) {
	times := series(80, func(i int) float64 { return float64(i) - 39.5 })
	near(t, "the trend of a line", Trend(times, series(80, func(i int) float64 { return 0.3*times[i] + alternating(i) })), 0.09, rounding)
	near(t, "the trend of a wander", Trend(times, series(80, func(i int) float64 { return alternating(i / 20) })), 0, 0)
}

// regimes are 600 misses, of which a share of the mean square is a bias that changes every 100.
func regimes(share float64) []float64 {
	return series(600, func(i int) float64 {
		return math.Sqrt(share)*alternating(i/100) + math.Sqrt(1-share)*alternating(i)
	})
}

func TestBiasLeansTowardsAUsualError(t *testing.T) {
	// Chance accounts for 2/100 of a bias. short is the logarithm of the usual error over the model's.
	for _, test := range []struct {
		name              string
		bias, short, want float64
	}{
		{"some bias", 0.12, 0.5, 0.1 / 0.22 * 0.5 * math.Exp(-1.0/16)},
		{"a bias within chance", 0.015, 0.5, 0},
		{"a model worse than the usual", 0.12, -0.2, 0},
		{"a model far better than the usual", 0.12, 4, 0.1 / 0.22 * 4 * math.Exp(-4)},
		{"the limit", 1, 1.4, math.Ln2},
	} {
		p := evenPlan(600, 0)
		linalg.Scale(p.Weights, 1+1e-12) // so that rounding leaves no miss in the stretch before its own
		near(t, test.name, p.regimeFactor(regimes(test.bias), 1, math.Exp(2*test.short)/(0.65*0.65)), math.Exp(2*test.want), rounding)
	}
}

func TestBiasIsFoundWhateverTheOrderOfFolds(t *testing.T) {
	p := evenPlan(600, 0)
	for i := range p.Rows {
		p.Rows[i] = i%6*100 + i/6
	}
	// Rounding may move one miss across the edge of a stretch.
	near(t, "the bias", p.stretchBias(p.Later, linalg.Pick(regimes(1), p.Rows)), 0.98, 0.05)
}

func TestOptimismStopsAtTheMeansError(t *testing.T) {
	p, misses := evenPlan(60, 0), series(60, alternating)
	for baseline, want := range map[float64]float64{9: 3, 2: 2, 0.5: 1} {
		near(t, "the optimism", p.optimism(p.Later, misses, Trial{Optimism: 3, Baseline: baseline}), want, rounding)
	}
}
