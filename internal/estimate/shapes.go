package estimate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/summary"
)

// A Shape is the mean prediction Y over labelled rows with one input held steady at each X, from its
// 5th to its 95th percentile. For a category, Levels takes the place of X.
type Shape struct {
	X, Y   []float64
	Levels []string
}

// So many inputs of each target get a shape, at so many values, each a mean over so many rows.
const mostShapes, shapePoints, shapeRows = 8, 13, 64

func (r *Run) inputNamed(name string) int {
	return slices.IndexFunc(r.Model.Plan.Inputs, func(input features.Input) bool { return input.Name == name })
}

// shapedInputs has a key for each input that gets a shape.
func (r *Run) shapedInputs() map[int][]float64 {
	inputs := map[int][]float64{}
	for _, t := range r.Model.Summary.Targets {
		for _, ranked := range t.Inputs[:min(mostShapes, len(t.Inputs))] {
			if input := r.inputNamed(ranked.Name); input >= 0 {
				inputs[input] = nil
			}
		}
	}
	return inputs
}

func (r *Run) shapes(p *model.Predictor, target int, ranked []summary.Input, readings map[int][]float64) ([]Shape, error) {
	shapes := make([]Shape, min(mostShapes, len(ranked)))
	return shapes, r.job.Team.For(len(shapes), func(w, k int) {
		input := r.inputNamed(ranked[k].Name)
		if input < 0 {
			return
		}
		shape, levels := &shapes[k], r.Model.Plan.Inputs[input].Levels
		values := span(readings[input], levels != nil)
		if r.Model.Plan.Inputs[input].Converts() { // so that the table's numbers are not the model's
			low, high := r.Model.Plan.Labelled(input)
			values = floats.Span(make([]float64, shapePoints), low, high)
		}
		for _, value := range values {
			shape.Y = append(shape.Y, r.steady(p, input, value, &r.workers[w].scratch)[target])
			if levels != nil {
				shape.Levels = append(shape.Levels, levels[int(value)])
			} else {
				shape.X = append(shape.X, value)
			}
		}
	})
}

// span returns the raw values at which a shape is taken.
func span(readings []float64, isCategory bool) []float64 {
	values := slices.Sorted(slices.Values(readings))
	if distinct := slices.Compact(slices.Clone(values)); len(distinct) <= shapePoints || isCategory {
		return distinct[:min(shapePoints, len(distinct))]
	}
	twentieth, last := len(values)/20, len(values)-1
	low, high := values[twentieth], values[last-twentieth]
	if low == high {
		low, high = values[0], values[last]
	}
	return floats.Span(make([]float64, shapePoints), low, high)
}

// steady returns each target's mean prediction over some training rows, had one input always had the given raw value.
func (r *Run) steady(p *model.Predictor, input int, value float64, scratch *model.Scratch) (means []float64) {
	// A memory that starts at a row takes that row for all of its past.
	plan := r.Model.Plan.Repaired()
	reader := features.NewReader(plan, new(features.Memory))
	raw := features.Raw{Stamp: reader.StampNext(reader.SeriesOf(""), false), Inputs: linalg.Filled(len(plan.Inputs), math.NaN())}
	raw.Inputs[input] = value
	reader.Advance(&raw)
	held := make([]float64, plan.Width())
	reader.Features(held)
	x := p.Store.Set().X
	x = plan.Replacing(x.Pick(linalg.Spread(x.Count, shapeRows)), input, func(int) []float64 { return held })
	results := make([]model.Result, len(p.Targets))
	for t := range results {
		results[t] = model.NewResult(x.Count, false)
	}
	p.Predict(results, model.Rows{X: x}, 0, scratch)
	for _, result := range results {
		means = append(means, stat.Mean(result.Value, nil))
	}
	return means
}
