package mercer

import (
	"context"
	"errors"
	"fmt"
	"hash/crc64"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/modelfile"
)

// A State carries the memory of the inputs from one run to the next. A run that is given one starts
// from it and leaves it as it stands after the last row. The zero State is no memory yet.
// It stays valid when its model is updated.
//
// That of a [Stream] also holds what its labels have shown, for another stream of the very same model.
type State struct{ saved savedState }

type savedState struct {
	Plan   uint64          `json:"plan"`
	Memory *features.State `json:"memory"`
	Lab    *savedLab       `json:"lab,omitempty"`
}

var errForeignState = errors.New("the state belongs to another model; delete it to start afresh")

// identity is the same for plans whose states are interchangeable.
func identity(plan *features.Plan) uint64 {
	text := fmt.Append(nil, plan.Inputs, plan.Filters, plan.Origin, plan.Step, plan.Depth)
	for _, c := range plan.Channels {
		text = fmt.Append(text, c.Centre, c.Scale)
	}
	return crc64.Checksum(text, crcTable)
}

const stateFormat = "mercer state"

// MarshalBinary returns the state's file.
func (s *State) MarshalBinary() ([]byte, error) { return modelfile.Encode(stateFormat, &s.saved) }

// UnmarshalBinary is the inverse of [State.MarshalBinary].
func (s *State) UnmarshalBinary(file []byte) error {
	s.saved = savedState{}
	return modelfile.Decode(file, stateFormat, &s.saved)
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

// memory returns a copy of the memory from which a run starts. Rows with times resume the training
// log's if they follow it, and the reader drops it if they do not.
func (m *Model) memory(state *State, timed, continues bool) (*features.State, error) {
	switch {
	case state != nil && state.saved.Memory != nil:
		if state.saved.Plan != identity(m.saved.Plan) || state.saved.Memory.Check(m.saved.Plan) != nil {
			return nil, errForeignState
		}
		return state.saved.Memory.Clone().Following(m.saved.State), nil
	case continues || timed && m.saved.Plan.Timed:
		return m.saved.State.Clone().Against(m.saved.State), nil
	case m.saved.Plan.NeedsCalendar():
		return nil, fmt.Errorf("the model needs each row's time, in %q; add it, or pass --continues if the rows follow the training log step by step", m.saved.Schema.TimeName())
	}
	return m.saved.State.Cleared(features.Unplaced), nil
}

func (s *State) keep(reader *features.Reader) {
	if s != nil {
		s.saved = savedState{Plan: identity(reader.Plan), Memory: reader.State}
	}
}
