package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/mixing"
)

// String gives the findings, and then the figures behind them.
func (d *Diagnosis) String() string {
	var text strings.Builder
	for _, finding := range d.Findings {
		text.WriteString(wrap(finding) + "\n")
	}
	t := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for i, s := range d.series() {
		if i == 0 {
			fmt.Fprint(t, "\nseries\tcorrelation length\tdecay with the lag h, in steps\tchanges\n")
		}
		length := "-"
		if s.CorrelationLength > 0 {
			length = d.span(s.CorrelationLength)
		}
		fmt.Fprintf(t, "%s\t%s\t%s\t%s\n", wrap(s.Name), length, formula(s.Decay), listChanges(s.Changes))
	}
	for i, c := range []*Curve{d.Gaps, d.Later} {
		if c == nil {
			continue
		}
		fmt.Fprintf(t, "\nlabels\terror %s\tlikely range\n", []string{"in the gaps", "on later rows"}[i])
		for k, p := range slices.Concat(c.Measured, c.Forecast) {
			fmt.Fprintf(t, "%d\t%s\t%s to %s", p.Labels, phrase.Figure(p.Error), phrase.Figure(p.Low), phrase.Figure(p.High))
			if k >= len(c.Measured) {
				fmt.Fprint(t, " (forecast)")
			}
			fmt.Fprintln(t)
		}
	}
	fmt.Fprint(t, "\nλ\tN(λ)\n")
	for i, p := range d.Capacity.Curve {
		if (len(d.Capacity.Curve)-1-i)%pointsPerDecade == 0 {
			fmt.Fprintf(t, "%.2g\t%s\n", p.Lambda, phrase.Figure(p.Value))
		}
	}
	_ = t.Flush() // a builder never fails
	for _, warning := range d.Warnings {
		text.WriteString("\n" + wrap("Note: "+warning))
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func formula(d mixing.Decay) string {
	text := string(d.Law)
	switch d.Law {
	case mixing.Geometric:
		text += fmt.Sprintf(", %.2g·exp(−%.3g·h)", d.Scale, d.Rate)
	case mixing.Polynomial:
		text += fmt.Sprintf(", %.2g·h^−%.2g", d.Scale, d.Rate)
	}
	if d.Rough {
		return "roughly " + text
	}
	return text
}

func listChanges(changes []Change) string {
	var parts []string
	for _, c := range changes {
		switch c.Kind {
		case mixing.Level:
			parts = append(parts, fmt.Sprintf("level %+.1f SD at %.0f%%", c.Size, 100*c.At))
		case mixing.Spread:
			parts = append(parts, fmt.Sprintf("spread ×%.2g at %.0f%%", c.Size, 100*c.At))
		case mixing.Wander:
			parts = append(parts, "wanders")
		}
	}
	if parts == nil {
		return "-"
	}
	return strings.Join(parts, ", ")
}

// wrap breaks a paragraph into lines. It drops control characters, by which a column's name could steer a terminal.
func wrap(paragraph string) string {
	const width = 100
	var lines []string
	for _, word := range strings.FieldsFunc(paragraph, func(r rune) bool { return r == ' ' || unicode.IsControl(r) }) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n  ")
}
