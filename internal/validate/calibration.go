package validate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/mixing"
)

// A Calibration gives the spread of a prediction's error at a time d from the nearest label:
//
//	variance = V · (1 − Near·exp(−d/Scale)) · (1 + Slope·(prediction − Centre))² + Lapse
//
// V, and the quantiles of errors in units of the spread, differ between gaps and later rows.
type Calibration struct {
	Near    float64
	Scale   float64
	Nearest float64 // shorter distances count as this
	Slope   float64
	Centre  float64
	Horizon float64 // the farthest ahead that was tested
	Unseen  float64 // the share of later errors that were in series without a label
	Lapse   float64 // from inputs that are fresher on labelled rows than on others
	Gaps    Spread
	Later   Spread
}

// A Spread is V, and how many spreads an interval reaches on either side at each of the levels.
type Spread struct {
	Variance float64
	Below    [len(levels)]float64
	Above    [len(levels)]float64
}

var levels = [...]float64{0, 0.3, 0.5, 0.68, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999}

// MaxLevel is the highest level that an interval can have.
const MaxLevel = 0.999

// Calibrate fits a calibration to held-out predictions of the labels y. The other arguments
// are those of Estimate.
func (p *Plan) Calibrate(predicted, y []float64, baseline, optimism float64) *Calibration {
	c := &Calibration{Scale: 1, Horizon: p.Horizon, Unseen: p.unseenShare()}
	misses := make([]float64, len(p.Rows))
	for i, row := range p.Rows {
		misses[i] = y[row] - predicted[i]
	}
	c.fitDistance(p, misses)
	c.fitLevel(p, misses, predicted)
	for i := range misses {
		misses[i] /= math.Sqrt(c.byDistance(p.Distances[i])) * c.byLevel(predicted[i])
	}
	spreadOf := func(part Part) Spread {
		// The quantiles already allow for few regimes, so intervals take half of the caution.
		halfCaution := math.Sqrt(p.Estimate(part, predicted, y, baseline, optimism).Caution)
		return p.spread(part, misses, optimism*halfCaution)
	}
	c.Later = spreadOf(p.Later)
	c.Gaps = c.Later
	if p.Gaps.Len() > 0 {
		c.Gaps = spreadOf(p.Gaps)
	}
	if !p.Independent { // what lies beyond the labels is no easier than what lies between them
		c.Later.Variance = max(c.Later.Variance, c.Gaps.Variance)
	}
	return c
}

// unseenShare is the weight of the later rows whose series kept no label.
func (p *Plan) unseenShare() (share float64) {
	for i := p.Later.From; i < p.Later.To; i++ {
		if math.IsInf(p.Distances[i], 1) || p.Independent {
			share += p.Weights[i]
		}
	}
	return share
}

// The search for Near and Scale. The last two constants were set by judgement.
const (
	bandsPerOctave = 2
	distanceBands  = 40 * bandsPerOctave // beyond any log's length
	// evenWeight is shared among all misses, so that distances which no blank has still shape the curve.
	evenWeight = 0.5
	// nearPenalty keeps Near at 0 unless the misses speak for more, as a prior would.
	nearPenalty = 4
)

// nearGrid is finer towards 1, since the variance beside a label goes as 1 − Near.
var nearGrid = []float64{0, 0.2, 0.4, 0.6, 0.75, 0.85, 0.92, 0.96, 0.99}

// A distanceBand pools the misses at about one distance.
type distanceBand struct{ distance, weight, square float64 }

func poolByDistance(p *Plan, misses []float64) []distanceBand {
	bands := make([]distanceBand, distanceBands)
	for i, miss := range misses {
		b := int(min(distanceBands-1, bandsPerOctave*math.Log2(1+p.Distances[i])+0.5))
		weight := p.Weights[i] + evenWeight/float64(len(misses))
		bands[b].distance = math.Exp2(float64(b)/bandsPerOctave) - 1
		bands[b].weight += weight
		bands[b].square += weight * miss * miss
	}
	return slices.DeleteFunc(bands, func(b distanceBand) bool { return !(b.weight > 0) })
}

// fitDistance sets Near and Scale by a normal likelihood, in which V takes its best value. With vᵢ
// the factor that distance gives to miss eᵢ, of weight wᵢ among n, it minimises
//
//	Σ wᵢ·ln vᵢ / Σ wᵢ + ln Σ wᵢ·eᵢ²/vᵢ + nearPenalty·Near/n
func (c *Calibration) fitDistance(p *Plan, misses []float64) {
	bands := poolByDistance(p, misses)
	best := math.Inf(1)
	for scale := 1.0; scale <= p.Horizon; scale *= 2 {
		for _, near := range nearGrid {
			trial := Calibration{Near: near, Scale: scale}
			var weight, logs, scaled float64
			for _, band := range bands {
				v := trial.byDistance(band.distance)
				weight += band.weight
				logs += band.weight * math.Log(v)
				scaled += band.square / v
			}
			loss := logs/weight + math.Log(scaled) + nearPenalty*near/float64(len(misses))
			if loss < best {
				best = loss
				c.Near, c.Scale = near, scale
			}
		}
	}
}

func (c *Calibration) byDistance(d float64) float64 {
	return 1 - c.Near*math.Exp(-max(d, c.Nearest)/c.Scale)
}

// How the spread follows the prediction. All were set by judgement.
const (
	// fewestForSlope is the fewest misses whose sizes show a slope.
	fewestForSlope = 40
	// slopeKept shrinks the slope, which a few large misses decide.
	slopeKept = 0.8
	// A straight line would reach 0 on one side and have no end on the other, so the factor has limits.
	leastByLevel, mostByLevel = 0.4, 3
)

// fitLevel sets Centre and Slope, from the line that gives the size of a miss by its prediction.
func (c *Calibration) fitLevel(p *Plan, misses, predicted []float64) {
	centre, deviation := stat.MeanStdDev(predicted, p.Weights)
	if len(misses) < fewestForSlope || deviation == 0 {
		return
	}
	sizes := make([]float64, len(misses))
	for i, miss := range misses {
		sizes[i] = math.Abs(miss) / math.Sqrt(c.byDistance(p.Distances[i]))
	}
	_, slope := stat.LinearRegression(predicted, sizes, p.Weights, false)
	slope *= slopeKept / stat.Mean(sizes, p.Weights)
	if !math.IsNaN(slope) && !math.IsInf(slope, 0) {
		c.Centre, c.Slope = centre, slope
	}
}

func (c *Calibration) byLevel(prediction float64) float64 {
	return min(mostByLevel, max(leastByLevel, 1+c.Slope*(prediction-c.Centre)))
}

// How far the misses' own quantiles are believed. All were set by judgement.
const (
	fewestIndependent = 2
	// leastFreedom is the fewest degrees of freedom at which Student's t has a variance.
	leastFreedom = 3
	// priorMisses is how many misses must lie outside an interval for their quantile to count half.
	priorMisses = 2
	// skewKept is the most of a difference between the two sides that is believed.
	skewKept = 0.5
)

// spread takes the variance, times a factor, and the quantiles of a part's scaled misses. With n of
// them independent, q the quantile of their sizes, q′ that of one side, and z and t those of the
// normal and of Student's distribution with n degrees of freedom, an interval reaches
//
//	(trust·(q + trust·skewKept·(q′ − q)) + (1 − trust)·z) · t/z
//
// on that side, where trust = n(1 − level) / (n(1 − level) + priorMisses).
func (p *Plan) spread(part Part, misses []float64, factor float64) Spread {
	scaled := slices.Clone(part.Of(misses))
	weights := part.Of(p.Weights)
	var variance float64
	for i, miss := range scaled {
		variance += weights[i] * miss * miss
	}
	count := p.independentMisses(part, scaled)
	if variance > 0 {
		linalg.Scale(scaled, 1/math.Sqrt(variance))
	}
	sizes := make([]float64, len(scaled))
	for i, miss := range scaled {
		sizes[i] = math.Abs(miss)
	}
	sizeQuantile := quantiles(sizes, weights)
	missQuantile := quantiles(scaled, weights)
	student := distuv.StudentsT{Sigma: 1, Nu: max(count, leastFreedom)}

	s := Spread{Variance: variance * factor}
	for k := 1; k < len(levels); k++ {
		level := levels[k]
		lower, upper := 0.5-level/2, 0.5+level/2
		normal := distuv.UnitNormal.Quantile(upper)
		outside := count * (1 - level)
		trust := outside / (outside + priorMisses)
		bothSides := sizeQuantile(level)
		reach := func(oneSide float64) float64 {
			seen := bothSides + trust*(max(0, oneSide)-bothSides)*skewKept
			return (trust*seen + (1-trust)*normal) * student.Quantile(upper) / normal
		}
		s.Below[k] = max(s.Below[k-1], reach(-missQuantile(lower)))
		s.Above[k] = max(s.Above[k-1], reach(missQuantile(upper)))
	}
	return s
}

// independentMisses is what a part's misses are worth, with L their correlation length:
//
//	min(1/Σw², distinct labels) / (1 + 2L)
func (p *Plan) independentMisses(part Part, misses []float64) float64 {
	weights := part.Of(p.Weights)
	labels := distinct(p.Rows[part.From:part.To])
	count := min(1/linalg.Dot(weights, weights), float64(len(labels)))
	if part == p.Later { // holes are not in time order, and hardly overlap
		count /= 1 + 2*mixing.CorrelationLength(misses)
	}
	return max(fewestIndependent, count)
}

// quantiles returns the quantile function of weighted values, which it sorts.
func quantiles(values, weights []float64) func(share float64) float64 {
	weights = slices.Clone(weights)
	stat.SortWeighted(values, weights)
	return func(share float64) float64 { return stat.Quantile(share, stat.Empirical, values, weights) }
}

// Variance returns that of a prediction's error. later is from 0 in a gap to 1 beyond the labels.
func (c *Calibration) Variance(prediction, distance, later float64) float64 {
	v := between(c.Gaps.Variance, c.Later.Variance, later)
	level := c.byLevel(prediction)
	return v*c.byDistance(distance)*level*level*c.pastHorizon(distance) + c.Lapse
}

// pastHorizon is the factor 2 − √(Horizon/distance) by which the variance goes on growing beyond what
// was tested. That it at most doubles is a judgement. A series without labels has no such distance.
func (c *Calibration) pastHorizon(distance float64) float64 {
	if distance > c.Horizon && !math.IsInf(distance, 1) {
		return 2 - math.Sqrt(c.Horizon/distance)
	}
	return 1
}

// Reach returns how many spreads an interval of a level reaches below and above the prediction.
func (c *Calibration) Reach(level, later float64) (below, above float64) {
	k, _ := slices.BinarySearch(levels[:], level)
	k = min(max(k, 1), len(levels)-1)
	share := (level - levels[k-1]) / (levels[k] - levels[k-1])
	side := func(inGaps, onLater []float64) float64 {
		lower := between(inGaps[k-1], onLater[k-1], later)
		upper := between(inGaps[k], onLater[k], later)
		return between(lower, upper, share)
	}
	return side(c.Gaps.Below[:], c.Later.Below[:]), side(c.Gaps.Above[:], c.Later.Above[:])
}

// between returns the value a share of the way from one to another.
func between(from, to, share float64) float64 { return from + share*(to-from) }
