package validate

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
)

// A Calibration is the one model of a prediction's error. In a [Situation] its variance is
//
//	V · closeness(distance) · loudness(prediction, features)² + Trend·distance² + doubt
//
// where the trend counts only beyond the labels. V, and the quantiles of errors in units of the
// spread, differ between gaps and later rows. They are found last, from all that the rest leaves.
type Calibration struct {
	Closeness Closeness
	Loudness  Loudness
	Trend     float64 // the square of a slope in time that the labels show
	Horizon   float64 // the farthest ahead that was tested
	Widest    float64 // the distance up to which gaps were tested; 0 for any
	Onset     float64 // the distance from which a row counts in full as a later one
	Unseen    float64 // the share of later errors that were in series without a label
	Typical   float64 // the mean square error to expect on later rows
	Gaps      Spread
	Later     Spread
}

// A Spread is V, and how many spreads an interval reaches on either side at each of the levels.
type Spread struct {
	Variance float64
	Below    [len(levels)]float64
	Above    [len(levels)]float64
}

// A Situation is what bears on the error of one prediction.
type Situation struct {
	Prediction float64
	Row        []float64
	Distance   float64 // in time, from the nearest label of its series
	Later      float64 // from 0 in a gap to 1 far beyond the labels
	Doubt      float64 // a variance that is known to add
}

// Variance returns that of a prediction's error.
func (c *Calibration) Variance(s *Situation) float64 {
	return between(c.Gaps.Variance, c.Later.Variance, c.Lateness(s))*c.shape(s) + c.added(s)
}

// Lateness is how far a row counts as a later one. So does one deep in a gap wider than those that were tested.
func (c *Calibration) Lateness(s *Situation) float64 {
	lateness := s.Later
	if c.Widest > 0 && s.Distance > c.Widest {
		lateness = max(lateness, 1-c.Widest/s.Distance)
	}
	if s.Distance < c.Onset {
		lateness *= s.Distance / c.Onset
	}
	return lateness
}

func (c *Calibration) shape(s *Situation) float64 {
	loudness := c.Loudness.factor(s)
	return c.Closeness.factor(s.Distance) * loudness * loudness
}

// trendHorizons is how far a trend is taken to go on: four times the span of the labels that showed it.
const trendHorizons = 4 * horizonsInSpan

func (c *Calibration) added(s *Situation) float64 {
	if c.Trend == 0 || math.IsInf(s.Distance, 1) { // a series without labels has no place on a trend
		return s.Doubt
	}
	ahead := min(s.Distance, trendHorizons*c.Horizon)
	return s.Doubt + s.Later*c.Trend*ahead*ahead
}

// A Trial is a target's held-out predictions, and what else its calibration rests on.
type Trial struct {
	Labels      []float64
	HeldOut     []Situation // in the plan's order
	Strata      *Strata
	Trend       float64
	Baseline    float64 // the mean square of the mean's misses
	OwnBaseline float64 // that of each series' own mean
	// Optimism is the factor by which the squares of the misses are known to be too low.
	Optimism float64
	// Drifts says that the fit leans on nearby labels, so that its error goes on falling towards one.
	Drifts bool
}

// Situations returns those of held-out predictions, without their doubts. x has a row for each label.
func (p *Plan) Situations(predicted []float64, x func(label int) []float64) []Situation {
	all := make([]Situation, len(predicted))
	for i, prediction := range predicted {
		all[i] = Situation{Prediction: prediction, Row: x(p.Rows[i]), Distance: p.Distances[i]}
		if i < p.Later.To {
			all[i].Later = 1
		}
	}
	return all
}

func (p *Plan) misses(t Trial) []float64 {
	misses := make([]float64, len(p.Rows))
	for i, row := range p.Rows {
		misses[i] = t.Labels[row] - t.HeldOut[i].Prediction
	}
	return misses
}

// Calibrate fits the model of the errors to a trial.
func (p *Plan) Calibrate(t Trial) *Calibration {
	misses := p.misses(t)
	c := &Calibration{Closeness: p.fitCloseness(misses), Trend: t.Trend, Horizon: p.Horizon, Widest: p.widestGap(), Unseen: p.unseenShare()}
	c.Onset = p.Horizon / rampsInHorizon
	if !t.Drifts {
		c.Closeness.Nearest = min(slices.Min(p.Distances), p.Horizon)
	}
	c.Loudness = p.fitLoudness(t, p.sizes(misses, c.Closeness))

	later := p.expect(p.Later, misses, t)
	regimes := p.regimeFactor(misses, later, t.OwnBaseline)
	c.Typical = later * regimes
	c.Later = p.spread(c, p.Later, t.HeldOut, misses, p.optimism(p.Later, misses, t)*regimes)
	c.Gaps = c.Later
	if p.Gaps.Len() > 0 && !p.Independent {
		c.Gaps = p.spread(c, p.Gaps, t.HeldOut, misses, p.optimism(p.Gaps, misses, t))
		// What lies beyond the labels is no easier than what lies between them.
		c.Later.Variance = max(c.Later.Variance, c.Gaps.Variance)
		c.Typical = max(c.Typical, p.expect(p.Gaps, misses, t))
	}
	return c
}

// widestGap is the distance that nine in ten of the gaps' held-out rows, by weight, are within.
func (p *Plan) widestGap() float64 {
	const share = 0.9
	if p.Gaps.Len() == 0 || p.Independent {
		return 0
	}
	widest := quantiles(slices.Clone(p.Gaps.Of(p.Distances)), p.Gaps.Of(p.Weights))(share)
	return max(1, min(widest, horizonsInSpan*p.Horizon))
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

// spread fits V and the quantiles to a part's misses. V then rises until the part's mean variance has by a factor.
func (p *Plan) spread(c *Calibration, part Part, heldOut []Situation, all []float64, factor float64) (s Spread) {
	weights, misses := part.Of(p.Weights), part.Of(all)
	shapes, added := make([]float64, part.Len()), make([]float64, part.Len())
	for i := range misses {
		shapes[i] = c.shape(&heldOut[part.From+i])
		added[i] = c.added(&heldOut[part.From+i])
	}
	s.Variance = solveVariance(weights, misses, shapes, added)
	scaled := make([]float64, part.Len())
	for i, miss := range misses {
		if variance := s.Variance*shapes[i] + added[i]; variance > 0 {
			scaled[i] = miss / math.Sqrt(variance)
		}
	}
	p.reaches(&s, part, scaled)
	s.Variance += (factor - 1) * meanSquare(weights, misses) / linalg.Dot(weights, shapes)
	return s
}

// solveVariance returns the V at which V·gᵢ + aᵢ matches the squares of the misses eᵢ, of weights wᵢ:
//
//	V = Σ wᵢrᵢ·(eᵢ² − aᵢ) / Σ wᵢrᵢ·gᵢ,  rᵢ = (V·gᵢ / (V·gᵢ + aᵢ))²
//
// Rows whose variance is mostly the added aᵢ say little about V, and so count little.
func solveVariance(weights, misses, shapes, added []float64) float64 {
	// The doubts are rough, so they may explain no more than mostAdded of the squares.
	const rounds, mostAdded = 3, 0.5
	v := meanSquare(weights, misses) / linalg.Dot(weights, shapes)
	for range rounds {
		var square, extra, shape float64
		for i, w := range weights {
			own := v * shapes[i] / (v*shapes[i] + added[i])
			w *= own * own
			square += w * misses[i] * misses[i]
			extra += w * added[i]
			shape += w * shapes[i]
		}
		if !(shape > 0) {
			break
		}
		v = (square - min(extra, mostAdded*square)) / shape
	}
	return v
}

func meanSquare(weights, values []float64) (sum float64) {
	for i, v := range values {
		sum += weights[i] * v * v
	}
	return sum
}
