package estimate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
)

// A persistence is how a target's errors go together from row to row. Apart from what labels reveal,
// two errors of one series that lie h steps apart have the correlation Σₖ shares[k]·exp(−h/scales[k]).
type persistence struct {
	scales, shares []float64
	white          float64 // the share that no two rows have in common
	// followed says that estimates follow nearby labels, so that a label removes some of the error that persists.
	followed bool
	// worth is that of the labels, in independent ones, for the level of all estimates.
	worth float64
}

// The scales are 1, scaleRatio, scaleRatio², … steps, which at their most span 30 years of minutes.
const scaleRatio, mostScales = 4, 13

// believedWorth is the share of the labels' worth that is relied on, since that rests on the longest
// scales, which a log shows least well. It was chosen on the logs of docs/accuracy.md.
const believedWorth = 0.5

// persistenceOf finds that of an ensemble's target from its held-out misses. A model that follows its
// labels hides persistence from the misses between them, so those of its forward folds serve.
func persistenceOf(e *model.Ensemble, target *model.Target) *persistence {
	hasForward := slices.ContainsFunc(target.HeldOut, func(h model.HeldOut) bool { return h.Forward })
	hasGaps := slices.ContainsFunc(target.HeldOut, func(h model.HeldOut) bool { return !h.Forward })
	p := &persistence{followed: e.Estimator.Process && hasForward}
	p.fit(correlogram(runsOf(target, p.followed || !hasGaps)))
	places := e.Store.Set().Places()
	filters := map[int]*errorFilter{}
	for i := range places.Count {
		place := features.PlaceOf(places.Row(i))
		if filters[place.Series] == nil {
			filters[place.Series] = p.newFilter()
		}
		p.worth += believedWorth * filters[place.Series].observe(place.Time)
	}
	return p
}

// A miss is a held-out label less its prediction, in units of all the misses' root mean square.
type miss struct{ time, size float64 }

// runsOf returns the misses of one kind, in a list for each series and each forward fold.
func runsOf(target *model.Target, forward bool) (runs [][]miss) {
	const wild = 3 // a larger miss counts as this, so that one spike does not decide
	var norm, count float64
	latest := map[int]int{} // each series' run
	for _, h := range target.HeldOut {
		if h.Forward != forward {
			continue
		}
		run, known := latest[h.Series]
		if !known || forward && h.Time < runs[run][len(runs[run])-1].time {
			run = len(runs)
			latest[h.Series] = run
			runs = append(runs, nil)
		}
		size := target.Standard(h.Label) - target.Standard(h.Prediction)
		runs[run] = append(runs[run], miss{h.Time, size})
		norm = math.Hypot(norm, size)
		count++
	}
	for _, run := range runs {
		for i := 0; i < len(run) && norm > 0; i++ {
			run[i].size = min(max(run[i].size/norm*math.Sqrt(count), -wild), wild)
		}
	}
	return runs
}

// A lagBand sums over the pairs of misses whose lags lie in one octave.
type lagBand struct{ pairs, lag, product, square float64 }

func correlogram(runs [][]miss) []lagBand {
	bands := make([]lagBand, 2*mostScales)
	for _, run := range runs {
		for i, a := range run {
			for _, b := range run[:i] {
				lag := math.Abs(a.time - b.time)
				if lag == 0 {
					continue
				}
				_, octave := math.Frexp(lag)
				band := &bands[min(max(octave, 0), len(bands)-1)]
				band.pairs++
				band.lag += lag
				band.product += a.size * b.size
				band.square += (a.size*a.size + b.size*b.size) / 2
			}
		}
	}
	return slices.DeleteFunc(bands, func(b lagBand) bool { return b.square == 0 })
}

// fit finds the shares by least squares on the bands' correlations, with the multiplicative updates of
// Lee and Seung, which keep them positive. Where labels are too far apart to tell short scales from
// white noise, the shares keep the proportions that they start with.
func (p *persistence) fit(bands []lagBand) {
	const (
		rounds     = 200
		zeroWeight = 3  // of the correlation 1 at the lag 0
		halfPairs  = 50 // at which a band counts half
		firstWhite = 0.5
		leastWhite = 1e-3 // which keeps a label from being exact
	)
	longest := 1.0
	for _, b := range bands {
		longest = max(longest, b.lag/b.pairs)
	}
	for scale := 1.0; scale < scaleRatio*longest && len(p.scales) < mostScales; scale *= scaleRatio {
		p.scales = append(p.scales, scale)
	}
	white := len(p.scales) // its place among the shares
	shares := slices.Repeat([]float64{1 / float64(white+1)}, white+1)
	shares[white] = firstWhite
	fades := make([][]float64, len(bands))
	for i, b := range bands {
		fades[i] = make([]float64, white+1)
		for k, scale := range p.scales {
			fades[i][k] = math.Exp(-b.lag / b.pairs / scale)
		}
	}
	for range rounds {
		seen := slices.Repeat([]float64{zeroWeight}, white+1)
		fitted := slices.Repeat([]float64{zeroWeight * floats.Sum(shares)}, white+1)
		for i, b := range bands {
			weight := b.pairs / (b.pairs + halfPairs)
			floats.AddScaled(seen, weight*max(0, b.product/b.square), fades[i])
			floats.AddScaled(fitted, weight*floats.Dot(shares, fades[i]), fades[i])
		}
		floats.Mul(shares, floats.DivTo(seen, seen, fitted))
	}
	floats.Scale(1/floats.Sum(shares), shares)
	p.shares, p.white = shares[:white], max(shares[white], leastWhite)
}
