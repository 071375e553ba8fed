package live

import (
	"errors"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/internal/train"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// An Update is rows that follow a model's log, and lab values for rows that it has seen. Either may be nil.
type Update struct {
	Data, Late table.Source
	Exclude    []string
	Notes      note.List // on the data

	// These are set only by a stream.
	samples []model.Sample // with their features
	most    int            // labels that a store keeps, or 0 for all
	until   *float64       // the time from which labels are forgotten, if any are
}

// Apply returns the model that has also learned from the update. Targets that no longer share their rows are parted.
func (u Update) Apply(j *job.Job, c model.Content) (model.Content, error) {
	if c.Track != nil {
		var err error
		if c, err = settle(j, c); err != nil {
			return c, err
		}
	}
	updated, err := u.apply(j, c)
	if !errors.Is(err, labels.ErrUnshared) {
		return updated, err
	}
	var apart []model.Ensemble
	for _, e := range c.Ensembles {
		for t := range e.Targets {
			apart = append(apart, e.Keeping(labels.Selection{Targets: []int{t}}))
		}
	}
	c.Ensembles = apart
	return u.apply(j, c)
}

// An updater is a learner that also takes labels for rows that the model has seen.
type updater struct {
	*learner
	before model.Content
	notes  note.List
	late   []*lateLabel
	opened map[int]float64 // for each series, when a composite began that is late
}

func (u Update) apply(j *job.Job, c model.Content) (model.Content, error) {
	c = withRoomToVary(c)
	up := &updater{learner: newLearner(j, c, c.Memory.Clone(), c.Tail.Clone()), before: c, notes: u.Notes, opened: map[int]float64{}}
	if c.Tail == nil {
		up.last = &features.Tail{Cut: true}
	}
	if err := j.Expect(train.RefitWork(c)); err != nil {
		return c, err
	}
	options := j.Solving("solving", c.Solver, c.Seed)
	for _, e := range c.Ensembles {
		if err := up.reopen(e, options); err != nil {
			return c, err
		}
	}
	data, sheets := u.Data, []table.Source{u.Late}
	if data != nil && isSheet(c.Plan, data.Schema()) {
		sheets = append(sheets, data)
		data = nil
	}
	if data != nil {
		if err := up.readLog(data, u.Exclude); err != nil {
			return c, err
		}
	}
	for _, sheet := range sheets {
		if err := up.readSheet(sheet); err != nil {
			return c, err
		}
	}
	up.placeLate()
	for i, in := range up.intakes {
		if err := up.takeSamples(in, u.samples); err != nil {
			return c, err
		}
		if err := up.closeIntake(i, data == nil); err != nil {
			return c, err
		}
		u.forget(&up.content.Ensembles[i], c)
	}
	up.content.Summary.Rows += up.taken
	up.content.Summary.Notes = up.notes.With(j.DeviceNotes()...)
	updated, err := train.Renewal{Before: c, After: up.content, Recent: up.last}.Solve(j)
	if err != nil {
		return c, err
	}
	updated.Tail.Trim()
	if u.samples != nil { // a stream has its own record, and keeps what was announced
		return updated, nil
	}
	return Announce(updated), nil
}

// withRoomToVary gives the scale 1 to a target that has only ever been 0. Its own scale is so tiny that any other value would overflow.
func withRoomToVary(c model.Content) model.Content {
	c.Ensembles = slices.Clone(c.Ensembles)
	for i, e := range c.Ensembles {
		isZero := e.Targets[0].Centre == 0 && !slices.ContainsFunc(e.Store.Set().Y.Data, func(z float64) bool { return z != 0 })
		if isZero && train.Renews(e) {
			c.Ensembles[i].Targets = slices.Clone(e.Targets)
			c.Ensembles[i].Targets[0].Scale = 1
		}
	}
	return c
}

// reopen starts an ensemble's intake. One that is to be renewed takes labels however far off, with
// those that it has set aside: all are screened together at the end.
func (u *updater) reopen(e model.Ensemble, options solve.Options) error {
	names := u.content.Plan.Names()
	if !train.Renews(e) {
		return u.open(e, e.Gate(names), options)
	}
	unscreened := e
	unscreened.Estimator.Screens = false
	u.gates[u.content.Index(e.Targets[0].Name)] = unscreened.Gate(names)
	if err := u.open(e, unscreened.Gate(names), options); err != nil || e.Learning.Aside == nil {
		return err
	}
	aside := e.Learning.Aside.Set()
	return u.intakes[len(u.intakes)-1].store.Add(labels.Chunk{X: aside.X, Y: aside.Y.Transposed(), Weights: aside.Weights})
}

// isSheet reports a table of lab values: it has times, and none of the inputs.
func isSheet(plan *features.Plan, schema *table.Schema) bool {
	hasInput := slices.ContainsFunc(plan.Inputs, func(input features.Input) bool {
		_, err := schema.Find(input.Name)
		return err == nil
	})
	return plan.Timed && schema.HasTime() && len(plan.Inputs) > 0 && !hasInput
}

// readLog takes the new rows, and sets aside the labels of those that are not new.
func (u *updater) readLog(data table.Source, exclude []string) error {
	c, schema := u.before, data.Schema()
	if !schema.HasTime() && c.Plan.NeedsCalendar() {
		return note.Fail(note.Mismatch, "the model needs each row's time, in {column:quoted}; add it", c.Schema.TimeName())
	}
	seen := labels.NewSeen(c.Plan.Timed && schema.HasTime(), c.Memory, c.Tail, c.Closing())
	data, err := u.trim(data, seen)
	if err != nil {
		return err
	}
	if c.Ensembles[0].Estimator.Screens {
		if err := u.widenLimits(data, exclude, seen); err != nil {
			return err
		}
	}
	columns, err := labels.Bind(schema, c.Targets(), c.Plan.Weight)
	if err != nil {
		return err
	}
	if columns.Lacking != nil {
		u.notes.Add(note.NoLabels, "The rows have no labels: {cause}.", columns.Lacking)
	}
	var old int64
	replay := features.NewReader(c.Plan, c.Memory.Cleared(0))
	err = u.read(data, exclude, func(row features.Row) (bool, error) {
		isOld := seen.Has(row.Raw)
		if err := u.followSpans(row, columns, isOld); err != nil || !isOld {
			return false, err
		}
		old++
		return true, u.takeSeen(row, columns, replay)
	})
	if err != nil {
		return err
	}
	for i, end := range seen.Ends() { // which an old row may have set back
		series := u.content.Memory.Series[i]
		series.Next = max(series.Next, end+1)
	}
	counts := u.reader.Counts
	counts.Outside = nil // the model learns those ranges
	u.notes = u.notes.With(counts.Notes(c.Plan)...)
	if old > 0 {
		u.notes.Add(note.SeenRows, "Only the labels count of the {count:row} up to the model's last, at {time}.", old, c.Plan.Moment(slices.Max(seen.Ends()), u.content.Memory))
	}
	return nil
}

// trim leaves out strays or, where rows have no times, those that the model already has.
func (u *updater) trim(data table.Source, seen *labels.Seen) (table.Source, error) {
	var spacing survey.Spacing
	var last survey.LastRows
	err := u.job.Scan("reading", data, func(b *table.Batch) error {
		last.Add(b)
		spacing.Add(b)
		seen.Watch(data.Schema(), b)
		return nil
	})
	if err != nil {
		return nil, err
	}
	u.content.Hashes = u.before.Closing().After(data.Schema(), last)
	if leading := seen.Leading(); leading > 0 {
		u.notes.Add(note.SeenRows, "The model had the first {count:row} already. Without times it takes no late labels among them.", leading)
		return survey.RowRange{Source: data, From: leading, To: math.MaxInt64}, nil
	}
	if seen.Ends() == nil {
		return data, nil
	}
	plan := u.before.Plan
	start := float64(plan.Origin)
	data, strays, err := spacing.WithoutStrays(data, &survey.Earlier{Start: start, End: start + slices.Max(seen.Ends())*plan.Step, Step: plan.Step})
	u.notes = u.notes.With(strays...)
	return data, err
}

// closeIntake gives an ensemble its new rows and its late labels, and says what became of them.
func (u *updater) closeIntake(i int, onlyLate bool) error {
	in := u.intakes[i]
	if in.outgrown {
		u.notes.Add(note.Approximation, "Size has turned the model of {target} into a Nyström approximation.", in.ensemble.Targets[0].Name)
	}
	e, added, err := u.relabel(in, onlyLate)
	if err != nil {
		return err
	}
	e.Learning.Aside = nil // they are in the store
	u.content.Ensembles[i] = e
	for _, name := range e.Names() {
		t := u.content.Index(name)
		stated := &u.content.Summary.Targets[t]
		stated.Unlabelled = max(0, stated.Unlabelled+in.gate.Unlabelled-added)
		u.notes = u.notes.With(in.gate.Unused.Plus(labels.Unused{Wild: u.gates[t].Wild}).Notes(name)...)
		u.notes.Add(note.AddedLabels, "The update added {count:label} of {target}.", in.gate.Labels+added, name)
	}
	return nil
}
