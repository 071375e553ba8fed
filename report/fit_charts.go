package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/chart"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/mixing"
)

// What the charts show. All were set by judgement.
const (
	// breakingSteps is how many drawn rows must be absent for the line to break.
	breakingSteps = 8
	// The residuals' correlations need so many points, and go to so many lags or one in pointsPerLag.
	fewestPoints, mostLags, pointsPerLag = 12, 20, 4
	// notableCorrelation is the least that is worth a remark, even where it is beyond chance.
	notableCorrelation = 0.2
	// leastShare is the least that rounds to 1%.
	leastShare = 0.005
	// fewestForLine is the number of values from which an input's effect is drawn as a curve.
	fewestForLine = 3
)

func (t *target) timeAxis() chart.Axis {
	switch {
	case t.dated:
		return chart.Axis{Scale: "date"}
	case t.Step > 0:
		return chart.Axis{Label: "seconds"}
	}
	return chart.Axis{Label: "row"}
}

// thinned returns the target's share of so many points, evenly spread.
func (t *target) thinned(points []mercer.Point, most int) []mercer.Point {
	return linalg.Pick(points, linalg.Spread(len(points), most/t.share))
}

func (t *target) addGroup(l *chart.Layer, p mercer.Point) {
	if t.fit.Group == "" {
		return
	}
	if _, known := t.groups[p.Group]; !known {
		t.groups[p.Group] = len(t.groups)
	}
	l.Group = append(l.Group, t.groups[p.Group])
}

func (t *target) overTime() section {
	line := chart.Layer{Kind: "line", Tone: "gaps", Name: "Estimate"}
	for _, p := range t.Rows {
		line.Add(p.At, p.Value)
		t.addGroup(&line, p)
		if math.IsNaN(p.Low) {
			continue
		}
		line.Band = phrase.Percent(t.fit.Level) + " band"
		line.AddBand(p.Low, p.High)
		var flag byte
		if p.Status != mercer.OK {
			flag = chart.Marked
		}
		line.Flags = append(line.Flags, flag)
	}
	labels := chart.Layer{Kind: "dots", Tone: "ink", Name: "Label"}
	for _, p := range t.thinned(t.Labels, mostLabels) {
		labels.Add(p.At, p.Label)
		t.addGroup(&labels, p)
	}
	caption := "The estimates have seen these labels, so they lie closer to them than to new ones."
	if slices.Contains(line.Flags, chart.Marked) {
		caption += " A row is less sure if it has little history, has stale or unusual inputs, or was excluded."
	}
	if t.Stride > 1 {
		caption += fmt.Sprintf(" One row in %s is drawn.", phrase.Whole(t.Stride))
	}
	if drawn := int64(len(labels.X)); drawn < t.Labelled {
		caption += fmt.Sprintf(" Of the labels, %s are drawn.", phrase.Whole(drawn))
	}
	c := chart.Chart{X: t.timeAxis(), Y: chart.Axis{Label: t.Name}, Height: timelineHeight, Zoom: true, Gap: breakingSteps * float64(t.Stride) * cmp.Or(t.Step, 1), Layers: []chart.Layer{line, labels}}
	return section{Heading: t.Name + " over time", Across: 1, Figures: []figure{{Caption: caption, Chart: c}}}
}

// A trial is one way of holding labels out.
type trial struct {
	name, tone, caption string
	points              []mercer.Point
}

func (t *target) trials() []trial {
	gaps := trial{"In the gaps", "gaps", "Each label was hidden, and predicted as if it were a blank row.", t.thinned(t.Gaps, mostHeldOut/2)}
	if len(t.Forward) == 0 {
		gaps.name, gaps.caption = "Held out", "Each label was predicted by a model that had not seen it."
	}
	later := trial{"On later rows", "later", "Each label was predicted from earlier labels only.", t.thinned(t.Forward, mostHeldOut/2)}
	return slices.DeleteFunc([]trial{gaps, later}, func(tr trial) bool { return len(tr.points) == 0 })
}

func (t *target) heldOut() section {
	s := section{Heading: "Held-out predictions against measurements", Across: 2, Lead: "A perfect model would put every point on the diagonal."}
	low, high := math.Inf(1), math.Inf(-1)
	for _, p := range slices.Concat(t.Gaps, t.Forward) {
		low, high = min(low, p.Label, p.Value), max(high, p.Label, p.Value)
	}
	for _, tr := range t.trials() {
		dots := chart.Layer{Kind: "dots", Tone: tr.tone}
		for _, p := range tr.points {
			dots.Add(p.Label, p.Value)
		}
		c := chart.Chart{X: chart.Axis{Label: "measured", Covers: chart.Values{low, high}}, Y: chart.Axis{Label: "predicted", Covers: chart.Values{low, high}}, Height: scatterHeight, Guide: "diagonal", Layers: []chart.Layer{dots}}
		s.Figures = append(s.Figures, figure{Title: tr.name, Caption: tr.caption, Chart: c})
	}
	return s
}

func (t *target) residuals() section {
	c := chart.Chart{X: t.timeAxis(), Y: chart.Axis{Label: "measured − predicted"}, Height: residualHeight, Guide: "zero"}
	for _, tr := range t.trials() {
		dots := chart.Layer{Kind: "dots", Tone: tr.tone, Name: tr.name}
		for _, p := range tr.points {
			dots.Add(p.At, p.Label-p.Value)
		}
		c.Layers = append(c.Layers, dots)
	}
	s := section{Heading: "Residuals and their dependence", Across: 2, Figures: []figure{{Title: "Over time", Caption: "Runs on one side of zero are drift that the inputs do not explain.", Chart: c}}}
	points := slices.Clone(t.Forward)
	if len(points) == 0 {
		points = slices.Clone(t.Gaps)
	}
	if len(points) < fewestPoints {
		return s
	}
	slices.SortStableFunc(points, func(a, b mercer.Point) int { return cmp.Compare(a.Group, b.Group) })
	misses := make([]float64, len(points))
	for i, p := range points {
		misses[i] = p.Label - p.Value
	}
	chance := 2 / math.Sqrt(float64(len(misses))) // two standard errors
	bars := chart.Layer{Kind: "bars", Tone: c.Layers[len(c.Layers)-1].Tone}
	within := chart.Layer{Kind: "line", Tone: "plain", Band: "Within chance"}
	correlations := mixing.Autocorrelation(misses, min(mostLags, len(misses)/pointsPerLag))[1:]
	for lag, correlation := range correlations {
		bars.Add(float64(lag+1), correlation)
	}
	for _, x := range []float64{0.5, float64(len(correlations)) + 0.5} {
		within.Add(x, math.NaN())
		within.AddBand(-chance, chance)
	}
	s.Lead = "One miss says little about the next."
	if correlations[0] > max(chance, notableCorrelation) {
		s.Lead = fmt.Sprintf("A miss tends to be followed by a like one (correlation %.2f), so a fresh label also corrects the estimates after it.", correlations[0])
	}
	c = chart.Chart{X: chart.Axis{Label: "held-out labels apart"}, Y: chart.Axis{Label: "correlation", Covers: chart.Values{1}}, Height: residualHeight, Guide: "zero", Layers: []chart.Layer{within, bars}}
	s.Figures = append(s.Figures, figure{Title: "From one label to the next", Caption: "Bars beyond the grey band are more than chance.", Chart: c})
	return s
}

func (t *target) inputs() section {
	s := section{Heading: "Which inputs matter", Across: 4, Lead: "Each share is of how far the estimates move when that input is shuffled. Each curve is the mean " +
		t.Name + " with that input held steady, on one scale for all. Inputs that move together share their effect, so this shows what the model uses, and not causes."}
	low, high := math.Inf(1), math.Inf(-1)
	var minor []string
	for k, input := range t.Inputs {
		if k >= len(t.Shapes) || k > 0 && input.Importance < leastShare || len(t.Shapes[k].Y) == 0 {
			minor = append(minor, input.Name)
			continue
		}
		shape := t.Shapes[k]
		c := chart.Chart{Height: smallHeight, Layers: []chart.Layer{{Kind: "line", Tone: "gaps thick", X: shape.X, Y: shape.Y}}}
		for i, level := range shape.Levels {
			c.X.Levels = append(c.X.Levels, name(level))
			c.Layers[0].X = append(c.Layers[0].X, float64(i))
		}
		if shape.Levels != nil || len(shape.Y) < fewestForLine {
			c.Layers[0].Kind = "dots"
		}
		low, high = min(low, slices.Min(shape.Y)), max(high, slices.Max(shape.Y))
		s.Figures = append(s.Figures, figure{Title: name(input.Name), Caption: t.lag(input), Chart: c, Bar: &bar{Value: phrase.Percent(input.Importance), Tone: "gaps", Share: input.Importance}})
	}
	for i := range s.Figures {
		s.Figures[i].Chart.Y.Covers = chart.Values{low, high}
	}
	if minor != nil {
		s.Foot = "Of less weight: " + listed(minor, mostNames) + ". "
	}
	s.Foot += fmt.Sprintf("The method is %s, with the %s solver and about %s of freedom.", t.Method, t.Solver, phrase.Counted(int64(t.EffectiveDimension+0.5), "degree"))
	return s
}

func (t *target) lag(input mercer.Input) string {
	var parts []string
	if input.Delay > 0 {
		parts = append(parts, "after "+phrase.Span(float64(input.Delay), t.Step))
	}
	if input.HalfLife > 0 {
		parts = append(parts, "with a half-life of "+phrase.Span(input.HalfLife, t.Step))
	}
	if parts == nil {
		return "No lag was found."
	}
	return "Acts " + strings.Join(parts, ", ") + "."
}
