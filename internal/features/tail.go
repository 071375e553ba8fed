package features

import (
	"errors"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
)

// A Tail holds the last raw rows of a log, from which the features of a late label can be rebuilt.
type Tail struct {
	Rows linalg.Rows[float64] `json:"-" tensor:"rows"`
	Cut  bool                 `json:"cut"` // earlier rows were dropped
}

func tailLength(width int) int { return min(1<<14, max(1024, (1<<17)/width)) }

// Add appends a row to a tail that is not nil.
func (t *Tail) Add(raw []float64) {
	if t == nil {
		return
	}
	if t.Rows.Append(raw); t.Rows.Count >= 2*tailLength(len(raw)) {
		t.Trim()
	}
}

// Trim drops the rows beyond the tail's length.
func (t *Tail) Trim() {
	if t == nil || t.Rows.Count == 0 {
		return
	}
	if extra := t.Rows.Count - tailLength(t.Rows.Length); extra > 0 {
		t.Rows.Data = t.Rows.Data[:copy(t.Rows.Data, t.Rows.Data[extra*t.Rows.Length:])]
		t.Rows.Count, t.Cut = t.Rows.Count-extra, true
	}
}

// Check reports a tail, read from a file, that does not belong to the plan and the state.
func (t *Tail) Check(p *Plan, s *State) error {
	for i := 0; t != nil && i < t.Rows.Count; i++ {
		if raw := t.Rows.Row(i); len(raw) != p.RawWidth() || !s.Has(raw[drift.GroupColumn]) {
			return errors.New("the last rows do not fit the model's inputs")
		}
	}
	return nil
}

// Has reports whether the tail holds a raw row.
func (t *Tail) Has(raw []float64) bool {
	for i := t.Rows.Count - 1; i >= 0; i-- {
		if SameRow(t.Rows.Row(i), raw) {
			return true
		}
	}
	return false
}

// Repeats reports whether two successive rows have the same time and series.
func (t *Tail) Repeats() bool {
	for i := 1; i < t.Rows.Count; i++ {
		if slices.Equal(t.Rows.Row(i)[:wallColumn], t.Rows.Row(i - 1)[:wallColumn]) {
			return true
		}
	}
	return false
}
