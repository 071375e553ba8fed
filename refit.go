package mercer

import (
	"math"

	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/table"
)

// The steps here give a model more rows without tuning it, for an update or for a part.

// columnsOf finds an ensemble's targets in a table, with −1 for one that it lacks.
func columnsOf(e *ensemble.Ensemble, schema *table.Schema) (columns []int) {
	for _, t := range e.Targets {
		j, err := schema.Find(t.Name)
		if err != nil || !schema.Columns[j].Type.HoldsNumbers() {
			j = -1
		}
		columns = append(columns, j)
	}
	return columns
}

// tally reads a table into the counters, the tail and the plan's labelled ranges. It returns the number of rows.
func (c *content) tally(j *job, data table.Source, decoder *features.Decoder, counters []*features.Sample) (taken int64, err error) {
	err = decoder.Each(j.ctx, j.watched("reading", data), func(b *table.Batch, i int, raw []float64, flags features.Flags) error {
		c.Tail.Add(raw)
		taken++
		for _, counter := range counters {
			verdict, err := counter.Judge(decoder, b, i, flags)
			if err != nil {
				return err
			}
			if verdict.Labelled && verdict.Usable {
				decoder.Cover()
			}
		}
		return nil
	})
	c.noteFilled(decoder.Filled)
	if note := stuckNote(c.Plan, decoder.Stuck); note != "" {
		c.warn("%s", note)
	}
	return taken, err
}

// absorb passes rows to the intake, and to the sums of an ensemble that keeps them.
func absorb(e *ensemble.Ensemble, intake *ensemble.Intake, training ensemble.Training, chunks func(func(ensemble.Chunk) error) error, counter *features.Sample) (err error) {
	training.Rows = func(yield func(ensemble.Chunk) error) error {
		return chunks(func(c ensemble.Chunk) error {
			intake.Add(c)
			return yield(c)
		})
	}
	if e.Sampled {
		err = e.Sum(training)
	} else {
		err = training.Rows(func(ensemble.Chunk) error { return nil })
	}
	e.Totals.Add(counter.Totals, e.WeightUnit)
	return err
}

// resolve solves an ensemble whose rows have changed, and brings its summary up to date.
func (c *content) resolve(e *ensemble.Ensemble, training ensemble.Training) error {
	for i := range e.Members {
		if m := &e.Members[i]; m.Centres.Count == 0 {
			m.Solver = ""
		}
	}
	if training.Probe = true; e.Method == ensemble.Auto {
		if err := e.Doubt(training.Team, &e.Members[e.Leader()], training.Names); err != nil {
			return err
		}
		c.noteDoubted(e)
	}
	outcomes, err := e.Train(training)
	if err != nil {
		return err
	}
	for _, t := range e.Targets {
		stated, solution := &c.Stated.Targets[c.place(t.Name)], outcomes[e.Leader()].Solution
		stated.EffectiveLabels *= float64(e.Totals.Labels) / math.Max(1, float64(stated.Labelled))
		stated.Labelled, stated.EffectiveDimension = e.Totals.Labels, solution.Dimension
		c.describeSolution(stated, e, solution)
	}
	if e.Novelty == nil {
		return nil
	}
	return e.MeasureNovelty(training.Names)
}
