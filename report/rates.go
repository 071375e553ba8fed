package report

import (
	"fmt"
	"html/template"
	"io"
	"strings"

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
	shown := results[:min(len(results), most)]
	slopes := section{
		Heading: "Slopes", Table: [][]string{{"Experiment", "Most labels", "Measured slope", "Exponent", "Bound ÷ error", "Error ÷ ridge's"}},
		Foot: "A slope is that of the error against the labels, on logarithmic axes, with its standard error. The ratios are at the most labels.",
	}
	for _, r := range shown {
		last := r.Points[len(r.Points)-1]
		exponent := fmt.Sprintf("%.3f", -r.Rate)
		if !r.Proved {
			exponent += " (unproved)"
		}
		slopes.Table = append(slopes.Table, []string{r.Name, phrase.Whole(int64(last.Labels)), fmt.Sprintf("%.3f ± %.3f", r.Slope, r.SlopeError), exponent,
			ratio(last.Bound, last.Error), ratio(last.Error, last.RidgeError)})
	}
	if len(shown) < len(results) {
		slopes.Foot += fmt.Sprintf(" The first %d experiments are shown.", most)
	}
	p := &page{Kind: "Experiments", Title: "Learning rates", Facts: []string{"Simulated data", phrase.Counted(int64(len(results)), "experiment")}}
	p.Sections = []section{{Verdict: ratesVerdict(results)}, slopes}
	const together = 6 // two rows of panels, which print on one page
	for at := 0; at < len(shown); at += together {
		var svg strings.Builder
		if err := lab.WritePlot(&svg, shown[at:min(at+together, len(shown))]); err != nil {
			return err
		}
		drawing := section{Drawing: template.HTML(svg.String())} // it escapes its names
		if at == 0 {
			drawing.Heading = "Error against labels"
		}
		p.Sections = append(p.Sections, drawing)
	}
	return p.write(w, options)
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
			if r.Slope <= -r.Rate+2*r.SlopeError {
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
