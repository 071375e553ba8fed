package views

import (
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/tune"
	"github.com/mercer/mercer/kernel"
)

// A candidate is a view with its Gaussian process.
type candidate struct {
	view
	tune.Process
	warp   *model.Warp
	shaped int   // the first so many terms read all of its inputs
	drifts []int // which terms
	padded int   // the labels for which it gets [padding], or 0

	// Its terms read these columns of the study's rows, which have these names.
	columns []int
	names   []string
}

// locate finds the candidate's columns among those of some rows.
func (c *candidate) locate(names []string) {
	read := map[string]bool{}
	for _, term := range c.Terms() {
		for _, factor := range term.Parts {
			for _, name := range factor.Columns {
				read[name] = true
			}
		}
	}
	c.columns = slices.DeleteFunc(linalg.Count(len(names)), func(j int) bool { return j >= features.Column(0) && !read[names[j]] })
	c.names = linalg.Pick(names, c.columns)
}

// The prior's centre for each term's variance, as a share of the target's.
const (
	shapeShare     = 0.5
	linearShare    = 0.3
	detailShare    = 0.02 // a finer copy of a shape
	addedShare     = 0.3  // the shapes of single inputs, together
	patternShare   = 0.1  // a calendar pattern that fades
	fastShare      = 0.1
	smoothShare    = 0.05
	slowShare      = 0.05
	levelShare     = 0.1  // of each series
	departureShare = 0.03 // of each series from the common shape
	noiseShare     = 0.05
	varianceWidth  = 2 // of the prior on each one's logarithm
)

// The prior's centres for time scales, in steps, and its widths on their logarithms.
const (
	fastSteps, fastWidth = 10, 2
	smoothSteps          = 20
	// Slow drift lasts a twentieth of the log or slowSteps, whichever is longer, but from leastSlowSteps to a quarter of the log.
	slowSteps, leastSlowSteps, slowWidth = 500, 50, 1
	patternWidth                         = 1.5 // about the whole log
	// A series' own level lasts forever, which is even beyond [features.Unplaced]. No drift is as slow as lasting.
	forever, lasting = 1e16, 1e10
)

// The prior's centres for lengthscales. That of inputs is for each root of their number.
const (
	inputLength                   = 2
	calendarLength, calendarWidth = 4, 1 // in a shape with the inputs
	patternLength                 = 2
	addedLength                   = 1.5
)

// widths are those of the prior on some lengthscales' logarithms: of a shift common to all, of one for
// the features of each input, of one for each kind of feature, and of each one's own.
type widths struct{ common, byInput, byKind, own float64 }

var (
	logWidths       = widths{common: 0.5, byInput: 0.5, byKind: 0.4, own: 0.7}
	tableWidths     = widths{common: 0.5, byInput: 0.5, byKind: 0.4, own: 1.5} // a table's columns differ more than a log's sensors do
	slopeWidths     = widths{byInput: 0.6, byKind: 0.4, own: 0.9}
	detailWidths    = widths{common: 0.7, own: 0.3} // about a fixed share of the shape's lengthscales
	patternWidths   = widths{own: 1}
	departureWidths = widths{common: 0.7, own: 0.5}
)

// candidate returns a view's process at its prior:
//
//	shape(inputs, calendar) + fading × shape(calendar) + drifts + noise
func (s *Study) candidate(v view) *candidate {
	b, c := s.bank, &candidate{view: v}
	calendar := b.calendar
	if v.timeless && !b.Plan.Calendar {
		calendar = nil
	}
	if v.warp {
		c.warp = s.warp
	}
	if len(v.inputs)+len(calendar) > 0 {
		b.addShape(c, calendar)
	}
	if s.Dependence.Rows() {
		s.addDrifts(c, calendar)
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
	c.SetNoise(c.rest(noiseShare))
	c.locate(s.names)
	return c
}

// addDrifts adds what changes with time. Where the labels are crowded, a wary view gets more noise in the
// end. Where they are few and scattered, the other views get a smooth drift too.
func (s *Study) addDrifts(c *candidate, calendar []string) {
	b := s.bank
	if len(calendar) > 0 { // a daily pattern changes with the seasons
		c.Add(c.variance(patternShare), b.pattern(c, calendar), fading(c.Free(b.span, patternWidth)))
	}
	if !s.crowded && !c.wary && s.labels <= mostSmoothed && !b.OnCentres {
		swell := fading(c.Free(smoothSteps, fastWidth))
		swell.Kernel = kernel.Matern32().On(swell.Kernel.Columns...)
		c.Add(c.rest(smoothShare), swell)
	}
	slow := max(leastSlowSteps, min(b.span/4, max(slowSteps, b.span/20)))
	c.addDrift(c.rest(fastShare), c.Free(fastSteps, fastWidth))
	c.addDrift(c.rest(slowShare), c.Free(slow, slowWidth))
	if s.crowded && c.wary {
		c.padded = s.labels
	}
}

// mostSmoothed is the most labels with a smooth drift. It is no Markov term, so only an exact solve carries it.
const mostSmoothed = 1500

func (b *Bank) pattern(c *candidate, calendar []string) tune.Factor {
	return matern(calendar, b.lengthscales(c, calendar, patternLength, patternWidths))
}

func (c *candidate) addDrift(variance, scale tune.Param) {
	c.drifts = append(c.drifts, c.Add(variance, fading(scale)))
}

func (c *candidate) variance(centre float64) tune.Param { return c.Free(centre, varianceWidth) }

// rest is the variance of a drift or of the noise. Where a view is known to leave far less than the prior
// expects, its tuning starts there, since a few steps would not get that far.
func (c *candidate) rest(share float64) tune.Param {
	if c.left > 0 {
		share *= min(1, c.left/noiseShare)
	}
	return c.variance(share)
}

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
	if c.padded > 0 {
		m.Noise += padding(m.Drift[0], c.padded)
	}
	if len(c.inputs) > 0 {
		m.Reach = b.reach(c.Terms()[:c.shaped]) // those of addShapes
	}
	m.Kernel = kernel.Sum(parts...)
	return m
}

// padding is the noise that a wary view adds for a drift of the variance v and the time scale τ, on n
// labels: v·√(τn/2400). Successive labels differ so little that a fit on them learns from their differences, and leaves the
// level to the drift. That serves between them, but far from them the inputs must give the level too.
func padding(t drift.Term, labels int) float64 {
	const usualLabels = 2400
	return t.Variance * math.Sqrt(t.Scale*float64(labels)/usualLabels)
}

// reach is the history that the terms of a shape need: twice that of their columns, each weighted by its
// share of the slope's variance, and no less than the dead time of any column that has a twentieth of it.
func (b *Bank) reach(terms []kernel.Kernel) (reach float64) {
	const mostIgnored = 20
	const warmUpsInLog = 20 // an average slower than that was far from warm on many of the labels too
	shares := slopeShares(terms)
	var mean float64
	for _, name := range terms[0].Parts[0].Columns {
		f := b.byName[name]
		filter, remembers := b.Plan.Slowest(f)
		if !remembers {
			continue
		}
		mean += filter.Reach() * shares[name]
		if shares[name] > 1.0/mostIgnored {
			reach = max(reach, float64(filter.Delay))
		}
	}
	return max(reach, min(2*mean, b.span/warmUpsInLog))
}

// slopeShares returns each column's share in the variance of the slopes of some terms.
func slopeShares(terms []kernel.Kernel) map[string]float64 {
	const maternCurvature = 3
	shares := map[string]float64{}
	var total float64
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
	for name := range shares {
		shares[name] /= total
	}
	return shares
}
