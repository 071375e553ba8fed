package views

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/survey"
)

// A Log is a model's, as it stands after an update.
type Log struct {
	Plan   *features.Plan
	Span   float64 // in steps
	Series int
}

// NewBank returns the bank that a first fit would draft on the plan's channels. Its features have yet to be Rescaled.
func (l Log) NewBank() *Bank {
	plan := l.Plan.Clone()
	plan.Filters, plan.Loops, plan.Features = nil, nil, nil
	b := &Bank{Plan: plan, byName: map[string]features.Feature{}, dependence: survey.DependenceOf(plan), span: max(1, l.Span), series: l.Series}
	b.draft(survey.InputLengthOf(plan), l.cycle)
	b.inherit(l.Plan)
	return b
}

// cycle returns the period that the first fit found in the inputs, or 0.
func (l Log) cycle() float64 {
	for _, f := range l.Plan.Features {
		if f.Kind == features.Cycle {
			return f.Period
		}
	}
	return 0
}

// HeldBank returns a bank of only the features that the plan has, for rows that cannot be read again.
func (l Log) HeldBank() *Bank {
	b := l.NewBank()
	b.Plan = l.Plan.Clone()
	b.held = true
	b.byName = map[string]features.Feature{}
	for _, f := range b.Plan.Features {
		b.byName[f.Name] = f
	}
	lacks := func(name string) bool { return b.byName[name].Name == "" }
	b.plain = slices.DeleteFunc(b.plain, lacks)
	b.calendar = slices.DeleteFunc(b.calendar, lacks)
	b.memories = slices.DeleteFunc(b.memories, func(v view) bool { return slices.ContainsFunc(v.inputs, lacks) })
	return b
}

// Recall takes up the features that were learned before, which the plan has.
func (s *Study) Recall() {
	b := s.bank
	found := learnings{lagged: b.named(lagPrefix), delayed: b.named(delayPrefix), steps: b.named(stepPrefix), fed: feedback{names: b.named(fedPrefix)}}
	found.turns = b.named(turnPrefix)
	for _, name := range found.lagged {
		s.lags = append(s.lags, Lag{Filter: b.Plan.Filter(b.byName[name].A)})
	}
	s.await(found)
}

// Drifts reports a member whose noise fades with time, as it does only where rows depend on each other.
func Drifts(m model.Member) bool {
	return slices.ContainsFunc(m.Drift, func(t drift.Term) bool { return t.Scale < lasting })
}

// A feature that is outgrown times its intended size calls for tuning. One that is only grown times
// that is then scaled too, so that it does not call for the next.
const outgrown, grown = 1.5, 1.1

func exceeds(f features.Feature, spread, times float64) bool {
	return f.B < 0 && spread > times*max(1, f.Scale)
}

// Outgrown reports whether some input's features have become too large for their scales, on some rows.
func Outgrown(plan *features.Plan, x linalg.Rows[float64]) bool {
	for i, f := range plan.Features {
		if f.Kind == features.Signal && exceeds(f, spreadOf(f, i, x), outgrown) {
			return true
		}
	}
	return false
}

// Rescale gives features that have grown, and bands without a scale, the one that suits some sets of
// rows. It changes all the rows to match.
func (b *Bank) Rescale(sets, all []linalg.Rows[float64]) {
	for i, was := range b.Plan.Features {
		if was.Kind != features.Signal {
			continue
		}
		f, spread := &b.Plan.Features[i], spreadOf(was, i, sets...)
		switch {
		case f.B >= 0 && (f.Squash == 0 || spread > outgrown*bandSize):
			scaleBand(f, spread/was.Scale)
		case exceeds(was, spread, outgrown):
			f.Scale /= spread
			f.Squash = 0 // which would bend the new range more than the old, since the centre stays
		case exceeds(was, spread, grown):
			f.Scale /= spread
		default:
			continue
		}
		for _, x := range all {
			for r := range x.Count {
				v := &x.Row(r)[features.Column(i)]
				*v = f.Shaped(unsquashed(&was, *v) / was.Scale)
			}
		}
	}
}

// spreadOf returns the largest root mean square, among the sets, that feature i has before it is squashed.
func spreadOf(f features.Feature, i int, sets ...linalg.Rows[float64]) (largest float64) {
	for _, x := range sets {
		var squares float64
		for r := range x.Count {
			v := unsquashed(&f, x.Row(r)[features.Column(i)])
			squares += v * v
		}
		largest = max(largest, math.Sqrt(squares/float64(max(1, x.Count))))
	}
	return largest
}

// unsquashed undoes a feature's squash s, as v/√(1 − v²/s²).
func unsquashed(f *features.Feature, v float64) float64 {
	const leastLeft = 1e-16 // what rounding leaves of a value at the bound
	if f.Squash == 0 {
		return v
	}
	return v / math.Sqrt(max(leastLeft, 1-v*v/(f.Squash*f.Squash)))
}
