package gains

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/internal/summary"
)

// String gives each target's table of gains and its formula or, if a step was asked for, its response to that.
func (g *Gains) String() string {
	var lines []string
	for _, t := range g.Targets {
		if t.Step != nil {
			lines = append(lines, g.stepLines(t)...)
		} else {
			lines = append(lines, g.gainLines(t)...)
		}
		lines = append(lines, "")
	}
	for _, warning := range g.Warnings {
		lines = append(lines, "Note: "+warning)
	}
	return strings.TrimSpace(summary.Lines(lines))
}

func (g *Gains) gainLines(t Target) []string {
	const mostListed = 40
	lines := []string{fmt.Sprintf("A gain is by how much %s settles higher for one unit more of an input, with the others held.", t.Name), ""}
	lines = append(lines, aligned(g.Table(t)[:1+min(len(t.Inputs), mostListed)])...)
	if more := len(t.Inputs) - mostListed; more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more inputs; the JSON has them all", more))
	}
	lines = append(lines, "")
	lines = append(lines, g.Remarks(t)...)
	if t.Formula != nil {
		lines = append(lines, "", "The nearest linear formula:", "")
		for _, line := range g.FormulaLines(t) {
			lines = append(lines, "  "+line)
		}
		lines = append(lines, "")
		lines = append(lines, t.Formula.Accuracy()...)
	}
	return lines
}

func aligned(cells [][]string) []string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range cells {
		row[0] = summary.Lines(row[:1])
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // a builder never fails
	return strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
}

const unknown = "–"

func figure(v *float64) string {
	if v == nil {
		return unknown
	}
	return phrase.Figure(*v)
}

func signed(v *float64) string {
	if v != nil && *v > 0 {
		return "+" + figure(v)
	}
	return figure(v)
}

func (g *Gains) span(steps float64) string {
	if steps == 0 {
		return "0"
	}
	return phrase.Span(steps, g.StepSeconds)
}

// Table returns a header, and a row for each of a target's inputs.
func (g *Gains) Table(t Target) [][]string {
	cells := [][]string{{"Input", "Gain", strings.TrimPrefix(phrase.Level(g.Level)+" interval", "0% "), "Dead time", "Time constant", "Error without it"}}
	for _, in := range t.Inputs {
		interval, dead, constant := unknown, unknown, unknown
		if in.GainLow != nil {
			interval = signed(in.GainLow) + " to " + signed(in.GainHigh)
		}
		if in.HasSign() {
			dead, constant = g.span(*in.DeadTime), g.span(*in.TimeConstant)
		}
		cells = append(cells, []string{in.Name, signed(in.Gain), interval, dead, constant, figure(in.ErrorWithout)})
	}
	return cells
}

// Remarks returns the sentences that belong under a target's table.
func (g *Gains) Remarks(t Target) (remarks []string) {
	const mostNames = 8
	var unsure, entangled []string
	named := map[string]bool{}
	for _, in := range t.Inputs {
		if in.GainLow != nil && !in.HasSign() {
			unsure = append(unsure, in.Name)
		}
		if in.MovesWith != nil && !named[in.Name] {
			entangled = append(entangled, in.Name+" moves with "+phrase.List(in.MovesWith, mostNames))
			for _, name := range in.MovesWith {
				named[name] = true
			}
		}
	}
	if t.Error != nil {
		remarks = append(remarks, fmt.Sprintf("With all inputs, the error on later rows is %s.", figure(t.Error)))
	}
	if unsure != nil {
		remarks = append(remarks, fmt.Sprintf("The labels do not settle the sign of the gain of %s.", phrase.List(unsure, mostNames)))
	}
	if entangled != nil {
		remarks = append(remarks, "Some inputs move together too closely to be told apart, so each may carry the other's gain: "+strings.Join(phrase.Few(entangled, mostNames), "; ")+".")
	}
	return remarks
}

// FormulaLines returns a target's formula as assignments, to be run on each row in turn.
func (g *Gains) FormulaLines(t Target) (lines []string) {
	number := func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }
	const width = 80 // from which the sum goes on in another assignment
	sums, delays := []string{t.Name + " = " + number(t.Formula.Constant)}, false
	for _, term := range t.Formula.Terms {
		value := term.Input
		if term.Delay > 0 {
			value += fmt.Sprintf("[t-%d]", term.Delay)
			delays = true
		}
		if term.Word != nil {
			value = fmt.Sprintf("(%s == %q)", value, *term.Word)
		}
		if term.Alpha < 1 {
			filter := fmt.Sprint("f", len(lines)+1)
			lines = append(lines, fmt.Sprintf("%s = %[1]s + %s*(%s - %[1]s)   # time constant %[4]s", filter, number(term.Alpha), value, g.span(term.TimeConstant)))
			value = filter
		}
		sign := " + "
		if term.Coefficient < 0 {
			sign = " - "
		}
		if len(sums[len(sums)-1]) > width {
			sums = append(sums, t.Name+" = "+t.Name)
		}
		sums[len(sums)-1] += sign + number(math.Abs(term.Coefficient)) + "*" + value
	}
	if lines != nil || delays {
		every := "once a row"
		if g.StepSeconds > 0 {
			every = "every " + number(g.StepSeconds) + " s"
		}
		lines = append([]string{"# Run " + every + ". x[t-k] is x as it was k runs ago. Start each f at its input's reading."}, lines...)
	}
	return append(lines, sums...)
}

// Accuracy says what the formula gives up.
func (f *Formula) Accuracy() []string {
	sentences := []string{fmt.Sprintf("Its error (RMSE) is %s on the %s that it was fitted to.", phrase.Figure(f.Error), phrase.Counted(int64(f.Labels), "label"))}
	if f.HeldOut != nil && f.ModelHeldOut != nil {
		sentences = append(sentences, fmt.Sprintf("On labels that were held out it is %s, where the model's is %s.", figure(f.HeldOut), figure(f.ModelHeldOut)))
	}
	return sentences
}

func (g *Gains) stepLines(t Target) []string {
	const mostRows = 16
	s := t.Step
	var changes []string
	for _, c := range s.Inputs {
		changes = append(changes, c.Name+" changes by "+signed(&c.By))
	}
	first := fmt.Sprintf("If %s, %s settles at a change of %s", phrase.List(changes, len(changes)), t.Name, signed(&s.Settles))
	if s.Low != nil && s.High != nil {
		first += fmt.Sprintf(" (%s to %s)", signed(s.Low), signed(s.High))
	}
	cells, shown := [][]string{{"After", "Change"}}, s.Rising()
	for _, k := range linalg.Spread(len(shown.Times), mostRows) {
		cells = append(cells, []string{g.span(shown.Times[k]), signed(&shown.Changes[k])})
	}
	return append([]string{first + ".", ""}, aligned(cells)...)
}

// Rising returns the curve without the long tail in which it is all but at its end.
func (c *Curve) Rising() Curve {
	const near, beyond = 0.05, 1.5 // a share of its largest change, and how far past that moment it goes on
	var size, reached float64
	for _, change := range c.Changes {
		size = max(size, math.Abs(change))
	}
	for k := 1; k < len(c.Times); k++ {
		if math.Abs(c.Changes[k-1]-c.Changes[len(c.Changes)-1]) > near*size {
			reached = c.Times[k]
		}
	}
	count := 1
	for count < len(c.Times) && c.Times[count-1] < beyond*reached {
		count++
	}
	return Curve{c.Times[:count], c.Changes[:count]}
}
