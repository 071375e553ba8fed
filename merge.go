package mercer

import (
	"context"

	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/live"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/modelfile"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A Part holds the additive statistics of some rows: the normal equations on fixed centres, and a
// bounded sample of the labels for the drift. It never changes.
type Part struct{ part model.Part }

func newPart(p model.Part, err error) (*Part, error) {
	if err != nil {
		return nil, err
	}
	return &Part{p}, nil
}

// SummarizeOptions say how [Model.Summarize] reads a part. The zero value of each is its default.
type SummarizeOptions struct {
	// Centres is how many to draw from the model's rows. By default a model that has centres keeps
	// them, and any other gets up to 1,000.
	Centres int
	// RunOptions give the memory at the part's first row: none, unless State has some or Continues
	// is set. Level does not apply.
	RunOptions
}

// Summarize returns the statistics of the data under the model's scaling, kernels, centres and view
// weights. The model is only a template: its own rows count for nothing, unless the data has them.
//
// Parts of a log add up to the whole log's Part if each starts from the memory that the rows before
// it leave: pass one State from part to part, or make each part's with [Model.Advance].
func (m *Model) Summarize(ctx context.Context, data table.Source, options SummarizeOptions) (*Part, error) {
	if options.Centres < 0 {
		return nil, note.Fail(note.BadOption, "{@Centres} must be positive")
	}
	data, err := m.Measured(ctx, data)
	if err != nil {
		return nil, err
	}
	reading := live.PartOptions{Centres: options.Centres, Continues: options.Continues, State: options.State.inner(), Exclude: options.Exclude}
	return job.Run(ctx, options.job(), func(j *job.Job) (*Part, error) {
		return newPart(live.Summarize(j, m.content(), data, reading))
	})
}

// Add returns the statistics of both parts' rows. Where rows have no times, the other's follow p's.
// It refuses parts of different templates, and a part that would count twice.
func (p *Part) Add(other *Part) (*Part, error) { return newPart(live.Add(p.part, other.part)) }

// Solve returns the model of the part's rows. Its errors and intervals are the template's.
func (p *Part) Solve(ctx context.Context, resources Resources) (*Model, error) {
	return job.Run(ctx, resources.job(), func(j *job.Job) (*Model, error) {
		solved, err := live.Solve(j, p.part)
		return newModel(solved), err
	})
}

// MarshalBinary returns the part's file.
func (p *Part) MarshalBinary() ([]byte, error) { return modelfile.EncodePart(p.part) }

// UnmarshalPart is the inverse of [Part.MarshalBinary].
func UnmarshalPart(file []byte) (*Part, error) { return newPart(modelfile.DecodePart(file)) }

// Save writes the part's file, whole or not at all.
func (p *Part) Save(ctx context.Context, path string) error { return save(ctx, path, p.MarshalBinary) }

// LoadPart reads a part's file.
func LoadPart(path string) (*Part, error) { return load(path, UnmarshalPart) }
