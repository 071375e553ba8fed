package mercer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/mercer/mercer/internal/atomicfile"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/modelfile"
	"github.com/mercer/mercer/table"
)

// A Model is a finished fit. It never changes, and is safe for concurrent use.
// It holds training rows, so share it only as you would share those.
type Model struct {
	saved    content
	compiled func() ([]*ensemble.Predictor, error)
}

// content is what a model's file holds.
type content struct {
	Schema    table.Schema         `json:"schema"` // of the columns that the model reads
	Plan      *features.Plan       `json:"plan"`
	State     *features.State      `json:"state"` // at the end of the training log
	Tail      *features.Tail       `json:"tail"`
	Ensembles []*ensemble.Ensemble `json:"ensembles"`
	Level     float64              `json:"level"` // 0 without intervals
	Solver    Solver               `json:"solver"`
	Seed      uint64               `json:"seed"`
	Stated    Summary              `json:"summary"`
	Closing   []uint64             `json:"closing,omitempty"` // hashes of the last rows
}

func newModel(c content) *Model {
	return &Model{c, sync.OnceValues(func() (predictors []*ensemble.Predictor, err error) {
		for _, e := range c.Ensembles {
			p, err := e.Predictor(c.Plan.Names())
			if err != nil {
				return nil, err
			}
			predictors = append(predictors, p)
		}
		return predictors, nil
	})}
}

// Targets names the targets, in the order in which results list them.
func (m *Model) Targets() []string {
	var names []string
	for _, t := range m.saved.Stated.Targets {
		names = append(names, t.Name)
	}
	return names
}

// place returns a target's index in results.
func (c *content) place(name string) int {
	return slices.IndexFunc(c.Stated.Targets, func(t TargetSummary) bool { return t.Name == name })
}

// Like returns the schema for [table.Options.Like], so that a file is read as the training log was.
// Labelled adds the targets and the weight, which a prediction never reads.
func (m *Model) Like(labelled bool) *table.Schema {
	like := m.saved.Schema
	like.Columns = slices.DeleteFunc(slices.Clone(like.Columns), func(c table.Column) bool {
		return !labelled && (m.saved.place(c.Name) >= 0 || c.Name == m.saved.Plan.Weight)
	})
	return &like
}

const modelFormat = "mercer model"

// MarshalBinary returns the model's file, which has the safetensors layout.
func (m *Model) MarshalBinary() ([]byte, error) { return modelfile.Encode(modelFormat, &m.saved) }

// Save writes the model's file, whole or not at all.
func (m *Model) Save(ctx context.Context, path string) error { return save(ctx, path, m.MarshalBinary) }

func save(ctx context.Context, path string, marshal func() ([]byte, error)) error {
	file, err := marshal()
	if err != nil {
		return err
	}
	return atomicfile.Write(ctx, path, func(w io.Writer) error {
		_, err := w.Write(file)
		return err
	})
}

// Load reads a model's file.
func Load(path string) (*Model, error) { return load(path, Unmarshal) }

func load[T any](path string, unmarshal func([]byte) (*T, error)) (*T, error) {
	file, err := modelfile.Read(path)
	if err != nil {
		return nil, err
	}
	value, err := unmarshal(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}

// Unmarshal is the inverse of [Model.MarshalBinary].
func Unmarshal(file []byte) (*Model, error) {
	var c content
	if err := modelfile.Decode(file, modelFormat, &c); err != nil {
		return nil, err
	}
	if err := c.check(true); err != nil {
		return nil, fmt.Errorf("the model cannot be used: %w", err)
	}
	return newModel(c), nil
}

// clone returns a copy that shares nothing.
func (c *content) clone() (copied content, err error) {
	file, err := modelfile.Encode(modelFormat, c)
	if err == nil {
		err = modelfile.Decode(file, modelFormat, &copied)
	}
	return copied, err
}

func (c *content) check(solved bool) error {
	if c.Plan == nil || c.State == nil || len(c.Ensembles) == 0 || slices.Contains(c.Ensembles, nil) {
		return errors.New("a part is missing")
	}
	if err := c.Plan.Check(); err != nil {
		return err
	}
	if err := errors.Join(c.State.Check(c.Plan), c.Tail.Check(c.Plan, c.State)); err != nil {
		return err
	}
	var places []int
	for _, e := range c.Ensembles {
		if err := e.Check(c.Plan.Names(), solved); err != nil {
			return err
		}
		for _, t := range e.Targets {
			places = append(places, c.place(t.Name))
		}
	}
	if slices.Sort(places); places[0] != 0 || len(places) != len(c.Stated.Targets) || len(slices.Compact(places)) != len(c.Stated.Targets) {
		return errors.New("its lists of targets do not agree")
	}
	return nil
}
