package diagnose

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/table"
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
	const mostScored, fair = 4000, 1.25
	f, err := openFit(half, l.whole.team)
	if err != nil {
		return 0, err
	}
	var (
		e, whole       = f.Ensembles[0], l.whole.Ensembles[0]
		used           = linalg.Pick(whole.Y.Row(0), whole.Labelled())
		low, high      = slices.Min(used), slices.Max(used) // beyond them lie the slips that the whole fit left out
		timeline       = drift.NewTimeline(e.Places())
		judge          = features.Counter([]int{l.column})
		stride         = 1 + l.summary.Targets[0].Labelled/(2*mostScored)
		x              rows
		y, weights     []float64
		row            = make([]float64, f.Plan.Width())
		rest, anywhere meanDistance
	)
	err = f.each(ctx, thinned{l.data, l.column, part, 2}, l.options.Exclude, func(d *features.Decoder, b *table.Batch, i int, raw []float64, flags features.Flags) error {
		v, err := judge.Judge(d, b, i, flags)
		distance, label := timeline.Around(raw).Distance(), b.Columns[l.column].Numbers[i]
		anywhere.add(distance)
		if z := whole.Targets[0].Standard(label); v.Labelled && v.Usable && judge.Labels%stride == 0 && low <= z && z <= high {
			d.Features(row)
			x.Append(row)
			y, weights = append(y, e.Targets[0].Standard(label)), append(weights, v.Weight)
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
	return e.Targets[0].Scale * math.Sqrt(stat.Mean(misses, weights)), nil
}

// A meanDistance leaves out the rows of series that have no label.
type meanDistance struct{ mean, count float64 }

func (m *meanDistance) add(distance float64) {
	if !math.IsInf(distance, 0) {
		m.count++
		m.mean += (distance - m.mean) / m.count
	}
}
