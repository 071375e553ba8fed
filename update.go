package mercer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/table"
)

// UpdateOptions say what else [Model.Update] takes. The zero value of each is its default.
type UpdateOptions struct {
	// Late holds lab values with their times and groups, for rows that the model has seen. Each
	// goes to the last row at or before it, within a step. Data without any input counts as this, and with Late the data may be nil.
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
// view weights. [Ridge] and [Semi] keep λ, and [Auto] keeps the variance of the noise and
// looks for mistyped labels again. Rows that the model already has count once.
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
	u.Stated.Warnings = slices.Concat(u.options.Notes, readingNotes(u.data))
	sheets := []table.Source{u.options.Late}
	if u.data != nil && u.isSheet(u.data.Schema()) {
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

// isSheet reports a table of lab values: it has times, and none of the inputs.
func (u *updater) isSheet(schema *table.Schema) bool {
	return u.Plan.Timed && schema.HasTime() && len(u.Plan.Inputs) > 0 && !slices.ContainsFunc(u.Plan.Inputs, func(input features.Input) bool {
		_, err := schema.Find(input.Name)
		return err == nil
	})
}

// trim leaves out strays or, where rows have no times, those that the model already has.
func (u *updater) trim() error {
	schema, times, known, last := u.data.Schema(), new(gaps), new(overlap), new(closing)
	timed := u.Plan.Timed && schema.HasTime()
	err := u.watched("reading", u.data).Scan(u.ctx, func(b *table.Batch) error {
		if last.add(b); timed {
			times.add(b)
		} else {
			known.add(&u.content, schema, b)
		}
		return nil
	})
	u.close(schema, *last)
	if rest := u.withoutStrays(u.data, times); rest != nil {
		u.data = rest
	} else if rest := u.withoutOverlap(u.data, known); rest != nil {
		u.data = rest
	}
	return err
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
	if err := u.trim(); err != nil {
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
