package mercer

import (
	"context"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/table"
)

// Start returns the state at the training log's first row: no memory, and rows without times count
// from there.
func (m *Model) Start() *State {
	return &State{savedState{Plan: identity(m.saved.Plan), Memory: m.saved.State.Cleared(0)}}
}

// Advance takes rows into the options' State as [Model.Predict] would, and predicts nothing.
func (m *Model) Advance(ctx context.Context, data table.Source, options RunOptions) error {
	if options.State == nil {
		return optionErrorf("the rows can only advance a State, and the options have none")
	}
	r, err := m.newRun(ctx, data.Schema(), options, nil)
	if err != nil {
		return err
	}
	if err := r.decoder.Each(ctx, data, func(*table.Batch, int, []float64, features.Flags) error { return nil }); err != nil {
		return err
	}
	r.finish()
	return nil
}

// History returns how far back the memory reaches, in nanoseconds, or in rows of a series for a
// model without times. Older rows weigh under 10⁻¹² in any feature. So the state at a cut in a log
// with times is what [Model.Advance] makes of that much of the log, and parts need not wait for each other.
func (m *Model) History() float64 {
	const halfLives = 40
	const pause = 256 // steps, after which a series' memory counts as new
	plan := m.saved.Plan
	var carried, filtered float64
	for _, input := range plan.Inputs {
		carried = max(carried, input.StaleAfter, 2*float64(input.StuckAfter))
	}
	for _, f := range plan.Filters {
		// A delay reads steps that may have been drawn across a gap as long again.
		filtered = max(filtered, pause+2*float64(plan.Depth)+halfLives*f.HalfLife)
	}
	return (carried + filtered) * plan.Step
}
