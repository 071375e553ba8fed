package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/chart"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/phrase"
)

// Track writes the report on a run of [mercer.Model.Track] with a model.
func Track(w io.Writer, model *mercer.Model, result *mercer.Tracking, options Options) error {
	p := &page{Kind: "Live run", Title: listed(model.Targets(), mostInTitle)}
	if result.Backtest {
		p.Kind = "Backtest"
	}
	p.Facts = []string{phrase.Counted(result.Rows, "row"), phrase.Counted(result.Refits, "refit")}
	drawn, schema := result.Targets[:min(len(result.Targets), mostTargets)], model.Like(false)
	var series *roster
	if model.Summary().Group != "" {
		series = newRoster()
	}
	clock := newClock(schema, schema.HasTime(), result.Zones)
	clock.onWall = true
	for _, tracked := range drawn {
		t := trackedTarget{Tracked: tracked, level: result.Level, clock: clock, share: len(drawn), roster: series}
		t.Name = name(t.Name)
		sections := []section{{Verdict: t.verdict()}, t.overTime()}
		if len(t.Checks) > 1 {
			sections = append(sections, t.errorsOverTime())
		}
		if len(drawn) > 1 {
			sections[0].Title = t.Name
		}
		p.Sections = append(p.Sections, sections...)
	}
	p.Sections = append(p.Sections, eventsSection(result.Events))
	if notes := result.Notes.Spell(options.spelling()); len(notes) > 0 {
		p.Sections = append(p.Sections, section{Heading: "Notes", List: notes[:min(len(notes), mostItems)]})
	}
	p.addPicker(series)
	return p.write(w, options)
}

// A trackedTarget makes the sections on one target of a run.
type trackedTarget struct {
	mercer.Tracked
	clock
	level  float64
	share  int // how many targets share the page
	roster *roster
}

func (t *trackedTarget) verdict() *verdict {
	e := t.Error
	if e.Live == nil {
		return &verdict{Headline: "No lab value came, so there is nothing to compare the estimates with."}
	}
	v := &verdict{BarsTitle: "Typical error (RMSE)", Bars: []bar{{"Learning from each lab value", phrase.Figure(*e.Live), "gaps", *e.Live}}}
	v.Headline = fmt.Sprintf("The estimates missed %s by %s, before each was known.", phrase.Counted(t.Labelled, "lab value"), phrase.Figure(*e.Live))
	if e.Frozen != nil {
		v.Bars = append(v.Bars, bar{"Without learning", phrase.Figure(*e.Frozen), "later", *e.Frozen})
	}
	if e.Hold != nil {
		v.Bars = append(v.Bars, bar{"Repeating the last lab value", phrase.Figure(*e.Hold), "plain", *e.Hold})
		v.Grade, v.Tone = gradeAgainstHold(*e.Live, *e.Hold)
	}
	longest := math.SmallestNonzeroFloat64
	for _, b := range v.Bars {
		longest = max(longest, b.Share)
	}
	for i := range v.Bars {
		v.Bars[i].Share /= longest
	}
	if t.Coverage != nil {
		v.Points = append(v.Points, fmt.Sprintf("The %s band held %s of the lab values.", phrase.Level(t.level), phrase.Percent(*t.Coverage)))
	}
	if t.Expected != nil {
		v.Points = append(v.Points, fmt.Sprintf("The fit had announced an error of %s for live use.", phrase.Figure(*t.Expected)))
	}
	if t.Labelled < fewLabels {
		v.Points = append(v.Points, "With so few lab values, these errors are rough.")
	}
	v.Points = append(v.Points, "Each error includes the lab's own.")
	if t.roster != nil {
		v.Own = ownVerdict([]trial{{where: "in live use", all: pointsOf(t.Checks)}})
	}
	return v
}

func gradeAgainstHold(live, hold float64) (grade, tone string) {
	switch {
	case live < strongShare*hold:
		return "Strong", "good"
	case live < usefulShare*hold:
		return "Useful", "good"
	case live < weakShare*hold:
		return "Weak", "fair"
	case weakShare*live > hold:
		return "Worse than the last lab value", "poor"
	}
	return "No better than the last lab value", "poor"
}

func pointsOf(checks []mercer.Check) (points []mercer.Point) {
	for _, check := range checks {
		points = append(points, check.Point)
	}
	return points
}

func (t *trackedTarget) checks() []mercer.Check {
	return linalg.Pick(t.Checks, linalg.Spread(len(t.Checks), mostChecks/t.share))
}

func (t *trackedTarget) overTime() section {
	checks := pointsOf(t.checks())
	line := t.estimates(t.roster, t.level, linalg.Pick(t.Rows, linalg.Spread(len(t.Rows), mostRows/t.share)), checks)
	labels := t.labels(t.roster, chart.Layer{Kind: "dots", Tone: "ink", Name: "Lab value", ByGroup: true}, checks)
	c := chart.Chart{X: t.axis(), Y: chart.Axis{Label: t.Name}, Height: timelineHeight, Zoom: true, Layers: []chart.Layer{line, labels}}
	caption := "Each estimate is as it was made at the time, from the lab values that were known by then."
	return section{Heading: t.Name + " over time", Across: 1, Figures: []figure{{Caption: caption, Chart: c}}}
}

func (t *trackedTarget) errorsOverTime() section {
	const leastWindow, windowsInRun = 10, 20
	checks := t.checks()
	window := max(leastWindow, len(checks)/windowsInRun)
	c := chart.Chart{X: t.axis(), Y: chart.Axis{Label: "RMSE", Covers: chart.Values{0}}, Height: curveHeight}
	draw := func(title, tone string, said func(mercer.Check) float64) {
		line := chart.Layer{Kind: "line", Tone: tone, Name: title}
		for i, check := range checks {
			var root, count float64
			for _, earlier := range checks[max(0, i+1-window) : i+1] {
				if miss := earlier.Label - said(earlier); !math.IsNaN(miss) {
					root = math.Hypot(root, miss)
					count++
				}
			}
			if count > 0 {
				line.Add(t.x(check.Point), root/math.Sqrt(count))
			}
		}
		if line.X != nil {
			c.Layers = append(c.Layers, line)
		}
	}
	slices.SortStableFunc(checks, func(a, b mercer.Check) int { return cmp.Compare(a.At, b.At) })
	draw("Learning", "gaps thick", func(c mercer.Check) float64 { return c.Value })
	draw("Without learning", "later", func(c mercer.Check) float64 { return c.Frozen })
	draw("Last lab value", "plain dashed", func(c mercer.Check) float64 { return c.Hold })
	caption := fmt.Sprintf("Each point is the error over the last %d lab values that are drawn.", window) + t.roster.pooled()
	return section{Heading: "Error over time", Across: 1, Figures: []figure{{Caption: caption, Chart: c}}}
}

func eventsSection(events []mercer.Event) section {
	s := section{Heading: "Events"}
	if len(events) == 0 {
		s.Lead = "No input died or stepped, the target did not shift, and no lab value was doubted."
	}
	if len(events) > mostItems {
		s.Foot = fmt.Sprintf("The last %d are shown.", mostItems)
	}
	for _, event := range events[max(0, len(events)-mostItems):] {
		s.List = append(s.List, event.String())
	}
	return s
}
