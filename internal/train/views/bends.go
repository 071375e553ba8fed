package views

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
)

const (
	// A channel is bent if that raises its correlation with its normal scores by leastStraightened.
	leastStraightened = 0.05
	// It needs leastBendValues distinct values. Its bend is chosen on at most mostBendRows.
	leastBendValues, mostBendRows = 5, 256
	// A bend's width is the channel's spread over a power of 4, down to this one.
	mostHalvings = 8
)

// bendOf returns the feature asinh((x − a)/w) that brings a channel's values nearest to a normal, and whether
// that is worth having. With a at one end it is a logarithm, and with a in the middle it tames two heavy tails.
func bendOf(channel int, values []float64) (best features.Feature, worth bool) {
	sorted := slices.Sorted(slices.Values(values))
	x := linalg.Pick(sorted, linalg.Spread(len(sorted), mostBendRows))
	if len(x) < leastSkewed || len(slices.Compact(slices.Clone(x))) < leastBendValues {
		return best, false
	}
	scores := normalScores(x)
	straightest := stat.Correlation(x, scores, nil) + leastStraightened
	if straightest >= 1 {
		return best, false
	}
	bent, spread := make([]float64, len(x)), stat.StdDev(x, nil)
	for _, centre := range []float64{sorted[0], x[len(x)/4], x[len(x)/2], x[len(x)-1-len(x)/4], sorted[len(sorted)-1]} {
		for halvings := range mostHalvings + 1 {
			f := features.Feature{Kind: features.Bent, Phase: centre, Period: math.Ldexp(spread, -2*halvings)}
			for i := range x {
				bent[i] = f.Of(x[i:])
			}
			if straightness := stat.Correlation(bent, scores, nil); straightness > straightest {
				mean, size := stat.MeanStdDev(bent, nil)
				f.A, f.Centre, f.Scale, f.Squash = channel, mean, 1/size, inputSquash
				best, straightest, worth = f, straightness, true
			}
		}
	}
	return best, worth
}

// normalScores returns the normal quantiles of the ranks of ascending values. Ties share their middle rank.
func normalScores(sorted []float64) []float64 {
	scores := make([]float64, len(sorted))
	for lo, hi := 0, 0; lo < len(sorted); lo = hi {
		for hi < len(sorted) && sorted[hi] == sorted[lo] {
			hi++
		}
		score := distuv.UnitNormal.Quantile(float64(lo+hi) / 2 / float64(len(sorted)))
		for i := lo; i < hi; i++ {
			scores[i] = score
		}
	}
	return scores
}

const bentPrefix = "@bent: "

// addBends gives the plan a bent twin of each skewed channel, of which values has a row for each.
func (b *Bank) addBends(values linalg.Rows[float64]) {
	for c := range values.Count {
		if f, worth := bendOf(c, values.Row(c)); worth && b.isNumber(c) {
			b.add(bentPrefix+b.Plan.Channels[c].Name, f)
		}
	}
}

// isNumber reports whether a channel is an input's own value, and no level or angle.
func (b *Bank) isNumber(channel int) bool {
	return b.Plan.Channels[channel].Level < 0 && b.Plan.Channels[channel].Period == 0
}

// bent returns some inputs with each that has a bent twin replaced by that.
func (b *Bank) bent(inputs []string) []string {
	inputs = slices.Clone(inputs)
	for i, name := range inputs {
		if f := b.byName[name]; f.Kind == features.Signal && f.B < 0 && f.A < len(b.Plan.Channels) {
			if twin, has := b.byName[bentPrefix+b.Plan.Channels[f.A].Name]; has {
				inputs[i] = twin.Name
			}
		}
	}
	return inputs
}
