package estimate

import (
	"math"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
)

// A Fate is what a fit made of a label.
type Fate string

// The fates.
const (
	Used     Fate = ""
	Doubted  Fate = "doubted"  // the others contradict it, so it got almost no weight
	Wild     Fate = "wild"     // it lies far beyond all the others, and was left out
	Excluded Fate = "excluded" // its row is
	Unused   Fate = "unused"   // its row has the weight 0, or a stale input
)

// A ledger finds the fates of one target's labels from what the model holds.
type ledger struct {
	target    *model.Target
	plausible labels.Range
	believed  labels.Range // of the labels that it holds
	screens   bool
	held      map[features.Place]bool // nil unless the model holds every label that it used, each at its own row
	doubted   map[labels.Slip]bool
}

// ledgers returns one for each target, in the order of results.
func (r *Run) ledgers() []ledger {
	all := make([]ledger, len(r.Model.Summary.Targets))
	for k, p := range r.predictors {
		for t, place := range r.places[k] {
			all[place] = newLedger(p.Ensemble, t)
		}
	}
	return all
}

func newLedger(e *model.Ensemble, t int) ledger {
	set := e.Store.Set()
	l := ledger{target: &e.Targets[t], plausible: e.Estimator.Plausible(set), screens: e.Estimator.Screens, doubted: map[labels.Slip]bool{}}
	for _, slip := range set.Doubted {
		l.doubted[l.key(slip)] = true
	}
	if e.Store.Whole() && l.target.Span == 0 {
		l.held, l.believed = map[features.Place]bool{}, labels.Range{Low: math.Inf(1), High: math.Inf(-1)}
		for _, i := range set.Labelled() {
			l.held[features.PlaceOf(set.X.Row(i))] = true
			l.believed = labels.Range{Low: min(l.believed.Low, set.Y.Row(t)[i]), High: max(l.believed.High, set.Y.Row(t)[i])}
		}
	}
	return l
}

// key leaves out rounding, and the time of a composite, which is the mean of its rows'.
func (l *ledger) key(slip labels.Slip) labels.Slip {
	const digits = 1e9
	slip.Value = math.Round(slip.Value * digits)
	if l.target.Span > 0 {
		slip.Time = 0
	}
	return slip
}

func (l *ledger) isDoubted(at features.Place, label float64) bool {
	return l.doubted[l.key(labels.Slip{Place: at, Value: l.target.Standard(label)})]
}

// isSlip reports a value, on a row that is not excluded, which the fit did not believe.
func (l *ledger) isSlip(at features.Place, label float64) bool {
	fate := l.fate(at, label, labels.At, false, false)
	return fate == Doubted || fate == Wild
}

// fate takes a label that is a value, or the limit of a bound.
func (l *ledger) fate(at features.Place, label float64, side labels.Side, excluded, weightless bool) Fate {
	switch {
	case excluded:
		return Excluded
	case l.isDoubted(at, label):
		return Doubted
	case weightless:
		return Unused
	case side == labels.At && !l.plausible.Holds(l.target.Standard(label)):
		return Wild
	case l.held == nil || l.held[at]:
		return Used
	case l.screens && !l.believed.Holds(l.target.Standard(label)):
		return Wild
	}
	return Unused
}
