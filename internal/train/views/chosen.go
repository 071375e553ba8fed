package views

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/internal/tune"
)

// Among many inputs, few usually matter. The rest add noise to a kernel, and are too many to be given memories.
const (
	// At most mostChosen inputs are chosen. Each has over standsOut times the median input's share of the slopes.
	mostChosen, standsOut = 12, 2
	// The best of many inputs explains a few labels by chance, so each needs this many.
	labelsPerChosen = 40
	chosenName      = "chosen inputs"
)

// isWide reports channels that are too many for all to be remembered, and not so alike that a few directions replace them.
func (b *Bank) isWide() bool { return len(b.Plan.Channels) > mostRemembered && !b.areSpectra() }

// choose tunes views of the inputs that the plain view leans on most.
func (s *Study) choose(team parallel.Team, set *labels.Set) error {
	plain := s.candidates[0]
	if s.bank.areSpectra() {
		return s.chooseBeside(team, set)
	}
	if !s.bank.isWide() || len(plain.inputs) == 0 {
		return nil
	}
	shares := slopeShares(plain.Terms()[:plain.shaped])
	least := standsOut * slices.Sorted(maps.Values(shares))[len(shares)/2]
	inputs := s.largest(plain.inputs, shares, least)
	if len(inputs) == 0 {
		return nil
	}
	first := len(s.candidates)
	// An input that matters counts as one parameter, and the best of n that do not as 2·ln n. This is midway.
	learned := float64(len(inputs)) * math.Log(float64(len(plain.inputs)))
	views := []view{{name: chosenName, inputs: inputs, learned: learned}}
	if !s.bank.dependence.Inputs {
		views = append(views, view{name: chosenName + ", smooth", inputs: s.bank.bent(inputs), shape: smooth, learned: learned})
	}
	err := s.tuneViews(team, set, views)
	s.present = s.candidates[first]
	return err
}

// chooseBeside tunes a view of the principal directions and of any single inputs that explain what those leave.
// Each must pass z² > 2·ln n + margin among the n inputs, where z is its correlation with that times √labels.
func (s *Study) chooseBeside(team parallel.Team, set *labels.Set) error {
	const margin = 6 // which chance passes about once in a hundred
	first, which := s.candidates[0], s.firstRows(set)
	tuner := tune.Tuner{Device: s.bank.Device}
	defer tuner.Close()
	evidence, err := tuner.Evidence(team, &first.Process, first.names, first.block(set, which))
	if err != nil || first.name == Plain {
		return team.Err()
	}
	left := evidence.Coefficients
	along, squares := make([]float64, len(s.names)), make([]float64, len(s.names))
	for i, row := range which {
		for j, v := range set.X.Row(row) {
			along[j] += left[i] * v
			squares[j] += v * v
		}
	}
	least := (2*math.Log(float64(len(s.bank.plain))) + margin) * linalg.Dot(left, left) / float64(len(left))
	shares := map[string]float64{}
	for j, name := range s.names {
		shares[name] = max(shares[name], along[j]*along[j]/squares[j])
	}
	inputs := s.largest(s.bank.plain, shares, least)
	if len(inputs) == 0 {
		return nil
	}
	return s.tuneViews(team, set, []view{{name: first.name + " and " + chosenName, inputs: slices.Concat(first.inputs, inputs), learned: float64(len(inputs))}})
}

// largest returns as many of the inputs whose shares are over the least as the labels allow, the largest first.
func (s *Study) largest(inputs []string, shares map[string]float64, least float64) []string {
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(name string) bool { return !(shares[name] > least) })
	slices.SortStableFunc(inputs, func(a, b string) int { return cmp.Compare(shares[b], shares[a]) })
	return inputs[:min(mostChosen, s.labels/labelsPerChosen, len(inputs))]
}

// rememberChosen gives the plan the averages of the chosen inputs, and returns their names.
func (s *Study) rememberChosen() (names []string) {
	b := s.bank
	if s.present.name != chosenName || !b.dependence.Inputs {
		return nil
	}
	for _, halfLife := range averaged {
		for _, input := range s.present.inputs {
			f := b.byName[input]
			if f.Kind != features.Signal || !b.isNumber(f.A) {
				continue
			}
			name := fmt.Sprint(averagePrefix, halfLife, ": ", b.Plan.Channels[f.A].Name)
			if _, known := b.byName[name]; known || !b.held {
				names = append(names, b.add(name, b.signal(features.Filter{Channel: f.A, HalfLife: halfLife})))
			}
		}
	}
	return names
}
