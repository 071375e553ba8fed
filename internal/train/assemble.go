package train

import (
	"slices"

	"github.com/mercer/mercer/internal/train/views"

	"github.com/mercer/mercer/internal/exclude"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/summary"
	"github.com/mercer/mercer/internal/word"
	"github.com/mercer/mercer/kernel"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// Assemble returns the model of the fitted candidates. Its summary's notes follow those on the data.
func (t Task) Assemble(p *Proposal, fits []Fitted, onData note.List) (model.Content, error) {
	c := model.Content{Memory: p.Memory, Tail: p.Tail, Level: t.Level, Solver: t.Solver, Seed: t.Seed, Summary: t.summarise(p, fits, onData)}
	c.Plan, c.Ensembles = withoutUnread(p.Plan, fits)
	c.Hashes = c.Closing().After(t.Survey.Data.Schema(), t.Survey.Last)
	var err error
	if c.Schema, err = schemaOf(c, t.Survey.Data.Schema()); err != nil {
		return c, err
	}
	return c, c.CheckFinite()
}

// Inputs names them in the table's order.
func (t Task) Inputs(plan *features.Plan) []string {
	isInput := map[string]bool{}
	for _, input := range plan.Inputs {
		isInput[input.Name] = true
	}
	names := []string{}
	for _, column := range t.Survey.Data.Schema().Columns {
		if isInput[column.Name] {
			names = append(names, column.Name)
		}
	}
	return names
}

func (t Task) summarise(p *Proposal, fits []Fitted, onData note.List) summary.Summary {
	s := summary.Summary{
		Rows: t.Survey.Rows, Group: p.Plan.Group, Features: t.Inputs(p.Plan), Level: t.Level,
		Ignored: []summary.Ignored{}, Targets: make([]summary.Target, len(t.Survey.Targets)),
		Notes: onData.With(t.Survey.Notes...).With(p.Notes...),
	}
	if schema := t.Survey.Data.Schema(); schema.HasTime() {
		s.Time = new(schema.TimeName())
	}
	for _, ignored := range t.Survey.Ignored {
		s.Ignored = append(s.Ignored, summary.Ignored{Column: ignored.Column, Note: ignored.Reason})
	}
	for _, f := range fits {
		for _, stated := range f.Stated {
			s.Targets[t.Survey.Index(stated.Name)] = stated
		}
		s.Notes = s.Notes.With(f.Notes...)
	}
	s.Notes = s.Notes.With(features.Counts{Filled: p.Filled}.Notes(p.Plan)...).With(t.DeviceNotes()...)
	return s
}

// withoutUnread drops the features that no member reads, but for those that tuning again would start from.
func withoutUnread(plan *features.Plan, fits []Fitted) (kept *features.Plan, ensembles []model.Ensemble) {
	read := map[string]bool{}
	for _, f := range fits {
		for _, feature := range plan.Features {
			read[feature.Name] = read[feature.Name] || Renews(f.Ensemble) && views.IsPlain(feature)
		}
		for _, m := range f.Ensemble.Members {
			m.Kernel.Map(func(leaf kernel.Kernel) kernel.Kernel {
				for _, column := range leaf.Columns {
					read[column] = true
				}
				return leaf
			})
		}
	}
	kept, columns := plan.Keeping(read)
	if kept.Width() == plan.Width() {
		columns = nil // which saves copying the rows
	}
	for _, f := range fits {
		ensembles = append(ensembles, f.Ensemble.Keeping(labels.Selection{Columns: columns}))
	}
	return kept, ensembles
}

// schemaOf returns a table's, with only the columns that a model reads.
func schemaOf(c model.Content, whole *table.Schema) (table.Schema, error) {
	schema := *whole
	exclusion, err := exclude.Parse(whole, c.Plan.Exclude)
	if err != nil {
		return schema, err
	}
	schema.Columns = nil
	isFeature := word.Set(c.Summary.Features)
	for j, column := range whole.Columns {
		hasRole := column.Type == table.Time || column.Name == c.Plan.Group || c.IsUnread(column.Name)
		if hasRole || isFeature[column.Name] || slices.Contains(exclusion.Columns(), j) {
			schema.Columns = append(schema.Columns, column)
		}
	}
	return schema, nil
}
