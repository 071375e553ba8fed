package auto

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/tune"
)

// A Study finds the members for one target. Begin may add features to the bank's plan, and Finish
// then needs rows that have them.
type Study struct {
	Lags     []Lag
	Drifting bool // the labels depend on their neighbours beyond what the inputs say

	bank       *Bank
	names      []string // of the columns of the rows at hand
	candidates []*candidate
	pending    []view
	warp       *ensemble.Warp
}

// Every view is first tuned on at most firstSample labels, in so many steps.
const firstSample, firstSteps, secondSteps = 700, 9, 4

// From so many labels on, the best views are tuned a second time.
const secondFrom = firstSample * 3 / 2

// Begin tunes the views that are known beforehand, and looks for dead times.
func (b *Bank) Begin(team parallel.Team, e *ensemble.Ensemble, names []string, histories *Histories) (*Study, error) {
	s := &Study{bank: b, names: names, Drifting: b.depends || b.ordered && Serial(e.Y.Row(0))}
	s.warp = unskew(linalg.Pick(e.Y.Row(0), linalg.Spread(e.X.Count, 4000)))
	views := []view{{name: Plain, inputs: b.plain}}
	switch {
	case e.X.Count < 12 || len(b.plain) == 0:
	case b.depends && b.memories != nil:
		views = append(views, b.memories...)
	default:
		views = append(views, view{name: "plain, smooth", inputs: b.plain, smooth: true})
		if s.warp != nil {
			views = append(views, view{name: "plain, unskewed", inputs: b.plain, warp: true})
		}
	}
	if err := s.tuneViews(team, e, views); err != nil {
		return nil, err
	}
	if b.ordered && !s.Drifting && e.X.Count >= 30 { // strong inputs can hide dependent noise
		evidence, err := new(tune.Tuner).Evidence(team, &s.candidates[0].Process, names, s.block(e, s.candidates[0], runs(e.X.Count, firstSample, 4, 0)))
		if s.Drifting = err == nil && Serial(evidence.Coefficients); s.Drifting {
			s.candidates = nil
			if err := s.tuneViews(team, e, views); err != nil {
				return nil, err
			}
		}
	}
	if histories == nil || len(histories.labels) < 16 {
		return s, nil
	}
	return s, s.findLags(team, e, histories)
}

// findLags sets the views that wait for features which the rows at hand lack.
func (s *Study) findLags(team parallel.Team, e *ensemble.Ensemble, histories *Histories) error {
	search, err := histories.newSearch(team, s.bank.member(s.candidates[0]), e, s.names)
	if search == nil || err != nil {
		return err
	}
	delay := search.commonDelay()
	if s.Lags, err = search.learnFilters(team); len(s.Lags) == 0 {
		return err
	}
	s.pending = []view{s.bank.learned(s.Lags)}
	if warped := s.pending[0]; s.warp != nil {
		warped.name, warped.warp = warped.name+", unskewed", true
		s.pending = append(s.pending, warped)
	}
	if shareDelay(s.Lags, delay) && len(s.bank.plain) > 1 {
		s.pending = append(s.pending, s.bank.delayed(delay))
	}
	return err
}

// Serial reports whether successive values are correlated beyond chance.
func Serial(values []float64) bool {
	n := len(values)
	return n >= 8 && stat.Correlation(values[1:], values[:n-1], nil) > 3/math.Sqrt(float64(n+16))
}

func (s *Study) block(e *ensemble.Ensemble, c *candidate, which []int) tune.Block {
	b := tune.Block{X: e.X.Pick(which), Y: linalg.Pick(e.Y.Row(0), which), Weights: linalg.Pick(e.Weights, which)}
	for i, z := range b.Y {
		b.Y[i] = c.warp.Apply(z)
	}
	return b
}

func (s *Study) tuneViews(team parallel.Team, e *ensemble.Ensemble, views []view) error {
	var fresh []*candidate
	for _, v := range views {
		c := s.bank.candidate(v, s.Drifting)
		if v.warp {
			c.warp = s.warp
		}
		fresh = append(fresh, c)
	}
	s.candidates = append(s.candidates, fresh...)
	return s.tune(team, e, fresh, [][]int{runs(e.X.Count, firstSample, 4, 0)}, firstSteps)
}

// tune maximises each candidate's likelihood on the samples, the widest candidates first.
func (s *Study) tune(team parallel.Team, e *ensemble.Ensemble, candidates []*candidate, samples [][]int, steps int) error {
	candidates = slices.SortedStableFunc(slices.Values(candidates), func(a, b *candidate) int { return cmp.Compare(len(b.inputs), len(a.inputs)) })
	tuners, names := make([]tune.Tuner, team.Size()), s.names
	return team.For(len(candidates), func(worker, i int) {
		c := candidates[i]
		var blocks []tune.Block
		for _, sample := range samples {
			blocks = append(blocks, s.block(e, c, sample))
		}
		_ = tuners[worker].Maximise(team.Share(len(candidates)), &c.Process, names, blocks, steps) // it fails only with the team
		team.Report(float64(i+1) / float64(len(candidates)))
	})
}

// Finish gives the ensemble its members, not yet trained or weighted. With many labels, screen says
// which of them are worth solving: it gets a small ensemble, and must train and weigh it.
func (s *Study) Finish(team parallel.Team, e *ensemble.Ensemble, screen func(*ensemble.Ensemble) error) error {
	s.names = s.bank.Plan.Names()
	if err := s.tuneViews(team, e, s.pending); err != nil {
		return err
	}
	n := e.X.Count
	if err := s.doubt(team, e); err != nil {
		return err
	}
	if n > 2500 && len(s.candidates) > 1 {
		small := e.Subset(runs(n, 1500, 4, 0.5), []int{0})
		s.enlist(small)
		if err := screen(small); err != nil {
			return err
		}
		s.shortlist(small, n)
	}
	if n >= secondFrom {
		steps := secondSteps
		if !s.Drifting && n > 5000 { // fine detail shows only now, and the solve will cost far more
			steps *= 4
		}
		if err := s.tune(team, e, s.candidates, s.samples(e), steps); err != nil {
			return err
		}
	}
	s.enlist(e)
	return nil
}

// doubt has the likeliest view look for slips among the labels and, if it finds any, tunes again without them.
func (s *Study) doubt(team parallel.Team, e *ensemble.Ensemble) error {
	judge := s.candidates[0]
	for _, c := range s.candidates {
		if c.warp == nil && c.Loss < judge.Loss {
			judge = c
		}
	}
	if err := e.Doubt(team, new(s.bank.member(judge)), s.names); err != nil {
		return err
	}
	if len(e.Doubted) == 0 || e.X.Count >= secondFrom { // a larger log is tuned again anyway
		return nil
	}
	return s.tune(team, e, s.candidates, [][]int{runs(e.X.Count, firstSample, 4, 0)}, firstSteps)
}

func (s *Study) enlist(e *ensemble.Ensemble) {
	e.Members = nil
	for _, c := range s.candidates {
		e.Members = append(e.Members, s.bank.member(c))
	}
}

// shortlist keeps the candidates that weigh most, and fewer of them the more labels there are.
func (s *Study) shortlist(weighed *ensemble.Ensemble, n int) {
	weight := func(i int) float64 { return weighed.Members[i].Gaps + weighed.Members[i].Later }
	order := linalg.Count(len(s.candidates))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weight(b), weight(a)) })
	most := 4
	switch {
	case !s.Drifting && !s.bank.depends && n > 5000:
		most = 1
	case n > 15_000:
		most = 2
	}
	order = slices.DeleteFunc(order[:min(most, len(order))], func(i int) bool { return weight(i) < 0.1*weight(order[0]) })
	if s.bank.depends && most > 2 && !slices.Contains(order, 0) {
		order = append(order[:min(most-1, len(order))], 0) // it differs most from the others, and serves a cold start
	}
	slices.Sort(order)
	s.candidates = linalg.Pick(s.candidates, order)
}

// Optimism is the factor by which held-out squared errors are too low, because the same n labels
// tuned the kernels: exp(2p/n) for p parameters, as in Akaike's criterion.
func (s *Study) Optimism(e *ensemble.Ensemble) float64 {
	var freedom, total float64
	for _, m := range e.Members {
		c := s.candidates[slices.IndexFunc(s.candidates, func(c *candidate) bool { return c.name == m.View })]
		own := c.Freedom()
		if len(s.pending) > 0 && slices.Equal(c.inputs, s.pending[0].inputs) {
			own += 2 * float64(len(s.Lags))
		}
		freedom, total = freedom+own*(m.Gaps+m.Later), total+m.Gaps+m.Later
	}
	return math.Exp(min(1, 2*freedom/max(total, 2)/float64(e.X.Count)))
}

// LagOf returns the strongest lag that was learned for an input, or zeros.
func (s *Study) LagOf(input int) (delay int, halfLife float64) {
	for _, lag := range s.Lags {
		if s.bank.Plan.Channels[lag.Channel].Input == input {
			return lag.Delay, lag.HalfLife
		}
	}
	return 0, 0
}
