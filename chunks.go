package mercer

import (
	"cmp"
	"math"

	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/table"
)

const chunkRows = 6144

// chunks returns a scan of all the rows of a table that an ensemble trains on. The counter's columns
// are the ensemble's targets.
func (j *job) chunks(data table.Source, decoder *features.Decoder, e *ensemble.Ensemble, counter *features.Sample) func(func(ensemble.Chunk) error) error {
	low, high := e.Plausible()
	return func(yield func(ensemble.Chunk) error) error {
		var chunk, passed ensemble.Chunk
		row, z, relay := make([]float64, decoder.Plan.Width()), []float64(nil), j.team.Relay()
		flush := func() error {
			if chunk.X.Count == 0 {
				return nil
			}
			full := chunk
			err := relay.Pass(func() error { return yield(full) })
			chunk, passed = ensemble.Chunk{X: rows{Data: passed.X.Data[:0]}, Y: rows{Data: passed.Y.Data[:0]}, Weights: passed.Weights[:0]}, full
			return err
		}
		err := decoder.Each(j.ctx, j.watched("summing", data), func(b *table.Batch, i int, _ []float64, flags features.Flags) error {
			verdict, err := counter.Judge(decoder, b, i, flags)
			if err != nil || !verdict.Usable || !verdict.Labelled && e.Method != ensemble.Semi {
				return err
			}
			z = counter.LabelsAt(z, b, i)
			for t := range z {
				if z[t] = e.Targets[t].Standard(z[t]); math.IsNaN(z[t]) == verdict.Labelled {
					return errUnshared
				}
			}
			if z[0] < low || z[0] > high {
				counter.Labels, counter.LabelWeight, counter.Wild = counter.Labels-1, counter.LabelWeight-verdict.Weight, counter.Wild+1
				return nil
			}
			decoder.Features(row)
			chunk.X.Append(row)
			chunk.Y.Append(z)
			if chunk.Weights = append(chunk.Weights, verdict.Weight/e.WeightUnit); chunk.X.Count < chunkRows {
				return nil
			}
			return flush()
		})
		if err == nil {
			err = flush()
		}
		return cmp.Or(relay.Wait(), err)
	}
}
