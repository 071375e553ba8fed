package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/mercer/mercer/diagnose"
	"github.com/mercer/mercer/internal/chart"
	"github.com/mercer/mercer/internal/phrase"
)

// Diagnosis writes the report on what a log's labels are worth.
func Diagnosis(w io.Writer, d *diagnose.Diagnosis, options Options) error {
	p := &page{Kind: "Diagnosis", Title: name(d.Target), Facts: []string{phrase.Counted(d.Rows, "row"), phrase.Counted(d.Labelled, "label")}}
	if len(d.Findings) > 0 {
		p.Sections = append(p.Sections, section{Verdict: &verdict{Headline: d.Findings[0], Points: d.Findings[1:]}})
	}
	if d.Gaps != nil || d.Later != nil {
		s := section{Heading: "What more labels would buy", Across: 2, Lead: "The error with fewer labels is measured. Any dashed line, beyond the labels that there are, is a forecast."}
		s.Figures = slices.Concat(learningCurve(d.Gaps, "In the gaps", "gaps"), learningCurve(d.Later, "On later rows", "later"))
		p.Sections = append(p.Sections, s)
	}
	if d.Residuals != nil {
		p.Sections = append(p.Sections, dependence(d))
	}
	p.Sections = append(p.Sections, capacity(d.Capacity))
	if len(d.Notes) > 0 {
		p.Sections = append(p.Sections, notes(d.Notes.Spell(options.spelling())))
	}
	return p.write(w, options)
}

func learningCurve(c *diagnose.Curve, title, tone string) []figure {
	if c == nil || len(c.Measured) == 0 {
		return nil
	}
	line := func(l chart.Layer, points []diagnose.Point) chart.Layer {
		for _, p := range points {
			l.Add(float64(p.Labels), p.Error)
			l.AddBand(p.Low, p.High)
		}
		return l
	}
	measured := line(chart.Layer{Kind: "line", Tone: tone + " thick", Name: "Measured", Band: "Likely range"}, c.Measured)
	forecast := chart.Layer{Kind: "line", Tone: tone + " thick dashed", Name: "Forecast"}
	if len(c.Forecast) > 0 {
		forecast = line(forecast, slices.Concat(c.Measured[len(c.Measured)-1:], c.Forecast))
	}
	dots := chart.Layer{Kind: "dots", Tone: tone + " thick", X: measured.X, Y: measured.Y}
	return []figure{{Title: title, Chart: chart.Chart{
		X: chart.Axis{Label: "labels", Scale: "log"}, Y: chart.Axis{Label: "typical error (RMSE)", Covers: chart.Values{0}}, Height: curveHeight, Layers: []chart.Layer{measured, forecast, dots},
	}}}
}

func dependence(d *diagnose.Diagnosis) section {
	const most = 24
	s := section{Heading: "How long each series stays alike", Across: 4, Lead: "Each curve is the correlation of a series with itself so many steps later."}
	if d.StepSeconds > 0 {
		s.Lead += " A step is " + phrase.Span(1, d.StepSeconds) + "."
	}
	var others []string
	for i, series := range append([]diagnose.Series{*d.Residuals}, d.Inputs...) {
		if i >= most {
			others = append(others, series.Name)
			continue
		}
		line := chart.Layer{Kind: "line", Tone: "gaps thick"}
		if i == 0 {
			line.Tone = "later thick"
		}
		for _, c := range series.Correlations {
			line.Add(c.Lag, c.Value)
		}
		caption := "Shows no memory."
		if series.CorrelationLength > 0 {
			caption = "Alike for " + phrase.Span(series.CorrelationLength, d.StepSeconds) + "."
		}
		if len(series.Changes) > 0 {
			caption += " Changes over the log."
		}
		c := chart.Chart{X: chart.Axis{Scale: "log"}, Y: chart.Axis{Covers: chart.Values{-0.2, 1}}, Height: smallHeight, Guide: "zero", Layers: []chart.Layer{line}}
		s.Figures = append(s.Figures, figure{Title: name(series.Name), Caption: caption, Chart: c})
	}
	if others != nil {
		s.Foot = "Not drawn: " + listed(others, mostNames) + "."
	}
	return s
}

func capacity(c diagnose.Capacity) section {
	curve := chart.Layer{Kind: "line", Tone: "gaps thick", Name: "On " + phrase.Counted(int64(c.Rows), "row")}
	own := chart.Layer{Kind: "dots", Tone: "ink thick", Name: "This fit, on its labels"}
	for _, d := range c.Curve {
		curve.Add(d.Lambda, d.Value)
	}
	own.Add(c.Fit.Lambda, c.Fit.Value)
	return section{
		Heading: "The kernel's capacity", Across: 2,
		Lead:    fmt.Sprintf("The effective dimension N(λ) counts the shapes that the penalty λ lets through. It ends up growing as λ to the power −%.2f.", c.Beta),
		Figures: []figure{{Chart: chart.Chart{X: chart.Axis{Label: "λ", Scale: "log"}, Y: chart.Axis{Label: "N(λ)", Scale: "log"}, Height: capacityHeight, Layers: []chart.Layer{curve, own}}}},
	}
}
