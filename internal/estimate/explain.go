package estimate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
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
	// Forward and Gaps are samples of the held-out labels behind the errors on later rows and in gaps, in
	// time order. Independent rows are all in Gaps. Their estimates have only a value.
	Forward, Gaps []Point
	// Shapes are those of the inputs that matter most, in the summary's order.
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

const second = float64(time.Second)

// Explain goes through the training log, and returns an explanation of each target whose Rows and
// Labels have at most so many points.
func (r *Run) Explain(data table.Source, points int) ([]Explanation, error) {
	columns, err := r.targetColumns(data.Schema())
	if err != nil {
		return nil, err
	}
	stated := r.Model.Summary
	points = max(2, points)
	x := &explainer{Run: r, columns: columns, all: make([]Explanation, len(stated.Targets)), rows: newThinning(stated.Rows, points), readings: r.shapedInputs()}
	for _, t := range stated.Targets {
		x.labels = append(x.labels, newThinning(t.Labelled, points))
	}
	if err := r.job.Scan("drawing", data, x.take); err != nil {
		return nil, err
	}
	for k, p := range r.predictors {
		for t, place := range r.places[k] {
			e := &x.all[place]
			e.Stride = x.rows.stride
			if r.Model.Plan.Timed {
				e.Step = r.Model.Plan.Step / second
			}
			// Labels that the fit did not use come on top of those that the stride allows for.
			e.Rows = linalg.Pick(e.Rows, linalg.Spread(len(e.Rows), points))
			e.Labels = linalg.Pick(e.Labels, linalg.Spread(len(e.Labels), points))
			e.Forward, e.Gaps = x.heldOut(p.Targets[t].HeldOut)
			if e.Shapes, err = r.shapes(p, t, stated.Targets[place].Inputs, x.readings); err != nil {
				return nil, err
			}
		}
	}
	return x.all, nil
}

type explainer struct {
	*Run
	columns  *labels.Columns
	all      []Explanation
	rows     thinning
	labels   []thinning
	readings map[int][]float64 // on the drawn rows, of each input that gets a shape
	zone     float64           // seconds by which the wall clock was ahead at first
}

// A thinning takes every stride-th item of each series. Series start at different phases, so that
// short ones are not all taken.
type thinning struct {
	stride int64
	seen   []int64
}

func newThinning(expected int64, points int) thinning {
	return thinning{stride: 1 + max(0, expected-1)/int64(points)}
}

func (t *thinning) takes(series int) bool {
	for len(t.seen) <= series {
		t.seen = append(t.seen, 0)
	}
	taken := (t.seen[series]+int64(series))%t.stride == 0
	t.seen[series]++
	return taken
}

func (x *explainer) take(b *table.Batch) error {
	type wanted struct {
		Point
		list        *[]Point
		target, row int // the latter among those to predict
	}
	var wants []wanted
	only, seriesOf := []int{}, x.Decoder.Grouping(b)
	for i := range b.Len {
		series, before := seriesOf(i), len(wants)
		drawn := x.rows.takes(series)
		p := x.point(b, i, series)
		values, _ := x.columns.Values(b, i)
		for t, label := range values {
			p.Label = label
			if drawn {
				wants = append(wants, wanted{p, &x.all[t].Rows, t, len(only)})
			}
			if !math.IsNaN(label) && x.labels[t].takes(series) {
				wants = append(wants, wanted{p, &x.all[t].Labels, t, len(only)})
			}
		}
		if len(wants) > before {
			only = append(only, i)
		}
		if drawn {
			x.noteReadings(b, i)
		}
	}
	results, err := x.predict(b, only)
	if err != nil {
		return err
	}
	for _, w := range wants {
		w.Estimate = Of(results[w.target], w.row)
		*w.list = append(*w.list, w.Point)
	}
	return nil
}

// point places the row that the thinning has just seen.
func (x *explainer) point(b *table.Batch, i, series int) Point {
	p := Point{At: float64(x.rows.seen[series]), Group: x.Decoder.Memory.Series[series].Name}
	if !x.timed {
		return p
	}
	if p.At == 1 && series == 0 {
		x.zone = float64(b.Wall(i)-b.Time[i]) / second
	}
	p.At = float64(b.Time[i])/second + x.zone
	return p
}

func (x *explainer) noteReadings(b *table.Batch, i int) {
	for input := range x.readings {
		value := math.NaN()
		if column := b.Columns[x.Decoder.InputColumns[input]]; column.Strings == nil {
			value = column.Numbers[i]
		} else if level := x.Decoder.Level(input, column.Strings[i]); level >= 0 {
			value = level
		}
		if !math.IsNaN(value) {
			x.readings[input] = append(x.readings[input], value)
		}
	}
}

// heldOut turns validation's results into points, one for each label and kind.
func (x *explainer) heldOut(held []model.HeldOut) (forward, gaps []Point) {
	plan, memory := x.Model.Plan, x.Model.Memory
	for _, h := range held {
		p := Point{At: h.Time + 1, Label: h.Label, Estimate: Estimate{Value: h.Prediction, Low: math.NaN(), High: math.NaN()}}
		if plan.Timed {
			p.At = (float64(plan.Origin)+h.Time*plan.Step)/second + x.zone
		}
		if memory.Has(h.Series) {
			p.Group = memory.Series[h.Series].Name
		}
		if h.Forward {
			forward = append(forward, p)
		} else {
			gaps = append(gaps, p)
		}
	}
	return distinct(forward), distinct(gaps)
}

func distinct(points []Point) []Point {
	order := func(a, b Point) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Label, b.Label))
	}
	slices.SortStableFunc(points, order)
	return slices.CompactFunc(points, func(a, b Point) bool { return order(a, b) == 0 })
}
