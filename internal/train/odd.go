package train

import (
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/note"
)

// A surprise is how far a label lies from what others foretell: in the target's spreads, and in the prediction's own.
type surprise struct{ miss, spreads float64 }

// surprises measures some of a set's labels by a member's fit on the known ones. The rest have none,
// and so have all if that fit fails.
func surprises(team parallel.Team, set *labels.Set, judge *model.Member, names []string, known, measured []int) ([]surprise, error) {
	const scattered, latest, chunk = 300, 100, 512 // known labels that are fitted on, and rows that are measured at once
	found := make([]surprise, set.Len())
	older := known[:max(0, len(known)-latest)]
	basis := set.Pick(slices.Concat(linalg.Pick(older, linalg.Spread(len(older), scattered)), known[len(older):]))
	n := basis.Len()
	y, noises := linalg.NewRows[float64](1, linalg.Padded[float64](n)), make([]float64, n)
	for i, weight := range basis.Weights {
		y.Data[i] = judge.Warp.Apply(basis.Y.Row(0)[i])
		noises[i] = judge.Noise / weight
	}
	k := cpu.Compile[float64](judge.Drift.Added(judge.Kernel), names, basis.X.Row(n/2))
	points, factor := k.Pack(nil, basis.X), new(linalg.Matrix[float64])
	if points.Factor(team, factor, noises) != nil {
		return found, team.Err()
	}
	linalg.SolveLower(factor, y)
	row := make([]float64, n)
	for which := range slices.Chunk(measured, chunk) {
		others, cross := k.Pack(nil, set.X.Pick(which)), linalg.New[float64](linalg.Full, len(which), n)
		if err := others.Fill(team, cross, points); err != nil {
			return nil, err
		}
		if err := linalg.SolveRight(team, cross, factor); err != nil {
			return nil, err
		}
		for at, i := range which {
			cross.Row(row, at, 0)
			miss := math.Abs(judge.Warp.Apply(set.Y.Row(0)[i]) - linalg.Dot(row, y.Data[:n]))
			variance := max(0, others.Diagonal(at)-linalg.Dot(row, row)) + judge.Noise/set.Weights[i]
			found[i] = surprise{miss, miss / math.Sqrt(variance)}
		}
	}
	return found, nil
}

// A run is of labels that are off, and it is odd only if one is far. These were set by judgement.
var off, far = surprise{miss: 0.75, spreads: 3}, surprise{miss: 3, spreads: leastSpreads}

func (s surprise) exceeds(limit surprise) bool {
	return s.miss > limit.miss && s.spreads > limit.spreads
}

// A run has lasted, and is a new level, from leastLasting labels and lastingTime, or half as long as
// the log before it. Without a calendar it needs a quarter as many labels as are known, up to mostLasting.
// One that has ended needs endedFactor times as long. These were set by judgement.
const (
	leastLasting, mostLasting = 6, 300
	lastingTime               = 60 * time.Hour
	endedFactor               = 3
	// So many runs, each at least alikeShare as far off as one of them, are the target's way.
	leastRecurring, alikeShare = 3, 1.0 / 3
)

// A screening looks for short runs of labels that lie far from all others, as those in the wrong units do.
type screening struct {
	set       *labels.Set
	plan      *features.Plan
	series    int
	known     []int
	surprises []surprise
}

// screen measures those labels that are not known to be sound, if enough others are.
func screen(team parallel.Team, c model.Content, judge *model.Member, set *labels.Set, isKnown func(i int) bool) (s screening, err error) {
	s = screening{set: set, plan: c.Plan, series: len(c.Memory.Series), surprises: make([]surprise, set.Len())}
	var others []int
	for i := range set.Len() {
		if isKnown(i) {
			s.known = append(s.known, i)
		} else if !set.IsBound(i) {
			others = append(others, i)
		}
	}
	if len(s.known) > 0 && len(others) > 0 {
		s.surprises, err = surprises(team, set, judge, c.Plan.Names(), s.known, others)
	}
	return s, err
}

// odd lists the labels to set aside. A lone one is left to [doubt], if the policy finds it plausible.
func (s screening) odd(policy labels.Policy) (odd []int) {
	known := s.set.Pick(s.known)
	if known.Len() < leastToDoubt || isConstant(known.Y.Row(0)) {
		return nil
	}
	plausible, usual := policy.Plausible(known), labels.Range{Low: slices.Min(known.Y.Row(0)), High: slices.Max(known.Y.Row(0))}
	runs := s.runs()
	for _, run := range runs {
		y := linalg.Pick(s.set.Y.Row(0), run)
		within := func(r labels.Range) bool { return r.Holds(slices.Min(y)) && r.Holds(slices.Max(y)) }
		switch {
		case within(usual) || within(plausible) && len(run) == 1:
		case s.hasLasted(run) || s.recurs(run, runs):
		default:
			odd = append(odd, run...)
		}
	}
	return odd
}

func isConstant(y []float64) bool { return len(y) > 0 && slices.Min(y) == slices.Max(y) }

// runs returns those that have a far label. One label of each series may come between two of a run.
func (s screening) runs() (runs [][]int) {
	last := 0
	for i, found := range s.surprises {
		if !found.exceeds(off) {
			continue
		}
		if len(runs) == 0 || s.isBroken(last, i) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], i)
		last = i
	}
	isFar := func(i int) bool { return s.surprises[i].exceeds(far) }
	return slices.DeleteFunc(runs, func(run []int) bool { return !slices.ContainsFunc(run, isFar) })
}

func (s screening) isBroken(from, to int) bool { return to-from-1 > s.series }

func (s screening) time(i int) float64 { return features.PlaceOf(s.set.X.Row(i)).Time }

func (s screening) hasLasted(run []int) bool {
	first, last, factor := run[0], run[len(run)-1], 1
	if s.isBroken(last, s.set.Len()) {
		factor = endedFactor
	}
	switch {
	case len(run) < leastLasting:
		return false
	case !s.plan.Calendar:
		return len(run) >= factor*min(mostLasting, len(s.known)/4)
	}
	before := s.time(s.known[len(s.known)-1]) - s.time(s.known[0])
	return s.time(last)-s.time(first) >= float64(factor)*min(float64(lastingTime)/s.plan.Step, before/2)
}

func (s screening) recurs(run []int, runs [][]int) bool {
	peak := func(run []int) (miss float64) {
		for _, i := range run {
			miss = max(miss, s.surprises[i].miss)
		}
		return miss
	}
	alike, least := 0, alikeShare*peak(run)
	for _, other := range runs {
		if len(other) > 1 && peak(other) >= least {
			alike++
		}
	}
	return len(run) > 1 && alike >= leastRecurring
}

// oddNotes names labels that are set aside.
func oddNotes(c model.Content, target labels.Target, odd *labels.Set) (notes note.List) {
	if odd.Len() == 0 {
		return nil
	}
	first, last := odd.Slip(0), odd.Slip(odd.Len()-1)
	notes.Add(note.OddLabels, "Set aside: {count:label} of {target} far from all others, from {first:figure} at {from} to {last:figure} at {to}. Check the units, and send them again if they were wrong. If the level lasts, they will count.",
		odd.Len(), target.Name, target.Original(first.Value), c.Plan.Moment(first.Time, c.Memory), target.Original(last.Value), c.Plan.Moment(last.Time, c.Memory))
	return notes
}
