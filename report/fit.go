package report

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/table"
)

// What the targets of one page share among them.
const (
	mostTargets = 6 // that are drawn
	mostRows    = 13000
	mostLabels  = 5000
	mostHeldOut = 4000
	mostChecks  = 2000 // of a backtest
	// mostExplained bounds the rows of all targets, drawn or not, since all are explained and held at once.
	mostExplained = 16 * mostRows
)

// Fit writes the report on a model. The data is the log that it was fitted on, which is read
// again with the run's resources and exclusions.
func Fit(ctx context.Context, w io.Writer, model *mercer.Model, data table.Source, run mercer.RunOptions, options Options) error {
	summary := model.Summary().Spelled(options.spelling())
	drawn := min(len(summary.Targets), mostTargets)
	explanations, err := model.Explain(ctx, data, min(mostRows/drawn, mostExplained/len(summary.Targets)), run)
	if err != nil {
		return err
	}
	gains, err := model.Gains(ctx, mercer.GainOptions{First: drawn, Resources: run.Resources})
	if err != nil {
		return err
	}
	tested, err := runBacktest(ctx, model, data, run, options.spelling())
	if err != nil {
		return err
	}
	p := &page{Kind: "Fit report", Title: listed(model.Targets(), mostInTitle)}
	if len(summary.Targets) > 1 {
		p.Sections = append(p.Sections, overview(summary))
	}
	log := explanations[0]
	shared := target{fit: &summary, share: drawn, clock: newClock(data.Schema(), log.Step > 0, log.Zones)}
	if summary.Group != "" {
		shared.roster = newRoster(log.Groups...)
	}
	for i := range drawn {
		t := shared
		t.TargetSummary, t.Explanation = summary.Targets[i], explanations[i]
		t.Name = name(t.Name)
		sections := slices.Concat(t.errorSections(), t.backtestSections(tested, i), t.inputSections(gains, gains.Targets[i]))
		if len(summary.Targets) > 1 {
			sections[0].Title = t.Name
		}
		p.Sections = append(p.Sections, sections...)
		if i == 0 {
			p.Facts = t.facts()
		}
	}
	summary.Warnings = slices.Concat(summary.Warnings, clippedNotes(summary.Features, log.Clipped), gains.Notes.Spell(options.spelling()))
	p.Sections = append(p.Sections, repairs(summary))
	p.addPicker(shared.roster)
	return p.write(w, options)
}

// A target makes the sections on one of a fit's targets.
type target struct {
	mercer.TargetSummary
	mercer.Explanation
	clock
	fit    *mercer.Summary
	share  int // how many targets share the page
	roster *roster
}

func (t *target) facts() []string {
	facts := []string{phrase.Counted(t.fit.Rows, "row"), phrase.Counted(int64(len(t.fit.Features)), "input")}
	if t.dated && len(t.Rows) > 0 {
		day := func(p mercer.Point) string { return t.moment(p).Format("2 January 2006") }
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

func (t *target) errorSections() []section {
	sections := []section{{Verdict: t.verdict()}, t.overTime()}
	if len(t.Aside) > 0 {
		sections = append(sections, t.asideTable())
	}
	if len(t.Forward)+len(t.Gaps) > 0 {
		if t.roster != nil {
			sections = append(sections, t.seriesTable())
		}
		sections = append(sections, t.heldOut(), t.residuals())
	}
	return sections
}

func (t *target) inputSections(gains *mercer.Gains, own mercer.TargetGains) (sections []section) {
	if len(t.Inputs) > 0 {
		sections = append(sections, t.inputs())
	}
	if len(own.Inputs) > 0 {
		sections = append(sections, t.gainSections(gains, own)...)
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

func clippedNotes(inputs []string, clipped map[string]int64) []string {
	var items []string
	for _, input := range inputs {
		if count := clipped[input]; count > 0 {
			items = append(items, fmt.Sprintf("%s (%s)", name(input), phrase.Counted(count, "row")))
		}
	}
	if items == nil {
		return nil
	}
	return []string{"Readings far beyond an input's usual range were not used as they stand: " + phrase.List(items, mostNames) + "."}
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
		s.Lead = "No column was left out, and there is no note on the rows."
	}
	return s
}
