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

// FitDecay fits both laws and returns the better. It fits the correlations, and also their falls
// from one lag to the next, which are the steadier where memory is long.
func FitDecay(series []float64) Decay {
	c := centre(series)
	first, pairs := 0.0, 0.0
	if len(series) >= 2*blocks {
		first, pairs = c.at(1)
	}
	switch {
	case pairs < blocks:
		return Decay{Law: Unknown}
	case math.Abs(first) < 3/math.Sqrt(pairs):
		return Decay{Law: Independent}
	}
	falls := c.falls(math.Copysign(1, first))
	if len(falls) < 5 {
		return Decay{Law: Unknown}
	}
	geometric, geometricMisfit := fitLaw(falls, Geometric, 1/float64(len(series)), 5)
	polynomial, polynomialMisfit := fitLaw(falls, Polynomial, 0.02, 5)
	if polynomialMisfit < geometricMisfit {
		return polynomial
	}
	return geometric
}

// blocks is the number of stretches whose scatter gives a fall's standard error.
const blocks = 32

// A fall is |ρ_from| − |ρ_to|, as measured. One that ends at an infinite lag is a correlation.
type fall struct{ from, to, size, variance float64 }

// falls measures between ever wider lags, until well after the correlation is lost in its own error.
// A sign of −1 undoes correlations that alternate.
func (c centred) falls(sign float64) (falls []fall) {
	var before []float64
	from, longest := 0, len(c.values)/8
	for to := 1; to <= longest; to += 1 + to/3 {
		after, products := c.blockCorrelations(to, math.Pow(sign, float64(to)))
		rest, known := newFall(products, float64(to), math.Inf(1))
		if !known {
			continue
		}
		if rest.size < 2*math.Sqrt(rest.variance) {
			longest = min(longest, 2*to)
		}
		falls = append(falls, rest)
		if before != nil {
			floats.Sub(before, after)
			if f, known := newFall(before, float64(from), float64(to)); known {
				falls = append(falls, f)
			}
		}
		from, before = to, after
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
				squares, products, pairs = squares+(u-v)*(u-v), products+u*v, pairs+1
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
	if len(sizes) < 4 {
		return fall{}, false
	}
	size, variance := stat.MeanVariance(sizes, nil)
	return fall{from, to, size, variance/float64(len(sizes)) + relative*relative*size*size + absolute*absolute}, true
}

// fitLaw minimises χ² over rates half a percent apart. The best scale for each has a closed form.
func fitLaw(falls []fall, law Law, slowest, fastest float64) (best Decay, misfit float64) {
	misfit = math.Inf(1)
	for rate := slowest; rate <= fastest; rate *= 1.005 {
		d := Decay{Law: law, Scale: 1, Rate: rate}
		var model2, cross, data2 float64
		for _, f := range falls {
			model := d.At(f.from) - d.At(f.to)
			model2, cross, data2 = model2+model*model/f.variance, cross+model*f.size/f.variance, data2+f.size*f.size/f.variance
		}
		d.Scale = max(0, min(cross/model2, 1/d.At(1)))
		if chi2 := data2 - d.Scale*(2*cross-d.Scale*model2); chi2 < misfit {
			best, misfit = d, chi2
		}
	}
	best.Rough = misfit > 3*float64(len(falls))
	return best, misfit
}
