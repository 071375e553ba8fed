package auto

import (
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/tune"
	"github.com/mercer/mercer/kernel"
)

// A candidate is a view with its Gaussian process.
type candidate struct {
	view
	tune.Process
	warp   *ensemble.Warp
	drifts []int // which terms
}

// forever is a time scale that no log reaches.
const forever = 1e11

// candidate returns a view's process at its prior:
//
//	shape(inputs, calendar) + linear(inputs, calendar) + fading × shape(calendar) + drifts + noise
func (b *Bank) candidate(v view, drifting bool) *candidate {
	c := &candidate{view: v}
	if len(v.inputs)+len(b.calendar) > 0 {
		b.addShapes(c)
	}
	if drifting && len(b.calendar) > 0 { // a daily pattern changes with the seasons
		c.Add(c.variance(0.1), matern(b.calendar, b.lengthscales(c, b.calendar, 2, widths{own: 1})), fading(c.Free(b.span, 1.5)))
	}
	if drifting {
		c.drifts = append(c.drifts,
			c.Add(c.variance(0.1), fading(c.Free(10, 2))),
			c.Add(c.variance(0.05), fading(c.Free(max(50, min(b.span/4, max(500, b.span/20))), 1))))
	}
	if b.series > 1 { // each series has its own level, and may depart from the common shape
		c.drifts = append(c.drifts, c.Add(c.variance(0.1), fading(tune.Param{Centre: forever})))
		if len(b.plain) > 0 {
			scales := b.lengthscales(c, b.plain, 2*math.Sqrt(float64(len(b.plain))), widths{common: 0.7, own: 0.5})
			c.Add(c.variance(0.03), matern(b.plain, scales), fading(tune.Param{Centre: forever}))
		}
	}
	c.SetNoise(c.Free(0.05, 2))
	return c
}

// addShapes adds a Matérn and a linear term or, for a smooth view, Gaussians of two sizes.
func (b *Bank) addShapes(c *candidate) {
	columns := slices.Concat(c.inputs, b.calendar)
	size, prior := math.Sqrt(float64(b.width(columns))), widths{common: 0.5, byInput: 0.5, byKind: 0.4, own: 0.7}
	if !b.depends { // a table's columns differ more than a log's sensors do
		prior.own = 1.5
	}
	scales := b.lengthscales(c, c.inputs, 2*size, prior)
	for range b.calendar {
		scales = append(scales, c.Free(4, 1))
	}
	if !c.smooth {
		c.Add(c.variance(0.5), matern(columns, scales))
		slopes := b.lengthscales(c, columns, size, widths{byInput: 0.6, byKind: 0.4, own: 0.9})
		c.Add(c.variance(0.3), tune.Factor{Kernel: kernel.Linear().On(columns...), Lengthscales: slopes})
		return
	}
	c.Add(c.variance(0.5), tune.Factor{Kernel: kernel.Gaussian().On(columns...), Lengthscales: scales})
	finer, common := slices.Clone(scales), c.Shift(0.7)
	for i, scale := range scales {
		finer[i] = tune.Param{Centre: scale.Centre / 2, Shifts: append(slices.Clip(scale.Shifts), common, c.Shift(0.3))}
	}
	c.Add(c.variance(0.02), tune.Factor{Kernel: kernel.Gaussian().On(columns...), Lengthscales: finer})
}

func (c *candidate) variance(centre float64) tune.Param { return c.Free(centre, 2) }

func matern(columns []string, lengthscales []tune.Param) tune.Factor {
	return tune.Factor{Kernel: kernel.Matern32().On(columns...), Lengthscales: lengthscales}
}

func fading(scale tune.Param) tune.Factor {
	k := drift.Fading(1)
	return tune.Factor{Kernel: k, Lengthscales: []tune.Param{scale, {Centre: k.Lengthscales[1]}}}
}

func (b *Bank) width(columns []string) (count int) {
	for _, name := range columns {
		if count++; b.byName[name].Kind == features.Clock || b.byName[name].Kind == features.Cycle {
			count++
		}
	}
	return count
}

// widths are those of the prior on some lengthscales' logarithms: of a shift common to all, of one for
// the features of each input, of one for each kind of feature, and of each one's own.
type widths struct{ common, byInput, byKind, own float64 }

func (b *Bank) lengthscales(c *candidate, columns []string, centre float64, w widths) []tune.Param {
	shared, params := map[any]int{}, make([]tune.Param, len(columns))
	for i, name := range columns {
		share := func(key any, width float64) {
			if _, known := shared[key]; !known && width > 0 {
				shared[key] = c.Shift(width)
			}
			if width > 0 {
				params[i].Shifts = append(params[i].Shifts, shared[key])
			}
		}
		params[i] = c.Free(centre, w.own)
		share(nil, w.common)
		if input := b.Plan.InputOf(b.byName[name]); input >= 0 {
			kind, _, _ := strings.Cut(name, ":")
			share(input, w.byInput)
			share(kind, w.byKind)
		}
	}
	return params
}

// member returns the process as it stands.
func (b *Bank) member(c *candidate) ensemble.Member {
	m := ensemble.Member{View: c.name, Noise: c.Noise(), Warp: c.warp}
	parts := []kernel.Kernel{kernel.Constant()}
	for i, term := range c.Terms() {
		if slices.Contains(c.drifts, i) {
			m.Drift = append(m.Drift, drift.Term{Variance: term.Variance, Scale: term.Parts[0].Lengthscales[0]})
		} else if term.Variance > 1e-4*c.Noise() {
			parts = append(parts, term)
		}
	}
	if len(c.inputs) > 0 {
		m.Reach = b.reach(c.Terms()[:2])
	}
	m.Kernel = kernel.Sum(parts...)
	return m
}

// reach is the history that the terms of a shape need: twice that of their columns, each weighted by its
// share of the slope's variance, and no less than the dead time of any column that has a twentieth of it.
func (b *Bank) reach(terms []kernel.Kernel) (reach float64) {
	shares, total := map[string]float64{}, 0.0
	for _, term := range terms {
		for i, name := range term.Parts[0].Columns {
			lengthscale := term.Parts[0].Lengthscales[i]
			share := term.Factor() / (lengthscale * lengthscale)
			if term.Parts[0].Kind == kernel.KindMatern32 {
				share *= 3
			}
			shares[name], total = shares[name]+share, total+share
		}
	}
	var mean float64
	for _, name := range terms[0].Parts[0].Columns {
		if f := b.byName[name]; f.Kind == features.Signal {
			filter := b.Plan.Filter(max(f.A, f.B))
			if mean += filter.Reach() * shares[name] / total; shares[name] > total/20 {
				reach = max(reach, float64(filter.Delay))
			}
		}
	}
	return max(reach, 2*mean)
}
