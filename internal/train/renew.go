package train

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/internal/train/views"
	"github.com/mercer/mercer/note"
)

// Renews reports an ensemble that an update validates again, and may tune: one of the default method that holds its rows.
func Renews(e model.Ensemble) bool { return e.Estimator.Process && e.Store.Whole() }

// A Renewal is a model before an update, and after it with stores that are not yet solved. The store
// of an ensemble that [Renews] has every label that was offered, and those that were set aside before.
type Renewal struct {
	Before, After model.Content
	// Recent has the last rows: the tail, or the update's own if the model has none.
	Recent *features.Tail
}

// A renewing is one ensemble on its way.
type renewing struct {
	model.Ensemble
	index   int
	set     *labels.Set     // every label, at its full weight
	unknown labels.Unknowns // of its rows, if they have been read again and are yet to be discounted
	odd     []int           // those to set aside
	changed bool            // the others are not those that it had
	reason  string          // for tuning again, if there is one
}

// Solve returns the updated model.
func (r Renewal) Solve(j *job.Job) (c model.Content, err error) {
	c = r.After
	c.Ensembles = slices.Clone(c.Ensembles)
	c.Summary.Targets = slices.Clone(c.Summary.Targets)
	var renewings []*renewing
	for i, e := range c.Ensembles {
		if !Renews(e) {
			if err := refit(&c, i, j.Solving("solving", c.Solver, c.Seed)); err != nil {
				return c, err
			}
			c.Summary.Notes.Add(note.EarlierErrors, "The errors and intervals are those of the fit; mercer score tests them on new labels.")
			continue
		}
		g, err := r.review(j, i)
		if err != nil {
			return c, err
		}
		renewings = append(renewings, g)
	}
	if slices.ContainsFunc(renewings, func(g *renewing) bool { return g.reason != "" }) {
		c, err = r.retune(j, c, renewings)
		return c, cmp.Or(err, c.CheckFinite())
	}
	for _, g := range renewings {
		if err := r.revalidate(j, &c, g); err != nil {
			return c, err
		}
	}
	return c, c.CheckFinite()
}

// review screens an ensemble's new labels, and judges whether they call for tuning.
func (r Renewal) review(j *job.Job, i int) (*renewing, error) {
	e, before := r.After.Ensembles[i], r.Before.Ensembles[i].Store.Set()
	all, err := settler(j.Team, *e.Leader(), r.After.Plan.Names())(e.Store.Suspects())
	if err != nil {
		return nil, err
	}
	g := &renewing{Ensemble: e, index: i, set: all}
	g.Learning.Labels = cmp.Or(e.Learning.Labels, int64(before.Len()))
	had := map[labels.Slip]bool{}
	for k := range before.Len() {
		had[before.Slip(k)] = true
	}
	isKnown := func(k int) bool { return had[all.Slip(k)] && !slices.Contains(before.Doubted, all.Slip(k)) }
	s, err := screen(j.Team, r.After, e.Leader(), g.set, isKnown)
	if err != nil {
		return nil, err
	}
	g.odd = s.odd(e.Estimator.Policy)
	kept := g.kept()
	g.changed = len(kept) != before.Len()
	for _, k := range kept {
		if !had[all.Slip(k)] {
			g.changed = true
			g.Learning.Strain = strained(g.Learning.Strain, s.surprises[k].spreads)
		}
	}
	if g.changed {
		g.reason = g.whyTune(r.After.Plan)
	}
	return g, nil
}

// kept lists the labels that are not set aside.
func (g *renewing) kept() []int { return without(g.set.Len(), g.odd) }

// without lists the numbers under n, but for some that ascend.
func without(n int, left []int) []int {
	return slices.DeleteFunc(linalg.Count(n), func(i int) bool {
		_, found := slices.BinarySearch(left, i)
		return found
	})
}

// Strain is Page's cumulative sum of the squared surprises, less an allowance. The limit takes four
// large ones, so no slip reaches it, and once reached it stays.
const strainAllowance, mostStrainEach, strainLimit = 4, 12, 40

func strained(strain, spreads float64) float64 {
	if strain >= strainLimit {
		return strain
	}
	return max(0, strain+min(spreads*spreads-strainAllowance, mostStrainEach))
}

// A model is tuned again once it has mostGrowth times the labels, which keeps all the tunings of its
// life within three times the last. The labels' mean may move by mostMove spreads, and their spread by the factor mostStretch.
const mostGrowth, mostMove, mostStretch = 1.5, 0.5, 1.5

// whyTune returns the reason for tuning again, or "".
func (g *renewing) whyTune(plan *features.Plan) string {
	set := g.set.Pick(g.kept())
	switch moved := newRange(plan, set); {
	case moved != "":
		return moved
	case g.Learning.Strain >= strainLimit:
		return "the new labels lie further from its predictions than it expected"
	case float64(set.Len()) >= mostGrowth*float64(g.Learning.Labels):
		return "its labels have grown by half or more since it was last tuned"
	}
	return ""
}

// newRange says what has left the range that a model's scales were made for, or "".
func newRange(plan *features.Plan, set *labels.Set) string {
	switch {
	case views.Outgrown(plan, set.X):
		return "an input has taken a new range"
	case hasMoved(set):
		return "the target has taken a new range"
	}
	return ""
}

// hasMoved reports standardised labels that are no longer about so, even without the one or two that lie furthest out.
func hasMoved(set *labels.Set) bool {
	const freaks = 2
	z := set.Y.Row(0)
	if len(z) < leastToDoubt || isConstant(z) {
		return false
	}
	moved := func(which []int) bool {
		mean, spread := stat.PopMeanStdDev(linalg.Pick(z, which), linalg.Pick(set.Weights, which))
		return math.Abs(mean) > mostMove || spread > mostStretch || spread < 1/mostStretch
	}
	bySize := linalg.Count(len(z))
	slices.SortStableFunc(bySize, func(a, b int) int { return cmp.Compare(math.Abs(z[a]), math.Abs(z[b])) })
	return moved(bySize) && moved(bySize[:len(z)-freaks])
}

// revalidate solves, weighs and validates an ensemble's members as they are, if its labels have changed.
func (r Renewal) revalidate(j *job.Job, c *model.Content, g *renewing) error {
	if !g.changed {
		e := r.Before.Ensembles[g.index]
		stated := c.Summary.Targets[c.Index(e.Targets[0].Name)]
		g.settle(c, Fitted{Ensemble: e, Stated: []summary.Target{stated}, Notes: doubtedNotes(&e, c.Plan, c.Memory)}, e.Learning)
		return nil
	}
	t, set := g.task(j, *c), g.set.Pick(g.kept())
	candidate := g.candidate(*c, g.Targets[0].Bounded(set, g.Estimator.Policy), set, r.blanks(*c, set))
	store, err := doubt(t.Team, candidate.Store, *g.Leader(), c.Plan.Names())
	if err != nil {
		return err
	}
	candidate.First = candidate.In(store)
	for _, m := range g.Members {
		candidate.Members = append(candidate.Members, model.Member{View: m.View, Kernel: m.Kernel, Drift: m.Drift, Noise: m.Noise, Warp: m.Warp, Reach: m.Reach})
		candidate.Dependence.Labels = candidate.Dependence.Labels || views.Drifts(m)
	}
	f, err := t.Finish(proposalOf(*c), candidate)
	if err == nil {
		g.settle(c, f, g.Learning)
	}
	return err
}

func proposalOf(c model.Content) *Proposal {
	return &Proposal{Reading: &labels.Reading{Plan: c.Plan, Memory: c.Memory, Tail: c.Tail}}
}

// task returns the one that fitted the ensemble, as far as a model remembers it.
func (g *renewing) task(j *job.Job, c model.Content) Task {
	t := Task{Job: j, Options: Options{Estimator: g.Estimator, Level: c.Level, Solver: c.Solver, Seed: c.Seed}}
	if c.Solver == solve.Nystrom {
		t.Centres = g.Leader().Centres.Count
	}
	return t
}

// candidate returns one without members, for some of the ensemble's labels.
func (g *renewing) candidate(c model.Content, target labels.Target, set *labels.Set, blanks blanks) Candidate {
	stated := c.Summary.Targets[c.Index(target.Name)]
	first := &labels.First{
		Targets: []labels.Target{target}, Store: labels.Holding(set), Unit: g.WeightUnit, Weights: set.GivenWeights(),
		Tally: labels.Tally{Totals: set.Totals(), Unlabelled: stated.Unlabelled}, Blanks: blanks.x, BlanksUnknown: blanks.unknown,
	}
	if g.unknown != nil {
		first.Unknown = linalg.Pick(g.unknown, g.kept())
	}
	candidate := Candidate{
		First: first, Dependence: survey.DependenceOf(c.Plan).Given(set.Y.Row(0)), Series: len(c.Memory.Series),
		Length: max(g.Learning.Length, survey.InputLengthOf(c.Plan)), Freedom: g.Learning.Freedom, Lags: map[int]views.Lag{},
	}
	for _, input := range stated.Inputs {
		j := slices.IndexFunc(c.Plan.Inputs, func(in features.Input) bool { return in.Name == input.Name })
		candidate.Lags[j] = views.Lag{Filter: features.Filter{Delay: input.Delay, HalfLife: input.HalfLife}}
	}
	return candidate
}

// settle puts the finished ensemble into a model, with the labels that are set aside.
func (g *renewing) settle(c *model.Content, f Fitted, learning model.Learning) {
	target, aside := f.Ensemble.Targets[0].Target, g.set.Pick(g.odd)
	if was := g.Targets[0].Target; was.Centre != target.Centre || was.Scale != target.Scale {
		aside = aside.InUnits(was, target)
	}
	learning.Aside = nil
	if aside.Len() > 0 {
		learning.Aside = labels.Holding(aside)
	}
	f.Ensemble.Learning = learning
	c.Ensembles[g.index] = f.Ensemble

	stated := &c.Summary.Targets[c.Index(target.Name)]
	f.Stated[0].Giveaways, f.Stated[0].WithoutGiveaways = stated.Giveaways, stated.WithoutGiveaways
	*stated = f.Stated[0]
	c.Summary.Notes = c.Summary.Notes.With(slices.Concat(oddNotes(*c, target, aside), f.Notes)...)
}
