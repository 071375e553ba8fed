package estimate

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// An errorFilter is a Kalman filter that goes through one series, and knows how much of each scale
// of a [persistence] the labels so far leave unknown. It needs only their times.
type errorFilter struct {
	*persistence
	time       float64
	covariance []float64 // of the scales' errors, row by row
	withRow    []float64 // that of each with the error of the current row
	// taken is how much of a constant offset in all labels each scale has taken for its own.
	taken []float64
	gap   float64 // the last move, over which each scale faded by its factor
	fades []float64
}

func (p *persistence) newFilter() *errorFilter {
	n := len(p.scales)
	return &errorFilter{
		persistence: p, time: math.Inf(-1), gap: math.NaN(),
		covariance: make([]float64, n*n), withRow: make([]float64, n), taken: make([]float64, n), fades: make([]float64, n),
	}
}

// advance moves on to a row, and returns the variance of its error.
func (f *errorFilter) advance(time float64) float64 {
	if gap := math.Abs(time - f.time); gap != f.gap {
		f.gap = gap
		for k, scale := range f.scales {
			f.fades[k] = math.Exp(-gap / scale)
		}
	}
	f.time = time
	for k, fade := range f.fades {
		row := f.row(k)
		for l := range row {
			row[l] *= fade * f.fades[l]
		}
		row[k] += f.shares[k] * (1 - fade*fade)
		f.withRow[k] = floats.Sum(row)
		f.taken[k] *= fade
	}
	return floats.Sum(f.withRow) + f.white
}

func (f *errorFilter) row(k int) []float64 { return f.covariance[k*len(f.scales):][:len(f.scales)] }

// exposure is how much of an error in the overall level the current row's estimate has.
func (f *errorFilter) exposure() float64 { return 1 - floats.Sum(f.taken) }

// observe takes a label, and returns its worth for the overall level.
func (f *errorFilter) observe(time float64) (worth float64) {
	variance := f.advance(time)
	exposure := f.exposure()
	floats.AddScaled(f.taken, exposure/variance, f.withRow)
	for k, with := range f.withRow {
		floats.AddScaled(f.row(k), -with/variance, f.withRow)
	}
	return exposure * exposure / variance
}

// An errorSum adds up the errors of one series' estimates. Each row keeps the spread that the
// calibration gave it, and the filter supplies only the correlations. With eᵢ the filter's error on
// row i, vᵢ its variance, sᵢ the row's spread times its weight, and rᵢ its exposure, the sum has the variance
//
//	Var Σ sᵢ·eᵢ/√vᵢ + (Σ sᵢ·rᵢ/√vᵢ)² / worth
type errorSum struct {
	filter            *errorFilter
	with              []float64 // the covariance of the sum with each scale's error
	variance, exposed float64
}

// newSum returns nil for the nil persistence.
func (p *persistence) newSum() *errorSum {
	if p == nil {
		return nil
	}
	return &errorSum{filter: p.newFilter(), with: make([]float64, len(p.scales))}
}

// add takes the error of an estimate.
func (s *errorSum) add(time, spread float64) {
	f := s.filter
	weight := spread / math.Sqrt(f.advance(time))
	floats.Mul(s.with, f.fades)
	s.variance += spread*spread + 2*weight*floats.Sum(s.with)
	s.exposed += weight * f.exposure()
	floats.AddScaled(s.with, weight, f.withRow)
}

// label takes a measured row, which has no error and may reveal some of its neighbours'.
func (s *errorSum) label(time float64) {
	f := s.filter
	if !f.followed {
		return
	}
	f.observe(time)
	floats.Mul(s.with, f.fades)
	revealed, variance := floats.Sum(s.with), floats.Sum(f.withRow)+f.white
	// Half counts, since the rows' own spreads already allow for the label ahead of them.
	s.variance -= revealed * revealed / variance / 2
	floats.AddScaled(s.with, -revealed/variance, f.withRow)
}

// close returns the spread of the sum, and starts the next.
func (s *errorSum) close() float64 {
	spread := math.Sqrt(s.variance + s.exposed*s.exposed/s.filter.worth)
	s.variance, s.exposed = 0, 0
	clear(s.with)
	return spread
}
