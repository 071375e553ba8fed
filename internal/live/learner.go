package live

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/solve"
	"github.com/mercer/mercer/internal/train"
	"github.com/mercer/mercer/table"
)

// A learner is a follower that takes each new row's labels into the model's stores.
type learner struct {
	follower
	job     *job.Job
	content model.Content  // whose plan, memory, tail and lists are the learner's own
	intakes []*intake      // for each ensemble
	last    *features.Tail // the latest rows: the content's tail, or one of its own if that has none
	taken   int64          // new rows
}

// newLearner starts from a model's content, with a memory and a tail that become its own.
func newLearner(j *job.Job, c model.Content, memory *features.Memory, tail *features.Tail) *learner {
	c.Plan = c.Plan.Clone()
	c.Memory = memory
	c.Tail = tail
	c.Ensembles = slices.Clone(c.Ensembles)
	c.Summary.Targets = slices.Clone(c.Summary.Targets)
	c.Summary.Notes = nil
	return &learner{follower: newFollower(c, features.NewReader(c.Plan, memory), tailHistory{Tail: tail}), job: j, content: c, last: tail}
}

// open starts an intake of rows for an ensemble, through a gate.
func (l *learner) open(e model.Ensemble, gate *labels.Gate, options solve.Options) error {
	in := &intake{ensemble: e, gate: gate, options: options, names: l.content.Plan.Names(), room: -1}
	in.ensemble.Targets = slices.Clone(e.Targets)
	if e.Store.Whole() && !labels.NeedsAllRows(options.Solver) {
		in.room = max(0, labels.MostHeld(l.job.Memory(), len(in.names))-int64(e.Store.Set().Len()))
	}
	l.intakes = append(l.intakes, in)
	var err error
	in.store, err = e.Store.Open(in.problem())
	return err
}

// read takes a table's rows. Those for which skip, if it is set, reports true go no further.
func (l *learner) read(data table.Source, exclude []string, skip func(features.Row) (bool, error)) error {
	c := l.content
	decoder, err := features.NewDecoder(c.Plan, c.Memory, data.Schema(), slices.Concat(c.Plan.Exclude, exclude))
	if err != nil {
		return err
	}
	decoder.BlankCodes(&c.Schema)
	l.reader = decoder.Reader
	var feeds []*labels.Feed
	for _, in := range l.intakes {
		e := &in.ensemble
		columns, err := labels.Bind(data.Schema(), e.Names(), c.Plan.Weight)
		if err != nil {
			return err
		}
		feeds = append(feeds, &labels.Feed{Columns: columns, Gate: in.gate, Policy: e.Estimator.Policy, Unit: e.WeightUnit, Relay: l.job.Team.Relay(), Into: in.add})
	}
	err = l.job.Scan("summing", data, func(b *table.Batch) error {
		next := decoder.Rows(b)
		for i := range b.Len {
			if err := l.take(features.Row{Raw: next(), Batch: b, Index: i}, feeds, skip); err != nil {
				return err
			}
		}
		return nil
	})
	for _, feed := range feeds {
		err = feed.Close(err)
	}
	return err
}

func (l *learner) take(row features.Row, feeds []*labels.Feed, skip func(features.Row) (bool, error)) error {
	if skip != nil {
		if skipped, err := skip(row); skipped || err != nil {
			return err
		}
	}
	row.Flags = l.reader.Advance(row.Raw)
	l.last.Add(row.Raw)
	l.taken++
	for _, feed := range feeds {
		verdict, err := feed.Take(l.reader, row)
		if err != nil {
			return err
		}
		if verdict == labels.Admitted {
			l.reader.Cover()
		}
	}
	return nil
}

// An intake is an ensemble that is taking rows.
type intake struct {
	ensemble model.Ensemble
	gate     *labels.Gate
	store    labels.Intake
	options  solve.Options
	names    []string
	room     int64 // for more rows, before the store must turn into sums; negative for no limit
	outgrown bool
}

func (in *intake) problem() labels.Problem { return train.ProblemOf(in.ensemble, in.options, in.names) }

func (in *intake) add(c labels.Chunk) error {
	in.widenBounds(c)
	if in.room >= 0 {
		in.room -= int64(c.X.Count)
		if in.room < 0 {
			if err := in.turnIntoSums(); err != nil {
				return err
			}
		}
	}
	return in.store.Add(c)
}

func (in *intake) widenBounds(c labels.Chunk) {
	for t := range in.ensemble.Targets {
		target := &in.ensemble.Targets[t].Target
		for i := 0; target.Piled && i < c.Y.Count; i++ {
			*target = target.Holding(c.Y.Row(i)[t])
		}
	}
}

// turnIntoSums takes its centres from the rows that the model had, so they do not depend on how the new ones are cut.
func (in *intake) turnIntoSums() (err error) {
	before := in.ensemble.Store
	held, err := in.store.Close(labels.Totals{}, 1)
	if err != nil {
		return err
	}
	if in.ensemble, err = train.WithCentres(in.ensemble, in.options, in.names); err != nil {
		return err
	}
	sums, err := labels.Summed(held.Set(), before.Totals(), in.problem()) // the gate counts all the new rows
	if err != nil {
		return err
	}
	in.outgrown = true
	in.store, err = sums.Open(in.problem())
	return err
}

// close returns the ensemble with its new store, still to be solved.
func (in *intake) close() (e model.Ensemble, err error) {
	e = in.ensemble
	e.Store, err = in.store.Close(in.gate.Totals, e.WeightUnit)
	return e, err
}
