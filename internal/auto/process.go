package auto

import (
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/knob"
	"github.com/mercer/mercer/internal/tune"
	"github.com/mercer/mercer/kernel"
)

// A candidate is a view with its Gaussian process.
type candidate struct {
	view
	tune.Process
	warp   *ensemble.Warp
	drifts []int // which terms
	loss   float64
}

// forever is a time scale that no log reaches.
const forever = 1e11

// candidate returns a view's process at its prior:
//
//	shape(inputs, calendar) + linear(inputs, calendar) + fading × shape(calendar) + drifts + noise
func (b *Bank) candidate(v view, drifting bool) *candidate {
	c := &candidate{view: v}
	variance := func(centre float64) tune.Param { return c.Free(centre, 2, 2) }
	fading := func(scale tune.Param) tune.Factor {
		return tune.Factor{Kernel: drift.Fading(1), Lengthscales: []tune.Param{scale, {Centre: drift.Fading(1).Lengthscales[1]}}}
	}
	if v.shape == "" {
		v.shape = kernel.KindMatern32
	}
	if columns := slices.Concat(v.inputs, b.calendar); len(columns) > 0 {
		width := math.Sqrt(float64(b.width(columns)))
		own, shared := knob.Get("lw", 0.7), knob.Get("liw", 0.5)
		if !b.depends {
			own = 1.5
		}
		scales := b.lengthscales(c, columns, knob.Get("l0", 2)*width, knob.Get("lcw", 0.5), shared, own, 8)
		if !knob.On("nocalprior", 0) {
			for i := len(v.inputs); i < len(columns); i++ {
				scales[i] = c.Free(knob.Get("calc", 4), 1, 8)
			}
		}
		c.Add(variance(0.5), tune.Factor{Kernel: kernel.Kernel{Kind: v.shape, Columns: columns}, Lengthscales: scales})
		if b.depends || v.shape == kernel.KindMatern32 {
			c.Add(variance(0.3), tune.Factor{Kernel: kernel.Linear().On(columns...), Lengthscales: b.lengthscales(c, columns, width, 0, knob.Get("niw", 0.6), knob.Get("nw", 0.9), 2)})
		}
	}
	if drifting && len(b.calendar) > 0 && knob.On("cal", 1) {
		scales := b.lengthscales(c, b.calendar, 2, 0, 0, 1, 4)
		c.Add(variance(0.1), tune.Factor{Kernel: kernel.Matern32().On(b.calendar...), Lengthscales: scales}, fading(c.Free(b.span, 1.5, 1)))
	}
	if drifting && len(v.inputs) > 0 && knob.On("local", 0) {
		columns := slices.Concat(b.plain, b.calendar)
		scales := b.lengthscales(c, columns, 2*math.Sqrt(float64(b.width(columns))), 0.7, 0, 0.5, 2)
		c.Add(variance(0.05), tune.Factor{Kernel: kernel.Matern32().On(columns...), Lengthscales: scales}, fading(c.Free(100, 2, 1)))
	}
	if drifting {
		c.drifts = append(c.drifts,
			c.Add(variance(0.1), fading(c.Free(10, 2, 2))),
			c.Add(variance(0.05), fading(c.Free(max(50, min(b.span/4, max(500, b.span/20))), 1, 1))))
	}
	if b.series > 1 {
		c.drifts = append(c.drifts, c.Add(variance(0.1), fading(tune.Param{Centre: forever})))
		if len(b.plain) > 0 { // each series may depart from the common shape
			scales := b.lengthscales(c, b.plain, 2*math.Sqrt(float64(b.width(b.plain))), 0.7, 0, 0.5, 2)
			c.Add(variance(0.03), tune.Factor{Kernel: kernel.Matern32().On(b.plain...), Lengthscales: scales}, fading(tune.Param{Centre: forever}))
		}
	}
	c.SetNoise(c.Free(0.05, knob.Get("noisew", 2), 20))
	return c
}

func (b *Bank) width(columns []string) (count int) {
	for _, name := range columns {
		if count++; b.byName[name].Kind == features.Clock || b.byName[name].Kind == features.Cycle {
			count++
		}
	}
	return count
}

// lengthscales have a shift in common, one for each input and one each, with the given widths.
func (b *Bank) lengthscales(c *candidate, columns []string, centre, common, byInput, own, information float64) []tune.Param {
	var all []int
	if common > 0 {
		all = append(all, c.Shift(common, 4*information))
	}
	inputs, kinds, params := map[int]int{}, map[string]int{}, make([]tune.Param, len(columns))
	for i, name := range columns {
		params[i] = tune.Param{Centre: centre, Shifts: slices.Clone(all)}
		if input := b.Plan.InputOf(b.byName[name]); byInput > 0 && input >= 0 {
			if _, ok := inputs[input]; !ok {
				inputs[input] = c.Shift(byInput, information)
			}
			params[i].Shifts = append(params[i].Shifts, inputs[input])
			if kind, _, _ := strings.Cut(name, ":"); knob.On("kw", 0.4) {
				if _, ok := kinds[kind]; !ok {
					kinds[kind] = c.Shift(knob.Get("kw", 0.4), information)
				}
				params[i].Shifts = append(params[i].Shifts, kinds[kind])
			}
		}
		if own > 0 {
			params[i].Shifts = append(params[i].Shifts, c.Shift(own, information*min(1, 8/float64(len(columns)))))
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
		if i == 0 && len(c.inputs) > 0 {
			m.Reach = b.reach(term.Parts[0])
		}
	}
	m.Kernel = kernel.Sum(parts...)
	return m
}

// reach is the history that a kernel needs: twice that of its columns, each weighted by 1/ℓ².
func (b *Bank) reach(k kernel.Kernel) float64 {
	var sum, total float64
	for i, name := range k.Columns {
		weight := 1 / (k.Lengthscales[i] * k.Lengthscales[i])
		if f := b.byName[name]; f.Kind == features.Signal {
			sum += weight * b.Plan.Filter(max(f.A, f.B)).Reach()
		}
		total += weight
	}
	return 2 * sum / total
}
