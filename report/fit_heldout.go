package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/chart"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/mixing"
)

// What the charts show. All were set by judgement.
const (
	// The residuals' correlations need so many points, and go to so many lags or one in pointsPerLag.
	fewestPoints, mostLags, pointsPerLag = 12, 20, 4
	// notableCorrelation is the least that is worth a remark, even where it is beyond chance.
	notableCorrelation = 0.2
)

// thinned returns the target's share of so many points, evenly spread.
func (t *target) thinned(points []mercer.Point, most int) []mercer.Point {
	return linalg.Pick(points, linalg.Spread(len(points), most/t.share))
}

// A trial is one way of holding labels out.
type trial struct {
	name, where, tone, caption string
	all, points                []mercer.Point // the latter are drawn
}

func (t *target) trials() []trial {
	gaps := trial{"In the gaps", "in the gaps", "gaps", "Each label was hidden, and predicted as if it were a blank row.", t.Gaps, t.thinned(t.Gaps, mostHeldOut/2)}
	if len(t.Forward) == 0 {
		gaps.name, gaps.where, gaps.caption = "Held out", "when held out", "Each label was predicted by a model that had not seen it."
	}
	later := trial{"On later rows", "on later rows", "later", "Each label was predicted from earlier labels only.", t.Forward, t.thinned(t.Forward, mostHeldOut/2)}
	return slices.DeleteFunc([]trial{gaps, later}, func(tr trial) bool { return len(tr.points) == 0 })
}

func (t *target) heldOut() section {
	s := section{
		Heading: "Held-out predictions against measurements", Across: 2, Lead: "A perfect model would put every point on the diagonal.",
		Foot: "The errors at the top of the page are forecasts, and differ from those of these points. They count each label by how like the rows to be estimated it is, " +
			"lean less on a few large misses, and allow for the model having been tuned on these labels. That on later rows also allows for conditions that the log has not seen.",
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, p := range slices.Concat(t.Gaps, t.Forward) {
		low, high = min(low, p.Label, p.Value), max(high, p.Label, p.Value)
	}
	for _, tr := range t.trials() {
		dots, drawn := chart.Layer{Kind: "dots", Tone: tr.tone, ByGroup: true}, misses{}
		for _, p := range tr.points {
			t.roster.add(&dots, p.Group, p.Label, p.Value)
			drawn.add(p)
		}
		c := chart.Chart{
			X: chart.Axis{Label: "measured", Covers: chart.Values{low, high}}, Y: chart.Axis{Label: "predicted", Covers: chart.Values{low, high}},
			Height: scatterHeight, Guide: "diagonal", Layers: []chart.Layer{dots},
		}
		caption := fmt.Sprintf("%s Over all %s, the RMSE is %s.", tr.caption, phrase.Counted(int64(drawn.count), "point"), phrase.Figure(drawn.rmse()))
		s.Figures = append(s.Figures, figure{Title: tr.name, Caption: caption, Chart: c})
	}
	return s
}

func (t *target) residuals() section {
	c := chart.Chart{X: t.axis(), Y: chart.Axis{Label: "measured − predicted"}, Height: residualHeight, Guide: "zero"}
	for _, tr := range t.trials() {
		dots := chart.Layer{Kind: "dots", Tone: tr.tone, Name: tr.name}
		for _, p := range tr.points {
			t.roster.add(&dots, p.Group, t.x(p), p.Label-p.Value)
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
	residuals := make([]float64, len(points))
	for i, p := range points {
		residuals[i] = p.Label - p.Value
	}
	chance := 2 / math.Sqrt(float64(len(residuals))) // two standard errors
	bars := chart.Layer{Kind: "bars", Tone: c.Layers[len(c.Layers)-1].Tone}
	within := chart.Layer{Kind: "line", Tone: "plain", Band: "Within chance"}
	correlations := mixing.Autocorrelation(residuals, min(mostLags, len(residuals)/pointsPerLag))[1:]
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
	s.Figures = append(s.Figures, figure{Title: "From one label to the next", Caption: "Bars beyond the grey band are more than chance." + t.roster.pooled(), Chart: c})
	return s
}
