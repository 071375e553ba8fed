package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/mixing"
)

// What is worth a remark. All were set by judgement.
const (
	fullWorth      = 0.8 // of the labels, below which their shared noise is named
	plainOptimism  = 1.05
	fewestForCurve = 2 * fewestLabels
)

func (d *Diagnosis) findings() []string {
	return slices.DeleteFunc([]string{d.onWorth(), d.onSpacing(), d.onMoreLabels(), d.onHalving(), d.onMemory(), d.onChanges(), d.onCapacity()},
		func(finding string) bool { return finding == "" })
}

func (d *Diagnosis) onWorth() string {
	if d.Labelled == 1 {
		return "There is one label of " + d.Target + "."
	}
	text := fmt.Sprintf("The %s labels of %s are worth about %s", phrase.Whole(d.Labelled), d.Target, phrase.Counted(int64(d.EffectiveLabels+0.5), "independent one"))
	if d.EffectiveLabels < fullWorth*float64(d.Labelled) {
		text += ", since neighbours share their noise"
	}
	return text + "."
}

func (d *Diagnosis) onMoreLabels() string {
	c, where := d.Gaps, "in the gaps"
	if c == nil {
		c, where = d.Later, "on later rows"
	}
	switch {
	case c == nil:
		return fmt.Sprintf("There is no learning curve: that takes %d labels or more, and some error to lower.", fewestForCurve)
	case d.isBunched():
		return "These labels cannot show what more would buy, since that depends on where they go."
	case len(c.Forecast) == 0:
		return "There is no room for twice the labels. What a longer log would buy depends on the conditions that it brings, which this one cannot show."
	}
	now, next := c.Measured[len(c.Measured)-1], c.Forecast[0]
	text := fmt.Sprintf("Twice the labels would lower the error %s by about %s, from %s to %s. That is rough: the gain may be anything up to %s.",
		where, phrase.Percent(c.Gain), phrase.Figure(now.Error), phrase.Figure(next.Error), phrase.Percent(c.GainHigh))
	if c.Optimism >= plainOptimism {
		text += fmt.Sprintf(" The errors are %.0f%% above the fit's own estimates, which labels held back showed to be low.", 100*(c.Optimism-1))
	}
	return text
}

func (d *Diagnosis) onSpacing() string {
	if !d.isBunched() {
		return ""
	}
	s := d.Spacing
	return fmt.Sprintf("The labels are bunched: a row is on average %s from the nearest. As many spread evenly, %s apart, would fill the gaps better.", d.span(s.Distance), d.span(s.Even))
}

func (d *Diagnosis) onHalving() string {
	h := d.Halving
	if h == nil {
		return ""
	}
	return fmt.Sprintf("In live use, half as many samples would raise the error by about %s. A backtest on the log's later half gave %s with all of its labels, and %s with every other one.",
		phrase.Percent(h.Cost), phrase.Figure(h.Error), phrase.Figure(h.Halved))
}

func (d *Diagnosis) onMemory() string {
	if d.Residuals == nil {
		return ""
	}
	text := "The residuals show no memory."
	if length := d.Residuals.CorrelationLength; length > 0 {
		text = fmt.Sprintf("The residuals stay alike for about %s.", d.span(length))
	} else if d.Labelled < fewestForCurve {
		text = "The labels are too few to show whether the residuals have a memory."
	}
	if len(d.Inputs) == 0 {
		return text
	}
	longest := slices.MaxFunc(d.Inputs, func(a, b Series) int { return cmp.Compare(a.CorrelationLength, b.CorrelationLength) })
	if longest.CorrelationLength == 0 {
		return "No input stays alike from row to row. " + text
	}
	text = fmt.Sprintf("The inputs stay alike for up to %s (%s). %s", d.span(longest.CorrelationLength), longest.Name, text)
	// With a power below 1, the correlations have no finite sum.
	fadesSlowly := func(s Series) bool { return s.Decay.Law == mixing.Polynomial && s.Decay.Rate < 1 && !s.Decay.Rough }
	if slow := d.named(fadesSlowly); slow != "" {
		text += fmt.Sprintf(" The memory of %s fades slowly enough to lower the papers' rates.", slow)
	}
	return text
}

func (d *Diagnosis) onChanges() string {
	switch {
	case d.Residuals == nil:
		return ""
	case d.Stationary:
		return "Nothing shows that the log changes its behaviour over time, so the papers' theory may apply."
	}
	text := fmt.Sprintf("The log does not look stationary, so the papers' theory does not apply: changes show in %s.",
		d.named(func(s Series) bool { return len(s.Changes) > 0 }))
	if len(d.Residuals.Changes) > 0 {
		text += " The target moves in ways that the inputs do not explain, so an estimate far from any label may be well off."
	}
	return text
}

func (d *Diagnosis) onCapacity() string {
	c := d.Capacity
	return fmt.Sprintf("The fit spends about %s of freedom. Its kernel has the capacity β ≈ %.2f on these rows, "+
		"on the papers' scale from 0 (a few shapes will do) to 1.", phrase.Counted(int64(c.Fit.Value+0.5), "degree"), c.Beta)
}

// series lists the inputs and then the residuals.
func (d *Diagnosis) series() []Series {
	if d.Residuals == nil {
		return nil
	}
	return append(slices.Clone(d.Inputs), *d.Residuals)
}

// named lists the first few series that pass a test.
func (d *Diagnosis) named(test func(Series) bool) string {
	const most = 4
	var names []string
	for _, s := range d.series() {
		if test(s) {
			names = append(names, s.Name)
		}
	}
	return phrase.List(names, most)
}

func (d *Diagnosis) span(steps float64) string { return phrase.Span(steps, d.StepSeconds) }
