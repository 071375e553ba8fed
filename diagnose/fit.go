package diagnose

import (
	"context"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/table"
)

type rows = linalg.Rows[float64]

// A fit is the inside of a model of one target.
type fit struct {
	*model.Predictor
	plan   *features.Plan
	memory *features.Memory
	team   parallel.Team
}

func openFit(m *mercer.Model, team parallel.Team) (*fit, error) {
	inside := (*model.Model)(m)
	predictors, err := inside.Predictors()
	if err != nil {
		return nil, err
	}
	return &fit{predictors[0], inside.Content().Plan, inside.Content().Memory, team}, nil
}

// each visits the rows that are not excluded, with the reader on that row.
func (f *fit) each(ctx context.Context, data table.Source, exclude []string, visit func(*features.Reader, features.Row) error) error {
	decoder, err := features.NewDecoder(f.plan, f.memory.Cleared(0), data.Schema(), exclude)
	if err != nil {
		return err
	}
	return data.Scan(ctx, decoder.Each(func(row features.Row) error {
		if row.Excluded {
			return nil
		}
		return visit(decoder.Reader, row)
	}))
}

// read returns the inputs, and the features of an even sample of all rows.
func (f *fit) read(ctx context.Context, data table.Source, exclude []string, count int64) (*recording, rows, error) {
	const spare = 8 // times as many rows are taken, since exclusions may leave far fewer than count
	inputs, x := newRecording(count, len(f.plan.Inputs)), make([]float64, f.plan.Width())
	stride := 1 + count/(spare*sampleRows)
	var sample rows
	err := f.each(ctx, data, exclude, func(r *features.Reader, row features.Row) error {
		if inputs.seen%stride == 0 {
			r.Features(x)
			sample.Append(x)
		}
		inputs.add(row.Place, row.Inputs)
		return nil
	})
	return inputs, sample.Pick(linalg.Spread(sample.Count, sampleRows)), err
}

// misses returns the standardised labels y less the predictions for the features x.
func (f *fit) misses(x rows, y []float64) ([]float64, error) {
	const chunkRows = 64
	result, scratch := model.NewResult(x.Count, false), make([]model.Scratch, f.team.Size())
	err := f.team.Chunks(x.Count, chunkRows, func(worker, lo, hi int) {
		f.Predict([]model.Result{result.Slice(lo, hi)}, model.Rows{X: x.Slice(lo, hi)}, 0, &scratch[worker])
	})
	for i, value := range result.Value {
		result.Value[i] = y[i] - f.Targets[0].Standard(value)
	}
	return result.Value, err
}

// residuals returns what the inputs leave of the labels. The rows are predicted as if far from
// every label, since the model's drift would otherwise absorb just the noise that is dependent.
func (f *fit) residuals() (*recording, error) {
	set := f.Store.Set()
	labelled := set.Labelled()
	x := set.X.Pick(labelled)
	for i := range x.Count {
		x.Row(i)[drift.TimeColumn] = features.Unplaced
	}
	misses, err := f.misses(x, linalg.Pick(set.Y.Row(0), labelled))
	residuals := newRecording(int64(len(labelled)), 1)
	for i, miss := range misses {
		residuals.add(features.PlaceOf(set.X.Row(labelled[i])), []float64{miss})
	}
	return residuals, err
}
