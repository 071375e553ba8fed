package diagnose

import (
	"context"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/modelfile"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/table"
)

type rows = linalg.Rows[float64]

// A fit is the inside of a model of one target. It is read from the model's file, which keeps
// those parts out of the public API, and whose keys no release may change.
type fit struct {
	Plan      *features.Plan       `json:"plan"`
	State     *features.State      `json:"state"`
	Ensembles []*ensemble.Ensemble `json:"ensembles"`

	team parallel.Team
}

func openFit(model *mercer.Model, team parallel.Team) (*fit, error) {
	file, err := model.MarshalBinary()
	if err != nil {
		return nil, err
	}
	f := &fit{team: team}
	return f, modelfile.Decode(file, "mercer model", f)
}

// each visits the rows that are not excluded, with the decoder on that row.
func (f *fit) each(ctx context.Context, data table.Source, exclude []string, visit func(d *features.Decoder, b *table.Batch, i int, raw []float64, flags features.Flags) error) error {
	decoder, err := features.NewReader(f.Plan, f.State.Cleared(0)).Bind(data.Schema(), exclude)
	if err != nil {
		return err
	}
	return decoder.Each(ctx, data, func(b *table.Batch, i int, raw []float64, flags features.Flags) error {
		if flags&features.Excluded != 0 {
			return nil
		}
		return visit(decoder, b, i, raw, flags)
	})
}

// read returns the inputs, and the features of an even sample of all rows.
func (f *fit) read(ctx context.Context, data table.Source, exclude []string, count int64) (*recording, rows, error) {
	var (
		inputs = newRecording(count, len(f.Plan.Inputs))
		sample rows
		row    = make([]float64, f.Plan.Width())
		stride = 1 + count/(8*sampleRows) // excluded rows may leave far fewer than count
	)
	err := f.each(ctx, data, exclude, func(d *features.Decoder, _ *table.Batch, _ int, raw []float64, _ features.Flags) error {
		if inputs.seen%stride == 0 {
			d.Features(row)
			sample.Append(row)
		}
		inputs.add(raw, features.RawInputs(raw))
		return nil
	})
	return inputs, sample.Pick(linalg.Spread(sample.Count, sampleRows)), err
}

// misses returns the standardised labels y less the predictions for the features x.
func (f *fit) misses(x rows, y []float64) ([]float64, error) {
	e := f.Ensembles[0]
	predictor, err := e.Predictor(f.Plan.Names())
	if err != nil {
		return nil, err
	}
	result, scratch := ensemble.NewResult(x.Count, false), make([]ensemble.Scratch, f.team.Size())
	err = f.team.Chunks(x.Count, 64, func(worker, lo, hi int) {
		predictor.Predict([]ensemble.Result{result.Slice(lo, hi)}, x.Slice(lo, hi), make([]features.Flags, hi-lo), 0, &scratch[worker])
	})
	for i, value := range result.Value {
		result.Value[i] = y[i] - e.Targets[0].Standard(value)
	}
	return result.Value, err
}

// residuals returns what the inputs leave of the labels. The rows are predicted as if far from
// every label, since the model's drift would otherwise absorb just the noise that is dependent.
func (f *fit) residuals() (*recording, error) {
	e := f.Ensembles[0]
	labelled := e.Labelled()
	x := e.X.Pick(labelled)
	for i := range x.Count {
		x.Row(i)[drift.TimeColumn] = features.Unplaced
	}
	misses, err := f.misses(x, linalg.Pick(e.Y.Row(0), labelled))
	residuals := newRecording(int64(len(labelled)), 1)
	for i, miss := range misses {
		residuals.add(e.X.Row(labelled[i]), []float64{miss})
	}
	return residuals, err
}
