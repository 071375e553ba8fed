package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/chart"
	"github.com/mercer/mercer/internal/phrase"
)

const (
	// leastShare is the least that rounds to 1%.
	leastShare = 0.005
	// majorShare is the importance from which a response is drawn even if its sign is unsure.
	majorShare = 0.1
	// fewestForLine is the number of values from which an input's effect is drawn as a curve.
	fewestForLine = 3
	// So many inputs of a page have their gains listed, and so many of a target their responses drawn.
	mostGains, mostResponses = 36, 8
	// mostTerms bounds the formulas of a page, since one on a spectrum has a term for each wavelength.
	mostTerms = 120
)

func (t *target) inputs() section {
	s := section{Heading: "Which inputs matter", Across: 4, Lead: "Each share is of how far the estimates move when that input is shuffled. Each curve is the mean " +
		t.Name + " with that input held steady, on one scale for all. Inputs that move together share their effect, so this shows what the model uses, and not causes." + t.roster.pooled()}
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
		s.Figures = append(s.Figures, figure{Title: name(input.Name), Chart: c, Bar: &bar{Value: phrase.Percent(input.Importance), Tone: "gaps", Share: input.Importance}})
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

// named returns a target's gains with names of bounded length.
func named(t mercer.TargetGains) mercer.TargetGains {
	t.Name, t.Inputs = name(t.Name), slices.Clone(t.Inputs)
	for k := range t.Inputs {
		t.Inputs[k].Name = name(t.Inputs[k].Name)
	}
	return t
}

// gainSections are a target's gains, step responses and linear formula.
func (t *target) gainSections(g *mercer.Gains, own mercer.TargetGains) []section {
	own = named(own)
	cells, most := g.Table(own), mostGains/t.share
	gains := section{Heading: "Gains", Table: newGrid(cells[0]...), List: g.Remarks(own),
		Lead: "A gain is by how much " + t.Name + " settles higher for one unit more of an input, with the others held." + t.roster.pooled()}
	for _, row := range cells[1:min(len(cells), 1+most)] {
		gains.Table.add(row...)
	}
	if len(own.Inputs) > most {
		gains.Foot = fmt.Sprintf("These are the %d inputs that matter most. The command explain lists all %d.", most, len(own.Inputs))
	}
	hasMemory := slices.ContainsFunc(own.Inputs, func(in mercer.Gain) bool { return in.Response != nil && len(in.Response.Times) > 1 })
	if !hasMemory {
		gains.List = append(gains.List, "This model reads only each row's own inputs, so it has no dead times or time constants, whatever the process has.")
	}
	sections := []section{gains}
	if responses := t.responses(own); hasMemory && responses.Figures != nil {
		sections = append(sections, responses)
	}
	if own.Formula != nil && len(own.Formula.Terms) <= mostTerms/t.share {
		sections = append(sections, section{Heading: "The nearest linear formula", Code: g.FormulaLines(own), Lead: strings.Join(own.Formula.Accuracy(), " ")})
	}
	return sections
}

func (t *target) responses(own mercer.TargetGains) section {
	s := section{Heading: "Step responses", Across: 4, Lead: "Each curve is the change in " + t.Name +
		" after that input rises by one standard deviation and stays there."}
	for k, in := range own.Inputs {
		isMajor := k < len(t.Inputs) && t.Inputs[k].Importance >= majorShare
		if !in.HasSign() && !isMajor || in.Response == nil || len(s.Figures) == mostResponses {
			continue
		}
		curve := in.Response.Rising()
		unit, label := phrase.Unit(max(1, curve.Times[len(curve.Times)-1]), t.Step)
		line := chart.Layer{Kind: "line", Tone: "gaps thick"}
		line.Add(-1/unit, 0)
		for k, time := range curve.Times {
			line.Add(time/unit, curve.Changes[k]*in.Spread)
		}
		c := chart.Chart{X: chart.Axis{Label: label + "s"}, Height: responseHeight, Guide: "zero", Layers: []chart.Layer{line}}
		caption := "A rise of " + phrase.Figure(in.Spread) + "."
		if !in.HasSign() {
			caption += " The sign is unsure."
		}
		s.Figures = append(s.Figures, figure{Title: in.Name, Caption: caption, Chart: c})
	}
	return s
}
