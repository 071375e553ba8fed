package mercer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/table"
)

// A Status says how far a prediction can be trusted. All but OK have wider intervals.
type Status string

// The statuses.
const (
	OK       Status = "ok"
	WarmUp   Status = "warm-up"  // too little history
	Outside  Status = "outside"  // beyond what the labels cover
	Stale    Status = "stale"    // an input has been blank for longer than its correlation time, or is stuck
	Excluded Status = "excluded" // by a condition of [Options.Exclude]
)

var statuses = [...]Status{ensemble.OK: OK, ensemble.WarmUp: WarmUp, ensemble.Outside: Outside, ensemble.Stale: Stale, ensemble.Excluded: Excluded}

// RunOptions say how a model is applied to rows. The zero value of each is its default.
type RunOptions struct {
	// Continues says that rows without times follow the training log directly.
	Continues bool
	// State carries the memory from one run to the next.
	State *State
	// Level is that of the intervals. The default is the fit's.
	Level float64
	// ValuesOnly saves the time of intervals and statuses, as if the fit had [Options.NoValidate].
	ValuesOnly bool
	// Exclude adds to the fit's conditions.
	Exclude []string
	Resources
}

// Predictions hold a value for each row, in the order of the input.
type Predictions struct {
	Targets []Prediction // in the order of [Model.Targets]
	// Warnings say which inputs were blank or left the range that the model has seen.
	Warnings []string
}

// A Prediction is one target's part of [Predictions]. With [Options.NoValidate] it has only values.
type Prediction struct {
	Value, Low, High []float64
	Status           []Status
}

// A run applies a model to the batches of one source.
type run struct {
	*job
	model      *Model
	predictors []*ensemble.Predictor
	places     [][]int // of each predictor's targets in results
	decoder    *features.Decoder
	options    RunOptions
	timed      bool // the rows have times
	pieces     [2]piece
	scratch    []ensemble.Scratch
	counts     [len(statuses)]int64 // of the first target's rows
}

// newRun starts from the given memory, or if that is nil from what the options say.
func (m *Model) newRun(ctx context.Context, schema *table.Schema, o RunOptions, memory *features.State) (r *run, err error) {
	r = &run{model: m, timed: schema.HasTime() && m.saved.Plan.Timed}
	if r.job, err = o.start(ctx); err != nil {
		return nil, err
	}
	if m.saved.Level == 0 && o.Level != 0 {
		return nil, optionErrorf("the model was fitted with --no-validate and has no intervals, so --level cannot apply")
	}
	if o.Level, err = settledLevel(o.Level, m.saved.Level); err != nil {
		return nil, err
	}
	if o.ValuesOnly {
		o.Level = 0
	}
	if r.predictors, err = m.compiled(); err != nil {
		return nil, err
	}
	for _, p := range r.predictors {
		var places []int
		for _, t := range p.Targets {
			places = append(places, m.saved.place(t.Name))
		}
		r.places = append(r.places, places)
	}
	if memory == nil {
		if memory, err = m.memory(o.State, schema.HasTime(), o.Continues); err != nil {
			return nil, err
		}
	}
	r.options, r.scratch = o, make([]ensemble.Scratch, r.team.Size())
	r.decoder, err = features.NewReader(m.saved.Plan, memory).Bind(schema, slices.Concat(m.saved.Plan.Exclude, o.Exclude))
	return r, err
}

// A piece is the features of some rows.
type piece struct {
	x     rows
	flags []features.Flags
}

// predict returns new results for each target. If only is set, they are for those rows of the batch.
func (r *run) predict(b *table.Batch, only []int) ([]ensemble.Result, error) {
	if only == nil {
		only = linalg.Count(b.Len)
	}
	results := make([]ensemble.Result, len(r.model.saved.Stated.Targets))
	for t := range results {
		results[t] = ensemble.NewResult(len(only), r.options.Level != 0)
	}
	// Features come in order, so one piece is made while the last is evaluated.
	width := r.model.saved.Plan.Width()
	size, next, taken, relay := min(4096, max(512, 1<<17/width)), r.decoder.Rows(b), 0, r.team.Relay()
	for lo := 0; lo < len(only); lo += size {
		p := &r.pieces[lo/size%2]
		p.x.Resize(min(size, len(only)-lo), width)
		for p.flags = p.flags[:0]; len(p.flags) < p.x.Count; taken++ {
			if flags := r.decoder.Advance(next()); taken == only[lo+len(p.flags)] {
				r.decoder.Features(p.x.Row(len(p.flags)))
				p.flags = append(p.flags, flags)
			}
		}
		if err := relay.Pass(func() error { return r.evaluate(results, lo, p) }); err != nil {
			return nil, err
		}
	}
	for ; taken < b.Len; taken++ {
		r.decoder.Advance(next())
	}
	if err := relay.Wait(); err != nil {
		return nil, err
	}
	for _, status := range results[0].Status {
		r.counts[status]++
	}
	for _, result := range results {
		if i := slices.IndexFunc(result.Value, func(v float64) bool { return !(math.Abs(v) < math.MaxFloat64) }); i >= 0 {
			return nil, fmt.Errorf("%s: an input is so large that the prediction overflows; check the row", b.Where(only[i]))
		}
	}
	return results, nil
}

// evaluate fills in the results for a piece, from their row lo on.
func (r *run) evaluate(results []ensemble.Result, lo int, p *piece) error {
	const chunk = 64
	return r.team.Chunks(p.x.Count, chunk, func(worker, from, to int) {
		for k, predictor := range r.predictors {
			parts := make([]ensemble.Result, len(r.places[k]))
			for t, place := range r.places[k] {
				parts[t] = results[place].Slice(lo+from, lo+to)
			}
			predictor.Predict(parts, p.x.Slice(from, to), p.flags[from:to], r.options.Level, &r.scratch[worker])
		}
	})
}

// finish hands the memory on, and returns the warnings.
func (r *run) finish() (warnings []string) {
	r.options.State.keep(r.decoder.Reader)
	if note := filledNote(r.model.saved.Plan, r.decoder.Filled); note != "" {
		warnings = append(warnings, note)
	}
	if note := stuckNote(r.model.saved.Plan, r.decoder.Stuck); note != "" {
		warnings = append(warnings, note)
	}
	if list := countsByInput(r.model.saved.Plan, r.decoder.Outside); list != "" {
		warnings = append(warnings, "Inputs left the range that the model has seen: "+list+".")
	}
	if r.decoder.Restarts > 0 && (r.options.State != nil || r.options.Continues) {
		warnings = append(warnings, "The rows start before the memory ends, so it began afresh.")
	}
	if count := r.counts[ensemble.WarmUp]; count > 0 {
		remedy := "start the file earlier, or carry the memory over with --state"
		if !r.timed && !r.options.Continues {
			remedy = "--continues or --state carries it over from earlier rows"
		}
		warnings = append(warnings, fmt.Sprintf("The memory was warming up for %s; %s.", phrase.Counted(count, "row"), remedy))
	}
	return warnings
}

// Predict returns the predictions for every row of the data. It matches columns by name, and never
// reads the targets. [Model.Write] does the same without holding them all.
func (m *Model) Predict(ctx context.Context, data table.Source, options RunOptions) (*Predictions, error) {
	r, err := m.newRun(ctx, data.Schema(), options, nil)
	if err != nil {
		return nil, err
	}
	all := &Predictions{Targets: make([]Prediction, len(m.saved.Stated.Targets))}
	var places []int64
	err = data.Scan(ctx, func(b *table.Batch) error {
		results, err := r.predict(b, nil)
		for t, result := range results {
			p := &all.Targets[t]
			p.Value, p.Low, p.High = append(p.Value, result.Value...), append(p.Low, result.Low...), append(p.High, result.High...)
			for _, status := range result.Status {
				p.Status = append(p.Status, statuses[status])
			}
		}
		for i := range b.Len {
			places = append(places, b.Row(i))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if !slices.IsSorted(places) && !slices.Contains(places, -1) {
		order := linalg.Count(len(places))
		slices.SortStableFunc(order, func(a, b int) int { return int(places[a] - places[b]) })
		for t, p := range all.Targets {
			all.Targets[t] = Prediction{linalg.Pick(p.Value, order), linalg.Pick(p.Low, order), linalg.Pick(p.High, order), linalg.Pick(p.Status, order)}
		}
	}
	all.Warnings = r.finish()
	return all, nil
}
