package mercer

import (
	"context"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/table"
)

// Write writes the data's time and group columns, and for each target COL the columns COL_pred,
// COL_low, COL_high and COL_status, in memory that does not grow with the rows. It answers the rows
// of a [table.Stream] as they arrive. It returns the warnings of [Predictions].
func (m *Model) Write(ctx context.Context, data table.Source, to table.Destination, options RunOptions) ([]string, error) {
	r, err := m.newRun(ctx, data.Schema(), options, nil)
	if err != nil {
		return nil, err
	}
	a := table.Annotation{Keep: data.Schema().TimeColumns()}
	if group := r.decoder.GroupColumn(); group >= 0 {
		a.Keep = append(a.Keep, group)
	}
	for _, name := range m.Targets() {
		a.Add = append(append(a.Add, table.Column{Name: name + "_pred", Type: table.Number}), r.intervalColumns(name)...)
	}
	report := r.rowCounter("predicting", data)
	a.Compute = func(b *table.Batch) (cells []table.Cells, err error) {
		report(b)
		results, err := r.predict(b, nil)
		for _, result := range results {
			cells = append(append(cells, table.Cells{Numbers: result.Value}), intervalCells(result)...)
		}
		return cells, err
	}
	if err := table.Annotate(ctx, data, to, a); err != nil {
		return nil, err
	}
	return r.finish(), nil
}

func (r *run) intervalColumns(target string) []table.Column {
	if r.options.Level == 0 {
		return nil
	}
	return []table.Column{{Name: target + "_low", Type: table.Number}, {Name: target + "_high", Type: table.Number}, {Name: target + "_status", Type: table.Category}}
}

func intervalCells(r ensemble.Result) []table.Cells {
	if r.Status == nil {
		return nil
	}
	words := make([]string, len(r.Status))
	for i, status := range r.Status {
		words[i] = string(statuses[status])
	}
	return []table.Cells{{Numbers: r.Low}, {Numbers: r.High}, {Strings: words}}
}

// Fill fits a model, and writes the data with the targets' blanks filled and every other cell as it
// was. For each target COL it adds the columns COL_filled, COL_low, COL_high and COL_status. On a
// labelled row, the interval and the status are those of the model's own prediction.
func Fill(ctx context.Context, data table.Source, to table.Destination, options Options) (*Model, error) {
	m, err := Fit(ctx, data, options)
	if err != nil {
		return nil, err
	}
	r, err := m.newRun(ctx, data.Schema(), RunOptions{Exclude: options.Exclude, Resources: options.Resources}, m.saved.State.Cleared(0))
	if err != nil {
		return nil, err
	}
	a := table.Annotation{KeepAll: true}
	for _, name := range m.Targets() {
		a.Fill = append(a.Fill, slices.IndexFunc(data.Schema().Columns, func(c table.Column) bool { return c.Name == name }))
		a.Add = append(append(a.Add, table.Column{Name: name + "_filled", Type: table.Flag}), r.intervalColumns(name)...)
	}
	report, anyBlank := r.rowCounter("filling", data), make([]bool, len(a.Fill))
	a.Compute = func(b *table.Batch) ([]table.Cells, error) {
		report(b)
		results, err := r.predict(b, nil)
		cells := make([]table.Cells, len(results))
		for t, result := range results {
			filled := linalg.Filled(b.Len, true)
			for i, label := range b.Columns[a.Fill[t]].Numbers {
				if !math.IsNaN(label) {
					result.Value[i], filled[i] = math.NaN(), false
				}
			}
			cells[t].Numbers, anyBlank[t] = result.Value, anyBlank[t] || slices.Contains(filled, true)
			cells = append(append(cells, table.Cells{Flags: filled}), intervalCells(result)...)
		}
		return cells, err
	}
	if err := table.Annotate(ctx, data, to, a); err != nil {
		return nil, err
	}
	for t, name := range m.Targets() {
		if !anyBlank[t] {
			m.saved.warn("There was nothing to fill: every row has a value of %s.", name)
		}
	}
	return m, nil
}
