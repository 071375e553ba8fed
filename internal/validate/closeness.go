package validate

import (
	"math"
	"slices"
)

// Closeness is the factor 1 − Near·exp(−d/Scale) on the variance, at a time d from the nearest label.
type Closeness struct {
	Near    float64
	Scale   float64
	Nearest float64 // shorter distances count as this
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

// fitCloseness finds Near and Scale by a normal likelihood, in which V takes its best value. With vᵢ
// the factor that distance gives to miss eᵢ, of weight wᵢ among n, it minimises
//
//	Σ wᵢ·ln vᵢ / Σ wᵢ + ln Σ wᵢ·eᵢ²/vᵢ + nearPenalty·Near/n
func (p *Plan) fitCloseness(misses []float64) Closeness {
	c := Closeness{Scale: 1}
	bands := poolByDistance(p, misses)
	best := math.Inf(1)
	for scale := 1.0; scale <= p.Horizon; scale *= 2 {
		for _, near := range nearGrid {
			trial := Closeness{Near: near, Scale: scale}
			var weight, logs, scaled float64
			for _, band := range bands {
				v := trial.factor(band.distance)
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
	return c
}

func (c Closeness) factor(d float64) float64 {
	return 1 - c.Near*math.Exp(-max(d, c.Nearest)/c.Scale)
}
