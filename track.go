package mercer

import (
	"context"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/live"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/table"
)

// A Turnaround is how long a lab result takes: a Duration, or a number of Rows of its series.
// With neither, a label is known from the next row on.
type Turnaround = model.Turnaround

// ParseTurnaround reads a duration, such as "90m" or "2d", or a number of rows.
func ParseTurnaround(text string) (Turnaround, error) { return estimate.ParseTurnaround(text) }

// TrackOptions say how [Model.Track] runs. The zero value of each is its default.
type TrackOptions struct {
	StreamOptions
	// Turnaround is by default that of the fit.
	Turnaround *Turnaround
	// Late holds lab values with their times and groups, for rows that the model has seen.
	Late table.Source
	// Labels is for a live run. It is asked before each batch of rows for a table of lab values with their times and groups, and
	// returns nil if it has no news. It may return values that it has returned before.
	Labels func() (table.Source, error)
	// Checkpoint is called before each batch. Calling current gives the model as it stands.
	Checkpoint func(current func() *Model) error
}

type (
	// A Tracking says how a run of [Model.Track] went: its Rows and how many were SetAside, its Refits, a [Tracked]
	// for each of the Targets, its Events, and Notes whose sentences are the Warnings. String gives it in plain words.
	Tracking = live.Tracking
	// Tracked has one target's Error as it was Live, beside that of the Frozen model and that of the last lab
	// value (Hold), and its intervals' Coverage. Its Rows and Checks are to be drawn.
	Tracked = live.Tracked
	// A Check is a label's [Point], with what the Frozen model and the last lab value (Hold) said of it.
	Check = live.Check
)

// Track takes the data through a [Stream]. It writes what [Model.Write] does, and learns from each label once that
// is known. It returns the model with all that it has learned, labels in transit too, from which another run goes on
// with the very numbers that this one would have given.
//
// On a [table.Stream], which should be opened with the option SetAside, it is live: a label is known when it arrives,
// and a row that is late, repeated or far in the future is counted and not written. On any other source it is a backtest: a label is known a turnaround after its
// row, and such a row is written blank. If the model was fitted on all of the rows, it first forgets the later
// half of its labels, and is returned unchanged.
func (m *Model) Track(ctx context.Context, data table.Source, to table.Destination, options TrackOptions) (*Tracking, *Model, error) {
	stream, isLive := data.(*table.Stream)
	if isLive && options.Labels == nil && stream.Schema().Pivot != nil {
		options.Labels = lateLabels(ctx, stream)
	}
	data, err := m.measured(ctx, data, true)
	if err != nil {
		return nil, nil, err
	}
	tracking := live.TrackOptions{StreamOptions: options.streaming(), Turnaround: options.Turnaround, Live: isLive}
	if options.Late != nil && options.Late.Schema().HasTime() { // others have no row to find
		if tracking.Late, err = m.Measured(ctx, options.Late); err != nil {
			return nil, nil, err
		}
	}
	if options.Labels != nil {
		tracking.Labels = func() (table.Source, error) {
			sheet, err := options.Labels()
			if err != nil {
				return nil, err
			}
			return m.Measured(ctx, sheet)
		}
	}
	if options.Checkpoint != nil {
		tracking.Checkpoint = func(current func() model.Content) error {
			return options.Checkpoint(func() *Model { return newModel(current()) })
		}
	}
	var learned model.Content
	result, err := job.Run(ctx, options.job(), func(j *job.Job) (result *Tracking, err error) {
		result, learned, err = live.Track(j, m.inner(), data, to, tracking)
		return result, err
	})
	if err != nil {
		return nil, nil, err
	}
	return result, newModel(learned), nil
}
