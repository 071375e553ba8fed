package views

import (
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/tune"
	"github.com/mercer/mercer/kernel"
)

// A candidate is a view with its Gaussian process.
type candidate struct {
	view
	tune.Process
	warp   *model.Warp
	drifts []int // which terms
}

// The prior's centre for each term's variance, as a share of the target's.
const (
	shapeShare     = 0.5
	linearShare    = 0.3
	detailShare    = 0.02 // a smooth view's finer shape
	patternShare   = 0.1  // a calendar pattern that fades
	fastShare      = 0.1
	slowShare      = 0.05
	levelShare     = 0.1  // of each series
	departureShare = 0.03 // of each series from the common shape
	noiseShare     = 0.05
	varianceWidth  = 2 // of the prior on each one's logarithm
)

// The prior's centres for time scales, in steps, and its widths on their logarithms.
const (
	fastSteps, fastWidth = 10, 2
	// Slow drift lasts a twentieth of the log or slowSteps, whichever is longer, but from leastSlowSteps to a quarter of the log.
	slowSteps, leastSlowSteps, slowWidth = 500, 50, 1
	patternWidth                         = 1.5 // about the whole log
	forever                              = 1e11
)

// The prior's centres for lengthscales. That of inputs is for each root of their number.
const (
	inputLength                   = 2
	calendarLength, calendarWidth = 4, 1 // in a shape with the inputs
	patternLength                 = 2
)

// widths are those of the prior on some lengthscales' logarithms: of a shift common to all, of one for
// the features of each input, of one for each kind of feature, and of each one's own.
type widths struct{ common, byInput, byKind, own float64 }

var (
	logWidths       = widths{common: 0.5, byInput: 0.5, byKind: 0.4, own: 0.7}
	tableWidths     = widths{common: 0.5, byInput: 0.5, byKind: 0.4, own: 1.5} // a table's columns differ more than a log's sensors do
	slopeWidths     = widths{byInput: 0.6, byKind: 0.4, own: 0.9}
	detailWidths    = widths{common: 0.7, own: 0.3} // about half of the shape's lengthscales
	patternWidths   = widths{own: 1}
	departureWidths = widths{common: 0.7, own: 0.5}
)

// candidate returns a view's process at its prior:
//
//	shape(inputs, calendar) + linear(inputs, calendar) + fading × shape(calendar) + drifts + noise
func (b *Bank) candidate(v view, drifting bool) *candidate {
	c := &candidate{view: v}
	if len(v.inputs)+len(b.calendar) > 0 {
		b.addShapes(c)
	}
	if drifting && len(b.calendar) > 0 { // a daily pattern changes with the seasons
		c.Add(c.variance(patternShare), matern(b.calendar, b.lengthscales(c, b.calendar, patternLength, patternWidths)), fading(c.Free(b.span, patternWidth)))
	}
	if drifting {
		slow := max(leastSlowSteps, min(b.span/4, max(slowSteps, b.span/20)))
		c.addDrift(c.variance(fastShare), c.Free(fastSteps, fastWidth))
		c.addDrift(c.variance(slowShare), c.Free(slow, slowWidth))
	}
	if b.series > 1 {
		c.addDrift(c.variance(levelShare), tune.Param{Centre: forever})
	}
	if b.series > 1 && len(b.plain) > 0 {
		scales := b.lengthscales(c, b.plain, inputLength*math.Sqrt(float64(len(b.plain))), departureWidths)
		c.Add(c.variance(departureShare), matern(b.plain, scales), fading(tune.Param{Centre: forever}))
	}
	b.addAbsences(c)
	b.addLevels(c)
	c.SetNoise(c.variance(noiseShare))
	return c
}

func (c *candidate) addDrift(variance, scale tune.Param) {
	c.drifts = append(c.drifts, c.Add(variance, fading(scale)))
}

// addShapes adds a Matérn and a linear term or, for a smooth view, Gaussians of two sizes.
func (b *Bank) addShapes(c *candidate) {
	columns := slices.Concat(c.inputs, b.calendar)
	size := math.Sqrt(float64(b.width(columns)))
	prior := logWidths
	if !b.dependence.Inputs {
		prior = tableWidths
	}
	scales := b.lengthscales(c, c.inputs, inputLength*size, prior)
	for range b.calendar {
		scales = append(scales, c.Free(calendarLength, calendarWidth))
	}
	if !c.smooth {
		c.Add(c.variance(shapeShare), matern(columns, scales))
		slopes := b.lengthscales(c, columns, size, slopeWidths)
		c.Add(c.variance(linearShare), tune.Factor{Kernel: kernel.Linear().On(columns...), Lengthscales: slopes})
		return
	}
	gaussian := kernel.Gaussian().On(columns...)
	c.Add(c.variance(shapeShare), tune.Factor{Kernel: gaussian, Lengthscales: scales})
	common := c.Shift(detailWidths.common)
	finer := make([]tune.Param, len(scales))
	for i, scale := range scales {
		finer[i] = tune.Param{Centre: scale.Centre / 2, Shifts: append(slices.Clip(scale.Shifts), common, c.Shift(detailWidths.own))}
	}
	c.Add(c.variance(detailShare), tune.Factor{Kernel: gaussian, Lengthscales: finer})
}

func (c *candidate) variance(centre float64) tune.Param { return c.Free(centre, varianceWidth) }

func matern(columns []string, lengthscales []tune.Param) tune.Factor {
	return tune.Factor{Kernel: kernel.Matern32().On(columns...), Lengthscales: lengthscales}
}

func fading(scale tune.Param) tune.Factor {
	k := drift.Fading(1)
	return tune.Factor{Kernel: k, Lengthscales: []tune.Param{scale, {Centre: k.Lengthscales[1]}}}
}

// width counts a circle as two columns.
func (b *Bank) width(columns []string) int {
	count := len(columns)
	for _, name := range columns {
		if kind := b.byName[name].Kind; kind == features.Clock || kind == features.Cycle {
			count++
		}
	}
	return count
}

func (b *Bank) lengthscales(c *candidate, columns []string, centre float64, w widths) []tune.Param {
	shared, params := map[any]int{}, make([]tune.Param, len(columns))
	for i, name := range columns {
		share := func(key any, width float64) {
			if width == 0 {
				return
			}
			if _, known := shared[key]; !known {
				shared[key] = c.Shift(width)
			}
			params[i].Shifts = append(params[i].Shifts, shared[key])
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

// negligible is the share of the noise's variance under which a term is not worth evaluating.
const negligible = 1e-4

// member returns the process as it stands.
func (b *Bank) member(c *candidate) model.Member {
	m := model.Member{View: c.name, Noise: c.Noise(), Warp: c.warp}
	parts := []kernel.Kernel{kernel.Constant()}
	for i, term := range c.Terms() {
		if slices.Contains(c.drifts, i) {
			m.Drift = append(m.Drift, drift.Term{Variance: term.Variance, Scale: term.Parts[0].Lengthscales[0]})
		} else if term.Variance > negligible*c.Noise() {
			parts = append(parts, term)
		}
	}
	if len(c.inputs) > 0 {
		m.Reach = b.reach(c.Terms()[:2]) // those of addShapes
	}
	m.Kernel = kernel.Sum(parts...)
	return m
}

// reach is the history that the terms of a shape need: twice that of their columns, each weighted by its
// share of the slope's variance, and no less than the dead time of any column that has a twentieth of it.
func (b *Bank) reach(terms []kernel.Kernel) (reach float64) {
	const maternCurvature, mostIgnored = 3, 20
	const warmUpsInLog = 20 // an average slower than that was far from warm on many of the labels too
	shares := map[string]float64{}
	var total, mean float64
	for _, term := range terms {
		shape := term.Parts[0]
		for i, name := range shape.Columns {
			share := term.Factor() / (shape.Lengthscales[i] * shape.Lengthscales[i])
			if shape.Kind == kernel.KindMatern32 {
				share *= maternCurvature
			}
			shares[name] += share
			total += share
		}
	}
	for _, name := range terms[0].Parts[0].Columns {
		f := b.byName[name]
		if f.Kind != features.Signal {
			continue
		}
		filter := b.Plan.Filter(max(f.A, f.B))
		mean += filter.Reach() * shares[name] / total
		if shares[name] > total/mostIgnored {
			reach = max(reach, float64(filter.Delay))
		}
	}
	return max(reach, min(2*mean, b.span/warmUpsInLog))
}
