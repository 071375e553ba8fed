package report

import (
	"fmt"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/phrase"
)

// Where the verdict's words change. All were set by judgement.
const (
	// The grades, by the error as a share of the baseline.
	strongShare, usefulShare, weakShare = 0.35, 0.7, 0.97
	// mostGain keeps a rounded gain from reading as 100%.
	mostGain = 0.99
	// fullWorth is the share of the labels below which their effective number is given too.
	fullWorth = 0.9
	// fewLabels is the effective number below which the errors are rough.
	fewLabels = 30
	// notableGrowth is that of the error, from gaps to later rows, at which more labels are advised.
	notableGrowth = 1.3
)

// gradeOf judges by the error on later rows, which is the harder test.
func gradeOf(e mercer.Errors) (grade, tone string) {
	switch {
	case e.Later == nil:
		return "Untested", "fair"
	case *e.Baseline == 0:
		return "Constant", "fair"
	case *e.Later < strongShare**e.Baseline:
		return "Strong", "good"
	case *e.Later < usefulShare**e.Baseline:
		return "Useful", "good"
	case e.Gaps != nil && *e.Gaps < usefulShare**e.Baseline:
		return "Useful only near labels", "fair"
	case *e.Later <= weakShare**e.Baseline:
		return "Weak", "fair"
	case weakShare**e.Later > *e.Baseline:
		return "Worse than the mean", "poor"
	}
	return "No better than the mean", "poor"
}

func (t *target) verdict() *verdict {
	e := t.Error
	v := &verdict{Headline: t.headline(), Points: t.trust()}
	v.Grade, v.Tone = gradeOf(e)
	if t.roster != nil {
		v.Own = ownVerdict(t.trials())
	}
	if e.Later == nil || *e.Baseline == 0 {
		return v
	}
	longest := max(*e.Later, *e.Baseline)
	if e.Gaps != nil {
		longest = max(longest, *e.Gaps)
		v.Bars = append(v.Bars, bar{"In the gaps between labels", phrase.Figure(*e.Gaps), "gaps", *e.Gaps / longest})
	}
	v.BarsTitle = "Typical error (RMSE)"
	v.Bars = append(v.Bars, bar{"On later rows", phrase.Figure(*e.Later), "later", *e.Later / longest},
		bar{"Guessing the mean", phrase.Figure(*e.Baseline), "plain", *e.Baseline / longest})
	return v
}

func (t *target) headline() string {
	e := t.Error
	switch {
	case e.Later == nil:
		return fmt.Sprintf("The model of %s was not tested on held-out labels, so its error is unknown.", t.Name)
	case *e.Baseline == 0:
		return fmt.Sprintf("The labels of %s do not vary, so there is nothing to learn.", t.Name)
	}
	text := fmt.Sprintf("Estimates of %s are typically off by ", t.Name)
	if e.Gaps != nil {
		text += phrase.Figure(*e.Gaps) + " between labels, and by "
	}
	text += phrase.Figure(*e.Later) + " on later rows"
	if weakShare**e.Later > *e.Baseline {
		return text + ", where guessing the mean does better: " + phrase.Figure(*e.Baseline) + "."
	}
	if *e.Later > weakShare**e.Baseline {
		return text + ", where guessing the mean does as well."
	}
	return text + ": " + phrase.Percent(min(mostGain, 1 - *e.Later / *e.Baseline)) + " less than by guessing the mean."
}

// trust says how far the figures can be relied on, the gravest doubts first.
func (t *target) trust() (points []string) {
	say := func(format string, args ...any) { points = append(points, fmt.Sprintf(format, args...)) }
	if t.WithoutGiveaways != nil {
		say("The target is all but reproduced by %s. If that is not known in time, expect an error of %s on later rows.",
			listed(t.Giveaways, 2), known(t.WithoutGiveaways.Later))
	}
	basis := "This rests on " + phrase.Counted(t.Labelled, "label")
	if t.EffectiveLabels < fullWorth*float64(t.Labelled) {
		basis += ", worth about " + phrase.Counted(int64(t.EffectiveLabels+0.5), "independent one")
	}
	switch {
	case t.Error.Later == nil:
		say("%s.", basis)
		return points
	case t.EffectiveLabels < fewLabels:
		say("%s. That is few, so take the errors as rough.", basis)
	default:
		say("%s. The errors are measured on labels that were held out.", basis)
	}
	if e := t.Error; e.Gaps != nil && *e.Later > notableGrowth**e.Gaps {
		say("The error grows away from the labels. Keep taking them, and learn from them with mercer track.")
	}
	var doubted float64
	for _, row := range t.Rows {
		if row.Status != mercer.OK {
			doubted += 1 / float64(len(t.Rows))
		}
	}
	band := "The band is set to hold " + phrase.Level(t.fit.Level) + " of true values."
	if doubted >= leastShare {
		band += " It is wider on the " + phrase.Percent(doubted) + " of rows that are marked as less sure."
	}
	say("%s", band)
	say("All this holds while the process behaves as it did in this log.")
	return points
}
