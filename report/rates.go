package report

import (
	"fmt"
	"io"
	"math"

	"github.com/mercer/mercer/internal/chart"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/lab"
	"github.com/mercer/mercer/note"
)

// Rates writes the report on learning-rate experiments.
func Rates(w io.Writer, results []*lab.Result, options Options) error {
	if len(results) == 0 {
		return note.Fail(note.BadData, "there is no experiment to report on")
	}
	const most = 120
	slopes := section{Heading: "Slopes", Table: newGrid("Experiment", "Outcome", "Most labels", "Measured slope", "Exponent", "Bound ÷ error", "Error ÷ ridge's")}
	curves := section{Heading: "Error against labels", Across: 3, Lead: "Both axes are logarithmic. The bounds lie far off these scales, so the table gives them as multiples of the error."}
	for _, r := range results[:min(len(results), most)] {
		last, slope, exponent := r.Points[len(r.Points)-1], fmt.Sprintf("%.3f ± %.3f", r.Slope, r.SlopeError), fmt.Sprintf("%.3f", -r.Rate)
		slopes.Table.add(r.Name, outcome(r), phrase.Whole(int64(last.Labels)), slope, exponent, ratio(last.Bound, last.Error), ratio(last.Error, last.RidgeError))
		if fellShort(r) {
			slopes.Table.mark()
		}
		caption := fmt.Sprintf("%s: the slope is %s, and the exponent %s.", outcome(r), slope, exponent)
		curves.Figures = append(curves.Figures, figure{Title: name(r.Name), Caption: caption, Chart: rateChart(r)})
	}
	if len(results) > most {
		slopes.Foot = fmt.Sprintf("The first %d experiments are shown.", most)
	}
	p := &page{Kind: "Experiments", Title: "Learning rates", Facts: []string{"Simulated data", phrase.Counted(int64(len(results)), "experiment")}}
	p.Sections = []section{{Verdict: ratesVerdict(results)}, slopes, curves, {Heading: "What the terms mean", List: rateTerms}}
	return p.write(w, options)
}

var rateTerms = []string{
	"Error: how far a fit lies from the true function, measured over many simulated logs. Exact risk is the same error by a formula, where there is one.",
	"Measured slope: that of the error against the labels, on logarithmic axes, with its standard error. At −0.5, four times the labels halve the error.",
	"Exponent: the slope that the theorem promises for many labels. Where no theorem covers the setting, it is only that of the penalty's schedule.",
	"Fell short: the error fell more slowly than a theorem promises, by over two standard errors.",
	"Bound ÷ error: how many times larger the paper's bound is than the measured error, at the most labels. Error ÷ ridge's: the error over that of plain ridge on the same labels.",
	"An experiment's name gives its theorem or method, and then the process that makes each row depend on the last. r is the smoothness of the true function, from 0 to 1. " +
		"β is the kernel's capacity, from 0 (a few shapes will do) to 1. l counts the unlabelled rows, and m the labels.",
}

// fellShort allows two standard errors.
func fellShort(r *lab.Result) bool { return r.Proved && r.Slope > -r.Rate+2*r.SlopeError }

func outcome(r *lab.Result) string {
	switch {
	case !r.Proved:
		return "No theorem"
	case fellShort(r):
		return "Fell short"
	}
	return "As promised"
}

func rateChart(r *lab.Result) chart.Chart {
	first := r.Points[0]
	layers := []chart.Layer{
		{Kind: "line", Tone: "gaps thick", Name: "Measured"},
		{Kind: "line", Tone: "later", Name: "Exact risk"},
		{Kind: "line", Tone: "third", Name: "Ridge"},
		{Kind: "line", Tone: "plain dashed", Name: "Exponent"},
	}
	if fellShort(r) {
		layers[0].Tone = "alarm thick"
	}
	for _, p := range r.Points {
		promised := first.Error * math.Pow(float64(p.Labels)/float64(first.Labels), -r.Rate)
		for k, value := range []float64{p.Error, p.Risk, p.RidgeError, promised} {
			if value > 0 { // otherwise there is none
				layers[k].Add(float64(p.Labels), value)
			}
		}
	}
	return chart.Chart{X: chart.Axis{Label: "labels", Scale: "log"}, Y: chart.Axis{Label: "error", Scale: "log"}, Height: capacityHeight, Save: true, Layers: layers}
}

func ratio(over, under float64) string {
	if over == 0 || under == 0 {
		return "–"
	}
	return phrase.Figure(over / under)
}

func ratesVerdict(results []*lab.Result) *verdict {
	var proved, kept, bounded, held int
	for _, r := range results {
		if r.Proved {
			proved++
			if !fellShort(r) {
				kept++
			}
		}
		for _, p := range r.Points {
			if p.Bound > 0 {
				bounded++
				if p.Error <= p.Bound {
					held++
				}
			}
		}
	}
	v := &verdict{Headline: "No theorem promises a rate in these settings, so the slopes stand on their own."}
	if proved > 0 {
		v.Headline = fmt.Sprintf("Where a theorem promises a rate, the error falls at least that fast in %d of %s.", kept, phrase.Counted(int64(proved), "experiment"))
		v.Points = append(v.Points, "That allows two standard errors. A theorem speaks of many labels, so a slope over few can fall short of it.")
	}
	if bounded > 0 {
		v.Points = append(v.Points, fmt.Sprintf("The measured error is within the papers' bound at %d of %s.", held, phrase.Counted(int64(bounded), "point")))
	}
	v.Points = append(v.Points, "The data is simulated, so that its smoothness, its dependence and each fit's error are known exactly.")
	return v
}
