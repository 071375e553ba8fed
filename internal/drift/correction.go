package drift

import (
	"math"
	"slices"
)

// A Miss is a label less the prediction that was made without it.
type Miss struct{ Time, Size float64 }

// A Prior is what is expected of misses before any is seen.
type Prior struct {
	Variance float64
	Spacing  float64 // the time between labels
	Steady   float64 // the probability that they do not drift at all
}

// reaches are the time scales that a Correction weighs, in label spacings. The last is for an offset.
var reaches = [...]float64{0.5, 2, 8, 32, 128, 1024}

// A Correction is the part of the latest misses that will persist. The zero value is none.
type Correction struct {
	time, spacing float64
	sizes         [len(reaches)]float64
}

// At returns the correction at a time, which is 0 before the last miss.
func (c *Correction) At(time float64) (sum float64) {
	if c.spacing == 0 || time < c.time {
		return 0
	}
	for k, size := range c.sizes {
		sum += size * fade(time-c.time, reaches[k]*c.spacing)
	}
	return sum
}

// Correct averages Kalman filters over misses at distinct, ascending times, each weighted by how well
// it foresaw them. A fit's own drift terms would not do: out of sample the misses also hold the
// kernel's error and any change of the plant, and only the misses show how long those last.
func Correct(misses []Miss, prior Prior) Correction {
	const offset = len(reaches) - 1
	c := Correction{time: misses[len(misses)-1].Time, spacing: spacing(misses, prior.Spacing)}
	type guess struct {
		reach    int
		evidence float64
		sizes    [MaxTerms]float64
	}
	shares := []float64{0.2, 0.5, 0.8, 0.95, 0.995} // of the misses' variance, that drifts
	offsets := []float64{0.05, 0.5}                 // of the drift, that lasts
	_, steady := follow(misses, nil, prior.Variance)
	guesses := []guess{{evidence: steady + math.Log(prior.Steady/(1-prior.Steady)*float64(offset*len(shares)*len(offsets)))}}
	best := guesses[0].evidence
	for reach := range offset {
		for _, share := range shares {
			for _, slow := range offsets {
				terms := Terms{{share * (1 - slow), reaches[reach] * c.spacing}, {share * slow, reaches[offset] * c.spacing}}
				sizes, evidence := follow(misses, terms, prior.Variance)
				guesses = append(guesses, guess{reach, evidence, sizes})
				best = max(best, evidence)
			}
		}
	}
	var total float64
	for _, g := range guesses {
		weight := math.Exp(g.evidence - best)
		c.sizes[g.reach] += weight * g.sizes[0]
		c.sizes[offset] += weight * g.sizes[1]
		total += weight
	}
	for k := range c.sizes {
		c.sizes[k] /= total
	}
	return c
}

// spacing is the median time between misses, with usual as one more.
func spacing(misses []Miss, usual float64) float64 {
	gaps := []float64{usual}
	for i, miss := range misses[1:] {
		gaps = append(gaps, miss.Time-misses[i].Time)
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

// follow filters the misses with terms that are shares of their variance, and returns the terms'
// last values and the log likelihood. The variance is learned on the way. Surprises are held to a
// few spreads and judged by Student's t, so that one mistyped label does little harm.
func follow(misses []Miss, terms Terms, variance float64) (sizes [MaxTerms]float64, evidence float64) {
	const (
		freedom     = 6 // of Student's t
		limit       = 4 // on a surprise, in spreads
		priorMisses = 3 // what the variance given is worth
	)
	filter := NewFilter(terms)
	count := float64(priorMisses)
	for _, miss := range misses {
		step := filter.Next([]float64{TimeColumn: miss.Time, GroupColumn: 0}, 1-terms.Variance())
		surprise := miss.Size
		for k := range terms {
			sizes[k] *= step.Fade[k]
			surprise -= sizes[k]
		}
		spread := math.Sqrt(variance) / step.Scale
		z := surprise / spread
		evidence -= math.Log(spread) + (freedom+1)/2.0*math.Log1p(z*z/freedom)
		z = min(max(z, -limit), limit)
		for k := range terms {
			sizes[k] += step.Gain[k] * z * spread
		}
		count++
		variance *= 1 + (z*z-1)/count
	}
	return sizes, evidence
}
