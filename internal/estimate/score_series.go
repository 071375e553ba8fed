package estimate

import (
	"math"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/table"
)

// tallies are the sums over some rows, and over the means of their periods.
type tallies struct{ rows, periods scoreSums }

func (t *tallies) ofPeriods() *Agreement {
	if t.periods.count == 0 {
		return nil
	}
	return new(t.periods.agreement())
}

// A targetTally has one target's sums: pooled, and for each series.
type targetTally struct {
	tallies
	series      map[int]*seriesTally
	persistence *persistence // nil without intervals or periods
	reach       float64      // of a mean's interval, in standardised spreads
}

// A seriesTally also has the running means of the period that is open.
type seriesTally struct {
	tallies
	period              period
	count, label, value float64
	errors              *errorSum
	unsure              bool // some label of the period has no interval
}

func (t *targetTally) add(series int, label float64, e Estimate) *seriesTally {
	s := t.series[series]
	if s == nil {
		s = &seriesTally{errors: t.persistence.newSum()}
		t.series[series] = s
	}
	t.rows.add(label, e)
	s.rows.add(label, e)
	return s
}

// addToPeriod takes a label into a period's means. Its estimate has a standardised spread.
func (t *targetTally) addToPeriod(s *seriesTally, in period, label float64, e Estimate, time, spread float64) {
	if in != s.period {
		t.closePeriod(s)
	}
	s.period = in
	s.count++
	s.label += label/s.count - s.label/s.count
	s.value += e.Value/s.count - s.value/s.count
	s.unsure = s.unsure || math.IsNaN(e.Low)
	if !s.unsure {
		s.errors.add(time, spread)
	}
}

func (t *targetTally) closePeriod(s *seriesTally) {
	if s.count == 0 {
		return
	}
	reach := math.NaN()
	if s.errors != nil {
		reach = t.reach * s.errors.close() / s.count
	}
	if s.unsure {
		reach = math.NaN()
	}
	mean := Estimate{Value: s.value, Low: s.value - reach, High: s.value + reach}
	t.periods.add(s.label, mean)
	s.periods.add(s.label, mean)
	s.count, s.label, s.value, s.unsure = 0, 0, 0, false
}

func (t *targetTally) score(stated summary.Target, d *features.Decoder) Score {
	score := t.rows.score(stated)
	for k, known := range d.Memory.Series {
		s := t.series[k]
		if s == nil {
			continue
		}
		t.closePeriod(s)
		if d.GroupColumn >= 0 {
			score.Series = append(score.Series, SeriesScore{known.Name, s.rows.agreement(), s.ofPeriods()})
		}
	}
	score.Periods = t.ofPeriods()
	return score
}

// A scorer takes a table's labelled rows into the tallies of their targets.
type scorer struct {
	*Run
	seen     observer
	per      *Per // nil for no periods
	calendar bool
	rows     map[int]int64 // of each series so far
	sums     []targetTally
}

func (r *Run) sumScores(data table.Source, per string) ([]targetTally, error) {
	columns, err := r.targetColumns(data.Schema())
	if err != nil {
		return nil, err
	}
	s := &scorer{Run: r, seen: observer{columns, r.Decoder.GroupColumn, map[spanOf]spanSum{}}, calendar: data.Schema().HasCalendar(), rows: map[int]int64{}}
	if per != "" {
		parsed, err := ParsePer(per, data.Schema())
		if err != nil {
			return nil, err
		}
		s.per = &parsed
		r.options.Distributions = r.options.Level != 0
	}
	targets, persistences := r.persistences()
	for t, target := range targets {
		s.sums = append(s.sums, targetTally{series: map[int]*seriesTally{}, persistence: persistences[t], reach: r.normalReach() * target.Scale})
	}
	return s.sums, r.job.Scan("scoring", data, s.take)
}

func (s *scorer) take(b *table.Batch) error {
	excluded, seriesOf := s.Decoder.Exclusion.Mark(b), s.Decoder.Grouping(b)
	scored, series, stamps := []int{}, []int{}, []stamp{}
	for i := range b.Len {
		k := seriesOf(i)
		if s.seen.wants(b, i) && (excluded == nil || !excluded[i]) {
			scored = append(scored, i)
			series = append(series, k)
			stamps = append(stamps, stampOf(b, i, s.rows[k]))
		}
		if s.per != nil {
			s.rows[k]++
		}
	}
	results, err := s.predict(b, scored)
	if err != nil {
		return err
	}
	for k, i := range scored {
		for t, result := range results {
			s.add(b, i, t, series[k], stamps[k], result.Slice(k, k+1))
		}
	}
	return nil
}

// add takes one row's result for a target.
func (s *scorer) add(b *table.Batch, i, target, series int, at stamp, result model.Result) {
	label, e := s.seen.pair(b, i, target, Of(result, 0))
	if math.IsNaN(label) {
		return
	}
	own := s.sums[target].add(series, label, e)
	if s.per == nil {
		return
	}
	var spread float64
	if result.Distributions != nil {
		spread = result.Distributions[0].Spread
	}
	s.sums[target].addToPeriod(own, s.per.of(at, s.calendar), label, e, s.stepsOf(at), spread)
}
