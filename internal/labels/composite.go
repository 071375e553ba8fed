package labels

import (
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
)

// A Composite adds up the rows of a sample's span. Its label is fitted at the mean of their features,
// which is exact for the linear part of a response.
type Composite struct {
	Rows int

	sum, unknown, x []float64
}

// Add takes the row that the reader is on.
func (c *Composite) Add(r *features.Reader) {
	if c.x == nil {
		c.x = make([]float64, r.Plan.Width())
		c.sum = make([]float64, r.Plan.Width())
	}
	r.Features(c.x)
	linalg.Axpy(c.sum, 1, c.x)
	if unknown := r.Unknown(); unknown != nil {
		if c.unknown == nil {
			c.unknown = make([]float64, len(unknown))
		}
		linalg.Axpy(c.unknown, 1, unknown)
	}
	c.Rows++
}

// Mean writes the mean of the rows' features, and returns that of [features.Reader.Unknown].
func (c *Composite) Mean(x []float64) (unknown []float64) {
	for j, sum := range c.sum {
		x[j] = sum / float64(c.Rows)
	}
	for _, sum := range c.unknown {
		unknown = append(unknown, sum/float64(c.Rows))
	}
	return unknown
}
