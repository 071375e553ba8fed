package mercer

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/ensemble"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/table"
)

// An Explanation holds what it takes to draw one target of a fit.
type Explanation struct {
	// Step is the log's usual time between rows, in seconds, or 0 if rows are counted.
	Step float64
	// Rows are every Stride-th row of each group, and Labels an even sample of the labelled rows.
	// Their estimates have seen the labels.
	Rows, Labels []Point
	Stride       int64
	// Forward and Gaps are samples of the held-out labels behind [Errors.Later] and [Errors.Gaps], in
	// time order. Independent rows are all in Gaps. Their estimates have only a value.
	Forward, Gaps []Point
	// Shapes are those of the first of [TargetSummary.Inputs].
	Shapes []Shape
}

// A Point is one row.
type Point struct {
	// At is the time in Unix seconds, on the clock of the log's first row, or else the row's number in its group, from 1.
	At    float64
	Group string
	Label float64 // NaN for none
	Estimate
}

// A Shape is the mean prediction Y over labelled rows with one input held steady at each X, from its
// 5th to its 95th percentile. For a category, Levels takes the place of X.
type Shape struct {
	X, Y   []float64
	Levels []string
}

// Explain goes through the training log, and returns an explanation of each of [Model.Targets] whose
// Rows and Labels have at most so many points.
func (m *Model) Explain(ctx context.Context, data table.Source, points int, options RunOptions) ([]Explanation, error) {
	r, err := m.newRun(ctx, data.Schema(), options, m.saved.State.Cleared(0))
	if err != nil {
		return nil, err
	}
	columns, err := m.targetColumns(data.Schema())
	if err != nil {
		return nil, err
	}
	x := &explainer{run: r, columns: columns, points: max(2, points), all: make([]Explanation, len(columns))}
	x.watch, x.values = map[int]int{}, map[int][]float64{}
	x.rows = x.newThinning(m.saved.Stated.Rows)
	for _, t := range m.saved.Stated.Targets {
		x.labels = append(x.labels, x.newThinning(t.Labelled))
		for _, input := range t.Inputs[:min(mostShapes, len(t.Inputs))] {
			if j := x.inputNamed(input.Name); j >= 0 {
				x.watch[j], _ = data.Schema().Find(input.Name) // the run has found it
			}
		}
	}
	if err := r.watched("drawing", data).Scan(ctx, x.take); err != nil {
		return nil, err
	}
	for k, p := range r.predictors {
		for t, place := range r.places[k] {
			e := &x.all[place]
			if e.Stride = x.rows.stride; m.saved.Plan.Timed {
				e.Step = m.saved.Plan.Step / 1e9
			}
			// Labels that the fit did not use come on top of those that the stride allows for.
			e.Rows, e.Labels = linalg.Pick(e.Rows, linalg.Spread(len(e.Rows), x.points)), linalg.Pick(e.Labels, linalg.Spread(len(e.Labels), x.points))
			e.Forward, e.Gaps = x.heldOut(p.Targets[t].HeldOut)
			if e.Shapes, err = x.shapes(p, t, m.saved.Stated.Targets[place].Inputs); err != nil {
				return nil, err
			}
		}
	}
	return x.all, nil
}

// mostShapes is how many inputs of each target get one.
const mostShapes = 8

type explainer struct {
	*run
	columns []int // of the targets
	points  int
	all     []Explanation
	rows    thinning
	labels  []thinning
	watch   map[int]int       // the column of each input that gets a shape
	values  map[int][]float64 // and its values on the drawn rows
	zone    float64           // seconds by which the wall clock was ahead at first
}

// A thinning takes every stride-th item of each series. Series start at different phases, so that
// short ones are not all taken.
type thinning struct {
	stride int64
	seen   []int64
}

func (x *explainer) newThinning(expected int64) thinning {
	return thinning{stride: 1 + max(0, expected-1)/int64(x.points)}
}

func (t *thinning) takes(series int) bool {
	for len(t.seen) <= series {
		t.seen = append(t.seen, int64(len(t.seen)))
	}
	t.seen[series]++
	return (t.seen[series]-1)%t.stride == 0
}

func (x *explainer) take(b *table.Batch) error {
	type want struct {
		Point
		list *[]Point
		t, k int // the target, and the place among the rows to predict
	}
	var wants []want
	only, group := []int{}, x.decoder.GroupColumn()
	for i := range b.Len {
		var p Point
		if group >= 0 {
			p.Group = b.Columns[group].Word(i)
		}
		series, before := x.decoder.SeriesOf(p.Group), len(wants)
		drawn := x.rows.takes(series)
		if p.At = float64(x.rows.seen[series] - int64(series)); x.decoder.Plan.Timed && b.Time != nil {
			if p.At == 1 && series == 0 {
				x.zone = float64(b.Wall(i)-b.Time[i]) / 1e9
			}
			p.At = float64(b.Time[i])/1e9 + x.zone
		}
		for t, j := range x.columns {
			if p.Label = math.NaN(); j >= 0 {
				p.Label = b.Columns[j].Numbers[i]
			}
			if drawn {
				wants = append(wants, want{p, &x.all[t].Rows, t, len(only)})
			}
			if !math.IsNaN(p.Label) && x.labels[t].takes(series) {
				wants = append(wants, want{p, &x.all[t].Labels, t, len(only)})
			}
		}
		if len(wants) > before {
			only = append(only, i)
		}
		if drawn {
			x.noteInputs(b, i)
		}
	}
	results, err := x.predict(b, only)
	if err != nil {
		return err
	}
	for _, w := range wants {
		w.Estimate = estimateOf(results[w.t], w.k)
		*w.list = append(*w.list, w.Point)
	}
	return nil
}

// heldOut turns the rows of [ensemble.Target.HeldOut] into points, one for each label and kind.
func (x *explainer) heldOut(held rows) (forward, gaps []Point) {
	plan, memory := x.decoder.Plan, x.model.saved.State
	for i := 0; held.Length == 5 && i < held.Count; i++ {
		row := held.Row(i)
		p := Point{At: row[drift.TimeColumn] + 1, Label: row[2], Estimate: Estimate{Value: row[3], Low: math.NaN(), High: math.NaN()}}
		if plan.Timed {
			p.At = (float64(plan.Origin)+row[drift.TimeColumn]*plan.Step)/1e9 + x.zone
		}
		if memory.Has(row[drift.GroupColumn]) {
			p.Group = memory.Series[int(row[drift.GroupColumn])].Name
		}
		if row[4] != 0 {
			forward = append(forward, p)
		} else {
			gaps = append(gaps, p)
		}
	}
	distinct := func(points []Point) []Point {
		order := func(a, b Point) int {
			return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Label, b.Label))
		}
		slices.SortStableFunc(points, order)
		return slices.CompactFunc(points, func(a, b Point) bool { return order(a, b) == 0 })
	}
	return distinct(forward), distinct(gaps)
}

func (x *explainer) shapes(p *ensemble.Predictor, target int, ranked []Input) ([]Shape, error) {
	plan, shapes := x.decoder.Plan, make([]Shape, min(mostShapes, len(ranked)))
	return shapes, x.team.For(len(shapes), func(worker, k int) {
		input := x.inputNamed(ranked[k].Name)
		if input < 0 {
			return
		}
		shape, values := &shapes[k], x.span(input)
		for _, value := range values {
			shape.Y = append(shape.Y, p.Steady(plan, target, input, value, &x.scratch[worker]))
			if levels := plan.Inputs[input].Levels; levels != nil {
				shape.Levels = append(shape.Levels, levels[int(value)])
			} else {
				shape.X = append(shape.X, value)
			}
		}
	})
}

func (x *explainer) inputNamed(name string) int {
	return slices.IndexFunc(x.decoder.Plan.Inputs, func(input features.Input) bool { return input.Name == name })
}

// span returns the raw values at which an input's shape is taken.
func (x *explainer) span(input int) []float64 {
	const most = 13
	values := slices.Sorted(slices.Values(x.values[input]))
	if len(values) == 0 {
		return nil
	}
	if distinct := slices.Compact(slices.Clone(values)); len(distinct) <= most || x.decoder.Plan.Inputs[input].Levels != nil {
		return distinct[:min(most, len(distinct))]
	}
	low, high := values[len(values)/20], values[len(values)-1-len(values)/20]
	if low == high {
		low, high = values[0], values[len(values)-1]
	}
	return floats.Span(make([]float64, most), low, high)
}

// noteInputs keeps a row's raw values of the inputs that matter most to some target.
func (x *explainer) noteInputs(b *table.Batch, i int) {
	for input, j := range x.watch {
		value := math.NaN()
		if column := b.Columns[j]; column.Strings == nil {
			value = column.Numbers[i]
		} else if level := x.decoder.Level(input, column.Strings[i]); level >= 0 {
			value = level
		}
		if !math.IsNaN(value) {
			x.values[input] = append(x.values[input], value)
		}
	}
}
