package bridge

import (
	"slices"
	"sync"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/table"
)

func init() {
	offer("describe", describe)
	offer("unmarshal", func(r *request, _ none, reply *Reply) (any, error) { return reply.hold(mercer.Unmarshal(r.files[0])) })
	offer("marshal", func(r *request, _ none, reply *Reply) (any, error) { return nil, reply.attach(r.model) })
	offer("save", func(r *request, o struct{ Path string }, _ *Reply) (any, error) {
		return nil, r.model.Save(r.ctx, o.Path)
	})
}

// A Model can also answer a single row, without the cost of a request.
type Model struct {
	*mercer.Model
	streams func() *sync.Pool // nil unless a row of numbers alone decides a prediction
	stream  *stream           // nil unless Python holds the model for one
}

func (m *Model) content() model.Content { return (*model.Model)(m.Model).Content() }

// roles are what Python must know of a model to hand it rows.
type roles struct {
	Targets     []string `json:"targets"`
	Group       string   `json:"group"`
	Weight      string   `json:"weight"`
	Independent bool     `json:"independent"`
	History     float64  `json:"history"`
}

// hold makes a model the reply's.
func (reply *Reply) hold(fitted *mercer.Model, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	m := &Model{Model: fitted}
	m.streams = sync.OnceValue(m.newStreams)
	plan := m.content().Plan
	reply.Model = m
	reply.header.Roles = &roles{m.Targets(), plan.Group, plan.Weight, plan.Independent, m.History()}
	return nil, nil
}

// adopt is hold for a new model, whose notes are news.
func (reply *Reply) adopt(fitted *mercer.Model, err error) (any, error) {
	if _, err := reply.hold(fitted, err); err != nil {
		return nil, err
	}
	reply.tell(reply.known.With(reply.Model.content().Summary.Notes...)[len(reply.known):])
	return nil, nil
}

// describe is an operation of its own, since a summary can cost more than a small fit.
func describe(r *request, _ none, _ *Reply) (any, error) {
	summary := r.model.content().Summary.Spelled(asKeyword)
	return map[string]any{"summary": summary, "text": summary.String()}, nil
}

func (m *Model) newStreams() *sync.Pool {
	schema := m.Like(false)
	if m.History() > 0 || m.content().Track != nil || len(schema.Columns) != len(m.content().Summary.Features) ||
		slices.ContainsFunc(schema.Columns, func(c table.Column) bool { return c.Type != table.Number }) {
		return nil
	}
	return &sync.Pool{New: func() any {
		if stream, err := m.NewStream(mercer.StreamOptions{History: 1}); err == nil {
			return stream
		}
		return nil
	}}
}

// PredictRow sets each target's value for a row of the inputs. Where it cannot it returns false, and
// a request then gives the prediction or the error.
func (m *Model) PredictRow(values, inputs []float64) (ok bool) {
	defer func() { ok = recover() == nil && ok }()
	streams := m.streams()
	if streams == nil {
		return false
	}
	stream, ok := streams.Get().(*mercer.Stream)
	if !ok {
		return false
	}
	estimates, err := stream.Predict(mercer.Row{Numbers: inputs})
	for t, estimate := range estimates {
		values[t] = estimate.Value
	}
	streams.Put(stream)
	return err == nil
}
