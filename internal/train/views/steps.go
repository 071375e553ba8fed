package views

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A stepSearch looks for thresholds at which the target jumps, which no smooth kernel can follow.
type stepSearch struct {
	*pursuit
	units    linalg.Rows[float32] // each label's own indicator, whitened
	channels []ladder
	steps    []step
}

// A ladder is one channel's values at the labels, from the top down.
type ladder struct {
	channel int
	order   []int
	values  []float64
	sizes   []float32 // zᵀz for the labels down to each, or 0 where no threshold is tried
}

// A step is a threshold on a ladder, just under one of its rungs.
type step struct {
	ladder, rung int
	gain         float64
}

const (
	mostSteps = 12
	// A threshold has at least leastBeyond labels on each side, so that it is not made for a few freaks.
	leastBeyond = 10
	// The labels and channels that the search takes. It costs the cube of the first.
	mostStepLabels, mostStepChannels = 1000, 100
)

// newStepSearch takes a row of values at the pursuit's labels for each of some channels.
func newStepSearch(team parallel.Team, p *pursuit, channels []int, values linalg.Rows[float64]) (s *stepSearch, err error) {
	identity := linalg.New[float32](linalg.Full, p.labels, p.labels)
	for i := range p.labels {
		*identity.At(i, i) = 1
	}
	s = &stepSearch{pursuit: p, channels: make([]ladder, len(channels))}
	if s.units, err = p.whiten(team, identity); err != nil {
		return nil, err
	}
	return s, team.For(len(channels), func(_, k int) { s.channels[k] = s.newLadder(channels[k], values.Row(k)) })
}

func (s *stepSearch) newLadder(channel int, values []float64) ladder {
	const tie = 1e-9 // values that differ by less are one, rounded differently
	l := ladder{channel: channel, order: linalg.Count(s.labels), sizes: make([]float32, s.labels)}
	slices.SortStableFunc(l.order, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	l.values = linalg.Pick(values, l.order)
	z := make([]float32, s.units.Length)
	for rung, label := range l.order[:s.labels-leastBeyond] {
		linalg.Axpy(z, 1, s.units.Row(label))
		if rung+1 >= leastBeyond && l.values[rung] > l.values[rung+1]+tie {
			l.sizes[rung] = linalg.Dot(z, z)
		}
	}
	return l
}

func (s *stepSearch) vector(at step) vectors {
	z := make([]float32, s.units.Length)
	for _, label := range s.channels[at.ladder].order[:at.rung+1] {
		linalg.Axpy(z, 1, s.units.Row(label))
	}
	return vectors{z}
}

// best returns the threshold on some ladders that gains most over its price, which is the logarithm of
// the number of thresholds, and leastPrice.
func (s *stepSearch) best(ladders []int, r remainder) step {
	along := make([]float32, s.labels)
	for label := range along {
		along[label] = linalg.Dot(s.units.Row(label), r.residual)
	}
	var best step
	for _, k := range ladders {
		l := &s.channels[k]
		var fit float32
		for rung, label := range l.order {
			fit += along[label]
			if explained := float64(fit * fit / (l.sizes[rung] + slopePenalty)); l.sizes[rung] > 0 && explained > best.gain {
				best = step{k, rung, explained}
			}
		}
	}
	if best.gain > 0 {
		best.gain = r.gain(s.vector(best))*r.trust(s.vector(best)) - leastPrice - math.Log(float64(s.labels*len(s.channels)))
	}
	return best
}

// learn picks thresholds greedily, and then places each again among the others.
func (s *stepSearch) learn() {
	for len(s.steps) < mostSteps {
		best := s.best(linalg.Count(len(s.channels)), s.without(none))
		if !(best.gain > 0) {
			break
		}
		s.steps = append(s.steps, best)
		s.picks = append(s.picks, s.vector(best))
	}
	for i, picked := range s.steps {
		s.steps[i] = s.best([]int{picked.ladder}, s.without(i))
		s.picks[i] = s.vector(s.steps[i])
	}
}

// addSteps gives the plan a feature for each threshold, from −½ to ½ times stepSize, and returns their names.
func (b *Bank) addSteps(s *stepSearch) (names []string) {
	const stepSize = 2 // which gives an even split the spread 1
	for _, at := range s.steps {
		l := &s.channels[at.ladder]
		f := features.Feature{Kind: features.Above, A: l.channel, Phase: (l.values[at.rung] + l.values[at.rung+1]) / 2, Centre: 0.5, Scale: stepSize}
		names = append(names, b.add(fmt.Sprintf("@above %.6g: %s", f.Phase, b.Plan.Channels[l.channel].Name), f))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
