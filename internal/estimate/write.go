package estimate

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// Write writes the data's time and group columns, and each target's predictions.
func (r *Run) Write(data table.Source, to table.Destination) (note.List, error) {
	a := table.Annotation{Keep: data.Schema().TimeColumns()}
	if r.Decoder.GroupColumn >= 0 {
		a.Keep = append(a.Keep, r.Decoder.GroupColumn)
	}
	a.Add = r.Columns()
	count := r.job.Counting("predicting", data)
	a.Compute = func(b *table.Batch) (cells []table.Cells, err error) {
		count(b)
		results, err := r.predict(b, nil)
		for t, result := range results {
			cells = append(cells, table.Cells{Numbers: result.Value})
			cells = append(cells, intervalCells(result, r.chances(t, result))...)
		}
		return cells, err
	}
	if err := table.Annotate(r.job.Context(), data, to, a); err != nil {
		return nil, err
	}
	return r.finish(), nil
}

// Fill writes the training log with the targets' blanks filled. Its notes name any target that had none.
func (r *Run) Fill(data table.Source, to table.Destination) (notes note.List, err error) {
	a, targets := table.Annotation{KeepAll: true}, r.Model.Targets()
	for t, name := range targets {
		a.Fill = append(a.Fill, slices.IndexFunc(data.Schema().Columns, func(c table.Column) bool { return c.Name == name }))
		a.Drop = append(a.Drop, earlierOutputs(data.Schema(), name)...)
		a.Add = append(a.Add, table.Column{Name: name + "_filled", Type: table.Flag})
		a.Add = append(a.Add, r.intervalColumns(t)...)
	}
	count, anyBlank := r.job.Counting("filling", data), make([]bool, len(targets))
	a.Compute = func(b *table.Batch) ([]table.Cells, error) {
		count(b)
		results, err := r.predict(b, nil)
		cells := make([]table.Cells, len(results))
		for t, result := range results {
			filled := linalg.Filled(b.Len, true)
			given, chances := b.Columns[a.Fill[t]], r.chances(t, result)
			for i, label := range given.Numbers {
				if !math.IsNaN(label) && given.Qualifier(i)&table.Closes == 0 { // a composite is no row's own value
					result.Value[i] = math.NaN() // which leaves the cell as it is
					filled[i] = false
				}
				if chances != nil && !filled[i] && given.Qualifier(i) == 0 { // a measured value is outside or it is not
					chances[i] = r.Limits[t].Outside(label)
				}
			}
			anyBlank[t] = anyBlank[t] || slices.Contains(filled, true)
			cells[t].Numbers = result.Value
			cells = append(cells, table.Cells{Flags: filled})
			cells = append(cells, intervalCells(result, chances)...)
		}
		return cells, err
	}
	if err := table.Annotate(r.job.Context(), data, to, a); err != nil {
		return nil, err
	}
	for t, name := range targets {
		if !anyBlank[t] {
			notes.Add(note.NothingToFill, "There was nothing to fill: every row has a value of {target}.", name)
		}
	}
	return notes, nil
}

// earlierOutputs lists the columns that a fill has added beside a target.
func earlierOutputs(schema *table.Schema, target string) (columns []int) {
	for _, suffix := range []string{"_filled", "_low", "_high", "_status", "_p_outside"} {
		j := slices.IndexFunc(schema.Columns, func(c table.Column) bool { return c.Name == target+suffix })
		if j >= 0 && (columns != nil || suffix == "_filled") {
			columns = append(columns, j)
		}
	}
	return columns
}

func (r *Run) intervalColumns(t int) []table.Column {
	if r.options.Level == 0 {
		return nil
	}
	target := r.Model.Summary.Targets[t].Name
	columns := []table.Column{
		{Name: target + "_low", Type: table.Number},
		{Name: target + "_high", Type: table.Number},
		{Name: target + "_status", Type: table.Category},
	}
	if r.Limits[t] != nil {
		columns = append(columns, table.Column{Name: target + "_p_outside", Type: table.Number})
	}
	return columns
}

// intervalCells takes nil for no chances.
func intervalCells(r model.Result, chances []float64) []table.Cells {
	if r.Status == nil {
		return nil
	}
	words := make([]string, len(r.Status))
	for i, status := range r.Status {
		words[i] = string(status)
	}
	cells := []table.Cells{{Numbers: r.Low}, {Numbers: r.High}, {Strings: words}}
	if chances != nil {
		cells = append(cells, table.Cells{Numbers: chances})
	}
	return cells
}
