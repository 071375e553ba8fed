package mercer

import (
	"context"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/modelfile"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A State carries the memory of the inputs from one run to the next. A run that is given one starts
// from it and leaves it as it stands after the last row. The zero State is no memory yet.
// It stays valid when its model is updated.
//
// That of a [Stream] also holds what its labels have shown, for another stream of the very same model.
type State struct{ state model.State }

func (s *State) inner() *model.State {
	if s == nil {
		return nil
	}
	return &s.state
}

// MarshalBinary returns the state's file.
func (s *State) MarshalBinary() ([]byte, error) { return modelfile.EncodeState(s.state) }

// UnmarshalBinary is the inverse of [State.MarshalBinary].
func (s *State) UnmarshalBinary(file []byte) (err error) {
	s.state, err = modelfile.DecodeState(file)
	return err
}

// Save writes the state's file, whole or not at all.
func (s *State) Save(ctx context.Context, path string) error { return save(ctx, path, s.MarshalBinary) }

// LoadState reads a state's file.
func LoadState(path string) (*State, error) {
	return load(path, func(file []byte) (*State, error) {
		s := new(State)
		return s, s.UnmarshalBinary(file)
	})
}

// Start returns the state at the training log's first row: no memory, and rows without times count
// from there.
func (m *Model) Start() *State {
	c := m.content()
	return &State{model.StateOf(c.Plan, c.Memory.Cleared(0))}
}

// Advance takes rows into the options' State as [Model.Predict] would, and predicts nothing.
func (m *Model) Advance(ctx context.Context, data table.Source, options RunOptions) error {
	if options.State == nil {
		return note.Fail(note.BadOption, "the rows can only advance a State, and the options have none")
	}
	_, err := apply(ctx, m, data, options, func(r *estimate.Run) (any, error) { return nil, r.Advance(data) })
	return err
}

// History returns how far back the memory reaches, in nanoseconds, or in rows of a series for a
// model without times. Older rows weigh under 10⁻¹² in any feature. So the state at a cut in a log
// with times is what [Model.Advance] makes of that much of the log, and parts need not wait for each other.
func (m *Model) History() float64 {
	plan := m.content().Plan
	return plan.History() * plan.Step
}
