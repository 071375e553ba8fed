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
	Near    float64 `json:"near"`
	Scale   float64 `json:"scale"`
	Nearest float64 `json:"nearest"` // shorter distances count as this
	Slope   float64 `json:"slope"`
	Centre  float64 `json:"centre"`
	Horizon float64 `json:"horizon"`
	Unseen  float64 `json:"unseen"`          // the share of later errors that were in series without a label
	Lapse   float64 `json:"lapse,omitempty"` // from inputs that are fresher on labelled rows than on others
	Gaps    Spread  `json:"gaps"`
	Later   Spread  `json:"later"`
}

// A Spread is V, and how many spreads an interval reaches on either side at each of the levels.
type Spread struct {
	Variance float64              `json:"variance"`
	Below    [len(levels)]float64 `json:"below"`
	Above    [len(levels)]float64 `json:"above"`
}

var levels = [...]float64{0, 0.3, 0.5, 0.68, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999}

// MaxLevel is the highest level that an interval can have.
const MaxLevel = 0.999

// Calibrate fits a calibration to held-out predictions of the labels y. The other arguments
// are those of Estimate.
func (p *Plan) Calibrate(predicted, y []float64, baseline, optimism float64) *Calibration {
	c := &Calibration{Scale: 1, Horizon: p.Horizon}
	misses := make([]float64, len(p.Rows))
	for i, row := range p.Rows {
		misses[i] = y[row] - predicted[i]
	}
	for i, d := range p.Later.Of(p.Distances) {
		if math.IsInf(d, 1) || p.Independent {
			c.Unseen += p.Later.Of(p.Weights)[i]
		}
	}
	c.fitDistance(p, misses)
	sizes := make([]float64, len(misses))
	for i, miss := range misses {
		sizes[i] = math.Abs(miss) / math.Sqrt(c.byDistance(p.Distances[i]))
	}
	if centre, spread := stat.MeanStdDev(predicted, p.Weights); len(misses) >= 40 && spread != 0 {
		_, slope := stat.LinearRegression(predicted, sizes, p.Weights, false)
		if slope *= 0.8 / stat.Mean(sizes, p.Weights); !math.IsNaN(slope) && !math.IsInf(slope, 0) {
			c.Centre, c.Slope = centre, slope
		}
	}
	for i := range misses {
		misses[i] /= math.Sqrt(c.byDistance(p.Distances[i])) * c.byLevel(predicted[i])
	}
	// The quantiles already allow for few regimes, so intervals take half of the caution.
	factor := func(part Part) float64 {
		return optimism * math.Sqrt(p.Estimate(part, predicted, y, baseline, optimism).Caution)
	}
	c.Later = p.spread(p.Later, misses, factor(p.Later))
	if c.Gaps = c.Later; p.Gaps.Len() > 0 {
		c.Gaps = p.spread(p.Gaps, misses, factor(p.Gaps))
	}
	if !p.Independent { // what lies beyond the labels is no easier than what lies between them
		c.Later.Variance = max(c.Later.Variance, c.Gaps.Variance)
	}
	return c
}

// fitDistance maximises a normal likelihood over a grid, with distances pooled in half octaves.
func (c *Calibration) fitDistance(p *Plan, misses []float64) {
	const bands = 80
	var weight, square [bands]float64
	for i, miss := range misses {
		b := int(min(bands-1, 2*math.Log2(1+p.Distances[i])+0.5))
		weight[b] += p.Weights[i] + 0.5/float64(len(misses))
		square[b] += (p.Weights[i] + 0.5/float64(len(misses))) * miss * miss
	}
	best, trial := math.Inf(1), *c
	for trial.Scale = 1; trial.Scale <= p.Horizon; trial.Scale *= 2 {
		for _, trial.Near = range []float64{0, 0.2, 0.4, 0.6, 0.75, 0.85, 0.92, 0.96, 0.99} {
			var total, logs, scaled float64
			for b, w := range weight {
				if w > 0 {
					v := trial.byDistance(math.Exp2(float64(b)/2) - 1)
					total, logs, scaled = total+w, logs+w*math.Log(v), scaled+square[b]/v
				}
			}
			if loss := logs/total + math.Log(scaled) + 4*trial.Near/float64(len(misses)); loss < best {
				best, *c = loss, trial
			}
		}
	}
}

func (c *Calibration) byDistance(d float64) float64 {
	return 1 - c.Near*math.Exp(-max(d, c.Nearest)/c.Scale)
}

func (c *Calibration) byLevel(prediction float64) float64 {
	return min(3, max(0.4, 1+c.Slope*(prediction-c.Centre)))
}

// spread takes the quantiles of a part's scaled misses. The fewer of them are independent, the more
// it leans on Student's t with that many degrees of freedom.
func (p *Plan) spread(part Part, misses []float64, optimism float64) (s Spread) {
	z, weights := slices.Clone(part.Of(misses)), slices.Clone(part.Of(p.Weights))
	for i, v := range z {
		s.Variance += weights[i] * v * v
	}
	distinct := len(slices.Compact(slices.Sorted(slices.Values(p.Rows[part.From:part.To]))))
	ordered := z
	if part != p.Later {
		ordered = nil // holes are not in time order, and hardly overlap
	}
	count := max(2, min(1/linalg.Dot(weights, weights), float64(distinct))/(1+2*mixing.CorrelationLength(ordered)))
	if s.Variance > 0 {
		linalg.Scale(z, 1/math.Sqrt(s.Variance))
	}
	s.Variance *= optimism
	sizes, sizeWeights := make([]float64, len(z)), slices.Clone(weights)
	for i, v := range z {
		sizes[i] = math.Abs(v)
	}
	stat.SortWeighted(sizes, sizeWeights)
	stat.SortWeighted(z, weights)
	student := distuv.StudentsT{Sigma: 1, Nu: max(count, 3)}
	for k := 1; k < len(levels); k++ {
		level := levels[k]
		normal, trust := distuv.UnitNormal.Quantile(0.5+level/2), count*(1-level)/(count*(1-level)+2)
		both := stat.Quantile(level, stat.Empirical, sizes, sizeWeights)
		side := func(own float64) float64 {
			seen := both + trust*(max(0, own)-both)/2
			return (trust*seen + (1-trust)*normal) * student.Quantile(0.5+level/2) / normal
		}
		s.Below[k] = max(s.Below[k-1], side(-stat.Quantile(0.5-level/2, stat.Empirical, z, weights)))
		s.Above[k] = max(s.Above[k-1], side(stat.Quantile(0.5+level/2, stat.Empirical, z, weights)))
	}
	return s
}

// Variance returns that of a prediction's error. later is from 0 in a gap to 1 beyond the labels.
// Past the horizon that was tested it goes on growing, to at most twice as much.
func (c *Calibration) Variance(prediction, distance, later float64) float64 {
	level, untested := c.byLevel(prediction), 1.0
	if distance > c.Horizon && !math.IsInf(distance, 1) {
		untested = 2 - math.Sqrt(c.Horizon/distance)
	}
	return (c.Gaps.Variance+later*(c.Later.Variance-c.Gaps.Variance))*c.byDistance(distance)*level*level*untested + c.Lapse
}

// Reach returns how many spreads an interval of a level reaches below and above the prediction.
func (c *Calibration) Reach(level, later float64) (below, above float64) {
	k, _ := slices.BinarySearch(levels[:], level)
	k = min(max(k, 1), len(levels)-1)
	share := (level - levels[k-1]) / (levels[k] - levels[k-1])
	mix := func(gaps, laters *[len(levels)]float64) float64 {
		lower, upper := gaps[k-1]+later*(laters[k-1]-gaps[k-1]), gaps[k]+later*(laters[k]-gaps[k])
		return lower + share*(upper-lower)
	}
	return mix(&c.Gaps.Below, &c.Later.Below), mix(&c.Gaps.Above, &c.Later.Above)
}
