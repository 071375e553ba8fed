// Package model is a finished fit: an immutable predictor with its uncertainty.
//
// Its types are values. A stage that needs another model copies one and replaces fields; nothing
// writes through a slice or a pointer that a [Model] holds.
package model

import (
	"errors"
	"slices"
	"sync"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A Model is its content, compiled when it is first asked to predict. It is safe for concurrent use.
type Model struct {
	content    Content
	predictors func() ([]*Predictor, error)
}

// Content is all that a model knows.
type Content struct {
	Schema    table.Schema // of the columns that the model reads
	Plan      *features.Plan
	Memory    *features.Memory // at the end of the training log
	Tail      *features.Tail
	Hashes    []uint64 // see [Content.Closing]
	Former    []uint64 // the identities of the plans that updates have replaced
	Ensembles []Ensemble
	Level     float64 // 0 without intervals
	Solver    string  // that was asked for
	Seed      uint64
	Summary   summary.Summary // with notes, but without their sentences

	Turnaround Turnaround
	Track      *Track // nil unless a stream has saved the model
}

// New returns the model of some content, which must not change afterwards.
func New(c Content) *Model {
	return &Model{c, sync.OnceValues(func() (predictors []*Predictor, err error) {
		for i := range c.Ensembles {
			p, err := NewPredictor(&c.Ensembles[i], c.Plan.Names())
			if err != nil {
				return nil, err
			}
			predictors = append(predictors, p)
		}
		return predictors, nil
	})}
}

// Content returns a copy, which shares its slices and pointers with the model.
func (m *Model) Content() Content { return m.content }

// Predictors returns one for each ensemble.
func (m *Model) Predictors() ([]*Predictor, error) { return m.predictors() }

// Noting returns the model with more notes in its summary.
func (m *Model) Noting(notes ...note.Note) *Model {
	noted := *m
	noted.content.Summary.Notes = m.content.Summary.Notes.With(notes...)
	return &noted
}

// Targets names the targets, in the order in which results list them.
func (c Content) Targets() (names []string) {
	for _, t := range c.Summary.Targets {
		names = append(names, t.Name)
	}
	return names
}

// Index returns a target's place in results, or −1.
func (c Content) Index(target string) int { return summary.Index(c.Summary.Targets, target) }

// IsUnread reports a column that a prediction never reads: a target, or the weight.
func (c Content) IsUnread(column string) bool { return c.Index(column) >= 0 || column == c.Plan.Weight }

// Closing returns what the model knows its last rows by. A log's labels may come later, so they are no
// part of that. Those of independent rows are, since an experiment may be run again on the same inputs.
func (c Content) Closing() labels.Closing {
	columns := c.Summary.Features
	if c.Plan.Independent {
		columns = slices.Concat(columns, c.Targets())
	}
	return labels.Closing{Columns: columns, Hashes: c.Hashes}
}

// CheckFinite reports a fit that has overflowed.
func (c Content) CheckFinite() error {
	for _, e := range c.Ensembles {
		if !e.isFinite() {
			return note.Fail(note.Unsolvable, "the fit of {target:quoted} overflowed; rescale the columns with the largest values, even out any weights, or leave out {@Raw}", e.Targets[0].Name)
		}
	}
	return nil
}

// Check reports content, read from a file, whose parts do not fit together. Unless it is solved, it
// needs neither rows nor coefficients.
func (c Content) Check(solved bool) error {
	if c.Plan == nil || c.Memory == nil || len(c.Ensembles) == 0 {
		return errors.New("a part is missing")
	}
	if err := c.Plan.Check(); err != nil {
		return err
	}
	if err := errors.Join(c.Memory.Check(c.Plan), c.Tail.Check(c.Plan, c.Memory)); err != nil {
		return err
	}
	var fitted []string
	for _, e := range c.Ensembles {
		if err := e.check(c.Plan.Names(), solved); err != nil {
			return err
		}
		fitted = append(fitted, e.Names()...)
	}
	stated := slices.Compact(slices.Sorted(slices.Values(c.Targets())))
	slices.Sort(fitted)
	if len(stated) != len(c.Summary.Targets) || !slices.Equal(stated, fitted) {
		return errors.New("its lists of targets do not agree")
	}
	return nil
}
