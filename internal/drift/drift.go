// Package drift handles noise that persists in time. Its covariance is a sum of terms
// variance·exp(−|Δt|/scale) within a series, and 0 between series. Such noise is Markov, so it costs
// linear time to whiten and solve, and constant time to evaluate.
package drift

import (
	"math"
	"sort"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/kernel"
)

// The names and places of the first two columns of every table of features. The time is in steps,
// and series are numbered from 0.
const (
	TimeName    = "@time"
	GroupName   = "@group"
	TimeColumn  = 0
	GroupColumn = 1
)

// A Term is one time scale of drift.
type Term struct {
	Variance float64
	Scale    float64
}

// Terms are a whole drift.
type Terms []Term

// seriesScale is the lengthscale of the series' numbers: so short that two series share nothing.
const seriesScale = 1.0 / 128

// Fading is the kernel exp(−|Δt|/scale) within a series, and 0 between series.
func Fading(scale float64) kernel.Kernel {
	return kernel.Laplacian(scale, seriesScale).On(TimeName, GroupName)
}

// Added returns k plus the drift's covariance.
func (terms Terms) Added(k kernel.Kernel) kernel.Kernel {
	parts := []kernel.Kernel{k}
	for _, term := range terms {
		parts = append(parts, Fading(term.Scale).Scaled(term.Variance))
	}
	return kernel.Sum(parts...)
}

// Variance is that of the drift at one time.
func (terms Terms) Variance() (sum float64) {
	for _, term := range terms {
		sum += term.Variance
	}
	return sum
}

// A Timeline finds the labels on either side of a moment.
type Timeline struct {
	series map[float64]*series
}

type series struct {
	rows  []int
	times []float64
}

// NewTimeline indexes rows that are in time order.
func NewTimeline(x linalg.Rows[float64]) *Timeline {
	t := &Timeline{map[float64]*series{}}
	for i := range x.Count {
		row := x.Row(i)
		s := t.series[row[GroupColumn]]
		if s == nil {
			s = new(series)
			t.series[row[GroupColumn]] = s
		}
		s.rows = append(s.rows, i)
		s.times = append(s.times, row[TimeColumn])
	}
	return t
}

// MeanCount is the mean number of rows in a series.
func (t *Timeline) MeanCount() int {
	count := 0
	for _, s := range t.series {
		count += len(s.rows)
	}
	return count / max(1, len(t.series))
}

// Neighbours are the last row at or before a moment and the first after it, in its series.
// Where there is none, its distance is infinite and its row 0.
type Neighbours struct {
	Before, After int
	Since, Until  float64
	Count         int // of the rows in the series
}

// Distance is the time to the nearer one.
func (n Neighbours) Distance() float64 { return min(n.Since, n.Until) }

// Nearest is the nearer one's row.
func (n Neighbours) Nearest() int {
	if n.Until < n.Since {
		return n.After
	}
	return n.Before
}

// Around returns the neighbours of a row of features.
func (t *Timeline) Around(row []float64) Neighbours {
	n := Neighbours{Since: math.Inf(1), Until: math.Inf(1)}
	if s := t.series[row[GroupColumn]]; s != nil {
		now := row[TimeColumn]
		n.Count = len(s.rows)
		next := sort.Search(len(s.times), func(i int) bool { return s.times[i] > now })
		if next > 0 {
			n.Before, n.Since = s.rows[next-1], now-s.times[next-1]
		}
		if next < len(s.times) {
			n.After, n.Until = s.rows[next], s.times[next]-now
		}
	}
	return n
}

// Within returns the rows of a series whose times are less than radius from a row's.
func (t *Timeline) Within(row []float64, radius float64) (all []int, lo, hi int) {
	s := t.series[row[GroupColumn]]
	now := row[TimeColumn]
	lo = sort.Search(len(s.times), func(i int) bool { return now-s.times[i] < radius })
	return s.rows, lo, max(lo, sort.Search(len(s.times), func(i int) bool { return s.times[i]-now >= radius }))
}

// A Curve is Σᵢ cᵢ·Cov(t, tᵢ). For each term and row it holds the sums over that row and those
// before it, and over that row and those after it.
type Curve struct {
	terms        Terms
	past, future linalg.Rows[float64]
}

// Curve returns the drift with the coefficients c on the timeline's rows.
func (t *Timeline) Curve(terms Terms, c []float64) Curve {
	curve := Curve{terms, linalg.NewRows[float64](len(terms), len(c)), linalg.NewRows[float64](len(terms), len(c))}
	for k, term := range terms {
		past, future := curve.past.Row(k), curve.future.Row(k)
		linalg.Axpy(past, term.Variance, c)
		copy(future, past)
		for _, s := range t.series {
			for i, j := 1, len(s.rows)-2; j >= 0; i, j = i+1, j-1 {
				past[s.rows[i]] += past[s.rows[i-1]] * fade(s.times[i]-s.times[i-1], term.Scale)
				future[s.rows[j]] += future[s.rows[j+1]] * fade(s.times[j+1]-s.times[j], term.Scale)
			}
		}
	}
	return curve
}

// At returns the curve's value between two neighbours.
func (c Curve) At(n Neighbours) (sum float64) {
	for k, term := range c.terms {
		sum += c.past.Row(k)[n.Before]*fade(n.Since, term.Scale) + c.future.Row(k)[n.After]*fade(n.Until, term.Scale)
	}
	return sum
}

// fade is exp(−time/scale), and 0 where that is too small to matter.
func fade(time, scale float64) float64 {
	const forgotten = 40 // e⁻⁴⁰ is below float64's rounding of 1
	if time > forgotten*scale {
		return 0
	}
	return math.Exp(-time / scale)
}
