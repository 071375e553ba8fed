package validate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/mixing"
)

var levels = [...]float64{0, 0.3, 0.5, 0.68, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999}

// MaxLevel is the highest level that an interval can have.
const MaxLevel = 0.999

// How far the misses' own quantiles are believed. All were set by judgement.
const (
	fewestIndependent = 2
	// leastFreedom is the fewest degrees of freedom at which Student's t has a variance.
	leastFreedom = 3
	// priorMisses is how many misses must lie outside an interval for their quantile to count half.
	priorMisses = 2
	// skewKept is the most of a difference between the two sides that is believed.
	skewKept = 0.5
	// Up to innerLevel all of it is, since chances must allow for most misses being on one side of their mean.
	innerLevel = 0.8
)

// reaches sets a spread's quantiles, from a part's misses in units of their spreads.
// With n of them independent, q the quantile of their sizes, q′ that of one side, and z and t those of the
// normal and of Student's distribution with n degrees of freedom, an interval reaches
//
//	(trust·(q + trust·skewKept·(q′ − q)) + (1 − trust)·z) · t/z
//
// on that side, where trust = n(1 − level) / (n(1 − level) + priorMisses). Up to innerLevel it is
// then centred on trust·(the middle of the misses' own interval − their mean).
func (p *Plan) reaches(s *Spread, part Part, scaled []float64) {
	weights := part.Of(p.Weights)
	count := p.independentMisses(part, scaled)
	sizes := make([]float64, len(scaled))
	for i, miss := range scaled {
		sizes[i] = math.Abs(miss)
	}
	mean := linalg.Dot(weights, scaled)
	sizeQuantile := quantiles(sizes, weights)
	missQuantile := quantiles(scaled, weights)
	student := distuv.StudentsT{Sigma: 1, Nu: max(count, leastFreedom)}

	centre := func(level float64) float64 {
		outside := count * (1 - level)
		return ((missQuantile(0.5-level/2)+missQuantile(0.5+level/2))/2 - mean) * outside / (outside + priorMisses)
	}
	s.Below[0], s.Above[0] = -centre(0), centre(0)
	for k := 1; k < len(levels); k++ {
		level := levels[k]
		lower, upper := 0.5-level/2, 0.5+level/2
		normal := distuv.UnitNormal.Quantile(upper)
		outside := count * (1 - level)
		trust := outside / (outside + priorMisses)
		bothSides := sizeQuantile(level)
		reach := func(oneSide float64) float64 {
			seen := bothSides + trust*(max(0, oneSide)-bothSides)*skewKept
			return (trust*seen + (1-trust)*normal) * student.Quantile(upper) / normal
		}
		below, above := reach(-missQuantile(lower)), reach(missQuantile(upper))
		if half := (below + above) / 2; level <= innerLevel {
			below, above = half-centre(level), half+centre(level)
		}
		s.Below[k] = max(s.Below[k-1], below)
		s.Above[k] = max(s.Above[k-1], above)
	}
}

// independentMisses is what a part's misses are worth, with L their correlation length:
//
//	min(1/Σw², distinct labels) / (1 + 2L)
func (p *Plan) independentMisses(part Part, misses []float64) float64 {
	weights := part.Of(p.Weights)
	labels := distinct(p.Rows[part.From:part.To])
	count := min(1/linalg.Dot(weights, weights), float64(len(labels)))
	if part != p.Later { // holes are not in time order
		order := p.inLogOrder(part)
		ordered := make([]float64, len(order))
		for k, i := range order {
			ordered[k] = misses[i-part.From]
		}
		misses = ordered
	}
	count /= 1 + 2*mixing.CorrelationLength(misses)
	return max(fewestIndependent, count)
}

// quantiles returns the quantile function of weighted values, which it sorts.
func quantiles(values, weights []float64) func(share float64) float64 {
	weights = slices.Clone(weights)
	stat.SortWeighted(values, weights)
	return func(share float64) float64 { return stat.Quantile(share, stat.Empirical, values, weights) }
}

// Reach returns how many spreads an interval of a level reaches below and above the prediction.
func (c *Calibration) Reach(level, later float64) (below, above float64) {
	k, _ := slices.BinarySearch(levels[:], level)
	k = min(max(k, 1), len(levels)-1)
	share := (level - levels[k-1]) / (levels[k] - levels[k-1])
	side := func(inGaps, onLater []float64) float64 {
		lower := between(inGaps[k-1], onLater[k-1], later)
		upper := between(inGaps[k], onLater[k], later)
		return max(0, between(lower, upper, share)) // an interval always holds its prediction
	}
	return side(c.Gaps.Below[:], c.Later.Below[:]), side(c.Gaps.Above[:], c.Later.Above[:])
}

// between returns the value a share of the way from one to another.
func between(from, to, share float64) float64 { return from + share*(to-from) }
