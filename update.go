package mercer

import (
	"context"

	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/live"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// UpdateOptions say what else [Model.Update] takes. The zero value of each is its default.
type UpdateOptions struct {
	// Late holds lab values with their times and groups, for rows that the model has seen. Each goes to the
	// last row at or before it, within a step. Data without any input counts as this, and with Late the data may be nil.
	Late table.Source
	// Exclude adds to the fit's conditions.
	Exclude []string
	// Notes go into the summary.
	Notes []string
	Resources
}

// Update returns a model that has also learned from rows that follow its log, and from labels for
// rows that it has seen. Rows that the model already has count once.
//
// For [Ridge] and [Semi] the result is a refit with the same scaling, centres and λ. [Auto] weighs and
// validates its views again, and tunes them when the new labels call for that. It sets aside a short
// run of labels far from all others, until the new level has lasted. A model on sums is not tuned or validated.
func (m *Model) Update(ctx context.Context, data table.Source, options UpdateOptions) (*Model, error) {
	data, err := m.measured(ctx, data, true)
	if err != nil {
		return nil, err
	}
	if options.Late, err = m.Measured(ctx, options.Late); err != nil {
		return nil, err
	}
	update := live.Update{Data: data, Late: options.Late, Exclude: options.Exclude, Notes: note.Remarks(options.Notes).With(table.NotesOf(data)...)}
	return job.Run(ctx, options.job(), func(j *job.Job) (*Model, error) {
		updated, err := update.Apply(j, m.content())
		return newModel(updated), err
	})
}
