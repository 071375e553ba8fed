package mercer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/exclude"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/table"
)

// Fit learns the targets from the data, and estimates how well it has.
func Fit(ctx context.Context, data table.Source, options Options) (*Model, error) {
	f, err := newFitter(ctx, data, options)
	if err != nil {
		return nil, err
	}
	return f.fit()
}

func (f *fitter) fit() (*Model, error) {
	if err := f.survey(); err != nil {
		return nil, err
	}
	tune := f.tuneOnGrid
	if f.options.Method == Auto {
		tune = f.tuneViews
	}
	problems, err := tune()
	if err != nil {
		return nil, err
	}
	for _, p := range problems {
		if err := f.solveAndValidate(p); err != nil {
			return nil, err
		}
	}
	return f.finish(problems)
}

// A fitter carries one fit from rows to a model.
type fitter struct {
	*job
	content
	data    table.Source
	options Options
	found   *features.Survey
	last    closing
	filled  []int64 // for each input, the rows where it was blank
	// probing is set for the fit that shows what the error would be without inputs that give the target away.
	probing bool
}

func newFitter(ctx context.Context, data table.Source, options Options) (*fitter, error) {
	options, err := options.settled()
	if err != nil {
		return nil, err
	}
	f := &fitter{data: data, options: options}
	if f.Solver, f.Seed = options.Solver, options.Seed; !options.NoValidate {
		f.Level = options.Level
	}
	f.job, err = options.start(ctx)
	return f, err
}

// survey reads the data once, and again if it must leave out strays.
func (f *fitter) survey() (err error) {
	o := f.options
	f.Stated.Warnings = slices.Concat(readingNotes(f.data), o.Notes)
	roles := features.Roles{Targets: o.Targets, Features: o.Features, Ignore: o.Ignore, Group: o.Group, Weight: o.Weight, Exclude: o.Exclude, Independent: o.Independent}
	var times gaps
	read := func(see func(*table.Batch)) {
		f.found, err = features.NewSurvey(f.ctx, f.team, observed{observed{f.watched("reading", f.data), see}, f.last.add}, roles)
	}
	if read(times.add); err == nil && !o.Independent {
		if rest := f.withoutStrays(f.data, &times); rest != nil {
			f.data = rest
			read(func(*table.Batch) {})
		}
	}
	if errors.As(err, new(features.RoleError)) {
		return OptionError{err}
	}
	if err == nil {
		f.beginSummary()
	}
	return err
}

// finish drops the features that no member reads, and the columns that the model does not.
func (f *fitter) finish(problems []*problem) (*Model, error) {
	read := map[string]bool{}
	for _, p := range problems {
		p.Reads(read)
		f.Ensembles = append(f.Ensembles, p.Ensemble)
	}
	if err := f.nameGiveaways(problems); err != nil {
		return nil, err
	}
	if width, columns := f.Plan.Width(), f.Plan.Keep(read); len(columns) < width {
		for _, e := range f.Ensembles {
			e.KeepColumns(columns)
		}
	}
	f.Tail.Trim()
	f.close(f.data.Schema(), f.last)
	f.noteFilled(f.filled)
	f.Schema = *f.data.Schema()
	f.Schema.Columns = nil
	var tested []int
	if len(f.Plan.Exclude) > 0 {
		exclusion, err := exclude.Parse(f.data.Schema(), f.Plan.Exclude)
		if err != nil {
			return nil, err
		}
		tested = exclusion.Columns()
	}
	for j, c := range f.data.Schema().Columns {
		if c.Type == table.Time || slices.Contains(tested, j) || f.place(c.Name) >= 0 || c.Name == f.Plan.Group || c.Name == f.Plan.Weight || slices.Contains(f.Stated.Features, c.Name) {
			f.Schema.Columns = append(f.Schema.Columns, c)
		}
	}
	return newModel(f.content), checkFinite(f.Ensembles)
}

func checkFinite(ensembles []*ensemble.Ensemble) error {
	for _, e := range ensembles {
		if !e.IsFinite() {
			return fmt.Errorf("the fit of %q overflowed; rescale the columns with the largest values, even out any weights, or leave out --raw", e.Targets[0].Name)
		}
	}
	return nil
}
