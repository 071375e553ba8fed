package estimate

import (
	"math"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/table"
)

// An observer pairs labels with the estimates that they are to be compared with.
type observer struct {
	*labels.Columns
	group int // the column, or −1
	open  map[spanOf]spanSum
}

type (
	spanOf struct {
		target int
		series string
	}
	spanSum struct{ rows, sum float64 }
)

// wants reports a row that has a label, or is part of one.
func (o *observer) wants(b *table.Batch, i int) bool {
	_, labelled := o.Values(b, i)
	return labelled || o.Qualifiers(b, i)&table.InSpan != 0
}

// pair takes a row's estimate of a target, and returns the row's label, or NaN, with the estimate of that.
// A composite's is the mean over its span, without an interval. A bound is missed only by what lies beyond it.
func (o *observer) pair(b *table.Batch, i, target int, e Estimate) (float64, Estimate) {
	if q := o.Qualifier(b, i, target); q&table.InSpan != 0 {
		key := spanOf{target: target}
		if o.group >= 0 {
			key.series = b.Columns[o.group].Word(i)
		}
		span := o.open[key]
		if q&table.Opens != 0 {
			span = spanSum{}
		}
		span = spanSum{span.rows + 1, span.sum + e.Value}
		o.open[key] = span
		if q&table.Closes != 0 {
			e.Value, e.Low, e.High = span.sum/span.rows, math.NaN(), math.NaN()
		}
	}
	label, side := o.Limit(b, i, target)
	return side.Nearest(label, e.Value), e
}
