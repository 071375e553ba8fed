package mercer

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/mercer/mercer/internal/atomicfile"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/modelfile"
	"github.com/mercer/mercer/table"
)

// A Model is a finished fit. It never changes, and is safe for concurrent use.
// It holds training rows, so share it only as you would share those.
type Model model.Model

func newModel(c model.Content) *Model { return (*Model)(model.New(c)) }

func (m *Model) inner() *model.Model    { return (*model.Model)(m) }
func (m *Model) content() model.Content { return m.inner().Content() }

// Targets names the targets, in the order in which results list them.
func (m *Model) Targets() []string { return m.content().Targets() }

// Like returns the schema for [table.Options.Like], so that a file is read as the training log was.
// Labelled adds the targets and the weight, which a prediction never reads.
func (m *Model) Like(labelled bool) *table.Schema {
	c := m.content()
	like := c.Schema
	like.Targets = c.Targets()
	like.Columns = slices.DeleteFunc(slices.Clone(like.Columns), func(column table.Column) bool {
		return !labelled && c.IsUnread(column.Name)
	})
	return &like
}

// MarshalBinary returns the model's file, which has the safetensors layout.
func (m *Model) MarshalBinary() ([]byte, error) { return modelfile.EncodeModel(m.content()) }

// Unmarshal is the inverse of [Model.MarshalBinary].
func Unmarshal(file []byte) (*Model, error) {
	c, err := modelfile.DecodeModel(file)
	if err != nil {
		return nil, err
	}
	return newModel(c), nil
}

// Save writes the model's file, whole or not at all.
func (m *Model) Save(ctx context.Context, path string) error { return save(ctx, path, m.MarshalBinary) }

// Load reads a model's file.
func Load(path string) (*Model, error) { return load(path, Unmarshal) }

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
