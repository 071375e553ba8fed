package diagnose

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
)

// tested is how some fits did on labels that they had not seen, in the target's units.
type tested struct {
	size, rmse float64 // the former is the mean of the misses' sizes, which spikes sway less
	fair       bool    // those labels lie no farther from a fit's own than blank rows do
}

// test scores the fits to some of so many parts on the other labels. It returns nil if they miss none.
func (l *learner) test(ctx context.Context, models []*mercer.Model, parts int) (*tested, error) {
	all, count := &tested{fair: true}, float64(len(models))
	for part, model := range models {
		one, err := l.testOnRest(ctx, model, thinned{l.data, l.column, part, parts, true})
		if err != nil || !(one.size > 0) {
			return nil, err
		}
		all.size += one.size / count
		all.rmse = math.Hypot(all.rmse, one.rmse/math.Sqrt(count))
		all.fair = all.fair && one.fair
	}
	return all, nil
}

// optimismOf returns the factor, 1 or more, by which the whole fit's error is likely too low, as it
// was validated on the labels that tuned it. Fits to half the labels show that factor on the other
// half. Its logarithm goes as parameters per label, so the whole fit has its square root.
func optimismOf(levels []level) float64 {
	if len(levels) < 2 {
		return 1
	}
	halves := levels[len(levels)-2]
	var announced float64
	for _, e := range halves.errors {
		if e.Gaps == nil || !(*e.Gaps > 0) || halves.tested == nil || !halves.tested.fair {
			return 1
		}
		announced = math.Hypot(announced, *e.Gaps/math.Sqrt(float64(len(halves.errors))))
	}
	return math.Sqrt(max(1, halves.tested.rmse/announced))
}

func (l *learner) testOnRest(ctx context.Context, part *mercer.Model, others thinned) (t tested, _ error) {
	const mostScored = 4000
	const fair = 1.25 // times the mean distance of all rows; set by judgement
	f, err := openFit(part, l.whole.team)
	if err != nil {
		return t, err
	}
	columns, err := labels.Bind(l.data.Schema(), f.Names(), f.plan.Weight)
	if err != nil {
		return t, err
	}
	whole := l.whole.Store.Set()
	used := linalg.Pick(whole.Y.Row(0), whole.Labelled())
	known := labels.Range{Low: slices.Min(used), High: slices.Max(used)} // beyond it lie the slips that the whole fit left out
	var (
		gate           = labels.NewGate(l.whole.Scales(), known)
		timeline       = drift.NewTimeline(f.Store.Set().Places())
		stride         = 1 + l.summary.Targets[0].Labelled/(2*mostScored)
		x              rows
		y, weights     []float64
		next           = make([]float64, f.plan.Width())
		rest, anywhere meanDistance
	)
	err = f.each(ctx, others, l.options.Exclude, func(r *features.Reader, row features.Row) error {
		verdict, weight, err := columns.Pass(gate, row)
		row.Put(next)
		distance := timeline.Around(next).Distance()
		anywhere.add(distance)
		if verdict == labels.Admitted && (gate.Labels+gate.Wild)%stride == 0 {
			r.Features(next)
			x.Append(next)
			y = append(y, f.Targets[0].Standard(row.Batch.Columns[l.column].Numbers[row.Index]))
			weights = append(weights, weight)
			rest.add(distance)
		}
		return err
	})
	if err != nil || x.Count == 0 {
		return t, err
	}
	misses, err := f.misses(x, y)
	if err != nil {
		return t, err
	}
	for i, miss := range misses {
		misses[i] = math.Abs(miss)
	}
	t.size = f.Targets[0].Scale * stat.Mean(misses, weights)
	linalg.Multiply(misses, misses, misses)
	t.rmse = f.Targets[0].Scale * math.Sqrt(stat.Mean(misses, weights))
	t.fair = l.options.Independent || rest.mean <= fair*anywhere.mean
	return t, nil
}

// A meanDistance leaves out the rows of series that have no label.
type meanDistance struct{ mean, count float64 }

func (m *meanDistance) add(distance float64) {
	if !math.IsInf(distance, 0) {
		m.count++
		m.mean += (distance - m.mean) / m.count
	}
}
