package mercer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/table"
)

// UpdateOptions say what else [Model.Update] takes. The zero value of each is its default.
type UpdateOptions struct {
	// Late holds lab values with their times and groups, for rows that the model has seen. Each
	// goes to the last row at or before it, within a step. Data without any input counts as this.
	Late table.Source
	// Exclude adds to the fit's conditions.
	Exclude []string
	// Notes go into the summary.
	Notes []string
	Resources
}

var errUnshared = errors.New("targets that were labelled on the same rows no longer are; fit the model on one target at a time")

// Update returns a model that has also learned from rows that follow its log, and from labels for
// rows that it has seen. It tunes nothing: the result is a refit with the same scaling, centres and
// view weights. [Ridge] and [Semi] keep λ, and [Auto] keeps the variance of the noise.
func (m *Model) Update(ctx context.Context, data table.Source, options UpdateOptions) (*Model, error) {
	j, err := options.start(ctx)
	if err != nil {
		return nil, err
	}
	for split := false; ; split = true {
		u := &updater{job: j, before: m, data: data, options: options, exclude: slices.Concat(m.saved.Plan.Exclude, options.Exclude)}
		if u.content, err = m.saved.clone(); err != nil {
			return nil, err
		}
		if split {
			u.split()
		}
		switch err := u.update(); {
		case err == nil:
			return newModel(u.content), checkFinite(u.Ensembles)
		case split || !errors.Is(err, errUnshared):
			return nil, err
		}
	}
}

func (c *content) split() {
	var parts []*ensemble.Ensemble
	for _, e := range c.Ensembles {
		parts = append(parts, e.Split()...)
	}
	c.Ensembles = parts
}

type updater struct {
	*job
	content
	before  *Model
	data    table.Source // nil if there are only late labels
	options UpdateOptions
	exclude []string
	ends    []float64 // of each series, before the update
	late    lateLabels
	old     int64 // rows that were not new
}

func (u *updater) update() error {
	u.Stated.Warnings = append([]string{}, u.options.Notes...)
	if file, ok := u.data.(*table.File); ok {
		u.Stated.Warnings = append(u.Stated.Warnings, file.Profile().Notes...)
	}
	sheets := []table.Source{u.options.Late}
	if schema := u.data.Schema(); u.Plan.Timed && schema.HasTime() && len(u.Plan.Inputs) > 0 && !slices.ContainsFunc(u.Plan.Inputs, func(input features.Input) bool {
		_, err := schema.Find(input.Name)
		return err == nil
	}) {
		sheets, u.data = append(sheets, u.data), nil
	}
	counters, err := u.advance()
	if err != nil {
		return err
	}
	for _, sheet := range sheets {
		if err := u.readSheet(sheet); err != nil {
			return err
		}
	}
	u.placeLate()
	for i, e := range u.Ensembles {
		if err := u.extend(e, counters[i]); err != nil {
			return err
		}
	}
	u.Tail.Trim()
	u.warn("The errors and intervals are those of the fit; mercer score tests them on new labels.")
	return nil
}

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

// advance takes the memory, the tail and the labelled ranges through the new rows. It counts those
// for each ensemble, and sets aside the labels of rows that are not new.
func (u *updater) advance() ([]*features.Sample, error) {
	counters := make([]*features.Sample, len(u.Ensembles))
	if u.data == nil {
		return counters, nil
	}
	if !u.data.Schema().HasTime() && u.Plan.NeedsCalendar() {
		return nil, fmt.Errorf("the model needs each row's time, in %q; add it", u.Schema.TimeName())
	}
	if err := u.noteOpening(u.ctx, u.data); err != nil {
		return nil, err
	}
	for _, series := range u.State.Series {
		if u.Plan.Timed && u.data.Schema().HasTime() {
			u.ends = append(u.ends, series.End())
		}
	}
	decoder, err := u.decoder(u.State)
	if err != nil {
		return nil, err
	}
	decoder.Seen = u.collectSeen(decoder)
	for i, e := range u.Ensembles {
		counters[i] = features.Counter(columnsOf(e, u.data.Schema()))
	}
	taken, err := u.tally(u.job, u.data, decoder, counters)
	if err == nil && u.ends != nil {
		err = u.refuseLeap(taken)
	}
	for i, end := range u.ends {
		u.State.Series[i].Next = max(u.State.Series[i].Next, end+1)
	}
	if u.Stated.Rows += taken; u.old > 0 {
		u.warn("Only the labels count of the %s up to the model's last, at %s.", phrase.Counted(u.old, "row"), u.moment(slices.Max(u.ends)))
	}
	return counters, err
}

func (u *updater) moment(steps float64) string {
	if !u.Plan.Calendar {
		return "step " + phrase.Figure(steps)
	}
	return time.Unix(0, u.Plan.Origin+int64(steps*u.Plan.Step+u.State.Series[0].Zone)).UTC().Round(time.Second).Format(time.DateTime)
}

func (u *updater) decoder(state *features.State) (*features.Decoder, error) {
	decoder, err := features.NewReader(u.Plan, state).Bind(u.data.Schema(), u.exclude)
	if err == nil {
		decoder.IsOld = u.isOld
	}
	return decoder, err
}

// isOld reports whether a row is no later than its series' end. Where times repeat, one at the very
// end is new unless the tail has it.
func (u *updater) isOld(raw []float64) bool {
	series, now := int(raw[drift.GroupColumn]), raw[drift.TimeColumn]
	if series >= len(u.ends) || now > u.ends[series] {
		return false
	}
	tail := u.before.saved.Tail
	return now < u.ends[series] || tail == nil || !tail.Repeats() || tail.Has(raw)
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
	return taken, err
}

// extend adds the new rows and the late labels to an ensemble, and solves it again.
func (u *updater) extend(e *ensemble.Ensemble, expected *features.Sample) error {
	training := ensemble.Training{Options: u.solving("solving", u.Solver, u.Seed), Names: u.Plan.Names()}
	counter, intake := features.Counter(nil), e.Intake(true)
	if u.data != nil {
		more := expected.Labels
		if e.Method == ensemble.Semi {
			more += expected.Unlabelled
		}
		if !e.Sampled && u.Solver != Exact && u.Solver != Iterative && int64(e.X.Count)+more > u.mostHeld(u.Plan.Width()) {
			if err := e.ToSums(training); err != nil {
				return err
			}
			u.warn("Size has turned the model of %s into a Nyström approximation.", e.Targets[0].Name)
		}
		decoder, err := u.decoder(u.before.saved.State.Clone())
		if err != nil {
			return err
		}
		counter = features.Counter(expected.Columns)
		if err := absorb(e, intake, training, u.chunks(u.data, decoder, e, counter), counter); err != nil {
			return err
		}
	}
	added, err := u.relabel(e, intake)
	if err != nil {
		return err
	}
	if intake.Close(); !e.Sampled {
		e.Totals = e.OwnTotals()
	}
	for _, t := range e.Targets {
		stated := &u.Stated.Targets[u.place(t.Name)]
		stated.Unlabelled = max(0, stated.Unlabelled+counter.Unlabelled-int64(added))
		u.noteUnused(t.Name, counter, counter.Wild)
		u.warn("The update added %s of %s.", phrase.Counted(counter.Labels+int64(added), "label"), t.Name)
	}
	return u.resolve(e, training)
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
	training.Probe = true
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
