package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/chart"
	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/table"
)

// A clock places and words the points of a log.
type clock struct {
	timed, dated bool
	zones        []time.Time // see [mercer.Explanation]
	onWall       bool        // points are on the wall clock of their own time, as a stream has them, and not on that of the first row
}

func newClock(schema *table.Schema, timed bool, zones []time.Time) clock {
	return clock{timed: timed, dated: timed && schema.HasCalendar(), zones: zones}
}

func (c clock) axis() chart.Axis {
	switch {
	case !c.timed:
		return chart.Axis{Label: "row"}
	case !c.dated:
		return chart.Axis{Label: "seconds"}
	case c.zones == nil:
		return chart.Axis{Scale: "date", Label: "time, as the log has it"}
	}
	axis := chart.Axis{Scale: "date"}
	for _, change := range c.zones {
		_, offset := change.Zone()
		axis.Zones = append(axis.Zones, chart.Zone{From: float64(change.Unix()), Offset: float64(offset)})
	}
	return axis
}

// x returns a point's place on the axis, which with zones is its Unix time.
func (c clock) x(p mercer.Point) float64 {
	x := p.At
	for i, change := range c.zones {
		_, offset := change.Zone()
		if at := p.At - float64(offset); i == 0 || c.onWall && at >= float64(change.Unix()) {
			x = at
		}
	}
	return x
}

// moment returns a point's time in the zone that the log had then.
func (c clock) moment(p mercer.Point) time.Time {
	at := time.Unix(int64(math.Round(c.x(p))), 0).UTC()
	for i, change := range c.zones {
		if i == 0 || change.Unix() <= at.Unix() {
			at = at.In(change.Location())
		}
	}
	return at
}

func (c clock) when(p mercer.Point) string {
	switch {
	case !c.timed:
		return "row " + phrase.Whole(int64(p.At))
	case !c.dated:
		return fmt.Sprintf("%g s", p.At)
	case c.zones == nil:
		return c.moment(p).Format(time.DateTime)
	}
	return c.moment(p).Format(time.DateTime + " UTC-07:00")
}

// estimates returns the line and band through some rows. Each label's row is among them, so that it stands beside its own band.
func (c clock) estimates(r *roster, level float64, rows ...[]mercer.Point) chart.Layer {
	points := slices.Concat(rows...)
	slices.SortStableFunc(points, func(a, b mercer.Point) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Group, b.Group)) })
	points = slices.CompactFunc(points, func(a, b mercer.Point) bool { return a.At == b.At && a.Group == b.Group && a.Value == b.Value })
	line := chart.Layer{Kind: "line", Tone: "gaps", Name: "Estimate", ByGroup: true}
	hasBand := slices.ContainsFunc(points, func(p mercer.Point) bool { return !math.IsNaN(p.Low) })
	for _, p := range points {
		r.add(&line, p.Group, c.x(p), p.Value)
		if !hasBand {
			continue
		}
		line.Band = phrase.Level(level) + " band"
		line.AddBand(p.Low, p.High)
		var flag byte
		if p.Status != mercer.OK {
			flag = chart.Marked
		}
		line.Flags = append(line.Flags, flag)
	}
	return line
}

// labels returns a layer with the labels of some points added.
func (c clock) labels(r *roster, l chart.Layer, points []mercer.Point) chart.Layer {
	for _, p := range points {
		r.add(&l, p.Group, c.x(p), p.Label)
	}
	return l
}

// asides say how to draw and word the labels that a fit did not use as they stand.
var asides = []struct {
	fate   estimate.Fate
	layer  chart.Layer
	reason string
}{
	{estimate.Wild, chart.Layer{Kind: "rings", Tone: "alarm", Name: "Wild label"}, "Left out: far beyond all the others"},
	{estimate.Doubted, chart.Layer{Kind: "rings", Tone: "later", Name: "Doubted label"}, "Almost no weight: the others contradict it"},
	{estimate.Unused, chart.Layer{Kind: "crosses", Tone: "ink", Name: "Unused label"}, "Left out: a stale input, or the weight 0"},
	{estimate.Excluded, chart.Layer{Kind: "crosses", Tone: "plain", Name: "Excluded label"}, "Left out: the row is excluded"},
}

// breakingSteps is how many drawn rows must be absent for the line to break.
const breakingSteps = 8

func (t *target) overTime() section {
	used := t.thinned(t.Labels, mostLabels)
	rows := [][]mercer.Point{t.Rows, used}
	marks := []chart.Layer{t.labels(t.roster, chart.Layer{Kind: "dots", Tone: "ink", Name: "Label", ByGroup: true}, used)}
	for _, aside := range asides {
		if points := t.Aside[aside.fate]; points != nil {
			rows = append(rows, points)
			marks = append(marks, t.labels(t.roster, aside.layer, points))
		}
	}
	line := t.estimates(t.roster, t.fit.Level, rows...)
	caption := "The estimates have seen the labels that are drawn as dots, so they lie closer to those than to new ones. An arrow stands for a label beyond the scale."
	if slices.Contains(line.Flags, chart.Marked) {
		caption += " A row is less sure if it has little history, has stale or unusual inputs, or was excluded."
	}
	if t.Stride > 1 {
		caption += fmt.Sprintf(" One row in %s is drawn, and the row of each label.", phrase.Whole(t.Stride))
	}
	if drawn := int64(len(used)); drawn < t.Fates[estimate.Used] {
		caption += fmt.Sprintf(" Of the labels that were used, %s are drawn.", phrase.Whole(drawn))
	}
	c := chart.Chart{
		X: t.axis(), Y: chart.Axis{Label: t.Name}, Height: timelineHeight, Zoom: true,
		Gap: breakingSteps * float64(t.Stride) * cmp.Or(t.Step, 1), Layers: append([]chart.Layer{line}, marks...),
	}
	return section{Heading: t.Name + " over time", Across: 1, Figures: []figure{{Caption: caption, Chart: c}}}
}

// asideTable names the labels that were not used as they stand. Excluded ones are only counted, since a user has chosen them.
func (t *target) asideTable() section {
	const mostEach = 10
	s := section{Heading: "Labels that were doubted or left out", Table: newGrid("When", "Label", "Estimate", "What was done")}
	for _, aside := range asides {
		points, count := t.Aside[aside.fate], t.Fates[aside.fate]
		if aside.fate == estimate.Excluded {
			points = nil
		}
		points = points[:min(len(points), mostEach)]
		for _, p := range points {
			when := t.when(p)
			if t.roster != nil {
				when += ", " + name(p.Group)
			}
			s.Table.add(when, fmt.Sprintf("%.6g", p.Label), fmt.Sprintf("%.6g", p.Value), aside.reason)
		}
		if unlisted := count - int64(len(points)); unlisted > 0 {
			s.Table.add(phrase.Counted(unlisted, "label")+", not listed", "–", "–", aside.reason)
		}
	}
	return s
}
