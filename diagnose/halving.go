package diagnose

import (
	"context"
	"io"
	"math"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

const (
	// A backtest needs so many labels, and with more than so many takes too long.
	fewestTracked, mostTracked = 4 * fewestLabels, 2000
	// A backtest's ratio is noisy, so the forecast lies between it and the usual cost. Both were chosen on the logs of docs/diagnose.md.
	usualCost, believed = 0.08, 0.5
)

// halving runs the model's backtest with all of the later labels, and with each half of them. Each label is
// then scored once with all and once with half. It returns nil where there can be no backtest.
func (l *learner) halving(ctx context.Context, model *mercer.Model) (*Halving, error) {
	target := l.summary.Targets[0]
	if target.Error.Live == nil || target.Labelled < fewestTracked || target.Labelled > mostTracked || l.summary.Rows > enoughRows {
		return nil, nil
	}
	options := mercer.TrackOptions{StreamOptions: mercer.StreamOptions{RunOptions: mercer.RunOptions{Exclude: l.options.Exclude, Resources: l.options.Resources}}}
	options.Device = "" // it goes row by row
	var errors []float64
	for _, data := range []table.Source{l.data, thinned{l.data, l.column, 0, 2, false}, thinned{l.data, l.column, 1, 2, false}} {
		result, _, err := model.Track(ctx, data, table.Destination{Writer: io.Discard}, options)
		if err != nil {
			return nil, err
		}
		live := result.Targets[0].Error.Live
		if !result.Notes.Has(note.Rewound) || live == nil || *live == 0 {
			return nil, nil
		}
		errors = append(errors, *live)
	}
	h := &Halving{Error: errors[0], Halved: math.Hypot(errors[1]/math.Sqrt2, errors[2]/math.Sqrt2)}
	h.Cost = max(0, math.Pow(h.Halved/h.Error, believed)*math.Pow(1+usualCost, 1-believed)-1)
	return h, nil
}
