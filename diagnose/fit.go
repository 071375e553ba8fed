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
// those parts out of the public API.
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

// read returns the inputs, and the features of an even sample of all rows.
func (f *fit) read(ctx context.Context, data table.Source, exclude []string, count int64) (*recording, rows, error) {
	decoder, err := features.NewReader(f.Plan, f.State.Cleared(0)).Bind(data.Schema(), exclude)
	if err != nil {
		return nil, rows{}, err
	}
	var (
		inputs = newRecording(count, len(f.Plan.Inputs))
		sample rows
		row    = make([]float64, f.Plan.Width())
		stride = 1 + count/(8*sampleRows) // excluded rows may leave far fewer than count
	)
	err = decoder.Each(ctx, data, func(_ *table.Batch, _ int, raw []float64, flags features.Flags) error {
		if flags&features.Excluded != 0 {
			return nil
		}
		if inputs.seen%stride == 0 {
			decoder.Features(row)
			sample.Append(row)
		}
		inputs.add(raw, features.RawInputs(raw))
		return nil
	})
	return inputs, sample.Pick(linalg.Spread(sample.Count, sampleRows)), err
}

// residuals returns what the inputs leave of the labels. The rows are predicted as if far from
// every label, since the model's drift would otherwise absorb just the noise that is dependent.
func (f *fit) residuals() (*recording, error) {
	e := f.Ensembles[0]
	predictor, err := e.Predictor(f.Plan.Names())
	if err != nil {
		return nil, err
	}
	labelled := e.Labelled()
	result, scratch := ensemble.NewResult(len(labelled), false), make([]ensemble.Scratch, f.team.Size())
	err = f.team.Chunks(len(labelled), 64, func(worker, lo, hi int) {
		x := e.X.Pick(labelled[lo:hi])
		for i := range x.Count {
			x.Row(i)[drift.TimeColumn] = features.Unplaced
		}
		predictor.Predict([]ensemble.Result{result.Slice(lo, hi)}, x, make([]features.Flags, x.Count), 0, &scratch[worker])
	})
	residuals := newRecording(int64(len(labelled)), 1)
	for i, row := range labelled {
		residuals.add(e.X.Row(row), []float64{e.Y.Row(0)[row] - e.Targets[0].Standard(result.Value[i])})
	}
	return residuals, err
}
