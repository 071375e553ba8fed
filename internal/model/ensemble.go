package model

import (
	"errors"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/validate"
	"github.com/mercer/mercer/kernel"
)

type rows = linalg.Rows[float64]

// An Estimator is what a model needs to know of its method once that has proposed its members.
type Estimator struct {
	Name string
	labels.Policy
	// Process says that the members are Gaussian processes to be averaged: each has its own noise and
	// may drift, and its kernel's variance is on the target's scale.
	Process bool
}

// The estimators.
var (
	Auto  = Estimator{Name: "auto", Policy: labels.Policy{Screens: true, Lenient: true}, Process: true}
	Ridge = Estimator{Name: "ridge"}
	Semi  = Estimator{Name: "semi", Policy: labels.Policy{Blanks: true}}

	Estimators = []Estimator{Auto, Ridge, Semi}
)

// EstimatorNamed returns one of the [Estimators], and whether there is one.
func EstimatorNamed(name string) (Estimator, bool) {
	for _, e := range Estimators {
		if e.Name == name {
			return e, true
		}
	}
	return Estimator{Name: name}, false
}

// An Ensemble is the model of targets that share their rows: a weighted list of members.
// A member's penalty is its Noise, plus Lambda times the weight of the rows.
type Ensemble struct {
	Estimator  Estimator
	Lambda     float64
	Targets    []Target
	Members    []Member
	Store      labels.Store
	WeightUnit float64 // the user's weight that counts as 1
	GapScale   float64 // the steps beyond the labels over which the weights pass from gaps to later rows
	Novelty    *Novelty
	Learning   Learning
}

// A Target is one with what validation showed, in standardised units.
type Target struct {
	labels.Target
	Baseline    float64 // the mean square error of the mean
	Calibration *validate.Calibration
	// Sensitivity is, for each column of a row, the variance that a prediction gains if that is wholly unknown.
	Sensitivity []float64
	HeldOut     []HeldOut // some of validation's results
}

func (t Target) keeping(columns []int) Target {
	if t.Calibration != nil {
		t.Calibration = new(*t.Calibration)
		t.Calibration.Loudness = t.Calibration.Loudness.Keeping(columns)
		t.Sensitivity = linalg.Pick(t.Sensitivity, columns)
	}
	return t
}

// reads reports whether the target's intervals read only rows of a width.
func (t Target) reads(width int) bool {
	beyond := func(r validate.Ramp) bool { return r.Column < validate.OnPrediction || r.Column >= width }
	return t.Calibration == nil || len(t.Sensitivity) == width && !slices.ContainsFunc(t.Calibration.Loudness.Ramps, beyond)
}

// Sampled returns so many of a set's rows, evenly spread, and with them any whose held-out result the target has.
func (t Target) Sampled(set *labels.Set, among []int, count int) []int {
	tested := map[features.Place]bool{}
	for _, h := range t.HeldOut {
		tested[h.Place] = true
	}
	sample := linalg.Pick(among, linalg.Spread(len(among), count))
	for _, i := range among {
		if place := features.PlaceOf(set.X.Row(i)); tested[place] {
			sample = append(sample, i)
			delete(tested, place) // of which there may be any number of rows
		}
	}
	slices.Sort(sample)
	return slices.Compact(sample)
}

// MostHeldOut is how many of validation's results a model keeps, to be drawn and rehearsed.
const MostHeldOut = 3000

// HeldOut is a label and its prediction without it, in the target's units.
type HeldOut struct {
	features.Place
	Label, Prediction float64
	Forward           bool // it was predicted from earlier labels alone
}

// A Member is one kernel fit. What the members' weights leave of 1 goes to the mean.
type Member struct {
	View        string
	Kernel      kernel.Kernel
	Drift       drift.Terms
	Noise       float64
	Warp        *Warp
	Reach       float64 // the history that its features need
	Gaps, Later float64 // its weights

	Solver            string
	Centres           rows // none if they are the store's rows
	Coefficients      rows // a row for each target
	DriftCoefficients rows
}

// Weight is the sum of the member's two.
func (m *Member) Weight() float64 { return m.Gaps + m.Later }

// Lasting returns the member without any term of its kernel that reads only the time, and so is a drift.
func (m Member) Lasting() *Member {
	readsOnlyTime := func(term kernel.Kernel) bool {
		return len(term.Parts) == 1 && slices.Equal(term.Parts[0].Columns, drift.Fading(1).Columns)
	}
	if m.Kernel.Kind == kernel.KindSum {
		m.Kernel.Parts = slices.DeleteFunc(slices.Clone(m.Kernel.Parts), readsOnlyTime)
	}
	return &m
}

// Names lists the targets'.
func (e *Ensemble) Names() []string { return labels.Names(e.Scales()) }

// Scales returns how each target is standardised.
func (e *Ensemble) Scales() (scales []labels.Target) {
	for _, t := range e.Targets {
		scales = append(scales, t.Target)
	}
	return scales
}

// Gate returns a new gate for labels that are to join the ensemble's, on rows whose columns have the given names.
func (e *Ensemble) Gate(names []string) *labels.Gate {
	gate := labels.NewGate(e.Scales(), e.Estimator.Plausible(e.Store.Set()))
	if e.Estimator.Lenient {
		gate.Lenient = true
		gate.Costs = e.Leader().Costs(names)
	}
	return gate
}

// LeaderIndex is that of the member with the most weight.
func (e *Ensemble) LeaderIndex() (best int) {
	for i := range e.Members {
		if e.Members[i].Weight() > e.Members[best].Weight() {
			best = i
		}
	}
	return best
}

// Leader is the member with the most weight.
func (e *Ensemble) Leader() *Member { return &e.Members[e.LeaderIndex()] }

// Keeping returns the ensemble with only some targets, members or features. One with fewer targets must be solved again.
func (e Ensemble) Keeping(k labels.Selection) Ensemble {
	e.Store = e.Store.Keeping(k)
	e.Learning = e.Learning.keeping(k)
	if k.Targets != nil {
		e.Targets = linalg.Pick(e.Targets, k.Targets)
	}
	if k.Members != nil {
		e.Members = linalg.Pick(e.Members, k.Members)
	}
	if k.Columns != nil {
		e.Members = slices.Clone(e.Members)
		for i, m := range e.Members {
			e.Members[i].Centres = m.Centres.PickColumns(k.Columns)
		}
		e.Targets = slices.Clone(e.Targets)
		for i, t := range e.Targets {
			e.Targets[i] = t.keeping(k.Columns)
		}
	}
	return e
}

func (e *Ensemble) centres(m *Member) rows {
	if m.Centres.Count > 0 {
		return m.Centres
	}
	return e.Store.Set().X
}

// Points returns a member's kernel at its centres, for rows whose columns have the given names.
func (e *Ensemble) Points(m *Member, names []string) *cpu.Points[float64] {
	return cpu.CompileBound[float64](e.bind(m, names)).Pack(nil, e.centres(m))
}

// PointsIn is Points on any device.
func (e *Ensemble) PointsIn(team parallel.Team, w device.Workspace, m *Member, names []string) device.Points[float64] {
	return w.Double().Points(team, e.bind(m, names), e.centres(m))
}

func (e *Ensemble) bind(m *Member, names []string) *device.Kernel {
	centres := e.centres(m)
	return device.Bind(m.Kernel, names, centres.Row(centres.Count/2))
}

func (e *Ensemble) isFinite() bool {
	for _, t := range e.Targets {
		if c := t.Calibration; c != nil && !(c.Gaps.Variance+c.Later.Variance+c.Typical+c.Trend+t.Baseline < math.MaxFloat64) {
			return false
		}
	}
	for _, m := range e.Members {
		if square := linalg.Dot(m.Coefficients.Data, m.Coefficients.Data); !(square < math.MaxFloat64) {
			return false
		}
	}
	return true
}

var errSizes = errors.New("the sizes of its arrays do not agree")

func shaped(r rows, count, length int) bool { return r.Count == count && r.Length == length }

func (e *Ensemble) check(names []string, solved bool) error {
	set, targets := e.Store.Set(), len(e.Targets)
	fits := func(s *labels.Set) bool {
		return len(s.Weights) == s.Len() && (s.Len() == 0 || s.X.Length == len(names) && shaped(s.Y, targets, s.Len()))
	}
	sums, summed := e.Store.(*labels.Sums)
	switch {
	case targets == 0 || len(e.Members) == 0 || !fits(set) || !e.Learning.fits(len(names)):
		return errSizes
	case slices.ContainsFunc(e.Targets, func(t Target) bool { return !t.reads(len(names)) }):
		return errSizes
	case summed && sums.Extremes != nil && !fits(sums.Extremes):
		return errSizes
	case solved && len(set.Labelled()) == 0 || !solved && !summed:
		return errSizes
	}
	for i := range e.Members {
		m := &e.Members[i]
		if err := cpu.Check(m.Kernel, names); err != nil {
			return err
		}
		centres, drifts := e.centres(m), len(m.Drift) > 0
		switch {
		case centres.Length != len(names) || len(m.Drift) > drift.MaxTerms || drifts && !e.Estimator.Process:
			return errSizes
		case summed && (m.Centres.Count == 0 || len(sums.Normal[i]) != solve.TotalsLength(m.Centres.Count, targets)):
			return errSizes
		case solved && (!shaped(m.Coefficients, targets, centres.Count) || drifts && !shaped(m.DriftCoefficients, targets, set.Len())):
			return errSizes
		}
	}
	return nil
}
