package validate

import (
	"math"
	"testing"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/solve"
)

func estimate(p *Plan, part Part, misses []float64, baseline float64) Estimate {
	return p.Estimate(part, make([]float64, len(misses)), misses, baseline, 1)
}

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

func TestIndependentRowsGetOnlyTheOptimism(t *testing.T) {
	p := evenPlan(60, 0)
	p.Independent = true
	got := p.Estimate(p.Later, make([]float64, 60), linalg.Filled(60, 2.0), 100, 1.5)
	near(t, "the loss", got.Loss, 1.5*4, rounding)
}

func TestOptimismRaisesALogsError(t *testing.T) {
	p, misses := evenPlan(60, 0), series(60, alternating)
	raised := p.Estimate(p.Later, make([]float64, 60), misses, 0, 1.5)
	near(t, "the factor", raised.Loss/estimate(p, p.Later, misses, 0).Loss, 1.5, rounding)
}

func TestASpikeCountsLessAmongFewLabels(t *testing.T) {
	// One miss in 100 is 10, so the loss is 1 and the mean absolute miss implies 0.141².
	for n, power := range map[int]float64{1000: 0.4, 4000: 0.25, 36000: 0.05} {
		misses := make([]float64, n)
		for i := 0; i < n; i += 100 {
			misses[i] = 10
		}
		p := evenPlan(n, 0)
		near(t, "the loss", estimate(p, p.Later, misses, 0).Loss, math.Pow(0.141*0.141, power), rounding)
	}
}

// regimes are 600 misses, of which a share of the mean square is a bias that changes every 100.
func regimes(share float64) []float64 {
	return series(600, func(i int) float64 {
		return math.Sqrt(share)*alternating(i/100) + math.Sqrt(1-share)*alternating(i)
	})
}

func TestCautionLeansTowardsAUsualError(t *testing.T) {
	// Chance accounts for 2/100 of a bias. short is the logarithm of the usual error over the model's.
	lean := func(doubt, short float64) float64 { return doubt / (1 + doubt) * short * math.Exp(-short*short/4) }
	for _, test := range []struct {
		name              string
		gaps              bool
		bias, short, want float64
	}{
		{"later rows", false, 0.12, 0.5, lean(12*0.1, 0.5)},
		{"gaps", true, 0.12, 0.5, lean(2*0.1, 0.5)},
		{"a bias within chance", false, 0.015, 0.5, 0},
		{"a model worse than the usual", false, 0.12, -0.2, 0},
		{"a model far better than the usual", false, 0.12, 5, lean(12*0.1, 5)},
		{"the limit", false, 1, 1.4, 0.45},
	} {
		p, misses := evenPlan(600, 0), regimes(test.bias)
		linalg.Scale(p.Weights, 1+1e-12) // so that rounding leaves no miss in the stretch before its own
		part := p.Later
		if test.gaps {
			p.Later, p.Gaps = Part{}, part
		}
		steady := estimate(p, part, misses, 0).Loss
		got := estimate(p, part, misses, steady*math.Exp(2*test.short)/(0.65*0.65))
		near(t, test.name+": the caution", got.Caution, math.Exp(2*test.want), rounding)
		near(t, test.name+": the loss", got.Loss, steady*math.Exp(2*test.want), rounding)
	}
}

func TestBiasIsFoundWhateverTheOrderOfFolds(t *testing.T) {
	p := evenPlan(600, 0)
	for i := range p.Rows {
		p.Rows[i] = i%6*100 + i/6
	}
	// Rounding may move one miss across the edge of a stretch.
	near(t, "the bias", p.stretchBias(p.Later, make([]float64, 600), regimes(1)), 0.98, 0.05)
}
