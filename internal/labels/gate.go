// Package labels is the one way in for a label: whether it is new ([Seen]), whether it is taken and
// how much it counts ([Gate]), and where it is kept ([Store]).
package labels

import (
	"errors"
	"math"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/note"
)

type rows = linalg.Rows[float64]

// A Policy is what an estimator does with rows.
type Policy struct {
	Blanks  bool // it trains on unlabelled rows too
	Screens bool // it distrusts labels that look like slips, finds the target's ends, and takes <0.05 for a bound
	Lenient bool // a label with a stale input counts, by its [Costs]
}

// Weight is that of all the rows that the estimator trains on.
func (p Policy) Weight(t Totals) float64 {
	if p.Blanks {
		return t.LabelWeight + t.BlankWeight
	}
	return t.LabelWeight
}

// Totals sum over all the rows that can be trained on, kept or not.
type Totals struct {
	Labels                   int64
	LabelWeight, BlankWeight float64
}

// Plus adds the totals of other rows, whose weights are in units of unit.
func (t Totals) Plus(other Totals, unit float64) Totals {
	return Totals{t.Labels + other.Labels, t.LabelWeight + other.LabelWeight/unit, t.BlankWeight + other.BlankWeight/unit}
}

// Unused counts the labels that were left out, by their verdicts.
type Unused struct{ Stale, Weightless, Wild int64 }

// Plus adds other counts.
func (u Unused) Plus(other Unused) Unused {
	return Unused{u.Stale + other.Stale, u.Weightless + other.Weightless, u.Wild + other.Wild}
}

// Notes words the counts that are not 0.
func (u Unused) Notes(target string) (notes note.List) {
	add := func(count int64, reason string) {
		if count > 0 {
			notes.Add(note.UnusedLabels, "{count:label} of {target} went unused, because "+reason+".", count, target)
		}
	}
	add(u.Stale, "an input had been blank or stuck for too long")
	add(u.Weightless, "the weight is 0")
	add(u.Wild, "values so far beyond all the others look like slips; the stated errors leave them out")
	return notes
}

// A Tally is what a gate has made of its rows. Its weights are as the user gave them.
type Tally struct {
	Totals
	Unused
	Unlabelled int64 // rows, usable or not
	blanks     int64 // the usable ones
}

// An Offer is a row's claim to be trained on.
type Offer struct {
	Values []float64 // one for each of the gate's targets, NaN for a blank
	Sides  []Side    // of the values, or nil if all are At
	Weight float64
	Flags  features.Flags
}

// Side returns the side of a target's value.
func (o Offer) Side(t int) Side {
	if o.Sides == nil {
		return At
	}
	return o.Sides[t]
}

// Costs hold, for each feature, the variance that its being unknown adds to a label, over that of a label of weight 1.
type Costs []float64

// Discount returns the weight w/(1 + w·Σ cost·unknown), at which a label's noise takes in what its row does not know.
func (c Costs) Discount(weight float64, unknown []float64) float64 {
	if c == nil || unknown == nil {
		return weight
	}
	return weight / (1 + weight*linalg.Dot(c, unknown))
}

// A Verdict is what a gate makes of an offer.
type Verdict uint8

// The verdicts.
const (
	Admitted   Verdict = iota
	Blank              // the row could be trained on, but has no label
	Excluded           // by a user's condition
	Weightless         // its weight is 0
	Stale              // an input has been blank or stuck for too long
	Wild               // the label lies far beyond all known ones
)

// leastWeight is the weight up to which a row counts as having none. The noise of a lighter row would overflow.
const leastWeight = 1e-200

// ErrUnshared reports a row that has labels for only some of the targets that share a store.
var ErrUnshared = errors.New("targets that were labelled on the same rows no longer are; fit the model on one target at a time")

// A Gate judges every row and every late label, for targets that share their rows.
type Gate struct {
	Tally
	// Standard has the standardised values of the last offer.
	Standard []float64
	// Lenient admits a label whose row is stale, and Costs then lower its weight.
	Lenient bool
	Costs   Costs

	targets   []Target
	plausible Range
}

// NewGate returns a gate that admits standardised labels within a range.
func NewGate(targets []Target, plausible Range) *Gate {
	return &Gate{Standard: make([]float64, len(targets)), targets: targets, plausible: plausible}
}

// Usable reports whether a row with these flags can be trained on.
func Usable(flags features.Flags) bool { return flags&(features.Excluded|features.Stale) == 0 }

// Judge returns the verdict on an offer, and counts it.
func (g *Gate) Judge(o Offer) (Verdict, error) {
	if o.Flags&features.Excluded != 0 {
		return Excluded, nil
	}
	blanks := 0
	for t, y := range o.Values {
		g.Standard[t] = g.targets[t].Standard(y)
		if math.IsNaN(y) {
			blanks++
		}
	}
	verdict := Admitted
	switch {
	case o.Weight <= leastWeight:
		verdict = Weightless
	case !g.Lenient && !Usable(o.Flags):
		verdict = Stale
	case blanks == len(o.Values):
		verdict = Blank
	case blanks > 0:
		return Blank, ErrUnshared
	case o.Side(0) != At:
		g.Standard[0] = min(max(g.Standard[0], g.plausible.Low), g.plausible.High)
	case !g.plausible.Holds(g.Standard[0]):
		verdict = Wild
	}
	g.count(verdict, blanks < len(o.Values), o.Weight)
	return verdict, nil
}

func (t *Tally) count(verdict Verdict, labelled bool, weight float64) {
	switch {
	case verdict == Blank:
		t.Unlabelled++
		t.blanks++
		t.BlankWeight += weight
	case !labelled:
		t.Unlabelled++
	case verdict == Admitted:
		t.Labels++
		t.LabelWeight += weight
	case verdict == Weightless:
		t.Weightless++
	case verdict == Stale:
		t.Stale++
	default:
		t.Wild++
	}
}
