package summary

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/mercer/mercer/internal/phrase"
)

// Limits that keep a summary on one screen.
const (
	mostLines   = 24
	mostWidth   = 144
	mostReasons = 4 // for leaving columns out
	mostTargets = 10
	mostInputs  = 6
	// fewNotes leave room for two targets in full.
	fewNotes = 2
)

// String gives the summary in plain words, in at most 24 lines.
func (s Summary) String() string {
	order := "in the order of the rows"
	if s.Time != nil {
		order = "timed by " + *s.Time
	}
	if s.Group != "" {
		order += ", grouped by " + s.Group
	}
	lines := []string{phrase.Counted(s.Rows, "row") + ", " + order, listed("Inputs", s.Features)}
	lines = slices.Concat(lines, s.ignoredLines(), s.targetLines())
	if len(s.Warnings) > 0 {
		lines = append(lines, "")
	}
	for i, warning := range s.Warnings {
		if left := len(s.Warnings) - i; len(lines) >= mostLines-1 && left > 1 {
			lines = append(lines, fmt.Sprintf("… and %d more notes; the summary's JSON has them all", left))
			break
		}
		lines = append(lines, "Note: "+warning)
	}
	return Lines(lines)
}

// Lines joins lines, and keeps a column's name from breaking one or steering a terminal.
func Lines(lines []string) string {
	printable := func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}
	var safe []string
	for _, line := range lines {
		safe = append(safe, strings.Map(printable, line))
	}
	return strings.Join(safe, "\n")
}

func (s Summary) ignoredLines() (lines []string) {
	var reasons []string
	columns := map[string][]string{}
	for _, ignored := range s.Ignored {
		if columns[ignored.Reason] == nil {
			reasons = append(reasons, ignored.Reason)
		}
		columns[ignored.Reason] = append(columns[ignored.Reason], ignored.Column)
	}
	for _, reason := range reasons[:min(mostReasons, len(reasons))] {
		lines = append(lines, listed("Left out ("+reason+")", columns[reason]))
	}
	return lines
}

func (s Summary) targetLines() (lines []string) {
	inFull := len(s.Targets) == 1 || len(s.Targets) == 2 && len(s.Warnings) <= fewNotes
	for _, t := range s.Targets[:min(mostTargets, len(s.Targets))] {
		if inFull {
			lines = append(lines, "")
			lines = append(lines, t.lines()...)
		} else {
			lines = append(lines, t.line())
		}
	}
	if more := len(s.Targets) - mostTargets; more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more targets; the summary's JSON has them all", more))
	}
	return lines
}

func (t Target) line() string {
	line := fmt.Sprintf("%s: %s", t.Name, phrase.Counted(t.Labelled, "label"))
	if t.Error.Gaps != nil {
		line += ", typical error " + phrase.Figure(*t.Error.Gaps) + " in the gaps"
	}
	if t.Error.Later != nil && t.Error.Baseline != nil {
		line += fmt.Sprintf(", %s on later rows (the mean: %s)", phrase.Figure(*t.Error.Later), phrase.Figure(*t.Error.Baseline))
	}
	return line
}

func (t Target) lines() []string {
	lines := []string{fmt.Sprintf("%s: %s, worth about %s independent ones, and %s",
		t.Name, phrase.Counted(t.Labelled, "label"), phrase.Whole(int64(math.Round(t.EffectiveLabels))), phrase.Counted(t.Unlabelled, "blank row"))}
	if e := t.Error; e.Later != nil && e.Baseline != nil {
		errors := fmt.Sprintf("%s on later rows, where guessing the mean gives %s", phrase.Figure(*e.Later), phrase.Figure(*e.Baseline))
		if e.Gaps != nil {
			errors = phrase.Figure(*e.Gaps) + " in the gaps; " + errors
		}
		lines = append(lines, "  Typical error (RMSE): "+errors)
	}
	if e := t.Error; e.Live != nil && e.Hold != nil {
		lines = append(lines, fmt.Sprintf("  Live, learning from each new label: %s, where repeating the last one gives %s", phrase.Figure(*e.Live), phrase.Figure(*e.Hold)))
	}
	if t.WithoutMemory != nil {
		lines = append(lines, "  The inputs' history, from unlabelled rows too, "+t.gainFromMemory())
	}
	if ranked := t.ranked(); len(t.Inputs) > 1 && ranked != nil {
		lines = append(lines, listed("  Inputs that matter most", ranked))
	}
	return append(lines, "  Model: "+t.model())
}

func (t Target) gainFromMemory() string {
	const mostLeft = 0.98 // of the error; a smaller gain could be luck
	with, without, where := t.Error.Later, t.WithoutMemory.Later, "on later rows"
	if t.WithoutMemory.Gaps != nil {
		with, without, where = t.Error.Gaps, t.WithoutMemory.Gaps, "in the gaps"
	}
	if with != nil && without != nil && *with < mostLeft**without {
		return fmt.Sprintf("cut the error %s by %s", where, phrase.Percent(1 - *with / *without))
	}
	return "gained nothing " + where
}

func (t Target) ranked() (inputs []string) {
	const leastShown = 0.005 // less would read as 0%
	for _, input := range t.Inputs[:min(mostInputs, len(t.Inputs))] {
		if input.Importance < leastShown {
			continue
		}
		inputs = append(inputs, input.Name+" "+phrase.Percent(input.Importance))
	}
	return inputs
}

func (t Target) model() string {
	text := fmt.Sprintf("%s, %s kernel", t.Method, t.Kernel)
	if len(t.Views) > 0 {
		text = fmt.Sprintf("%s, %s", t.Method, phrase.Counted(int64(len(t.Views)), "view"))
	}
	if t.Lengthscale > 0 {
		text += ", lengthscale " + phrase.Figure(t.Lengthscale)
	}
	text += fmt.Sprintf(", λ %.3g, effective dimension %.0f, %s solver", t.Lambda, t.EffectiveDimension, t.Solver)
	if t.Centres > 0 {
		text += " on " + phrase.Counted(int64(t.Centres), "centre")
	}
	if t.Iterations > 0 {
		text += fmt.Sprintf(" (%s, residual %.1g)", phrase.Counted(int64(t.Iterations), "step"), t.Residual)
	}
	return text
}

// listed gives as many items as fit on a line.
func listed(label string, items []string) string {
	if len(items) == 0 {
		return label + ": none"
	}
	line := label + ": " + items[0]
	for i, item := range items[1:] {
		if len(line)+len(item) > mostWidth {
			return fmt.Sprintf("%s and %d more", line, len(items)-1-i)
		}
		line += ", " + item
	}
	return line
}
