package features

import "math"

// MostPeers is how many other inputs an estimate reads.
const MostPeers = 3

// An Estimate says what a failed reading probably was. In standard units it is
//
//	m + ρ(age)·(x₀ − m₀),   with the variance v·(1 − ρ²)
//
// where m and v are the mean and variance given the peers that have readings, and x₀ and m₀ are
// the last good reading and that mean on its row.
type Estimate struct {
	Centre, Scale float64
	Peers         []int
	// Correlations is the matrix of those among the peers and, last, the input itself, row by row.
	Correlations []float64
	// Persistence[k] is ρ at the age Interval·2ᵏ. It has fallen to 0 at twice the last of those.
	Persistence []float64
	Interval    float64
}

// horizon is the age from which the last good reading says nothing.
func (e *Estimate) horizon() float64 { return math.Ldexp(e.Interval, len(e.Persistence)) }

// persistence returns ρ, on straight lines between the ages that are listed.
func (e *Estimate) persistence(age float64) float64 {
	if len(e.Persistence) == 0 || age >= e.horizon() {
		return 0
	}
	from, to, before := 0.0, e.Interval, 1.0
	for _, after := range e.Persistence {
		if age <= to {
			return before + (after-before)*(age-from)/(to-from)
		}
		from, to, before = to, 2*to, after
	}
	return before * (to - age) / (to - from)
}

// leastUnexplained is the least share of a variance that peers are trusted to leave.
const leastUnexplained = 0.01

// Given returns m and v for the peers' standard values, which are NaN where there are none.
// It conditions on one peer after another.
func (e *Estimate) Given(values [MostPeers]float64) (mean, variance float64) {
	const most = MostPeers + 1
	var c [most * most]float64
	var means [most]float64
	copy(c[:], e.Correlations)
	n := len(e.Peers) + 1
	for k := range e.Peers {
		pivot := c[k*n+k]
		if math.IsNaN(values[k]) || pivot < leastUnexplained {
			continue
		}
		for i := k + 1; i < n; i++ {
			slope := c[i*n+k] / pivot
			means[i] += slope * (values[k] - means[k])
			for j := k + 1; j < n; j++ {
				c[i*n+j] -= slope * c[k*n+j]
			}
		}
	}
	if n == 1 {
		return 0, 1
	}
	return means[n-1], min(1, max(leastUnexplained, c[n*n-1]))
}

// Standard returns a reading in standard units, within a few of them, since a line is not trusted further.
func (e *Estimate) Standard(x float64) float64 {
	const farthest = 8
	return min(max((x-e.Centre)/e.Scale, -farthest), farthest)
}

// fits reports whether an estimate, read from a file, belongs to these inputs.
func (e *Estimate) fits(inputs []Input) bool {
	for _, peer := range e.Peers {
		if peer < 0 || peer >= len(inputs) || inputs[peer].Estimate == nil {
			return false
		}
	}
	return len(e.Peers) <= MostPeers && e.Scale > 0 && e.Interval >= 0
}

// estimate returns what a failed input probably is on the last row, and the share of its variance that this leaves.
func (r *Reader) estimate(input int, offset, age float64) (x, lost float64) {
	e := r.Plan.Inputs[input].Estimate
	var values [MostPeers]float64
	for k, peer := range e.Peers {
		values[k] = r.Plan.Inputs[peer].Estimate.Standard(r.readings[peer])
	}
	mean, variance := e.Given(values)
	rho := e.persistence(age)
	return e.Centre + e.Scale*(mean+rho*offset), variance * (1 - rho*rho)
}

// offset returns x₀ − m₀ for an input that was still good on the series' previous row.
func (r *Reader) offset(input int) float64 {
	e, s := r.Plan.Inputs[input].Estimate, r.current
	var values [MostPeers]float64
	for k, peer := range e.Peers {
		values[k] = math.NaN()
		if s.Seen[peer] == s.Time {
			values[k] = r.Plan.Inputs[peer].Estimate.Standard(s.Values[peer])
		}
	}
	mean, _ := e.Given(values)
	return e.Standard(s.Values[input]) - mean
}
