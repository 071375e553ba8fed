package mercer

import (
	"context"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// A Status is a word that says how far a prediction can be trusted. All but OK have wider intervals.
type Status = model.Status

// The statuses.
const (
	OK       = model.OK       // "ok"
	WarmUp   = model.WarmUp   // "warm-up": too little history
	Outside  = model.Outside  // "outside": beyond what the labels cover
	Stale    = model.Stale    // "stale": an input has been blank for longer than its correlation time, or is stuck
	Excluded = model.Excluded // "excluded": by a condition of [Options.Exclude]
)

// RunOptions say how a model is applied to rows. The zero value of each is its default.
type RunOptions struct {
	// Continues says that rows without times follow the training log directly.
	Continues bool
	// State carries the memory from one run to the next.
	State *State
	// Level is that of the intervals. The default is the fit's.
	Level float64
	// ValuesOnly saves the time of intervals and statuses, as if the fit had [Options.NoValidate].
	ValuesOnly bool
	// Exclude adds to the fit's conditions.
	Exclude []string
	// Spec adds the chance that each row's true value is outside its target's limits.
	Spec []Limits
	// Deviations asks [Model.Predict] for the standard deviation of each row's error.
	Deviations bool
	Resources
}

// Limits are a specification: the Low and the High that a Target may reach. Either may be nil.
// Without a Target they are those of every target that has none of its own.
type Limits = estimate.Limits

func (o RunOptions) estimating() estimate.Options {
	return estimate.Options{Continues: o.Continues, State: o.State.inner(), Level: o.Level, ValuesOnly: o.ValuesOnly, Exclude: o.Exclude, Spec: o.Spec, Distributions: o.Deviations}
}

// apply does some work with a run of a model on the data.
func apply[T any](ctx context.Context, m *Model, data table.Source, options RunOptions, work func(*estimate.Run) (T, error)) (T, error) {
	return job.Run(ctx, options.job(), func(j *job.Job) (none T, _ error) {
		r, err := estimate.Start(j, m.inner(), data.Schema(), options.estimating())
		if err != nil {
			return none, err
		}
		r.Foresee(data)
		return work(r)
	})
}

// Predictions hold a value for each row, in the order of the input.
type Predictions struct {
	Targets []Prediction // in the order of [Model.Targets]
	// Notes say which inputs were blank or left the range that the model has seen. Warnings are their sentences.
	Notes    note.List
	Warnings []string
}

// A Prediction is one target's part of [Predictions]. It has each row's Value, its interval from Low to High,
// its Status and, with [RunOptions.Spec], its chance of being OffSpec. With [Options.NoValidate] it has only values.
type Prediction = estimate.Prediction

// Predict returns the predictions for every row of the data. It matches columns by name, and never
// reads the targets. [Model.Write] does the same without holding them all.
func (m *Model) Predict(ctx context.Context, data table.Source, options RunOptions) (*Predictions, error) {
	return apply(ctx, m, data, options, func(r *estimate.Run) (*Predictions, error) {
		targets, notes, err := r.Predict(data)
		all := &Predictions{Targets: targets, Notes: notes}
		if notes != nil {
			all.Warnings = notes.Spell(note.InGo)
		}
		return all, err
	})
}

// Write writes the data's time and group columns, and for each target COL the columns COL_pred,
// COL_low, COL_high, COL_status and, with a Spec, COL_p_outside, in memory that does not grow with the rows. It answers the rows
// of a [table.Stream] as they arrive. It returns the notes of [Predictions].
func (m *Model) Write(ctx context.Context, data table.Source, to table.Destination, options RunOptions) (note.List, error) {
	return apply(ctx, m, data, options, func(r *estimate.Run) (note.List, error) { return r.Write(data, to) })
}

type (
	// Scores compare a model's predictions with labels: a [Score] for each of the Targets, and Notes
	// whose sentences are the Warnings. String gives them in plain words.
	Scores = estimate.Scores
	// A Score has one target's [Agreement], beside the RMSE that was Expected, and says whether the model
	// is Stale. It may have that of the means of Periods, and of each of the Series. Excluded rows do not count.
	Score = estimate.Score
	// A SeriesScore is the [Agreement] of one Group, and of the means of its Periods.
	SeriesScore = estimate.SeriesScore
	// An Agreement is the RMSE, MAE, R2, Bias, Slope, Intercept and interval Coverage of so many Labelled rows or periods.
	Agreement = estimate.Agreement
)

// Score predicts the data's labelled rows, and compares.
func (m *Model) Score(ctx context.Context, data table.Source, options RunOptions) (*Scores, error) {
	return m.ScorePer(ctx, data, "", options)
}

// ScorePer is Score that also compares the means of the labelled rows over periods, as [TotalOptions.Per] names them.
func (m *Model) ScorePer(ctx context.Context, data table.Source, per string, options RunOptions) (*Scores, error) {
	data, err := m.Measured(ctx, data)
	if err != nil {
		return nil, err
	}
	return apply(ctx, m, data, options, func(r *estimate.Run) (*Scores, error) { return r.Score(data, per) })
}

type (
	// An Explanation holds what it takes to draw one target of a fit: some Rows and Labels with their
	// estimates, the held-out labels Forward and in Gaps, and the Shapes of the inputs that matter most.
	Explanation = estimate.Explanation
	// A Point is one row: when it is At, its Group, its Label and its [Estimate].
	Point = estimate.Point
	// A Fate is what a fit made of a label: "" if it was used, or "doubted", "wild", "excluded" or "unused".
	Fate = estimate.Fate
	// A Shape is the mean prediction Y with one input held steady at each X, or at each of its Levels.
	Shape = estimate.Shape
)

// Explain goes through the training log, and returns an explanation of each of [Model.Targets] whose
// Rows and Labels have at most so many points.
func (m *Model) Explain(ctx context.Context, data table.Source, points int, options RunOptions) ([]Explanation, error) {
	data, err := m.Measured(ctx, data)
	if err != nil {
		return nil, err
	}
	options.State = m.Start()
	return apply(ctx, m, data, options, func(r *estimate.Run) ([]Explanation, error) { return r.Explain(data, points) })
}
