// Package estimate applies a model to the rows of a table: to predict, fill, score or draw them.
package estimate

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/validate"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

type rows = linalg.Rows[float64]

// Options are the root package's RunOptions, which describes them.
type Options struct {
	Continues  bool
	State      *model.State
	Level      float64
	ValuesOnly bool
	Exclude    []string
	Spec       []Limits
	// Distributions asks for those of [model.Result], which a Spec does too.
	Distributions bool
}

// Level checks that of intervals. For 0 it returns the default.
func Level(level, otherwise float64) (float64, error) {
	if level == 0 {
		return otherwise, nil
	}
	if !(level > 0 && level <= validate.MaxLevel) {
		return 0, note.Fail(note.BadOption, "{@Level} must be above 0 and at most {most}, such as 0.9", validate.MaxLevel)
	}
	return level, nil
}

// A Run applies a model to the batches of one source.
type Run struct {
	Model   model.Content
	Decoder *features.Decoder
	Limits  []*model.Limits // of each target; nil for one without

	job        *job.Job
	options    Options
	predictors []*model.Predictor
	places     [][]int // of each predictor's targets in results
	timed      bool    // the rows have times
	pieces     [2]piece
	workers    []worker
	offload    offload
	warming    int64 // the first target's rows that were warming up
}

// A piece is the features of some rows.
type piece struct {
	model.Rows
	shares rows // the memory of Unknown
}

func (p *piece) reset(count, width int) {
	p.X.Resize(count, width)
	p.shares.Resize(count, width)
	p.Flags = p.Flags[:0]
	p.Unknown = p.Unknown[:0]
}

// add appends the row that a decoder is on.
func (p *piece) add(d *features.Decoder, flags features.Flags) {
	i := len(p.Flags)
	d.Features(p.X.Row(i))
	unknown := d.Unknown()
	if unknown != nil {
		unknown = append(p.shares.Row(i)[:0], unknown...)
	}
	p.Flags = append(p.Flags, flags)
	p.Unknown = append(p.Unknown, unknown)
}

type worker struct {
	scratch model.Scratch
	parts   []model.Result
}

// Start returns a run on rows with the schema.
func Start(j *job.Job, m *model.Model, schema *table.Schema, o Options) (r *Run, err error) {
	c := m.Content()
	if c.Level == 0 && o.Level != 0 {
		return nil, note.Fail(note.BadOption, "the model was fitted with {@NoValidate} and has no intervals, so {@Level} cannot apply")
	}
	if o.Level, err = Level(o.Level, c.Level); err != nil {
		return nil, err
	}
	if o.ValuesOnly {
		o.Level = 0
	}
	r = &Run{Model: c, job: j, options: o, timed: schema.HasTime() && c.Plan.Timed, workers: make([]worker, j.Team.Size())}
	if r.Limits, err = BindSpec(o.Spec, c.Targets(), o.Level != 0); err != nil {
		return nil, err
	}
	if r.predictors, err = m.Predictors(); err != nil {
		return nil, err
	}
	for _, p := range r.predictors {
		var places []int
		for _, t := range p.Targets {
			places = append(places, c.Index(t.Name))
		}
		r.places = append(r.places, places)
	}
	r.offload = newOffload(j, r.predictors)
	memory, err := c.Resume(o.State, schema.HasTime(), o.Continues)
	if err != nil {
		return nil, err
	}
	r.Decoder, err = features.NewDecoder(c.Plan, memory, schema, slices.Concat(c.Plan.Exclude, o.Exclude))
	if err != nil {
		return nil, err
	}
	r.Decoder.BlankCodes(&c.Schema)
	return r, nil
}

// NewResults returns room for each target's predictions of n rows.
func (r *Run) NewResults(n int) []model.Result {
	results := make([]model.Result, len(r.Model.Summary.Targets))
	for t := range results {
		results[t] = model.NewResult(n, r.options.Level != 0)
		if r.options.Distributions || r.Limits[t] != nil {
			results[t].Distributions = make([]model.Distribution, n)
		}
	}
	return results
}

// A piece has about pieceCells features, so that it stays in cache, and is shared out in chunks of rows.
const pieceCells, leastPiece, mostPiece, chunkRows = 1 << 17, 512, 4096, 64

// predict returns new results for each target. If only is set, they are for those rows of the batch.
func (r *Run) predict(b *table.Batch, only []int) ([]model.Result, error) {
	if only == nil {
		only = linalg.Count(b.Len)
	}
	results, width := r.NewResults(len(only)), r.Model.Plan.Width()
	size := min(mostPiece, max(leastPiece, pieceCells/width))
	// Features come in order, so one piece is made while the last is evaluated.
	next, relay := r.Decoder.Rows(b), r.job.Team.Relay()
	taken := 0
	for lo := 0; lo < len(only); lo += size {
		p := &r.pieces[lo/size%2]
		p.reset(min(size, len(only)-lo), width)
		for ; len(p.Flags) < p.X.Count; taken++ {
			flags := r.Decoder.Advance(next())
			if taken == only[lo+len(p.Flags)] {
				p.add(r.Decoder, flags)
			}
		}
		if err := relay.Pass(func() error { return r.evaluate(results, lo, p) }); err != nil {
			return nil, err
		}
	}
	for ; taken < b.Len; taken++ {
		r.Decoder.Advance(next())
	}
	if err := relay.Wait(); err != nil {
		return nil, err
	}
	for _, status := range results[0].Status {
		if status == model.WarmUp {
			r.warming++
		}
	}
	if i := overflowed(results); i >= 0 {
		return nil, note.Fail(note.BadData, "{where}: {cause}", b.Where(only[i]), ErrOverflow)
	}
	return results, nil
}

// ErrOverflow reports a row that has no finite prediction.
var ErrOverflow = note.Fail(note.BadData, "an input is so large that the prediction overflows; check the row")

// overflowed returns a row whose prediction has, or −1.
func overflowed(results []model.Result) int {
	for _, result := range results {
		if i := slices.IndexFunc(result.Value, func(v float64) bool { return !(math.Abs(v) < math.MaxFloat64) }); i >= 0 {
			return i
		}
	}
	return -1
}

// evaluate fills in the results for a piece, from their row at on.
func (r *Run) evaluate(results []model.Result, at int, p *piece) error {
	split, values, err := r.offloaded(p.X)
	if err != nil {
		return err
	}
	team := r.job.Team
	err = team.Chunks(split, chunkRows, func(w, lo, hi int) {
		r.evaluateRows(&r.workers[w], results, at+lo, p.Slice(lo, hi))
	})
	rest := p.Slice(split, p.X.Count)
	return cmp.Or(err, team.Chunks(rest.X.Count, chunkRows, func(index, lo, hi int) {
		w := &r.workers[index]
		for k, predictor := range r.predictors {
			parts := w.partsOf(results, r.places[k], at+split+lo, hi-lo)
			predictor.Finish(parts, values[k].Columns(lo, hi), rest.Slice(lo, hi), r.options.Level, &w.scratch)
		}
	}))
}

func (r *Run) evaluateRows(w *worker, results []model.Result, at int, in model.Rows) {
	for k, predictor := range r.predictors {
		predictor.Predict(w.partsOf(results, r.places[k], at, in.X.Count), in, r.options.Level, &w.scratch)
	}
}

// partsOf returns so many rows, from at on, of the results in some places.
func (w *worker) partsOf(results []model.Result, places []int, at, count int) []model.Result {
	w.parts = w.parts[:0]
	for _, place := range places {
		w.parts = append(w.parts, results[place].Slice(at, at+count))
	}
	return w.parts
}

// finish hands the memory on, and returns the notes on the rows.
func (r *Run) finish() note.List {
	o := r.options
	if o.State != nil {
		*o.State = model.StateOf(r.Model.Plan, r.Decoder.Memory)
	}
	notes := r.Decoder.Notes(r.Model.Plan)
	if r.Decoder.Restarts > 0 && (o.State != nil || o.Continues) {
		notes.Add(note.FreshMemory, "The rows start before the memory ends, so it began afresh.")
	}
	switch {
	case r.warming == 0:
	case r.timed || o.Continues:
		notes.Add(note.WarmingUp, "The memory was warming up for {count:row}; start the file earlier, or carry the memory over with {@State}.", r.warming)
	default:
		notes.Add(note.WarmingUp, "The memory was warming up for {count:row}; {@Continues} or {@State} carries it over from earlier rows.", r.warming)
	}
	return notes.With(r.job.DeviceNotes()...)
}

// Advance takes the data into the memory, and predicts nothing.
func (r *Run) Advance(data table.Source) error {
	if err := data.Scan(r.job.Context(), r.Decoder.Each(func(features.Row) error { return nil })); err != nil {
		return err
	}
	r.finish()
	return nil
}

// A Prediction is one target's for many rows.
type Prediction struct {
	Value, Low, High []float64
	Status           []model.Status
	OffSpec          []float64 // the chance of being outside the target's limits; nil without any
	Deviation        []float64 // the standard deviation of the error; nil unless it was asked for
}

// Predict returns each target's results for all of the data, in the order in which its rows were given.
func (r *Run) Predict(data table.Source) ([]Prediction, note.List, error) {
	all := make([]Prediction, len(r.Model.Summary.Targets))
	var given []int64
	err := data.Scan(r.job.Context(), func(b *table.Batch) error {
		results, err := r.predict(b, nil)
		for t, result := range results {
			all[t].Value = extended(all[t].Value, result.Value)
			all[t].Low = extended(all[t].Low, result.Low)
			all[t].High = extended(all[t].High, result.High)
			all[t].Status = extended(all[t].Status, result.Status)
			all[t].OffSpec = extended(all[t].OffSpec, r.chances(t, result))
			all[t].Deviation = extended(all[t].Deviation, r.deviations(result))
		}
		given = slices.Grow(given, b.Len)
		for i := range b.Len {
			given = append(given, b.Row(i))
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if inserted := slices.Contains(given, -1); !inserted && !slices.IsSorted(given) {
		order := linalg.Count(len(given))
		slices.SortStableFunc(order, func(a, b int) int { return int(given[a] - given[b]) })
		for t, p := range all {
			all[t] = Prediction{linalg.Pick(p.Value, order), linalg.Pick(p.Low, order), linalg.Pick(p.High, order), linalg.Pick(p.Status, order), linalg.Pick(p.OffSpec, order), linalg.Pick(p.Deviation, order)}
		}
	}
	return all, r.finish(), nil
}

// extended appends values that nobody else holds, and so need not copy the first.
func extended[T any](all, more []T) []T {
	if all == nil {
		return more
	}
	return append(all, more...)
}

// An Estimate is one target's prediction for one row. A model that was not validated gives no interval or status.
type Estimate struct {
	Value, Low, High float64
	Status           model.Status
	// Correction is what a stream's labels have added to the value and the interval.
	Correction float64
	// OffSpec is the chance that the true value is outside the target's limits, and 0 if it has none.
	OffSpec float64
}

// Of returns a result's estimate for one row.
func Of(r model.Result, i int) Estimate {
	if r.Status == nil {
		return Estimate{Value: r.Value[i], Low: math.NaN(), High: math.NaN()}
	}
	return Estimate{Value: r.Value[i], Low: r.Low[i], High: r.High[i], Status: r.Status[i]}
}
