package bridge

import (
	"slices"
	"sync"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

// A Model can also answer a single row, without the cost of a request.
type Model struct {
	*mercer.Model
	streams *sync.Pool // nil unless a row of numbers alone decides a prediction
}

func newModel(m *mercer.Model, summary mercer.Summary) *Model {
	schema := m.Like(false)
	if m.History() > 0 || len(schema.Columns) != len(summary.Features) ||
		slices.ContainsFunc(schema.Columns, func(c table.Column) bool { return c.Type != table.Number }) {
		return &Model{Model: m}
	}
	return &Model{m, &sync.Pool{New: func() any {
		if stream, err := m.NewStream(mercer.StreamOptions{History: 1}); err == nil {
			return stream
		}
		return nil
	}}}
}

// PredictRow sets each target's value for a row of the inputs. Where it cannot it returns false, and
// a request then gives the prediction or the error.
func (m *Model) PredictRow(values, inputs []float64) (ok bool) {
	if m.streams == nil {
		return false
	}
	defer func() { ok = recover() == nil && ok }()
	stream, ok := m.streams.Get().(*mercer.Stream)
	if !ok {
		return false
	}
	estimates, err := stream.Predict(mercer.Row{Numbers: inputs})
	for t, estimate := range estimates {
		values[t] = estimate.Value
	}
	m.streams.Put(stream)
	return err == nil
}
