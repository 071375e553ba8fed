package train

import (
	"math"

	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/internal/summary"
)

// hiddenShare of the target's variance is, a priori, noise that averages out within a composite. It was set on simulated logs.
const hiddenShare = 0.015

// hidden returns the variance of single rows that means of n rows cannot show, given the means' square
// error v. It is at most (n − 1)v, as if the rows' errors were independent, and joins its prior harmonically.
func hidden(v, n float64) float64 { return 1 / (1/((n-1)*v) + 1/hiddenShare) }

// forSingleRows turns the errors and intervals that composites have shown into those of the rows that are predicted.
func forSingleRows(target *model.Target, stated *summary.Target) {
	c := target.Calibration
	if target.Span <= 1 || c == nil {
		return
	}
	// raise returns the factor by which it has raised an error's square.
	raise := func(e *float64) float64 {
		if e == nil || *e == 0 {
			return 1
		}
		v := (*e / target.Scale) * (*e / target.Scale)
		factor := 1 + hidden(v, target.Span)/v
		*e = min(*e*math.Sqrt(factor), math.MaxFloat64)
		return factor
	}
	later := raise(stated.Error.Later)
	c.Later.Variance *= later
	c.Typical *= later
	c.Gaps.Variance *= max(later, raise(stated.Error.Gaps))
	if without := stated.WithoutMemory; without != nil {
		raise(without.Later)
		raise(without.Gaps)
	}
}
