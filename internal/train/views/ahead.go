package views

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
)

const aheadSuffix = ", ahead"

// CanLookAhead reports whether the study's inputs persist and are few enough for each to have bands, and
// whether it has the labels to compare views.
func (s *Study) CanLookAhead() bool { return s.bank.memories != nil && s.labels >= leastToCompare }

// Foreseeing returns a copy of a plan that also has the bands of a future.
func Foreseeing(plan *features.Plan, future *features.Future) *features.Plan {
	b := &Bank{Plan: plan.Clone(), byName: map[string]features.Feature{}}
	b.Plan.Future = future
	for band := range features.Bands {
		b.each(fmt.Sprint("ahead ", band), func(c int) features.Feature {
			f := features.Feature{Kind: features.Ahead, A: c, B: band}
			scaleBand(&f, future.Spread(c, band))
			return f
		})
	}
	return b.Plan
}

// Ahead returns a study, under a plan that is [Foreseeing], of some views with the bands added.
func (s *Study) Ahead(team parallel.Team, plan *features.Plan, set *labels.Set, names []string) (*Study, error) {
	bank := *s.bank
	bank.Plan, bank.byName = plan, maps.Clone(bank.byName)
	var bands []string
	usable := bank.channels()
	for _, f := range plan.Features {
		if f.Kind == features.Ahead && slices.Contains(usable, f.A) {
			bank.byName[f.Name] = f
			bands = append(bands, f.Name)
		}
	}
	bands = slices.Compact(bands)
	var views []view
	for _, c := range s.candidates {
		if v := c.view; slices.Contains(names, v.name) {
			v.name += aheadSuffix
			v.inputs = slices.Concat(v.inputs, bands)
			views = append(views, v)
		}
	}
	ahead := new(*s)
	ahead.bank, ahead.names, ahead.candidates = &bank, plan.Names(), nil
	if err := ahead.tuneViews(team, set, views); err != nil {
		return nil, err
	}
	return ahead, ahead.Refine(team, set)
}

// LooksAhead reports a member of a study that is [Study.Ahead].
func LooksAhead(m model.Member) bool { return strings.HasSuffix(m.View, aheadSuffix) }
