package mixing

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A Law is the way in which correlation falls with the lag h.
type Law string

// The laws.
const (
	Unknown     Law = "unknown"     // too few pairs of rows to tell
	Independent Law = "independent" // no more correlation than chance gives
	Geometric   Law = "geometric"   // |ρₕ| = Scale·exp(−Rate·h)
	Polynomial  Law = "polynomial"  // |ρₕ| = Scale·(h + ½)^(−Rate)
)

// A Decay is the law that best fits a series' autocorrelation. Mixing coefficients cannot be read
// from one path, but those of a bounded series fall no faster than its correlations do.
type Decay struct {
	Law   Law     `json:"law"`
	Scale float64 `json:"scale"`
	Rate  float64 `json:"rate"`
	// Rough says that the correlations depart from the law by more than chance explains.
	Rough bool `json:"rough"`
}

// At returns the law's |ρ| at a lag of 1 or more.
func (d Decay) At(lag float64) float64 {
	if d.Law == Polynomial {
		return d.Scale * math.Pow(lag+0.5, -d.Rate)
	}
	return d.Scale * math.Exp(-d.Rate*lag)
}

// The fit of a law. All were set by judgement.
const (
	// blocks is the number of stretches whose scatter gives a fall's standard error.
	blocks       = 32
	fewestBlocks = 4 // that have a pair
	fewestFalls  = 5 // for a law of two parameters

	// The rates to try. Beyond the fastest nothing is left after one lag.
	slowestPower, fastestRate = 0.02, 5
	rateStep                  = 1.005
	// roughMisfit is the χ² for each fall above which a law is only rough.
	roughMisfit = 3

	// The lags go up to one in seriesPerLag of the series, each about a third beyond the last.
	seriesPerLag, lagsPerFall = 8, 3
	// lostErrors is the number of standard errors within which a correlation is lost.
	lostErrors = 2
)

// FitDecay fits both laws and returns the better. It fits the correlations, and also their falls
// from one lag to the next, which are the steadier where memory is long.
func FitDecay(series []float64) Decay {
	c := centre(series)
	var first, pairs float64
	if len(series) >= 2*blocks {
		first, pairs = c.at(1)
	}
	switch {
	case pairs < blocks:
		return Decay{Law: Unknown}
	case math.Abs(first) < chanceErrors/math.Sqrt(pairs):
		return Decay{Law: Independent}
	}
	falls := c.falls(math.Copysign(1, first))
	if len(falls) < fewestFalls {
		return Decay{Law: Unknown}
	}
	geometric, geometricMisfit := fitLaw(falls, Geometric, 1/float64(len(series)))
	polynomial, polynomialMisfit := fitLaw(falls, Polynomial, slowestPower)
	if polynomialMisfit < geometricMisfit {
		return polynomial
	}
	return geometric
}

// A fall is |ρ_from| − |ρ_to|, as measured. One that ends at an infinite lag is a correlation.
type fall struct{ from, to, size, variance float64 }

// falls measures between ever wider lags, until well after the correlation is lost in its own error.
// A sign of −1 undoes correlations that alternate.
func (c centred) falls(sign float64) (falls []fall) {
	var before []float64
	var from int
	longest := len(c.values) / seriesPerLag
	for to := 1; to <= longest; to += 1 + to/lagsPerFall {
		after, products := c.blockCorrelations(to, math.Pow(sign, float64(to)))
		rest, known := newFall(products, float64(to), math.Inf(1))
		if !known {
			continue
		}
		if rest.size < lostErrors*math.Sqrt(rest.variance) {
			longest = min(longest, 2*to)
		}
		falls = append(falls, rest)
		if before != nil {
			floats.Sub(before, after)
			if f, known := newFall(before, float64(from), float64(to)); known {
				falls = append(falls, f)
			}
		}
		from = to
		before = after
	}
	return falls
}

// blockCorrelations returns two estimates of sign·ρ for each block, NaN where it has no pair. That
// from differences is blind to a block's level, and so is the steadier for comparing lags.
func (c centred) blockCorrelations(lag int, sign float64) (fromDifferences, fromProducts []float64) {
	n := len(c.values)
	for b := range blocks {
		var squares, products, pairs float64
		for i := b * n / blocks; i < min((b+1)*n/blocks, n-lag); i++ {
			if c.mask == nil || c.mask[i]*c.mask[i+lag] == 1 {
				u, v := c.values[i], sign*c.values[i+lag]
				squares += (u - v) * (u - v)
				products += u * v
				pairs++
			}
		}
		fromDifferences = append(fromDifferences, 1-squares/(2*pairs*c.variance))
		fromProducts = append(fromProducts, products/(pairs*c.variance))
	}
	return fromDifferences, fromProducts
}

func newFall(byBlock []float64, from, to float64) (f fall, known bool) {
	// No law is exact, so no fall is trusted beyond these, however steady it is.
	const relative, absolute = 0.03, 0.001
	sizes := observed(byBlock)
	if len(sizes) < fewestBlocks {
		return fall{}, false
	}
	size, variance := stat.MeanVariance(sizes, nil)
	return fall{from, to, size, variance/float64(len(sizes)) + relative*relative*size*size + absolute*absolute}, true
}

// fitLaw minimises χ² = Σ (size − law's fall)²/variance over a grid of rates.
// The best scale for each has a closed form.
func fitLaw(falls []fall, law Law, slowest float64) (best Decay, misfit float64) {
	misfit = math.Inf(1)
	for rate := slowest; rate <= fastestRate; rate *= rateStep {
		d := Decay{Law: law, Scale: 1, Rate: rate}
		var model2, cross, data2 float64
		for _, f := range falls {
			model := d.At(f.from) - d.At(f.to)
			model2 += model * model / f.variance
			cross += model * f.size / f.variance
			data2 += f.size * f.size / f.variance
		}
		d.Scale = max(0, min(cross/model2, 1/d.At(1)))
		if chi2 := data2 - d.Scale*(2*cross-d.Scale*model2); chi2 < misfit {
			best, misfit = d, chi2
		}
	}
	best.Rough = misfit > roughMisfit*float64(len(falls))
	return best, misfit
}
