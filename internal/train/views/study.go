package views

import (
	"cmp"
	"slices"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/internal/tune"
)

// A Study finds the members for one target. Begin may add features to the bank's plan, and the later
// steps then need rows that have them.
type Study struct {
	Dependence survey.Dependence

	bank       *Bank
	names      []string // of the columns of the rows at hand
	candidates []*candidate
	present    *candidate // the view without memory that learned features are added to
	lags       []Lag
	pending    []view // that wait for features which those rows lack
	warp       *model.Warp
	labels     int
	crowded    bool // see [areCrowded]
}

const (
	// Every view is first tuned on at most firstSample labels, in so many steps.
	firstSample, firstSteps = 700, 9
	// They are most of the time of a log's fit with so few labels. The first only get near, so half of the labels serve for those.
	halvedFrom, halvedSteps = 300, 4
	// With fewer labels for each input, half of them would lead the tuning astray.
	halvedPerInput = 25
	// From secondFrom labels on, the best views are tuned a second time.
	secondFrom, secondSteps = firstSample * 3 / 2, 4
	// Among more independent rows than largeTable, fine detail shows only then, and the solve will cost far more.
	largeTable, largeTableSteps = 5000, 16
	// leastResiduals is the labels from which a fit's residuals are tested for dependence.
	leastResiduals = 30
)

// Begin tunes the views that are known beforehand, and looks for dead times, thresholds and a loop.
func (b *Bank) Begin(team parallel.Team, set *labels.Set, names []string, histories *Histories) (*Study, error) {
	set, names = b.widened(set, names)
	y := set.Y.Row(0)
	s := &Study{Dependence: b.dependence.Given(y), bank: b, names: names, warp: warpFor(set), labels: set.Len(), crowded: areCrowded(set)}
	views := b.known(set.Len(), s.warp != nil)
	if err := s.tuneViews(team, set, views); err != nil {
		return nil, err
	}
	if s.findsDependentNoise(team, set) {
		s.candidates = nil
		if err := s.tuneViews(team, set, views); err != nil {
			return nil, err
		}
	}
	s.present = s.candidates[0]
	if err := s.choose(team, set); err != nil {
		return nil, err
	}
	if b.held {
		return s, nil
	}
	return s, s.learn(team, set, histories)
}

// findsDependentNoise looks at what the plain view leaves of the labels, since strong inputs can hide it.
func (s *Study) findsDependentNoise(team parallel.Team, set *labels.Set) bool {
	if !s.Dependence.Ordered || s.Dependence.Rows() || set.Len() < leastResiduals {
		return false
	}
	plain := s.candidates[0]
	tuner := tune.Tuner{Device: s.bank.Device}
	defer tuner.Close()
	evidence, err := tuner.Evidence(team, &plain.Process, plain.names, plain.block(set, s.firstRows(set)))
	if err != nil {
		return false // there is no fit to judge by
	}
	s.Dependence = s.Dependence.Given(evidence.Coefficients)
	return s.Dependence.Rows()
}

// block returns some labels with only the columns that the candidate reads.
func (c *candidate) block(set *labels.Set, which []int) tune.Block {
	b := tune.Block{X: linalg.NewRows[float64](len(which), len(c.columns)), Y: linalg.Pick(set.Y.Row(0), which), Weights: linalg.Pick(set.Weights, which)}
	for i, row := range which {
		from, to := set.X.Row(row), b.X.Row(i)
		for k, j := range c.columns {
			to[k] = from[j]
		}
	}
	for i, z := range b.Y {
		b.Y[i] = c.warp.Apply(z)
	}
	return b
}

func (s *Study) tuneViews(team parallel.Team, set *labels.Set, views []view) error {
	var fresh []*candidate
	for _, v := range views {
		fresh = append(fresh, s.candidate(v))
	}
	s.candidates = append(s.candidates, fresh...)
	steps := firstSteps
	if half := s.halfRows(set); half != nil {
		if err := s.tuneEach(team, set, fresh, halvedSteps, func(*candidate) [][]int { return [][]int{half} }); err != nil {
			return err
		}
		steps -= halvedSteps
	}
	return s.tune(team, set, fresh, steps)
}

// tune is tuneEach on the first sample.
func (s *Study) tune(team parallel.Team, set *labels.Set, candidates []*candidate, steps int) error {
	first := [][]int{s.firstRows(set)}
	return s.tuneEach(team, set, candidates, steps, func(*candidate) [][]int { return first })
}

// tuneEach maximises each candidate's likelihood on its samples, the widest candidates first.
func (s *Study) tuneEach(team parallel.Team, set *labels.Set, candidates []*candidate, steps int, samples func(*candidate) [][]int) error {
	candidates = slices.SortedStableFunc(slices.Values(candidates), func(a, b *candidate) int { return cmp.Compare(len(b.inputs), len(a.inputs)) })
	tuners := linalg.Filled(team.Size(), tune.Tuner{Device: s.bank.Device})
	errs := make([]error, len(candidates))
	err := team.For(len(candidates), func(worker, i int) {
		c := candidates[i]
		var blocks []tune.Block
		for _, sample := range samples(c) {
			blocks = append(blocks, c.block(set, sample))
		}
		errs[i] = tuners[worker].Maximise(team.Share(len(candidates)), &c.Process, c.names, blocks, steps)
		team.Report(float64(i+1) / float64(len(candidates)))
	})
	for i := range tuners {
		tuners[i].Close()
	}
	return cmp.Or(err, cmp.Or(errs...))
}

// TuneLearned tunes the views that Begin found, on rows with all of the bank's features.
func (s *Study) TuneLearned(team parallel.Team, set *labels.Set) error {
	s.names = s.bank.Plan.Names()
	for _, c := range s.candidates {
		c.locate(s.names)
	}
	return s.tuneViews(team, set, s.pending)
}

// Likeliest returns the member, of the target as it is, that best explains the labels.
func (s *Study) Likeliest() model.Member { return s.bank.member(s.likeliest()) }

func (s *Study) likeliest() *candidate {
	best := s.candidates[0]
	for _, c := range s.candidates {
		if c.warp == nil && c.Loss < best.Loss {
			best = c
		}
	}
	return best
}

// Retune tunes every view again after the labels' weights have changed, unless Refine is going to.
func (s *Study) Retune(team parallel.Team, set *labels.Set) error {
	if set.Len() >= secondFrom {
		return nil
	}
	return s.tune(team, set, s.candidates, firstSteps)
}

// Refine tunes the views on more labels, if there are enough.
func (s *Study) Refine(team parallel.Team, set *labels.Set) error {
	if set.Len() < secondFrom {
		return nil
	}
	steps := secondSteps
	if s.isLargeTable(set) {
		steps = largeTableSteps
	}
	near := s.secondRows(set, false)
	return s.tuneEach(team, set, slices.DeleteFunc(slices.Clone(s.candidates), s.isOutrun), steps, func(c *candidate) [][]int {
		if c.wary {
			return s.secondRows(set, true)
		}
		return near
	})
}

// isOutrun reports a view of many inputs that another explains the first sample far better than. It is too dear to tune again.
func (s *Study) isOutrun(c *candidate) bool {
	const behind = 0.2 // in log likelihood for each label, which is errors a fifth larger
	return len(c.inputs) > mostRemembered && s.bank.isWide() && c.warp == nil && c.Loss > s.likeliest().Loss+behind*firstSample
}

func (s *Study) isLargeTable(set *labels.Set) bool {
	return !s.Dependence.Rows() && set.Len() > largeTable
}

// Members returns one for each view, not yet solved or weighted.
func (s *Study) Members() (members []model.Member) {
	for _, c := range s.candidates {
		members = append(members, s.bank.member(c))
	}
	return members
}

const (
	// Past trialFrom labels a solve is dear, so the views are first weighed on trialLabels of them.
	trialFrom, trialLabels = 2500, 1500
	// The views that are then solved: one fewer past largeLog labels and again past largerLog, and one for a large table.
	mostSolved, largeLog, largerLog = 4, 15_000, 60_000
	leastOfBest                     = 0.1 // of the best one's weight
)

// Trial returns the labels on which the members should be weighed for Shortlist, or nil if all are to be solved.
func (s *Study) Trial(set *labels.Set) *labels.Set {
	const phase = 0.5 // so that they differ from those that tuned
	if set.Len() <= trialFrom || len(s.candidates) == 1 {
		return nil
	}
	return set.Pick(runs(set.Len(), trialLabels, runLength, phase))
}

// Shortlist keeps the views whose members weigh most, and fewer of them the more labels there are.
func (s *Study) Shortlist(weighed []model.Member, set *labels.Set) {
	const plain = 0
	most := mostSolved
	switch {
	case s.isLargeTable(set):
		most = 1
	case set.Len() > largerLog:
		most -= 2
	case set.Len() > largeLog:
		most--
	}
	order := linalg.Count(len(s.candidates))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weighed[b].Weight(), weighed[a].Weight()) })
	least := leastOfBest * weighed[order[0]].Weight()
	order = slices.DeleteFunc(order[:min(most, len(order))], func(i int) bool { return weighed[i].Weight() < least })
	if s.Dependence.Inputs && most == mostSolved && !slices.Contains(order, plain) {
		order = append(order[:min(most-1, len(order))], plain) // it differs most from the others, and serves a cold start
	}
	slices.Sort(order)
	s.candidates = linalg.Pick(s.candidates, order)
}

// Lags returns the first that was learned for each input that has one.
func (s *Study) Lags() map[int]Lag {
	byInput := map[int]Lag{}
	for _, lag := range slices.Backward(s.lags) {
		byInput[s.bank.Plan.Channels[lag.Channel].Input] = lag
	}
	return byInput
}
