package estimate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/table"
)

// An Explanation holds what it takes to draw one target of a fit.
type Explanation struct {
	// Step is the log's usual time between rows, in seconds, or 0 if rows are counted.
	Step float64
	// Zones has the first row's time and that of each change of the clocks, in their zones. It is nil if the log names none.
	Zones []time.Time
	// Groups names every series, in the order of their first rows.
	Groups []string
	// Rows are every Stride-th row of each group, and Labels an even sample of the labels that were used.
	// Their estimates have seen the labels.
	Rows, Labels []Point
	Stride       int64
	// Aside are samples of the labels of each other [Fate], and Fates counts all labels by theirs.
	Aside map[Fate][]Point
	Fates map[Fate]int64
	// Forward and Gaps are samples of the held-out labels behind the errors on later rows and in gaps, in
	// time order, but for doubted ones. Independent rows are all in Gaps. Their estimates have only a value.
	Forward, Gaps []Point
	// Shapes are those of the inputs that matter most, in the summary's order.
	Shapes []Shape
	// Clipped counts, for any input that has some, the readings that the model takes as less extreme than they are.
	Clipped map[string]int64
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

// pointsPerAside is how many times fewer labels of each other fate are kept than used ones.
const pointsPerAside = 32

// Explain goes through the training log, and returns an explanation of each target whose Rows and
// Labels have at most so many points.
func (r *Run) Explain(data table.Source, points int) ([]Explanation, error) {
	points = max(2, points)
	x, err := r.newExplainer(data.Schema(), points)
	if err != nil {
		return nil, err
	}
	if err := r.job.Scan("drawing", data, x.take); err != nil {
		return nil, err
	}
	whole := x.common(data.Schema())
	for k, p := range r.predictors {
		for t, place := range r.places[k] {
			e := &x.all[place]
			e.Step, e.Zones, e.Groups, e.Stride, e.Clipped = whole.Step, whole.Zones, whole.Groups, whole.Stride, whole.Clipped
			e.Rows = linalg.Pick(e.Rows, linalg.Spread(len(e.Rows), points))
			e.Labels = linalg.Pick(e.Labels, linalg.Spread(len(e.Labels), points))
			e.Forward, e.Gaps = x.heldOut(p.Targets[t].HeldOut, &x.ledgers[place])
			if e.Shapes, err = r.shapes(p, t, r.Model.Summary.Targets[place].Inputs, x.readings); err != nil {
				return nil, err
			}
		}
	}
	return x.all, nil
}

type explainer struct {
	*Run
	columns   *labels.Columns
	weight    int // the column, or −1
	all       []Explanation
	ledgers   []ledger
	rows      thinning
	labels    []thinning
	mostAside int
	readings  map[int][]float64 // on the drawn rows, of each input that gets a shape
	clipped   map[string]int64
	zones     features.Zones
}

func (r *Run) newExplainer(schema *table.Schema, points int) (x *explainer, err error) {
	stated := r.Model.Summary
	x = &explainer{
		Run: r, weight: -1, ledgers: r.ledgers(), rows: newThinning(stated.Rows, points),
		mostAside: 1 + points/pointsPerAside, readings: r.shapedInputs(), clipped: map[string]int64{},
	}
	for _, t := range stated.Targets {
		x.all = append(x.all, Explanation{Aside: map[Fate][]Point{}, Fates: map[Fate]int64{}})
		x.labels = append(x.labels, newThinning(t.Labelled, points))
	}
	if r.Model.Plan.Weight != "" {
		x.weight, _ = schema.Find(r.Model.Plan.Weight)
	}
	x.columns, err = r.targetColumns(schema)
	return x, err
}

// common returns the parts of an explanation that all targets share.
func (x *explainer) common(schema *table.Schema) Explanation {
	e := Explanation{Stride: x.rows.stride, Clipped: x.clipped}
	if x.Model.Plan.Timed {
		e.Step = x.Model.Plan.Step / second
	}
	for _, s := range x.Decoder.Memory.Series {
		e.Groups = append(e.Groups, s.Name)
	}
	zones := x.zones.Lasting()
	if zones == nil { // the rows are from several places, and are all shown in the first one's
		zones = x.zones[:min(1, len(x.zones))]
	}
	for i := 0; schema.Zoned && i < len(zones); i++ {
		e.Zones = append(e.Zones, stamp{instant: zones[i].From, offset: zones[i].Offset}.inZone())
	}
	return e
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

// A sighting is a row that is drawn, or has a label.
type sighting struct {
	Point
	features.Place
	drawn bool
}

func (x *explainer) take(b *table.Batch) error {
	if x.timed {
		x.zones = x.zones.With(b)
	}
	x.countClipped(b)
	var sightings []sighting
	only, seriesOf := []int{}, x.Decoder.Grouping(b)
	for i := range b.Len {
		series := seriesOf(i)
		drawn := x.rows.takes(series)
		if _, labelled := x.columns.Values(b, i); drawn || labelled {
			sightings = append(sightings, x.sight(b, i, series, drawn))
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
	marks := x.Decoder.Exclusion.Mark(b)
	for k, i := range only {
		for t, result := range results {
			s := sightings[k]
			s.Estimate = Of(result, k)
			x.keep(b, i, t, s, marks != nil && marks[i] || s.Status == model.Excluded)
		}
	}
	return nil
}

// sight places the row that the thinning has just seen.
func (x *explainer) sight(b *table.Batch, i, series int, drawn bool) sighting {
	at := stampOf(b, i, x.rows.seen[series]-1)
	s := sighting{Place: features.Place{Time: x.stepsOf(at), Series: series}, drawn: drawn}
	s.Group, s.At = x.Decoder.Memory.Series[series].Name, float64(at.row+1)
	if x.timed {
		s.At = float64(at.instant+x.zones[0].Offset) / second
	}
	return s
}

// keep adds a row to the lists of a target that want it.
func (x *explainer) keep(b *table.Batch, i, target int, s sighting, excluded bool) {
	e := &x.all[target]
	values, _ := x.columns.Values(b, i)
	s.Label = values[target]
	if s.drawn {
		e.Rows = append(e.Rows, s.Point)
	}
	if math.IsNaN(s.Label) {
		return
	}
	limit, side := x.columns.Limit(b, i, target)
	fate := x.ledgers[target].fate(s.Place, limit, side, excluded, x.weight >= 0 && b.Columns[x.weight].Numbers[i] == 0)
	e.Fates[fate]++
	switch {
	case fate == Used && x.labels[target].takes(s.Series):
		e.Labels = append(e.Labels, s.Point)
	case fate != Used:
		e.Aside[fate] = sampled(e.Aside[fate], s.Point, e.Fates[fate], x.mostAside)
	}
}

// sampled offers the count-th item to an even sample of at most so many, whose stride doubles when it is full.
func sampled[T any](sample []T, item T, count int64, most int) []T {
	stride := int64(1)
	for (count-1)/stride >= int64(most) {
		stride *= 2
	}
	if kept := int((count - 2 + stride) / stride); kept < len(sample) {
		for k := range kept {
			sample[k] = sample[2*k]
		}
		sample = sample[:kept]
	}
	if (count-1)%stride == 0 {
		sample = append(sample, item)
	}
	return sample
}

func (x *explainer) countClipped(b *table.Batch) {
	for _, c := range x.Model.Plan.Channels {
		input := &x.Model.Plan.Inputs[c.Input]
		if c.Level >= 0 || c.Period > 0 || input.Converts() { // then the table's numbers are not the channel's
			continue
		}
		for _, reading := range b.Columns[x.Decoder.InputColumns[c.Input]].Numbers {
			if v := (reading - c.Centre) / c.Scale; v < c.Floor || v > c.Ceiling {
				x.clipped[input.Name]++
			}
		}
	}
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
func (x *explainer) heldOut(held []model.HeldOut, l *ledger) (forward, gaps []Point) {
	plan, memory := x.Model.Plan, x.Model.Memory
	for _, h := range held {
		if l.isDoubted(h.Place, h.Label) {
			continue
		}
		p := Point{At: h.Time + 1, Label: h.Label, Estimate: Estimate{Value: h.Prediction, Low: math.NaN(), High: math.NaN()}}
		if len(x.zones) > 0 {
			p.At = (float64(plan.Origin+x.zones[0].Offset) + h.Time*plan.Step) / second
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
