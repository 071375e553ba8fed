package labels

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/linalg"
)

// Unknowns hold [features.Reader.Unknown] for each of some rows.
type Unknowns [][]float64

// Any reports whether any row has an unknown feature.
func (u Unknowns) Any() bool {
	return slices.ContainsFunc(u, func(row []float64) bool { return row != nil })
}

// First is the labels of a first fit, for targets that share their rows.
type First struct {
	Targets []Target
	Store   Store
	Unit    float64 // the user's weight that counts as 1
	Tally   Tally
	Weights []float64            // of the set's labels, as the user gave them
	Blanks  linalg.Rows[float64] // a sample of the unlabelled rows
	// Unknown and BlanksUnknown are those of the set's rows and of the Blanks.
	Unknown, BlanksUnknown Unknowns
	Slips                  []int // which of the labels that Design.Visit saw were left out as wild
}

// Admit standardises the sample's targets from lo to hi−1. A policy that screens takes one at a time.
func (s *Sample) Admit(lo, hi int) *First {
	policy := s.source.Policy
	y := s.rows.Y.Columns(lo, hi).Transposed()
	first := &First{Tally: s.gate.Tally}
	sides := s.sidesOf(lo)
	var labelled, blank, wild []int
	for i, v := range y.Row(0) {
		if math.IsNaN(v) {
			blank = append(blank, i)
		} else {
			labelled = append(labelled, i)
		}
	}
	if policy.Screens {
		plausible := plausibleAmong(valuesAmong(linalg.Pick(y.Row(0), labelled), linalg.Pick(sides, labelled)))
		isWild := func(i int) bool { return !plausible.Holds(y.Row(0)[i]) && (sides == nil || sides[i] == At) }
		first.Slips = slices.DeleteFunc(linalg.Count(len(labelled)), func(at int) bool { return !isWild(labelled[at]) })
		wild = linalg.Pick(labelled, first.Slips)
		labelled = slices.DeleteFunc(labelled, isWild)
	}
	blank = linalg.Pick(blank, linalg.Spread(len(blank), mostBlanks))
	if s.blanks.Count != len(blank) { // the targets of a sample have the same ones
		s.blanks = s.rows.X.Pick(blank)
	}
	first.Blanks = s.blanks
	first.BlanksUnknown = linalg.Pick(s.unknown, blank)
	first.Weights = linalg.Pick(s.rows.Weights, labelled)
	first.Unit = stat.Mean(first.Weights, nil)
	for t, name := range s.Targets[lo:hi] {
		first.Targets = append(first.Targets, newTarget(name, linalg.Pick(y.Row(t), labelled), linalg.Pick(sides, labelled), first.Weights, s.source.Scaling, policy))
		if s.spanned > 0 {
			first.Targets[t].Span = 1 + float64(s.spanned)/float64(s.visited)
		}
	}
	trained := labelled
	if policy.Blanks {
		trained = linalg.Count(s.rows.len())
	}
	first.Unknown = linalg.Pick(s.unknown, trained)
	set := s.standardised(first, &Set{X: s.rows.X, Y: y, Weights: s.rows.Weights}, trained)
	if policy.Screens {
		sides = linalg.Pick(sides, trained)
		set.Bounds = boundsOf(sides, set.Y.Row(0), set.Weights)
		copy(set.Y.Row(0), firstGuesses(set.Y.Row(0), sides))
		first.Targets[0].Knees = knees(set.Y.Row(0))
	}
	totals := Totals{}.Plus(first.Tally.Totals, first.Unit)
	if !s.Thinned {
		first.Store = NewHeld(set, totals)
		first.Tally.Wild = int64(len(wild))
		return first
	}
	sums := &Sums{Sample: set, Extremes: s.extremesOf(first, lo, wild, policy.Plausible(set)), Summed: totals}
	first.Store = unsummed{Sums: sums, source: s.source, plan: s.plan, targets: first.Targets, unit: first.Unit}
	return first
}

// standardised returns some of the given rows, in the units of the targets and of weight.
func (s *Sample) standardised(first *First, given *Set, which []int) *Set {
	given = given.Pick(which)
	set := &Set{X: given.X, Y: linalg.NewRows[float64](len(first.Targets), len(which)), Weights: make([]float64, len(which))}
	for t := range first.Targets {
		z := set.Y.Row(t)
		for i, y := range given.Y.Row(t) {
			z[i] = first.Targets[t].Standard(y)
		}
	}
	for i, w := range given.Weights {
		set.Weights[i] = w / first.Unit
		if !set.has(i) { // it stands for those that were not kept
			set.Weights[i] *= float64(s.BlankStride) / float64(s.LabelStride)
		}
	}
	return set
}

// extremesOf returns those of a target's extreme and wild labels that will enter the sums.
func (s *Sample) extremesOf(first *First, target int, wild []int, plausible Range) *Set {
	if s.extremes[target] == nil {
		return nil
	}
	wild = slices.DeleteFunc(slices.Clone(wild), func(i int) bool { return s.unknown[i] != nil })
	candidates := Chunk{X: s.rows.X.Pick(wild), Y: s.rows.Y.Columns(target, target+1).Pick(wild), Weights: linalg.Pick(s.rows.Weights, wild)}
	candidates.appendAll(s.extremes[target].rows)
	kept := new(extremes)
	for i, weight := range candidates.Weights {
		if z := first.Targets[0].Standard(candidates.Y.Row(i)[0]); plausible.Holds(z) {
			kept.offer(candidates.X.Row(i), []float64{z}, weight/first.Unit)
		}
	}
	return kept.set()
}

// Only returns the labels of some of the targets.
func (f First) Only(targets []int) *First {
	f.Targets = linalg.Pick(f.Targets, targets)
	f.Store = f.Store.Keeping(Selection{Targets: targets})
	return &f
}

// In returns the labels with another store of them.
func (f First) In(store Store) *First {
	f.Store = store
	return &f
}

// Discounted returns the labels with lower weights where their features are unknown. It comes before any is doubted.
func (f First) Discounted(costs Costs) *First {
	set := *f.Store.Set()
	set.Weights = slices.Clone(set.Weights)
	set.Bounds = slices.Clone(set.Bounds)
	for i, unknown := range f.Unknown {
		set.Weights[i] = costs.Discount(set.Weights[i], unknown)
		if set.IsBound(i) {
			set.Bounds[i].Weight = set.Weights[i]
		}
	}
	store := Replacing(f.Store, &set)
	if u, streamed := store.(unsummed); streamed {
		u.costs = costs
		store = u
	}
	return f.In(store)
}
