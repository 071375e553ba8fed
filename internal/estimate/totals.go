package estimate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// Totals are a log's means and sums.
type Totals struct {
	// Periods are in the order of their series, and then of time. One without rows is not listed.
	Periods []Period
	// Step is the log's usual time between rows, or 0 if rows are only counted.
	Step time.Duration

	schema    *table.Schema
	group     string
	targets   []string
	intervals bool
}

// A Period is some rows of one series.
type Period struct {
	Group string
	// It runs from Start up to End, which are zero without times. An elapsed time counts from the Unix epoch.
	Start, End time.Time
	// First and Last number its first and last rows within the series, from 1.
	First, Last int64
	// Rows are those that count, and Labelled those of them on which some target was measured.
	Rows, Labelled int64
	// Steps is the time that those rows stand for, and Absent the rest of the period's, both in steps.
	Steps, Absent float64
	Targets       []Total
}

// A Total is one target's over a period. Sum is Mean times the period's Steps. Without intervals the ends are NaN.
type Total struct {
	Labelled                int64
	Mean, MeanLow, MeanHigh float64
	Sum, SumLow, SumHigh    float64
}

// A Totalling says what is to be added up.
type Totalling struct {
	per   Per
	times int // the column to multiply by, or −1
}

// NewTotalling checks a period, and a column to multiply by, which may be "", against a table.
func NewTotalling(per, times string, targets []string, schema *table.Schema) (t Totalling, err error) {
	t.times = -1
	if t.per, err = ParsePer(per, schema); err != nil || times == "" {
		return t, err
	}
	if t.times, err = schema.Find(times); err != nil {
		return t, note.Fail(note.BadOption, "{@Times}: {cause}", err)
	}
	if column := schema.Columns[t.times]; column.Type != table.Number || slices.Contains(targets, column.Name) {
		return t, note.Fail(note.BadOption, "{@Times} needs a column of numbers that is no target, and {column:quoted} is not one", column.Name)
	}
	return t, nil
}

// A totaller takes a log's rows into the periods of their series.
type totaller struct {
	*Run
	Totalling
	columns       *labels.Columns
	hasTime       bool
	calendar      bool
	paced, steady bool // rows stand for a time, and come at an even pace
	targets       []*model.Target
	persistence   []*persistence // of each target; nil for one without intervals
	ledgers       []ledger
	reach         float64 // of an interval, in spreads
	series        []*seriesTotals
	listed        int // periods so far, of all series
	// These count rows, for the notes.
	excluded, factorless, outside, tied, doubted int64
}

// Totals adds up the training log, with its labels as they are and estimates on the other rows.
func (r *Run) Totals(data table.Source, what Totalling) (_ *Totals, _ note.List, err error) {
	schema := data.Schema()
	t := &totaller{Run: r, Totalling: what, hasTime: schema.HasTime(), calendar: schema.HasCalendar(), paced: r.timed && !r.Model.Plan.Independent, steady: true}
	if t.columns, err = r.targetColumns(schema); err != nil {
		return nil, nil, err
	}
	if t.paced {
		if t.steady, err = r.isSteady(data); err != nil {
			return nil, nil, err
		}
	}
	r.options.Distributions = r.options.Level != 0
	t.targets, t.persistence = r.persistences()
	t.reach, t.ledgers = r.normalReach(), r.ledgers()
	if err := r.job.Scan("adding up", data, t.take); err != nil {
		return nil, nil, err
	}
	totals := &Totals{schema: schema, group: r.Model.Plan.Group, targets: r.Model.Targets(), intervals: r.options.Level != 0}
	if t.paced {
		totals.Step = time.Duration(r.Model.Plan.Step)
	}
	for _, s := range t.series {
		s.finish()
		totals.Periods = append(totals.Periods, s.periods...)
	}
	return totals, t.notes(totals), cmp.Or(t.checkSize(), totals.checkFinite())
}

// mostPeriods bounds the memory, since all periods are held until they can be put in order.
const mostPeriods = 1_000_000

func (t *totaller) checkSize() error {
	if t.listed > mostPeriods {
		return note.Fail(note.TooLarge, "there would be more than {most:period}; give a longer {@Per}", mostPeriods)
	}
	return nil
}

// persistences returns the targets in the order of results, and how the errors of each persist.
func (r *Run) persistences() ([]*model.Target, []*persistence) {
	count := len(r.Model.Summary.Targets)
	targets, all := make([]*model.Target, count), make([]*persistence, count)
	for k, p := range r.predictors {
		for t, place := range r.places[k] {
			targets[place] = &p.Targets[t]
			if r.options.Distributions && p.Targets[t].Calibration != nil {
				all[place] = persistenceOf(p.Ensemble, &p.Targets[t])
			}
		}
	}
	return targets, all
}

// normalReach is that of the interval of a sum, in spreads. Many errors add up to a normal one.
func (r *Run) normalReach() float64 { return distuv.UnitNormal.Quantile((1 + r.options.Level) / 2) }

func (t *totaller) take(b *table.Batch) error {
	results, err := t.predict(b, nil)
	if err != nil {
		return err
	}
	marks, seriesOf := t.Decoder.Exclusion.Mark(b), t.Decoder.Grouping(b)
	terms := make([]term, b.Len*len(results))
	for i := range b.Len {
		series := seriesOf(i)
		s := t.seriesAt(series)
		row := pending{stamp: stampOf(b, i, s.rows), factor: 1, terms: terms[i*len(results):][:len(results)]}
		row.time = t.stepsOf(row.stamp)
		if t.times >= 0 {
			row.factor = b.Columns[t.times].Numbers[i]
		}
		switch {
		case marks != nil && marks[i] || Of(results[0], i).Status == model.Excluded:
			row.factor = math.NaN()
			t.excluded++
		case math.IsNaN(row.factor):
			t.factorless++
		}
		isOutside := false
		for k, result := range results {
			row.terms[k] = t.termOf(b, i, k, result)
			e, place := &row.terms[k], features.Place{Time: row.time, Series: series}
			if e.exact && !math.IsNaN(row.factor) && t.ledgers[k].isSlip(place, e.label) {
				e.instead = result.Value[i] - e.label
				t.doubted++
			}
			isOutside = isOutside || !e.exact && Of(result, i).Status == model.Outside
		}
		if isOutside && !math.IsNaN(row.factor) {
			t.outside++
		}
		s.push(row)
	}
	return t.checkSize()
}

func (t *totaller) seriesAt(series int) *seriesTotals {
	for k := len(t.series); k <= series; k++ {
		t.series = append(t.series, newSeriesTotals(t, t.Decoder.Memory.Series[k].Name))
	}
	return t.series[series]
}

// termOf returns what a row adds to a target's totals. A bound only holds the estimate on its side.
func (t *totaller) termOf(b *table.Batch, i, target int, result model.Result) term {
	label, side := t.columns.Limit(b, i, target)
	e := term{value: result.Value[i], label: label, qualifier: t.columns.Qualifier(b, i, target)}
	if result.Distributions != nil {
		e.spread = result.Distributions[i].Spread
	}
	if !math.IsNaN(label) && e.qualifier&table.InSpan == 0 {
		e.value = side.Nearest(label, e.value)
		e.labelled = true
		e.exact = side == labels.At
	}
	return e
}

func (t *totaller) notes(totals *Totals) (notes note.List) {
	span := func(steps float64) string { return phrase.Span(steps, totals.Step.Seconds()) }
	if t.paced {
		notes.Add(note.SumsOfSteps, "A sum counts each row by the time that it stands for, in steps of {step}. For a rate per second, multiply it by {seconds}.", span(1), totals.Step.Seconds())
	}
	var absent float64
	for _, s := range t.series {
		absent += s.absent
	}
	switch {
	case absent > 0 && t.times >= 0: // an inserted row would have nothing to multiply by
		notes.Add(note.AbsentStretches, "The log has no rows for {span}, which no total includes. To include that time, add its rows with a value for {column}.", span(absent), totals.schema.Columns[t.times].Name)
	case absent > 0:
		notes.Add(note.AbsentStretches, "The log has no rows for {span}, which no total includes; {@Regular} estimates that time too.", span(absent))
	}
	if t.outside > 0 {
		notes.Add(note.OutsideInputs, "The totals include estimates for {count:row} unlike any labelled one, and can be further off than their intervals say. A fill gives such rows the status \"outside\".", t.outside)
	}
	if t.excluded > 0 {
		notes.Add(note.AbsentStretches, "The totals leave out {count:row} that were excluded.", t.excluded)
	}
	if t.factorless > 0 {
		notes.Add(note.AbsentStretches, "The totals leave out {count:row} on which {column} is blank.", t.factorless, totals.schema.Columns[t.times].Name)
	}
	if t.doubted > 0 {
		notes.Add(note.DoubtedLabels, "The totals include {count:label} that the fit took for a slip. Their intervals reach as far as the estimates would give instead; blank any that is wrong.", t.doubted)
	}
	if t.tied > 0 {
		notes.Add(note.SumsOfSteps, "Another row has the same time as {count:row}, and each counts in full. If they are separate series, pass {@Group}.", t.tied)
	}
	return notes
}

func (t *Totals) checkFinite() error {
	for _, p := range t.Periods {
		for k, total := range p.Targets {
			if p.Steps > 0 && !(math.Abs(total.Sum) <= math.MaxFloat64) || math.IsInf(total.SumLow, 0) || math.IsInf(total.SumHigh, 0) {
				return note.Fail(note.Unsolvable, "a sum of {target} overflows; rescale the column", t.targets[k])
			}
		}
	}
	return nil
}
