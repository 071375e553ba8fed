package survey

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
)

// addEstimates gives one to each numeric input but an angle, from the first rows.
func (s *Survey) addEstimates(p *features.Plan) {
	var estimated []int
	for c, channel := range p.Channels {
		j, t := channel.Input, s.candidates[channel.Input]
		isAngle := channel.Period > 0 || c+1 < len(p.Channels) && p.Channels[c+1].Period > 0
		if t.head != nil && !isAngle {
			p.Inputs[j].Estimate = &features.Estimate{Centre: channel.Centre, Scale: channel.Scale}
			estimated = append(estimated, j)
		}
	}
	if len(estimated) > 1 && len(estimated) <= mostCompared {
		among := s.compare(p, estimated)
		for k, j := range estimated {
			among.choosePeers(p.Inputs[j].Estimate, k)
		}
	}
	for _, j := range estimated {
		if e := p.Inputs[j].Estimate; s.Dependence.carriesBlanks() && s.candidates[j].correlationLength > 0 {
			e.Interval = float64(max(1, s.candidates[j].interval))
			e.Persistence = persistence(s.unexplained(p, j), int(e.Interval))
		}
	}
}

// Peers are looked for among up to mostCompared inputs, on so many rows, since the cost grows with the square of the inputs.
const mostCompared, comparedRows = 256, 2048

// A comparison holds the correlations among some inputs, and how many independent rows each rests on.
type comparison struct {
	inputs              []int
	correlations, worth linalg.Rows[float64]
}

func (s *Survey) compare(p *features.Plan, inputs []int) comparison {
	n, length := len(inputs), len(s.candidates[inputs[0]].head)
	picked := linalg.Spread(length, comparedRows)
	z, squares, known := linalg.NewRows[float64](n, len(picked)), linalg.NewRows[float64](n, len(picked)), linalg.NewRows[float64](n, len(picked))
	for k, j := range inputs {
		for i, row := range picked {
			if x := s.candidates[j].head[row]; !math.IsNaN(x) {
				z.Row(k)[i] = p.Inputs[j].Estimate.Standard(x)
				known.Row(k)[i] = 1
			}
		}
		linalg.Multiply(squares.Row(k), z.Row(k), z.Row(k))
	}
	c := comparison{inputs, linalg.NewRows[float64](n, n), linalg.NewRows[float64](n, n)}
	for a := range n {
		for b := range a {
			size := math.Sqrt(linalg.Dot(squares.Row(a), known.Row(b)) * linalg.Dot(squares.Row(b), known.Row(a)))
			if size == 0 {
				continue
			}
			// Two unrelated slow series agree by chance for as long as the faster one persists.
			persists := min(s.candidates[inputs[a]].correlationLength, s.candidates[inputs[b]].correlationLength)
			worth := linalg.Dot(known.Row(a), known.Row(b)) * min(1, float64(length)/float64(len(picked))/(1+2*persists))
			rho := linalg.Dot(z.Row(a), z.Row(b)) / size
			c.correlations.Row(a)[b], c.correlations.Row(b)[a] = rho, rho
			c.worth.Row(a)[b], c.worth.Row(b)[a] = worth, worth
		}
		c.correlations.Row(a)[a] = 1
	}
	return c
}

// choosePeers picks them greedily. Each must explain more of what is left than the best of so many would by chance.
func (c comparison) choosePeers(e *features.Estimate, own int) {
	const leastShare, chance = 0.05, 6 // the latter in χ², for one candidate
	var chosen []int
	left := 1.0
	for range features.MostPeers {
		best, least := -1, left*(1-leastShare)
		for k := range c.inputs {
			if k == own || slices.Contains(chosen, k) {
				continue
			}
			c.set(e, append(chosen, k), own)
			_, variance := e.Given([features.MostPeers]float64{})
			if variance < least && c.worth.Row(own)[k]*math.Log(left/variance) > chance+2*math.Log(float64(len(c.inputs))) {
				best = k
				least = variance
			}
		}
		if best < 0 {
			break
		}
		chosen = append(chosen, best)
		left = least
	}
	c.set(e, chosen, own)
}

func (c comparison) set(e *features.Estimate, peers []int, own int) {
	e.Peers, e.Correlations = nil, nil
	if len(peers) == 0 {
		return
	}
	e.Peers = linalg.Pick(c.inputs, peers)
	order := append(slices.Clone(peers), own)
	for _, k := range order {
		e.Correlations = append(e.Correlations, linalg.Pick(c.correlations.Row(k), order)...)
	}
}

// unexplained returns what an input's peers leave of it on the first rows.
func (s *Survey) unexplained(p *features.Plan, input int) []float64 {
	e, left := p.Inputs[input].Estimate, slices.Clone(s.candidates[input].head)
	var values [features.MostPeers]float64
	for i, x := range left {
		left[i] = e.Standard(x)
		if len(e.Peers) == 0 {
			continue
		}
		for k, peer := range e.Peers {
			values[k] = p.Inputs[peer].Estimate.Standard(s.candidates[peer].head[i])
		}
		mean, _ := e.Given(values)
		left[i] -= mean
	}
	return left
}

// persistence returns ρ = 2Σxx′/Σ(x² + x′²) at the lags interval·2ᵏ, never rising, for as long as it matters.
func persistence(series []float64, interval int) (rhos []float64) {
	const leastRho, leastTurns, mostPairs = 0.1, 8, 4096
	last, stride := 1.0, 1+len(series)/mostPairs
	for lag := interval; leastTurns*lag <= len(series); lag *= 2 {
		var products, squares float64
		for i := lag; i < len(series); i++ {
			if a, b := series[i], series[i-lag]; !math.IsNaN(a * b) {
				products += 2 * a * b
				squares += a*a + b*b
				i += stride - 1
			}
		}
		last = min(last, products/squares)
		if !(last > leastRho) {
			break
		}
		rhos = append(rhos, last)
	}
	return rhos
}
