package mercer

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/estimate"
	"github.com/mercer/mercer/internal/job"
	"github.com/mercer/mercer/internal/live"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/survey"
	"github.com/mercer/mercer/internal/train"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// Fit learns the targets from the data, and estimates how well it has.
func Fit(ctx context.Context, data table.Source, options Options) (*Model, error) {
	models, err := fitLog(ctx, data, options, false)
	if err != nil {
		return nil, err
	}
	return newModel(models.causal), nil
}

// fitted is a model and, if it was asked for and helps, one that also looks ahead in the finished log.
type fitted struct {
	causal    model.Content
	hindsight *model.Content
}

func fitLog(ctx context.Context, data table.Source, options Options, looksAhead bool) (fitted, error) {
	options, err := options.settled()
	if err != nil {
		return fitted{}, err
	}
	return job.Run(ctx, options.job(), func(j *job.Job) (f fitted, _ error) {
		data, err := options.measured(ctx, data)
		if err != nil {
			return f, err
		}
		if f, err = fit(j, data, options, looksAhead); err != nil {
			return f, err
		}
		if err := live.CheckTurnaround(options.Turnaround, f.causal.Plan); err != nil {
			return f, err
		}
		f.causal.Turnaround = options.Turnaround
		f.causal, err = testGiveaways(j, data, options, live.Announce(f.causal))
		return f, err
	})
}

// fit is the pipeline. Each stage passes a value to the next:
//
//	rows → survey → features → admitted labels → store → method → solver → model
func fit(j *job.Job, data table.Source, options Options, looksAhead bool) (f fitted, _ error) {
	// What is the log like?
	found, err := survey.Read(j, data, options.roles())
	if err != nil {
		return f, err
	}
	// The method chooses features, has the labels admitted to stores, and tunes members for them.
	task := train.Task{Job: j, Options: options.training(), Survey: found}
	if err := j.Expect(task.Work()); err != nil { // a large fit may move to a GPU
		return f, err
	}
	proposal, err := task.Method().Propose(task)
	if err != nil {
		return f, err
	}
	// A solver fits the members. Validation weighs them, and sets the errors and intervals.
	fits := make([]train.Fitted, len(proposal.Candidates))
	for i, candidate := range proposal.Candidates {
		if fits[i], err = task.Finish(proposal, candidate); err != nil {
			return f, err
		}
	}
	f.causal, err = task.Assemble(proposal, fits, table.NotesOf(data).With(note.Remarks(options.Notes)...))
	if err == nil && looksAhead {
		f.hindsight, err = task.Hindsight(proposal, fits)
	}
	return f, err
}

// testGiveaways fits a target again without the one or two inputs that all but reproduce it, and says what that costs.
func testGiveaways(j *job.Job, data table.Source, options Options, c model.Content) (model.Content, error) {
	c.Summary.Targets = slices.Clone(c.Summary.Targets)
	for t, stated := range c.Summary.Targets {
		if stated.Giveaways == nil {
			continue
		}
		options.Targets = []string{stated.Name}
		options.Ignore = nil
		options.Features = slices.DeleteFunc(slices.Clone(c.Summary.Features), func(name string) bool { return slices.Contains(stated.Giveaways, name) })
		without, err := fit(j, data, options, false)
		if err != nil {
			return c, err
		}
		errors, later := without.causal.Summary.Targets[0].Error, math.NaN()
		if errors.Later != nil {
			later = *errors.Later
		}
		c.Summary.Targets[t].WithoutGiveaways = &errors
		c.Summary.Notes.Add(note.Giveaway, "{target} is all but reproduced by {inputs}. If that will not be known in time, pass {@Ignore}: the error on later rows is then {error:figure}.",
			stated.Name, strings.Join(stated.Giveaways, " and "), later)
	}
	return c, nil
}

// Fill fits a model, and writes the data with the targets' blanks filled and every other cell as it
// was. For each target COL it adds the columns COL_filled, COL_low, COL_high and COL_status. On a
// labelled row, the interval and the status are those of the model's own prediction. What
// [table.Measured] takes for a blank is filled too, and an earlier fill's columns are replaced.
// The estimates may also read the inputs after a row; the model that is returned never does.
// With a Spec it adds COL_p_outside, which is 0 or 1 on a row that was measured.
func Fill(ctx context.Context, data table.Source, to table.Destination, options Options) (*Model, error) {
	return lookBack(ctx, data, options, func(m *Model, r *estimate.Run, data table.Source) (*Model, error) {
		notes, err := r.Fill(data, to)
		return (*Model)(m.inner().Noting(notes...)), err
	})
}

// lookBack fits a finished log, and does some work with a run of that model on the log's own rows.
func lookBack[T any](ctx context.Context, data table.Source, options Options, work func(*Model, *estimate.Run, table.Source) (T, error)) (none T, _ error) {
	run := RunOptions{Spec: options.Spec, Exclude: options.Exclude, Resources: options.Resources}
	options.Spec = nil
	settled, err := options.settled()
	if err != nil {
		return none, err
	}
	if _, err := estimate.BindSpec(run.Spec, settled.Targets, !settled.NoValidate); err != nil { // before the long work
		return none, err
	}
	if data, err = settled.measured(ctx, data); err != nil {
		return none, err
	}
	models, err := fitLog(ctx, data, options, true)
	if err != nil {
		return none, err
	}
	m := newModel(models.causal)
	filler := m
	if models.hindsight != nil {
		m, filler = newModel(train.InHindsight(models.causal, *models.hindsight)), newModel(*models.hindsight)
	}
	run.State = filler.Start()
	return apply(ctx, filler, data, run, func(r *estimate.Run) (T, error) { return work(m, r, data) })
}
