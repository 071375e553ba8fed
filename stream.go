package mercer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/exclude"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/table"
)

// StreamOptions say how a [Stream] starts. The zero value of each is its default.
type StreamOptions struct {
	// RunOptions mean what they do for a batch, but State is only read: see [Stream.State].
	RunOptions
	// History is how many rows, of all groups together, a late label can still find. The default is 65,536.
	History int
	// Tolerance is how much later than its row a sample may be. The default is one step of the training log.
	Tolerance time.Duration
}

// A Row is one reading of the sensors.
type Row struct {
	// Time is needed if the training log had times, unless [RunOptions.Continues] is set. Time of day
	// is read in its zone, so give a log without zones in UTC.
	Time  time.Time
	Group string
	// Numbers has a value for each of [Stream.Columns], with NaN for a blank.
	Numbers []float64
	// Words does too if a column is a category, and is read in place of Numbers for that column.
	Words []string
}

// An Estimate is one target's prediction for one row. With [Options.NoValidate] it has no interval or status.
type Estimate struct {
	Value, Low, High float64
	Status           Status
	// Correction is what the stream's labels have added to the value and the interval.
	Correction float64
}

func estimateOf(r ensemble.Result, i int) Estimate {
	if r.Status == nil {
		return Estimate{Value: r.Value[i], Low: math.NaN(), High: math.NaN()}
	}
	return Estimate{Value: r.Value[i], Low: r.Low[i], High: r.High[i], Status: statuses[r.Status[i]]}
}

// A Stream predicts one row at a time, in memory that grows only with the number of groups. Until it
// is given a [Label], its numbers are exactly those of [Model.Predict]. It is not safe for concurrent use.
type Stream struct {
	run       *run
	columns   []table.Column
	places    []int       // of those columns in the batch
	inputs    []int       // of the plan's inputs in the batch
	batch     table.Batch // of one row
	exclusion *exclude.Rules
	raw       []float64
	row       piece
	results   [][]ensemble.Result // for each predictor and each of its targets
	targets   []*ensemble.Target
	estimates []Estimate
	latest    []float64 // the time of each series' last row in this stream
	lab       *labBook
}

// NewStream returns a stream that follows the training log, or goes on from the options' State.
func (m *Model) NewStream(options StreamOptions) (*Stream, error) {
	if options.History < 0 || options.Tolerance < 0 {
		return nil, optionErrorf("a stream's History and Tolerance cannot be negative")
	}
	schema := m.Like(true) // an exclusion may test a target, which then stays blank
	options.Threads = 1
	r, err := m.newRun(context.Background(), schema, options.RunOptions, nil)
	if err != nil {
		return nil, err
	}
	plan, targets := m.saved.Plan, len(m.saved.Stated.Targets)
	s := &Stream{run: r, raw: make([]float64, plan.RawWidth()), targets: make([]*ensemble.Target, targets), estimates: make([]Estimate, targets)}
	if s.exclusion, err = exclude.Parse(schema, slices.Concat(plan.Exclude, options.Exclude)); err != nil {
		return nil, err
	}
	s.bind(schema)
	s.row.x.Resize(1, plan.Width())
	s.row.flags = make([]features.Flags, 1)
	for k, p := range r.predictors {
		s.results = append(s.results, nil)
		for t, place := range r.places[k] {
			s.results[k], s.targets[place] = append(s.results[k], ensemble.NewResult(1, r.options.Level != 0)), &p.Targets[t]
		}
	}
	s.lab = newLabBook(m, cmp.Or(options.History, 1<<16), cmp.Or(float64(options.Tolerance)/plan.Step, 1))
	if options.State != nil {
		err = s.lab.resume(options.State.saved.Lab, r.decoder.State)
	}
	return s, err
}

func (s *Stream) bind(schema *table.Schema) {
	s.batch = table.Batch{Len: 1, Time: make([]int64, 1), Columns: make([]table.Values, len(schema.Columns))}
	for j, column := range schema.Columns {
		if column.Type.HoldsStrings() {
			s.batch.Columns[j].Strings = make([]string, 1)
		} else {
			s.batch.Columns[j].Numbers = []float64{math.NaN()}
		}
		unread := s.run.model.saved.place(column.Name) >= 0 || column.Name == s.run.decoder.Plan.Weight
		if column.Type != table.Time && !unread && j != s.run.decoder.GroupColumn() {
			s.columns, s.places = append(s.columns, column), append(s.places, j)
		}
	}
	for _, input := range s.run.decoder.Plan.Inputs {
		j, _ := schema.Find(input.Name) // the run has found it
		s.inputs = append(s.inputs, j)
	}
}

// Columns describes the values of a [Row], in the training log's order: the inputs, and any column
// that an exclusion tests.
func (s *Stream) Columns() []table.Column { return slices.Clone(s.columns) }

// Predict takes the next row, and returns an estimate for each of [Model.Targets] that lasts until
// the next call. It refuses a row that is earlier than its group's last. After a group's first row it
// does not allocate, unless a user's own kernel is evaluated.
func (s *Stream) Predict(row Row) ([]Estimate, error) {
	if err := s.load(row); err != nil {
		return nil, err
	}
	r := s.run
	series, err := s.stamp(row)
	if err != nil {
		return nil, err
	}
	for j, place := range s.inputs {
		if column := &s.batch.Columns[place]; column.Strings != nil {
			features.RawInputs(s.raw)[j] = r.decoder.Level(j, column.Strings[0])
		} else {
			features.RawInputs(s.raw)[j] = column.Numbers[0]
		}
	}
	restarts := r.decoder.Restarts
	if s.row.flags[0] = r.decoder.Advance(s.raw); r.decoder.Restarts > restarts {
		s.lab.forget(series)
	}
	r.decoder.Features(s.row.x.Row(0))
	for k, p := range r.predictors {
		p.Predict(s.results[k], s.row.x, s.row.flags, r.options.Level, &r.scratch[0])
		for t, result := range s.results[k] {
			if !(math.Abs(result.Value[0]) < math.MaxFloat64) {
				return nil, errors.New("an input is so large that the prediction overflows; check the row")
			}
			s.estimates[r.places[k][t]] = estimateOf(result, 0)
		}
	}
	now := s.raw[drift.TimeColumn]
	s.lab.record(now, series, s.row.flags[0]&(features.Stale|features.Excluded) == 0, s.estimates)
	for t, target := range s.targets {
		s.estimates[t].shift(target.Scale*s.lab.track(series, t).correction.At(now), target.Floor, target.Ceiling)
	}
	return s.estimates, nil
}

func (e *Estimate) shift(by, floor, ceiling float64) {
	if by != 0 {
		moved := func(v float64) float64 { return min(max(v+by, floor), ceiling) }
		*e = Estimate{moved(e.Value), moved(e.Low), moved(e.High), e.Status, moved(e.Value) - e.Value}
	}
}

// load checks a row and copies it into the batch, with the log's missing-value codes as blanks.
func (s *Stream) load(row Row) error {
	if len(row.Numbers) != len(s.columns) {
		return fmt.Errorf("the row has %s where the stream has %s", phrase.Counted(int64(len(row.Numbers)), "number"), phrase.Counted(int64(len(s.columns)), "column"))
	}
	for j, x := range row.Numbers {
		column, to := &s.columns[j], &s.batch.Columns[s.places[j]]
		switch {
		case to.Strings != nil && len(row.Words) != len(s.columns):
			return fmt.Errorf("column %q is a category, so the row needs Words, one for each column", column.Name)
		case to.Strings != nil:
			to.Strings[0] = row.Words[j]
		case math.IsInf(x, 0):
			return fmt.Errorf("column %q is infinite; use NaN for a blank", column.Name)
		case slices.Contains(column.Missing, x):
			to.Numbers[0] = math.NaN()
		default:
			to.Numbers[0] = x
		}
	}
	switch j := s.run.decoder.GroupColumn(); {
	case j < 0 && row.Group != "":
		return fmt.Errorf("the row has the group %q, but the model was fitted without groups", row.Group)
	case j >= 0 && s.batch.Columns[j].Strings != nil:
		s.batch.Columns[j].Strings[0] = row.Group
	case j >= 0 && slices.Contains(s.exclusion.Columns(), j):
		number, err := strconv.ParseFloat(row.Group, 64)
		if s.batch.Columns[j].Numbers[0] = number; err != nil {
			s.batch.Columns[j].Numbers[0] = math.NaN()
		}
	}
	return nil
}

// stamp places the loaded row in time, and returns its series.
func (s *Stream) stamp(row Row) (series int, err error) {
	reader := s.run.decoder.Reader
	timed := reader.Plan.Timed && !row.Time.IsZero()
	if reader.Plan.Timed && !timed && !s.run.options.Continues {
		return 0, errors.New("the row has no time; give it one, or set Continues if the rows follow the training log step by step")
	}
	if timed && !inNanoseconds(row.Time) {
		return 0, fmt.Errorf("the row's time, %s, is beyond the years that can be held", row.Time.Format(time.DateTime))
	}
	for series = reader.SeriesOf(row.Group); len(s.latest) <= series; {
		s.latest = append(s.latest, math.Inf(-1))
	}
	switch {
	case !timed:
		s.batch.SetTime(0, time.Unix(0, 0).UTC())
		reader.StampNext(s.raw, series, s.exclusion.Has(&s.batch, 0))
	case reader.Plan.Steps(row.Time.UnixNano()) < s.latest[series] && !reader.Plan.Independent:
		return 0, fmt.Errorf("the time runs backwards, to %s; a stream's rows must be in time order", row.Time.Format(time.DateTime))
	default:
		s.batch.SetTime(0, row.Time)
		reader.Stamp(s.raw, series, s.batch.Time[0], s.batch.Wall(0), s.exclusion.Has(&s.batch, 0))
	}
	s.latest[series] = s.raw[drift.TimeColumn]
	return series, nil
}

func inNanoseconds(t time.Time) bool { return t.Unix() > -9e9 && t.Unix() < 9e9 }

// State returns a copy of all that the stream has learned, from which another can go on.
func (s *Stream) State() *State {
	reader := s.run.decoder.Reader
	return &State{savedState{identity(reader.Plan), reader.State.Clone(), s.lab.saved()}}
}
