package diagnose

import (
	"context"
	"time"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// Run fits the data as [mercer.Fit] does, studies that fit, fits again on fewer labels, and runs backtests.
// It takes some tens of times as long as one fit.
func Run(ctx context.Context, data table.Source, options mercer.Options) (*Diagnosis, error) {
	if len(options.Targets) > 1 {
		return nil, note.Fail(note.BadOption, "diagnose takes one {@Targets}; run it once for each")
	}
	if options.NoValidate {
		return nil, note.Fail(note.BadOption, "diagnose needs the errors that {@NoValidate} leaves out")
	}
	model, err := mercer.Fit(ctx, data, options)
	if err != nil {
		return nil, err
	}
	if data, err = model.Measured(ctx, data); err != nil {
		return nil, err
	}
	f, err := openFit(model, parallel.NewTeam(ctx, options.Threads))
	if err != nil {
		return nil, err
	}
	summary := model.Summary()
	target := summary.Targets[0]
	d := &Diagnosis{
		Target: target.Name, Rows: summary.Rows, Labelled: target.Labelled, Unlabelled: target.Unlabelled,
		EffectiveLabels: target.EffectiveLabels, Inputs: []Series{}, Stationary: true, Notes: summary.Notes,
	}
	if f.plan.Timed {
		d.StepSeconds = f.plan.Step / float64(time.Second)
	}
	inputs, sample, err := f.read(ctx, data, options.Exclude, summary.Rows)
	if err != nil {
		return nil, err
	}
	if d.Capacity, err = f.capacity(sample, target); err != nil {
		return nil, err
	}
	if !options.Independent {
		if err := d.studyDependence(f, inputs); err != nil {
			return nil, err
		}
	}
	l := learner{data: data, options: options, whole: f, summary: summary}
	if d.Gaps, d.Later, err = l.curves(ctx, d.Stationary, d.isBunched()); err != nil {
		return nil, err
	}
	if !d.isBunched() { // or a backtest would score only rows that are close to a label
		if d.Halving, err = l.halving(ctx, model); err != nil {
			return nil, err
		}
	}
	d.Findings = d.findings()
	d.Warnings = d.Notes.Spell(note.InGo)
	return d, nil
}
