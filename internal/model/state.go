package model

import (
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/note"
)

// A State carries the memory of the inputs from one run to the next. The zero State is no memory yet.
type State struct {
	Plan   uint64 // see [features.Plan.Identity]
	Memory *features.Memory
	// Learned is the model that a stream has made of another, which Origin tells from its updates.
	Origin  float64
	Learned *Content
	Book    *Book
}

// A Book is what a stream of 0.1.0 saved of its labels. Package live checks it and takes it up.
type Book struct {
	Model float64 // tells the model from its updates
	// Rows are the latest first: each a time, a series or −1, and each target's uncorrected prediction, which
	// is NaN if the row can take no label.
	Rows   rows
	Misses rows // each a time, a series, a target, and a standardised label less its prediction
}

// StateOf returns a state with a memory under a plan.
func StateOf(plan *features.Plan, memory *features.Memory) State {
	return State{Plan: plan.Identity(), Memory: memory}
}

// HasMemory reports whether a state, which may be nil, has any.
func (s *State) HasMemory() bool { return s != nil && s.Memory != nil }

// ErrForeignState reports a state that another model made.
var ErrForeignState = note.Fail(note.Mismatch, "the state belongs to another model; delete it to start afresh")

// Resume returns a new memory from which a run starts. Rows with times resume the training log's if
// they follow it, and the reader drops it if they do not.
func (c Content) Resume(state *State, timed, continues bool) (*features.Memory, error) {
	switch {
	case state.HasMemory() && (state.Plan == c.Plan.Identity() || !slices.Contains(c.Former, state.Plan)):
		if state.Plan != c.Plan.Identity() || state.Memory.Check(c.Plan) != nil {
			return nil, ErrForeignState
		}
		return state.Memory.Following(c.Memory), nil
	case continues || timed && c.Plan.Timed:
		return new(features.Memory).Following(c.Memory), nil
	case c.Plan.NeedsCalendar():
		return nil, note.Fail(note.Mismatch, "the model needs each row's time, in {column:quoted}; add it, or pass {@Continues} if the rows follow the training log step by step", c.Schema.TimeName())
	}
	return c.Memory.Cleared(features.Unplaced), nil
}

// A Part is the additive statistics of some rows: content whose stores are sums, and are not solved.
type Part struct {
	Template string          // a hash of the scaling, kernels and centres
	Sources  []string        // a hash for each table that it includes
	Adrift   bool            // its rows have no times, and count from 0
	Afresh   int             // how many of those tables began without any memory
	Filled   []int64         // for each input, the rows where it was blank
	Unused   []labels.Unused // for each ensemble
	Content  Content
}
