package views

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A lagSearch looks for each input's response: dead times, lags in series, and ringing. A scan finds
// the best of a grid of filters roughly, and a climb then moves each pick off the grid.
type lagSearch struct {
	*pursuit
	channels []lagGrid
	lags     []Lag
}

// A lagGrid is one channel's whitened past, and the sizes of the filters that are scanned.
type lagGrid struct {
	lagged linalg.Rows[float32] // a row for each lag
	sizes  [][]float32          // zᵀz, for each of the halfLives and each delay
	rings  linalg.Rows[float32] // two orthonormal rows for each of the ringing filters
	ringed []features.Filter
}

// A Lag is a filter that explains labels.
type Lag struct {
	features.Filter
	Gain float64
}

var halfLives = []float64{0, 1, 3, 8, 20, 50, 128}

const (
	mostLearned = 8
	// The periods that are scanned, in steps, lie a factor apart that a ring with a half-life of one period spans.
	leastPeriod, periodRatio = 3, 1.15
	// Rings cost more than the rest of the scan, so they are looked for among at most so many channels.
	mostRinging = mostRemembered
	mostRepeats = 3
	// The prices, in log likelihood, of each further lag in series, and of a ring's period and phase.
	repeatPrice, ringPrice = 1, 6
)

// searchLags looks for what a member leaves of the labels, starting from some lags. It returns nil if the
// member cannot be fitted.
func (h *Histories) searchLags(team parallel.Team, m model.Member, set *labels.Set, names []string, known []Lag) (*lagSearch, error) {
	p := newPursuit(team, m, set, h.labels, names)
	if p == nil {
		return nil, team.Err()
	}
	s, err := h.newLagSearch(team, p)
	if err != nil {
		return nil, err
	}
	for _, lag := range known {
		s.add(lag)
	}
	s.revise(func(Lag) bool { return true })
	return s, s.learn(team)
}

func (s *lagSearch) add(lag Lag) {
	s.lags = append(s.lags, lag)
	s.picks = append(s.picks, s.channels[lag.Channel].vectors(lag.Filter))
}

// newLagSearch whitens the histories.
func (h *Histories) newLagSearch(team parallel.Team, p *pursuit) (*lagSearch, error) {
	s := &lagSearch{pursuit: p, channels: make([]lagGrid, len(h.past))}
	return s, team.Try(len(h.past), func(c int) (err error) {
		past, g := h.past[c], &s.channels[c]
		m := linalg.New[float32](linalg.Full, past.Length, p.labels)
		for i := range p.labels {
			m.SetColumn(i, past.Row(i))
		}
		g.lagged, err = p.whiten(team.Alone(), m)
		g.measure()
		if len(h.past) <= mostRinging {
			g.addRings(c)
		}
		return err
	})
}

func shareOf(halfLife float64) float32 { return float32(1 - math.Exp2(-1/halfLife)) }

// strideOf is how far apart the delays of an average are scanned, since a slow one blurs closer ones.
func strideOf(halfLife float64) int { return 1 + int(halfLife/4) }

// measure sets the sizes.
func (g *lagGrid) measure() {
	depth, z := g.lagged.Count, make([]float32, g.lagged.Length)
	for _, halfLife := range halfLives {
		if 3*halfLife > float64(depth) {
			break
		}
		sizes, share := make([]float32, depth), shareOf(halfLife)
		copy(z, g.lagged.Row(depth-1))
		for delay := depth - 1; delay >= 0; delay-- {
			linalg.Scale(z, 1-share)
			linalg.Axpy(z, share, g.lagged.Row(delay))
			if delay%strideOf(halfLife) == 0 {
				sizes[delay] = linalg.Dot(z, z)
			}
		}
		g.sizes = append(g.sizes, sizes)
	}
}

func (g *lagGrid) addRings(channel int) {
	for period := float64(leastPeriod); 4*period < float64(g.lagged.Count); period *= periodRatio {
		f := features.Filter{Channel: channel, HalfLife: period, Period: period}
		g.ringed = append(g.ringed, f)
		for _, q := range (remainder{residual: g.lagged.Row(0)}).after(g.vectors(f)).basis {
			g.rings.Append(q)
		}
	}
}

// phases returns a filter or, if it rings, both of its phases.
func phases(f features.Filter) []features.Filter {
	if f.Period == 0 {
		return []features.Filter{f}
	}
	turned := f
	turned.Turned = true
	return []features.Filter{f, turned}
}

// filtered returns the sum of a past's rows, one for each lag, times a filter's taps.
func filtered(f features.Filter, past linalg.Rows[float32]) []float32 {
	z := make([]float32, past.Length)
	for lag, tap := range f.Taps(past.Count)[f.Delay:] {
		linalg.Axpy(z, float32(tap), past.Row(f.Delay+lag))
	}
	return z
}

func (g *lagGrid) vectors(f features.Filter) (all vectors) {
	for _, phase := range phases(f) {
		all = append(all, filtered(phase, g.lagged))
	}
	return all
}

// holds reports whether a filter has memory, and lies within the past that is known.
func (g *lagGrid) holds(f features.Filter) bool {
	const leastHalfLife = 0.3 // steps: a shorter average is all but none
	isPlain := f.Repeats == 0 && f.Period == 0
	isSound := f.Delay >= 0 && f.Repeats >= 0 && f.Repeats <= mostRepeats && (f.Period == 0 || f.Period > 2 && f.Repeats == 0)
	isWarm := 2*f.Reach()-float64(f.Delay) < float64(g.lagged.Count)
	return isSound && isWarm && f.Reach() > 0 && (f.HalfLife >= leastHalfLife || f.HalfLife == 0 && isPlain)
}

// price is the logarithm of how unlikely a filter was beforehand:
//
//	leastPrice + ln(channels) + 2·ln(1 + delay/2), and more for repeats or a ring.
func (s *lagSearch) price(f features.Filter) float64 {
	price := leastPrice + math.Log(float64(len(s.channels))) + 2*math.Log1p(float64(f.Delay)/2) + repeatPrice*float64(f.Repeats)
	if f.Period > 0 {
		price += ringPrice
	}
	return price
}

// judged returns a filter with its gain over its price.
func (s *lagSearch) judged(f features.Filter, r remainder) Lag {
	g := &s.channels[f.Channel]
	if !g.holds(f) {
		return Lag{f, math.Inf(-1)}
	}
	return Lag{f, r.gain(g.vectors(f)) - s.price(f)}
}

func better(a, b Lag) Lag {
	if b.Gain > a.Gain {
		return b
	}
	return a
}

// alongLags returns zᵀr for a channel at each lag.
func (g *lagGrid) alongLags(r remainder) []float32 {
	along := make([]float32, g.lagged.Count)
	for lag := range along {
		along[lag] = linalg.Dot(g.lagged.Row(lag), r.residual)
	}
	return along
}

// scan returns a channel's best filter on the grid. It ranks the delays of each average, and the rings,
// as if they shared nothing with the picks, and then judges the best of each in full.
func (s *lagSearch) scan(channel int, r remainder) Lag {
	g, unit := &s.channels[channel], r.gainOf(1)
	along, best := g.alongLags(r), Lag{Gain: math.Inf(-1)}
	for k, sizes := range g.sizes {
		halfLife, rough := halfLives[k], Lag{Gain: math.Inf(-1)}
		share, fit := shareOf(halfLife), along[len(along)-1]
		for delay, next := range slices.Backward(along) {
			fit += share * (next - fit)
			gain := unit * float64(fit*fit/(sizes[delay]+slopePenalty))
			f := features.Filter{Channel: channel, Delay: delay, HalfLife: halfLife}
			if sizes[delay] > 0 && gain > max(1, rough.Gain+leastPrice) && g.holds(f) { // which saves most logarithms
				rough = better(rough, Lag{f, gain - s.price(f)})
			}
		}
		best = better(best, s.judged(rough.Filter, r))
	}
	var ring Lag
	for k, f := range g.ringed {
		a, b := linalg.Dot(g.rings.Row(2*k), r.residual), linalg.Dot(g.rings.Row(2*k+1), r.residual)
		ring = better(ring, Lag{f, float64(a*a + b*b)})
	}
	return better(best, s.judged(ring.Filter, r))
}

// neighbours returns the filters that differ from one by a factor in a time scale, or by a like part of its delay.
func neighbours(f features.Filter, factor float64) (near []features.Filter) {
	add := func(change func(g *features.Filter)) {
		g := f
		change(&g)
		near = append(near, g)
	}
	hop := max(1, int(math.Log(factor)*f.HalfLife/2))
	for _, sign := range []int{1, -1} {
		stretch := math.Pow(factor, float64(sign))
		add(func(g *features.Filter) { g.Delay += sign * hop })
		add(func(g *features.Filter) { g.HalfLife = max(g.HalfLife, 1/factor/factor) * stretch })
		if f.Period > 0 {
			add(func(g *features.Filter) { g.Period *= math.Pow(stretch, 1.0/8) })
			continue
		}
		// The rest keep the mean delay, which the labels know best.
		add(func(g *features.Filter) { reshape(g, f.Delay+sign*hop, f.Repeats) })
		add(func(g *features.Filter) { reshape(g, f.Delay, f.Repeats+sign) })
		add(func(g *features.Filter) { reshape(g, max(0, f.Delay-sign*int(1+f.HalfLife/2)), f.Repeats+sign) })
	}
	return near
}

// reshape gives a filter a delay and repeats, and the half-life that keeps its mean delay. That of an
// average is 1/(2^(1/half-life) − 1).
func reshape(f *features.Filter, delay, repeats int) {
	mean := float64(f.Delay) + float64(1+f.Repeats)/(math.Exp2(1/f.HalfLife)-1)
	f.Delay, f.Repeats = delay, repeats
	f.HalfLife = 1 / math.Log2(1+float64(1+repeats)/max(0, mean-float64(delay)))
}

// climb moves a filter to its best neighbour, in ever finer steps, while that gains.
func (s *lagSearch) climb(f features.Filter, r remainder) Lag {
	const mostMoves, leastGain = 8, 0.5 // a smaller gain is chance
	best := s.judged(f, r)
	for _, factor := range []float64{1.5, 1.12} {
		for range mostMoves {
			next := best
			for _, near := range neighbours(best.Filter, factor) {
				next = better(next, s.judged(near, r))
			}
			if next.Gain < best.Gain+leastGain {
				break
			}
			best = next
		}
	}
	return best
}

// learn picks filters greedily, for as long as they gain more than the best of so many would by chance.
// After each pick the earlier ones climb again, since they had stood in for it.
func (s *lagSearch) learn(team parallel.Team) error {
	const promising = -2 // a climb may still bring such a gain above 0
	for round := 0; round < 2*mostLearned && len(s.lags) < mostLearned; round++ {
		r, bests := s.without(none), make([]Lag, len(s.channels))
		if err := team.For(len(bests), func(_, c int) { bests[c] = s.scan(c, r) }); err != nil {
			return err
		}
		best := bests[0]
		for _, lag := range bests {
			best = better(best, lag)
		}
		if best.Gain > promising {
			best = s.climb(best.Filter, r)
		}
		if !(best.Gain > 0) || !s.isTrusted(best, r) {
			break
		}
		s.add(best)
		s.revise(func(lag Lag) bool { return lag != best && lag.Channel == best.Channel })
	}
	s.revise(func(Lag) bool { return len(s.lags) > 1 })
	return nil
}

// isTrusted reports whether a filter pays its price with the share of its gain that can be believed.
func (s *lagSearch) isTrusted(lag Lag, r remainder) bool {
	price := s.price(lag.Filter)
	return (lag.Gain+price)*r.trust(s.channels[lag.Channel].vectors(lag.Filter)) > price
}

// revise lets some of the picks climb again, and drops any that the others have made needless.
func (s *lagSearch) revise(wanted func(Lag) bool) {
	for i, lag := range slices.Backward(s.lags) {
		if !wanted(lag) {
			continue
		}
		s.lags[i] = s.climb(lag.Filter, s.without(i))
		s.picks[i] = s.channels[lag.Channel].vectors(s.lags[i].Filter)
		if s.lags[i].Gain <= 0 {
			s.lags = slices.Delete(s.lags, i, i+1)
			s.picks = slices.Delete(s.picks, i, i+1)
		}
	}
}

// commonDelay returns the one dead time at which all channels together gain most.
func (s *lagSearch) commonDelay() int {
	gains := make([]float64, s.channels[0].lagged.Count)
	for c := range s.channels {
		g := &s.channels[c]
		for delay, fit := range g.alongLags(remainder{residual: s.y}) {
			gains[delay] += float64(fit * fit / (g.sizes[0][delay] + slopePenalty))
		}
	}
	return floats.MaxIdx(gains)
}

// shareDelay reports whether most of what the lags gain comes from sharp ones near a dead time. The
// labels are then probably stamped late, and inputs that act only together have that dead time too.
func shareDelay(lags []Lag, delay int) bool {
	const sharp = 3                   // the longest half-life
	const nearSteps, nearShare = 2, 8 // within so many steps, and an eighth of the delay more
	var near, all float64
	for _, lag := range lags {
		all += lag.Gain
		if lag.Reach()-float64(lag.Delay) <= sharp && math.Abs(lag.Reach()-float64(delay)) <= nearSteps+float64(delay)/nearShare {
			near += lag.Gain
		}
	}
	return delay > 0 && near > all/2
}
