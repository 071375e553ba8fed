package validate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/linalg"
)

// What a log's held-out error says about the next rows. No theory gives these: they were chosen on the logs of docs/accuracy.md.
const (
	// usualTails is the root mean square of a log's misses over their mean size. Normal ones give 1.25.
	usualTails = 1.41
	// A loss goes so far towards what that implies.
	gapsSteadying, laterSteadying = 0.5, 0.75
	// mostSteadying is the most by which that changes a root mean square error, either way.
	mostSteadying = 1.3
	// usualShare is a usual model's error in a new regime, over that of each series' own mean.
	usualShare = 0.65
	// halfBias is the share of bias in the misses at which an error goes half way to that.
	halfBias = 0.12
	// mostRegimes is the most by which that raises a root mean square error.
	mostRegimes = 2
	// stretches is how many regimes a log is taken to have.
	stretches = 6
	// chanceMargin is how many times what chance gives is not counted.
	chanceMargin = 2
)

// optimism returns a trial's for one part. A model that has been weighed against the mean does no worse for it.
func (p *Plan) optimism(part Part, misses []float64, t Trial) float64 {
	square := meanSquare(part.Of(p.Weights), part.Of(misses))
	if t.Optimism*square > t.Baseline {
		return max(1, t.Baseline/square)
	}
	return t.Optimism
}

// expect returns the mean square error that a part's misses suggest. A log's
// rests on a few spikes, so it is drawn to what the mean size m of the misses implies, by the factor
//
//	((usualTails·m)² / mean square)^w,  w = gapsSteadying or laterSteadying
func (p *Plan) expect(part Part, all []float64, t Trial) float64 {
	optimism := p.optimism(part, all, t)
	weights, misses := part.Of(p.Weights), part.Of(all)
	square := meanSquare(weights, misses)
	if p.Independent || square == 0 {
		return optimism * square
	}
	var size float64
	for i, miss := range misses {
		size += weights[i] * math.Abs(miss)
	}
	ratio := usualTails * size / math.Sqrt(square)
	power := gapsSteadying
	if part == p.Later {
		power = laterSteadying
	}
	ratio = min(max(math.Pow(ratio, power), 1/mostSteadying), mostSteadying)
	return optimism * square * ratio * ratio
}

// regimeFactor returns that by which the later rows' expected loss rises towards a usual model's. The
// larger the share B of their misses that is bias over long stretches, the less the regimes that were
// held out say about the next. With s the logarithm of the usual error over this one, or 0 if that is less:
//
//	√factor = exp(B/(B + halfBias) · s · exp(−s²/4))
//
// The last term is for a model far better than the usual, which is of another kind.
func (p *Plan) regimeFactor(misses []float64, loss, baseline float64) float64 {
	if p.Independent || !(loss > 0 && baseline > 0) {
		return 1
	}
	bias := p.stretchBias(p.Later, misses) / meanSquare(p.Later.Of(p.Weights), p.Later.Of(misses))
	short := max(0, math.Log(usualShare*math.Sqrt(baseline/loss)))
	root := min(mostRegimes, math.Exp(bias/(bias+halfBias)*short*math.Exp(-short*short/4)))
	return root * root
}

// stretchBias is the mean square of the mean misses in stretches of the log, less what chance gives.
// The stretches have equal weights.
func (p *Plan) stretchBias(part Part, misses []float64) (bias float64) {
	var sums [stretches]struct{ weight, miss, chance float64 }
	var weightBefore float64
	for _, i := range p.inLogOrder(part) {
		stretch := &sums[min(stretches-1, int(weightBefore*stretches))]
		miss := p.Weights[i] * misses[i]
		stretch.weight += p.Weights[i]
		stretch.miss += miss
		stretch.chance += miss * miss
		weightBefore += p.Weights[i]
	}
	for _, stretch := range sums {
		if stretch.weight > 0 {
			bias += (stretch.miss*stretch.miss - chanceMargin*stretch.chance) / stretch.weight
		}
	}
	return max(0, bias)
}

// OnBlanks returns the mean square error to expect on the blanks, given the variances that the
// calibration gives a sample of them. It is that of the held-out rows, times how much harder the blanks are.
// Independent rows are all alike, unless the blanks are harder by more than chance explains.
func (p *Plan) OnBlanks(c *Calibration, t Trial, variances []float64) float64 {
	heldOut := make([]float64, p.Gaps.Len())
	for i := range heldOut {
		heldOut[i] = c.Variance(&t.HeldOut[p.Gaps.From+i])
	}
	tested := linalg.Dot(heldOut, p.Gaps.Of(p.Weights))
	wanted, loss := stat.Mean(variances, nil), p.expect(p.Gaps, p.misses(t), t)
	if p.Independent {
		chance := math.Sqrt(stat.PopVariance(heldOut, nil)/float64(len(heldOut)) + stat.PopVariance(variances, nil)/float64(len(variances)))
		wanted = max(tested, wanted-chanceMargin*chance)
	}
	if !(tested > 0) {
		return wanted
	}
	return loss * wanted / tested
}

// Trend returns the square of the slope b of residuals in time, less what chance gives: b² − 4·se².
// Neighbours are alike, so the line is fitted to the means of a few blocks. Both must have the mean 0.
func Trend(times, residuals []float64) float64 {
	const blocks, leastEach = 8, 3
	if len(times) < blocks*leastEach {
		return 0
	}
	times, residuals = slices.Clone(times), slices.Clone(residuals)
	stat.SortWeighted(times, residuals)
	var x, y [blocks]float64
	for k := range blocks {
		lo, hi := k*len(times)/blocks, (k+1)*len(times)/blocks
		x[k], y[k] = stat.Mean(times[lo:hi], nil), stat.Mean(residuals[lo:hi], nil)
	}
	_, slope := stat.LinearRegression(x[:], y[:], nil, false)
	explained := slope * slope
	chance := (stat.Variance(y[:], nil)/stat.Variance(x[:], nil) - explained) / (blocks - 2)
	if trend := explained - chanceMargin*chanceMargin*chance; trend > 0 {
		return trend
	}
	return 0
}
