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

// optimism returns the factor, 1 or more, by which the whole fit's error is likely too low, as it
// was validated on the labels that tuned it. Fits to half the labels show that factor on the other
// half. Its logarithm goes as parameters per label, so the whole fit has its square root.
func (l *learner) optimism(ctx context.Context, halves []*mercer.Model) (float64, error) {
	var measured, announced float64
	for part, half := range halves {
		stated := half.Summary().Targets[0].Error.Gaps
		if stated == nil || !(*stated > 0) {
			return 1, nil
		}
		rmse, err := l.errorOnRest(ctx, half, 1-part)
		if err != nil {
			return 0, err
		}
		measured, announced = math.Hypot(measured, rmse), math.Hypot(announced, *stated)
	}
	return math.Sqrt(max(1, measured/announced)), nil
}

// errorOnRest scores a half's fit on the labels of the other part. It returns 0 if those lie
// farther from the fit's labels than blank rows do, and so would be harder than the gaps.
func (l *learner) errorOnRest(ctx context.Context, half *mercer.Model, part int) (float64, error) {
	const mostScored = 4000
	const fair = 1.25 // times the mean distance of all rows; set by judgement
	f, err := openFit(half, l.whole.team)
	if err != nil {
		return 0, err
	}
	columns, err := labels.Bind(l.data.Schema(), f.Names(), f.plan.Weight)
	if err != nil {
		return 0, err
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
	err = f.each(ctx, thinned{l.data, l.column, part, 2}, l.options.Exclude, func(r *features.Reader, row features.Row) error {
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
	if err != nil || x.Count == 0 || !l.options.Independent && rest.mean > fair*anywhere.mean {
		return 0, err
	}
	misses, err := f.misses(x, y)
	if err != nil {
		return 0, err
	}
	linalg.Multiply(misses, misses, misses)
	return f.Targets[0].Scale * math.Sqrt(stat.Mean(misses, weights)), nil
}

// A meanDistance leaves out the rows of series that have no label.
type meanDistance struct{ mean, count float64 }

func (m *meanDistance) add(distance float64) {
	if !math.IsInf(distance, 0) {
		m.count++
		m.mean += (distance - m.mean) / m.count
	}
}
