package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/mixing"
)

func (t *target) timeAxis() axis {
	switch {
	case t.dated:
		return axis{Scale: "date"}
	case t.Step > 0:
		return axis{Label: "seconds"}
	}
	return axis{Label: "row"}
}

// thinned returns the target's share of so many points, evenly spread.
func (t *target) thinned(points []mercer.Point, most int) []mercer.Point {
	return linalg.Pick(points, linalg.Spread(len(points), most/t.share))
}

func (t *target) addGroup(l *layer, p mercer.Point) {
	if t.fit.Group == "" {
		return
	}
	if _, known := t.groups[p.Group]; !known {
		t.groups[p.Group] = len(t.groups)
	}
	l.Group = append(l.Group, t.groups[p.Group])
}

func (t *target) overTime() section {
	line, labels := layer{Kind: "line", Tone: "gaps", Name: "Estimate"}, layer{Kind: "dots", Tone: "ink", Name: "Label"}
	for _, p := range t.Rows {
		line.add(p.At, p.Value)
		if t.addGroup(&line, p); !math.IsNaN(p.Low) {
			line.Band, line.Flags = phrase.Percent(t.fit.Level)+" band", append(line.Flags, 0)
			if line.addBand(p.Low, p.High); p.Status != mercer.OK {
				line.Flags[len(line.Flags)-1] = 1
			}
		}
	}
	for _, p := range t.thinned(t.Labels, mostLabels) {
		labels.add(p.At, p.Label)
		t.addGroup(&labels, p)
	}
	caption := "The estimates have seen these labels, so they lie closer to them than to new ones."
	if slices.Contains(line.Flags, 1) {
		caption += " A row is less sure if it has little history, has stale or unusual inputs, or was excluded."
	}
	if t.Stride > 1 {
		caption += fmt.Sprintf(" One row in %s is drawn.", phrase.Whole(t.Stride))
	}
	if drawn := int64(len(labels.X)); drawn < t.Labelled {
		caption += fmt.Sprintf(" Of the labels, %s are drawn.", phrase.Whole(drawn))
	}
	c := chart{X: t.timeAxis(), Y: axis{Label: t.Name}, Height: 300, Zoom: true, Gap: 8 * float64(t.Stride) * cmp.Or(t.Step, 1), Layers: []layer{line, labels}}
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
		dots := layer{Kind: "dots", Tone: tr.tone}
		for _, p := range tr.points {
			dots.add(p.Label, p.Value)
		}
		c := chart{X: axis{Label: "measured", Covers: values{low, high}}, Y: axis{Label: "predicted", Covers: values{low, high}}, Height: 256, Guide: "diagonal", Layers: []layer{dots}}
		s.Figures = append(s.Figures, figure{Title: tr.name, Caption: tr.caption, Chart: c})
	}
	return s
}

func (t *target) residuals() section {
	c := chart{X: t.timeAxis(), Y: axis{Label: "measured − predicted"}, Height: 210, Guide: "zero"}
	for _, tr := range t.trials() {
		dots := layer{Kind: "dots", Tone: tr.tone, Name: tr.name}
		for _, p := range tr.points {
			dots.add(p.At, p.Label-p.Value)
		}
		c.Layers = append(c.Layers, dots)
	}
	s := section{Heading: "Residuals and their dependence", Across: 2, Figures: []figure{{Title: "Over time", Caption: "Runs on one side of zero are drift that the inputs do not explain.", Chart: c}}}
	points := slices.Clone(t.Forward)
	if len(points) == 0 {
		points = slices.Clone(t.Gaps)
	}
	if len(points) < 12 {
		return s
	}
	slices.SortStableFunc(points, func(a, b mercer.Point) int { return cmp.Compare(a.Group, b.Group) })
	misses := make([]float64, len(points))
	for i, p := range points {
		misses[i] = p.Label - p.Value
	}
	chance := 2 / math.Sqrt(float64(len(misses)))
	bars, within := layer{Kind: "bars", Tone: c.Layers[len(c.Layers)-1].Tone}, layer{Kind: "line", Tone: "plain", Band: "Within chance"}
	correlations := mixing.Autocorrelation(misses, min(20, len(misses)/4))[1:]
	for lag, correlation := range correlations {
		bars.add(float64(lag+1), correlation)
	}
	for _, x := range []float64{0.5, float64(len(correlations)) + 0.5} {
		within.add(x, math.NaN())
		within.addBand(-chance, chance)
	}
	s.Lead = "One miss says little about the next."
	if correlations[0] > max(chance, 0.2) {
		s.Lead = fmt.Sprintf("A miss tends to be followed by a like one (correlation %.2f), so a fresh label also corrects the estimates after it.", correlations[0])
	}
	c = chart{X: axis{Label: "held-out labels apart"}, Y: axis{Label: "correlation", Covers: values{1}}, Height: 210, Guide: "zero", Layers: []layer{within, bars}}
	s.Figures = append(s.Figures, figure{Title: "From one label to the next", Caption: "Bars beyond the grey band are more than chance.", Chart: c})
	return s
}

func (t *target) inputs() section {
	s := section{Heading: "Which inputs matter", Across: 4, Lead: "Each share is of how far the estimates move when that input is shuffled. Each curve is the mean " +
		t.Name + " with that input held steady, on one scale for all. Inputs that move together share their effect, so this shows what the model uses, and not causes."}
	low, high := math.Inf(1), math.Inf(-1)
	var minor []string
	for k, input := range t.Inputs {
		if k >= len(t.Shapes) || k > 0 && input.Importance < 0.005 || len(t.Shapes[k].Y) == 0 {
			minor = append(minor, input.Name)
			continue
		}
		shape := t.Shapes[k]
		c := chart{Height: 130, Layers: []layer{{Kind: "line", Tone: "gaps thick", X: shape.X, Y: shape.Y}}}
		for i, level := range shape.Levels {
			c.X.Levels, c.Layers[0].X = append(c.X.Levels, clip(16, level)), append(c.Layers[0].X, float64(i))
		}
		if shape.Levels != nil || len(shape.Y) < 3 {
			c.Layers[0].Kind = "dots"
		}
		low, high = min(low, slices.Min(shape.Y)), max(high, slices.Max(shape.Y))
		s.Figures = append(s.Figures, figure{Title: name(input.Name), Caption: t.lag(input), Chart: c, Bar: &bar{Value: phrase.Percent(input.Importance), Tone: "gaps", Share: input.Importance}})
	}
	for i := range s.Figures {
		s.Figures[i].Chart.Y.Covers = values{low, high}
	}
	if minor != nil {
		s.Foot = "Of less weight: " + listed(minor, 12) + ". "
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
