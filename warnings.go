package mercer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/phrase"
)

func (c *content) warn(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !slices.Contains(c.Stated.Warnings, message) {
		c.Stated.Warnings = append(c.Stated.Warnings, message)
	}
}

// noteFilled says how often each input was blank.
func (c *content) noteFilled(filled []int64) {
	if note := filledNote(c.Plan, filled); note != "" {
		c.warn("%s", note)
	}
}

func filledNote(plan *features.Plan, filled []int64) string {
	list := countsByInput(plan, filled)
	switch {
	case list == "":
		return ""
	case plan.Inputs[0].StaleAfter == 0:
		return "Blank inputs were taken as their mean: " + list + "."
	}
	return "Blank inputs were carried forward until stale: " + list + "."
}

func stuckNote(plan *features.Plan, stuck []int64) string {
	if list := countsByInput(plan, stuck); list != "" {
		return "Inputs were stuck at one value for far longer than in the training log, and count as stale: " + list + "."
	}
	return ""
}

func countsByInput(plan *features.Plan, counts []int64) string {
	var parts []string
	for j, count := range counts {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%s (%s)", plan.Inputs[j].Name, phrase.Counted(count, "row")))
		}
	}
	return strings.Join(parts, ", ")
}

// noteUnused says which of a target's labels were left out.
func (c *content) noteUnused(target string, s *features.Sample, wild int64) {
	for _, left := range []struct {
		count  int64
		reason string
	}{{s.Stale, "an input had been blank or stuck for too long"}, {s.Weightless, "the weight is 0"}, {wild, "values so far beyond all the others look like slips; the stated errors leave them out"}} {
		if left.count > 0 {
			c.warn("%s of %s went unused, because %s.", phrase.Counted(left.count, "label"), target, left.reason)
		}
	}
}

// noteDoubted names the labels that look like slips.
func (c *content) noteDoubted(e *ensemble.Ensemble) {
	if target, count := e.Targets[0], len(e.Doubted); count > 0 {
		last := e.Doubted[count-1]
		c.warn("%s of %s got almost no weight, being contradicted by the others. The last is %s, at %s.",
			phrase.Counted(int64(count), "label"), target.Name, phrase.Figure(target.Centre+target.Scale*last[2]), c.moment(last[drift.TimeColumn]))
	}
}

// moment words a time in the plan's steps.
func (c *content) moment(steps float64) string {
	if !c.Plan.Calendar {
		return "step " + phrase.Figure(steps)
	}
	return time.Unix(0, c.Plan.Origin+int64(steps*c.Plan.Step+c.State.Series[0].Zone)).UTC().Round(time.Second).Format(time.DateTime)
}
