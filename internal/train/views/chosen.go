package views

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/parallel"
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
	if !s.bank.isWide() || len(plain.inputs) == 0 {
		return nil
	}
	shares := slopeShares(plain.Terms()[:plain.shaped])
	least := standsOut * slices.Sorted(maps.Values(shares))[len(shares)/2]
	inputs := slices.DeleteFunc(slices.Clone(plain.inputs), func(name string) bool { return !(shares[name] > least) })
	slices.SortStableFunc(inputs, func(a, b string) int { return cmp.Compare(shares[b], shares[a]) })
	inputs = inputs[:min(mostChosen, s.labels/labelsPerChosen, len(inputs))]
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
