// Package mixing estimates how strongly the rows of a series depend on each other.
//
// Throughout, a series holds one value a row, and a NaN or an infinity marks a row
// that was not observed.
package mixing

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// directLags is the number of lags up to which dot products beat Fourier transforms.
const directLags = 256

// minPairs is the fewest pairs of rows from which a correlation is believed.
const minPairs = 5

// chanceErrors is how many standard errors, each 1/√pairs, a correlation must pass to be more than chance.
const chanceErrors = 3

// The search for a correlation length. All were set by judgement.
const (
	// plainCorrelation is believed however few the pairs.
	plainCorrelation = 0.6
	// leastCorrelation stands for any less, so that the interpolation has a logarithm.
	leastCorrelation = 0.01
	// lagsPerStride makes long lags cheap: each is about an eighth beyond the last.
	lagsPerStride = 8
)

// Autocorrelation returns ρ₀ … ρ_maxLag. With z the series less its mean and n its length,
//
//	ρₕ = (1 − h/n) · mean(zᵢ·zᵢ₊ₕ) / mean(zᵢ²)
//
// where the means run over observed rows and pairs of them, so that a complete series
// gives the usual Σzᵢzᵢ₊ₕ/Σzᵢ². A lag with no observed pair is NaN. A constant series
// has ρ₀ = 1 and zero elsewhere.
func Autocorrelation(series []float64, maxLag int) []float64 {
	rho, _ := centre(series).correlations(maxLag)
	return rho
}

// CorrelationLength returns the lag, in rows, at which the autocorrelation first falls
// to 1/e, interpolated so that ρₕ = exp(−h/L) gives L. It is 0 when the shortest lag
// shows no more correlation than chance would, and at most half the series' length.
func CorrelationLength(series []float64) float64 {
	c := centre(series)
	if c.variance == 0 {
		return 0
	}
	longest := len(series) / 2
	at := c.at
	next := func(lag int) int { return lag + 1 + lag/lagsPerStride }
	if 2*c.observed < len(series) { // most lags may have no pairs, so look at all of them
		rho, pairs := c.correlations(longest)
		at = func(lag int) (float64, float64) { return rho[lag], pairs[lag] }
		next = func(lag int) int { return lag + 1 }
	}
	lastLag, lastRho := 0, 1.0
	for lag := 1; lag <= longest; lag = next(lag) {
		rho, pairs := at(lag)
		switch {
		case pairs < minPairs:
			continue
		case lastLag == 0 && rho < min(chanceErrors/math.Sqrt(pairs), plainCorrelation):
			return 0
		case rho <= 1/math.E:
			drop := math.Log(lastRho / max(rho, leastCorrelation))
			return float64(lastLag) + float64(lag-lastLag)*(1+math.Log(lastRho))/drop
		}
		lastLag, lastRho = lag, rho
	}
	return float64(lastLag)
}

// centred is a series less its mean, in any unit, with zeros in the rows that were not observed.
type centred struct {
	values   []float64
	mask     []float64 // 1 where observed; nil when every row is
	observed int
	variance float64
}

func isObserved(v float64) bool { return v-v == 0 }

// scaleOf returns the power of two that brings a series near 1, where its squares neither overflow nor vanish.
func scaleOf(series []float64) float64 {
	largest := 1e-300 // no less, so that its reciprocal is finite
	for _, v := range series {
		if isObserved(v) && math.Abs(v) > largest {
			largest = math.Abs(v)
		}
	}
	return math.Ldexp(1, -math.Ilogb(largest))
}

func centre(series []float64) centred {
	c := centred{values: make([]float64, len(series))}
	unit := scaleOf(series)
	var origin, sum float64 // measured from the first value, a constant centres to exactly 0
	for _, v := range series {
		v *= unit
		if isObserved(v) {
			if c.observed == 0 {
				origin = v
			}
			c.observed++
			sum += v - origin
		}
	}
	if c.observed < len(series) {
		c.mask = make([]float64, len(series))
	}
	if c.observed == 0 {
		return c
	}
	mean := sum / float64(c.observed)
	for i, v := range series {
		if isObserved(v) {
			c.values[i] = v*unit - origin - mean
			if c.mask != nil {
				c.mask[i] = 1
			}
		}
	}
	c.variance = floats.Dot(c.values, c.values) / float64(c.observed)
	return c
}

// at returns the correlation at one lag and the number of pairs behind it.
func (c centred) at(lag int) (rho, pairs float64) {
	pairs = float64(len(c.values) - lag)
	if c.mask != nil {
		pairs = lagProduct(c.mask, lag)
	}
	return c.normalise(lagProduct(c.values, lag), pairs, lag), pairs
}

// correlations returns the correlations at lags 0 … maxLag and the pairs behind each.
func (c centred) correlations(maxLag int) (rho, pairs []float64) {
	maxLag = max(maxLag, 0)
	rho = lagProducts(c.values, maxLag)
	if c.mask != nil {
		pairs = lagProducts(c.mask, maxLag)
	} else {
		pairs = make([]float64, maxLag+1)
	}
	for lag := range rho {
		if c.mask == nil {
			pairs[lag] = float64(max(len(c.values)-lag, 0))
		}
		pairs[lag] = math.Round(pairs[lag])
		rho[lag] = c.normalise(rho[lag], pairs[lag], lag)
	}
	return rho, pairs
}

func (c centred) normalise(product, pairs float64, lag int) float64 {
	switch {
	case pairs == 0:
		return math.NaN()
	case lag == 0:
		return 1
	case c.variance == 0:
		return 0
	}
	taper := 1 - float64(lag)/float64(len(c.values))
	return max(-1, min(1, taper*product/pairs/c.variance))
}

func lagProduct(v []float64, lag int) float64 {
	return floats.Dot(v[:len(v)-lag], v[lag:])
}

// lagProducts returns Σᵢ vᵢ·vᵢ₊ₕ for h = 0 … maxLag.
func lagProducts(v []float64, maxLag int) []float64 {
	products := make([]float64, maxLag+1)
	lags := min(maxLag+1, len(v))
	if lags <= directLags {
		for lag := range lags {
			products[lag] = lagProduct(v, lag)
		}
		return products
	}
	padded := make([]float64, 1<<bits.Len(uint(len(v)+lags-1)))
	copy(padded, v)
	fft := fourier.NewFFT(len(padded))
	spectrum := fft.Coefficients(nil, padded)
	for k, z := range spectrum {
		spectrum[k] = complex((real(z)*real(z)+imag(z)*imag(z))/float64(len(padded)), 0)
	}
	copy(products, fft.Sequence(padded, spectrum)[:lags])
	return products
}
