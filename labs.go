package mercer

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/table"
)

// LabelOptions returns those with which to join a later file of labels by [table.JoinLabels]: the
// model's targets and group, and how the labels that it was fitted on were read and joined.
func (m *Model) LabelOptions() table.LabelOptions {
	c := m.content()
	s := c.Schema.Sampling
	if s.Daily { // a later file may have times of day
		s.Span = 0
	}
	return table.LabelOptions{Columns: m.Targets(), Group: c.Plan.Group, Delay: s.Delay, Tolerance: s.Tolerance, Span: s.Span, Like: m.Like(true)}
}

// measured returns the data with only measurements in its targets, and completes the options by it:
// with the name of labels that a join has renamed, and with a group that the times show. They must be settled.
func (o *Options) measured(ctx context.Context, data table.Source) (table.Source, error) {
	o.Targets = slices.Clone(o.Targets)
	for t, name := range o.Targets {
		if j, err := data.Schema().Find(name); err == nil {
			o.Targets[t] = cmp.Or(data.Schema().Renamed[data.Schema().Columns[j].Name], name)
		}
	}
	seeksGroup := o.Group == "" && o.Method == Auto && !o.Independent
	data, err := table.Measured(ctx, data, table.MeasuredOptions{
		Targets: o.Targets, Group: o.Group, DetectionLimit: o.DetectionLimit, KeepCopies: o.Method != Auto, Independent: o.Independent,
		FindGroup: seeksGroup, Taken: slices.Concat(o.Features, o.Ignore, []string{o.Weight}),
	})
	if err == nil && seeksGroup {
		o.Group = data.Schema().FoundGroup
	}
	return data, err
}

// Measured returns the labels of some data as the model takes them; see [table.Measured].
func (m *Model) Measured(ctx context.Context, data table.Source) (table.Source, error) {
	return m.measured(ctx, data, false)
}

// measured takes nil for no data. If the rows follow the model's log, their first value may be a copy of its last.
func (m *Model) measured(ctx context.Context, data table.Source, follows bool) (table.Source, error) {
	if data == nil {
		return nil, nil
	}
	c := m.content()
	hasInput := slices.ContainsFunc(c.Plan.Inputs, func(input features.Input) bool {
		_, err := data.Schema().Find(input.Name)
		return err == nil
	})
	options := table.MeasuredOptions{
		Targets: m.Targets(), Group: c.Plan.Group, Like: &c.Schema, KeepCopies: !c.Ensembles[0].Estimator.Screens,
		Independent: c.Plan.Independent || !hasInput && len(c.Plan.Inputs) > 0, // a sheet has a row for each sample
	}
	if follows {
		options.Known = m.endsWith
	}
	return table.Measured(ctx, data, options)
}

// endsWith reports whether a value is a series' last label.
func (m *Model) endsWith(target, series string, value float64) bool {
	const rounding = 1e-9
	c := m.content()
	for _, e := range c.Ensembles {
		t, set := slices.Index(e.Names(), target), e.Store.Set()
		for i := set.Len() - 1; t >= 0 && i >= 0; i-- {
			if k := features.PlaceOf(set.X.Row(i)).Series; k < len(c.Memory.Series) && c.Memory.Series[k].Name == series {
				return math.Abs(set.Y.Row(t)[i]-e.Targets[t].Standard(value)) < rounding
			}
		}
	}
	return false
}

// lateLabels returns what gives a live run the labels that a long table sends after their rows.
func lateLabels(ctx context.Context, stream *table.Stream) func() (table.Source, error) {
	return func() (table.Source, error) {
		late, err := stream.Late(ctx)
		if late == nil {
			return nil, err
		}
		return late, nil
	}
}
