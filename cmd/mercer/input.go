package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

// An input is a log, with any labels joined to it.
type input struct {
	table.Source
	file   *table.File
	joined *table.Joined
}

// open reads the files as one log. like is nil for a fit, and flags overrule the labels' options.
// The caller must close the input's file.
func (f *common) open(ctx context.Context, paths []string, like *table.Schema, labels table.LabelOptions) (*input, error) {
	options := f.read
	options.Like = like
	options.HasLabels = f.labels != ""
	options.Targets = slices.Clone(labels.Columns)
	for _, names := range labels.Columns { // a comma may separate them
		if strings.Contains(names, ",") {
			options.Targets = append(options.Targets, strings.Split(names, ",")...)
		}
	}
	file, err := table.Open(ctx, paths, options)
	if err != nil {
		return nil, err
	}
	in := &input{Source: file, file: file}
	if f.labels == "" {
		return in, nil
	}
	if in.joined, err = table.JoinLabels(ctx, file, f.labels, f.labelOptions(labels)); err != nil {
		file.Close()
		return nil, err
	}
	in.Source = in.joined
	return in, nil
}

// labelOptions returns the options with the label flags that were given in place of their own.
func (f *common) labelOptions(labels table.LabelOptions) table.LabelOptions {
	if f.given("label-delay") {
		labels.Delay = f.sampling.Delay
	}
	if f.given("label-span") {
		labels.Span = f.sampling.Span
	}
	if f.given("label-tolerance") {
		labels.Tolerance = f.sampling.Tolerance
	}
	labels.LabelTime, labels.LabelSheet = f.labelTime, f.sampling.Sheet
	labels.Read = table.Options{Pivot: f.read.Pivot, DateOrder: f.read.DateOrder, Threads: f.read.Threads, MaxMemory: f.read.MaxMemory, Stdin: f.read.Stdin}
	return labels
}

// notesOf words the notes of a source for the command line. It never returns nil.
func notesOf(source table.Source) []string { return table.NotesOf(source).Spell(asFlag) }

// openLabelled reads data for a model, with its targets.
func (f *common) openLabelled(c *cobra.Command, model *mercer.Model, paths []string, allowNone bool) (*input, error) {
	labels := model.LabelOptions()
	labels.AllowNone = allowNone
	return f.open(c.Context(), paths, model.Like(true), labels)
}
