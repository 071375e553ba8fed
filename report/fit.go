package report

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/table"
)

// What the targets of one page share among them.
const (
	mostTargets = 6 // that are drawn
	mostRows    = 18000
	mostLabels  = 8000
	mostHeldOut = 4000
	mostGroups  = 200 // that can be picked by name
	// mostExplained bounds the rows of all targets, drawn or not, since all are explained and held at once.
	mostExplained = 16 * mostRows
)

// Fit writes the report on a model. The data is the log that it was fitted on, which is read once
// more with the run's resources and exclusions.
func Fit(ctx context.Context, w io.Writer, model *mercer.Model, data table.Source, run mercer.RunOptions, options Options) error {
	summary := model.Summary().Spelled(options.spelling())
	drawn := min(len(summary.Targets), mostTargets)
	explanations, err := model.Explain(ctx, data, min(mostRows/drawn, mostExplained/len(summary.Targets)), run)
	if err != nil {
		return err
	}
	p := &page{Kind: "Fit report", Title: listed(model.Targets(), mostInTitle)}
	if len(summary.Targets) > 1 {
		p.Sections = append(p.Sections, overview(summary))
	}
	groups := map[string]int{}
	for i := range drawn {
		t := target{TargetSummary: summary.Targets[i], Explanation: explanations[i], fit: &summary, share: drawn, groups: groups}
		t.Name = name(t.Name)
		t.dated = data.Schema().HasCalendar() && t.Step > 0
		sections := t.sections()
		if len(summary.Targets) > 1 {
			sections[0].Title = t.Name
		}
		p.Sections = append(p.Sections, sections...)
		if i == 0 {
			p.Facts = t.facts()
		}
	}
	p.Groups = make([]string, min(len(groups), mostGroups))
	for group, number := range groups {
		if number < mostGroups {
			p.Groups[number] = name(group)
		}
	}
	p.Sections = append(p.Sections, repairs(summary))
	return p.write(w, options)
}

// A target makes the sections on one.
type target struct {
	mercer.TargetSummary
	mercer.Explanation
	fit    *mercer.Summary
	share  int // how many targets share the page
	groups map[string]int
	dated  bool
}

func (t *target) facts() []string {
	facts := []string{phrase.Counted(t.fit.Rows, "row"), phrase.Counted(int64(len(t.fit.Features)), "input")}
	if t.dated && len(t.Rows) > 0 {
		day := func(p mercer.Point) string { return time.Unix(int64(p.At), 0).UTC().Format("2 January 2006") }
		facts = append(facts, listedDays(day(t.Rows[0]), day(t.Rows[len(t.Rows)-1])))
	}
	if t.Step > 0 {
		facts = append(facts, "rows "+phrase.Span(1, t.Step)+" apart")
	}
	return facts
}

func listedDays(first, last string) string {
	if first == last {
		return first
	}
	return first + " to " + last
}

func (t *target) sections() []section {
	sections := []section{{Verdict: t.verdict()}, t.overTime()}
	if len(t.Forward)+len(t.Gaps) > 0 {
		sections = append(sections, t.heldOut(), t.residuals())
	}
	if len(t.Inputs) > 0 {
		sections = append(sections, t.inputs())
	}
	return sections
}

func overview(summary mercer.Summary) section {
	s := section{Heading: "The targets", Table: newGrid("Target", "Verdict", "Labels", "Error in the gaps", "Error on later rows", "Guessing the mean")}
	for _, t := range summary.Targets[:min(len(summary.Targets), mostItems)] {
		grade, _ := gradeOf(t.Error)
		s.Table.add(name(t.Name), grade, phrase.Whole(t.Labelled), known(t.Error.Gaps), known(t.Error.Later), known(t.Error.Baseline))
	}
	if len(summary.Targets) > mostTargets {
		s.Foot = fmt.Sprintf("The first %d of the %d targets are drawn below; the model's summary has the figures of all.", mostTargets, len(summary.Targets))
	}
	return s
}

func known(value *float64) string {
	if value == nil {
		return "–"
	}
	return phrase.Figure(*value)
}

func repairs(summary mercer.Summary) section {
	var reasons, items []string
	columns := map[string][]string{}
	for _, ignored := range summary.Ignored {
		if columns[ignored.Reason] == nil {
			reasons = append(reasons, ignored.Reason)
		}
		columns[ignored.Reason] = append(columns[ignored.Reason], ignored.Column)
	}
	for _, reason := range reasons {
		items = append(items, fmt.Sprintf("Left out (%s): %s.", reason, listed(columns[reason], mostNames)))
	}
	const mostReasons = mostItems / 3 // to leave room for the warnings
	return notes(slices.Concat(phrase.Few(items, mostReasons), summary.Warnings))
}

func notes(items []string) section {
	s := section{Heading: "What was ignored or repaired", List: slices.Clone(phrase.Few(items, mostItems))}
	for i, item := range s.List {
		if first, size := utf8.DecodeRuneInString(item); size > 0 && !strings.HasSuffix(item, ".") { // a reader's note is no sentence yet
			s.List[i] = string(unicode.ToUpper(first)) + item[size:] + "."
		}
	}
	if len(items) == 0 {
		s.Lead = "Nothing. Every row and column was used as it stands."
	}
	return s
}
