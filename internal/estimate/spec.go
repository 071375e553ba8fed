package estimate

import (
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
)

// Limits are a specification: the least and the greatest value that a target may have. Either may be
// nil. Without a Target they are those of every target that has none of its own.
type Limits struct {
	Target    string
	Low, High *float64
}

func (l Limits) bounds() (model.Limits, error) {
	bounds := model.Limits{Low: math.Inf(-1), High: math.Inf(1)}
	if l.Low != nil {
		bounds.Low = *l.Low
	}
	if l.High != nil {
		bounds.High = *l.High
	}
	if !(bounds.Low <= bounds.High) || math.IsInf(bounds.Low, 0) && math.IsInf(bounds.High, 0) {
		return bounds, note.Fail(note.BadOption, "{@Spec} needs a low limit, a high limit, or both in that order")
	}
	return bounds, nil
}

// BindSpec returns each target's limits, or nil for one that has none.
func BindSpec(spec []Limits, targets []string, hasIntervals bool) ([]*model.Limits, error) {
	if len(spec) > 0 && !hasIntervals {
		return nil, note.Fail(note.BadOption, "chances come with intervals, which {@NoValidate} leaves out, so {@Spec} cannot apply")
	}
	given := map[string]*model.Limits{}
	for _, limits := range spec {
		bounds, err := limits.bounds()
		switch {
		case err != nil:
			return nil, err
		case limits.Target != "" && !slices.Contains(targets, limits.Target):
			return nil, note.Fail(note.BadOption, "{@Spec} names {name:quoted}, which is no target; choose from {targets}", limits.Target, strings.Join(targets, ", "))
		case given[limits.Target] != nil:
			return nil, note.Fail(note.BadOption, "{@Spec} gives a target two pairs of limits; give each one")
		}
		given[limits.Target] = &bounds
	}
	bound := make([]*model.Limits, len(targets))
	for t, name := range targets {
		bound[t] = given[name]
		if bound[t] == nil {
			bound[t] = given[""]
		}
	}
	return bound, nil
}

// chances returns those of a target's rows being outside its limits, or nil if it has none.
func (r *Run) chances(target int, result model.Result) []float64 {
	limits := r.Limits[target]
	if limits == nil {
		return nil
	}
	chances := make([]float64, len(result.Distributions))
	for i, d := range result.Distributions {
		chances[i] = d.Outside(*limits)
	}
	return chances
}
