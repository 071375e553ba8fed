package views

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
)

const (
	leastSkew = 0.4
	// mostTied is the share of labels at the short end from which no bend makes them normal, and any loses their mean.
	mostTied = 0.25
	// The labels on which skew is measured.
	leastSkewed, mostSkewed = 30, 4000
)

// bends are the roots and logarithms that are tried, each with how far above 0 it puts the least label, in spreads.
var bends = []struct{ power, least float64 }{{0.5, 1}, {0.5, 0.1}, {0, 1}, {0, 0.5}, {0, 0.25}, {0, 0.1}}

// unskew returns the warp that leaves the standardised labels least skewed, or nil if they hardly are.
func unskew(labels []float64) *model.Warp {
	z := linalg.Pick(labels, linalg.Spread(len(labels), mostSkewed))
	skew := stat.Skew(z, nil)
	if !(math.Abs(skew) > leastSkew) || len(z) < leastSkewed {
		return nil
	}
	shortEnd := slices.Min(z)
	if skew < 0 {
		shortEnd = slices.Max(z)
	}
	if tied := floats.Count(func(v float64) bool { return v == shortEnd }, z); float64(tied) >= mostTied*float64(len(z)) {
		return nil
	}
	best, _ := bestBend(z, math.Copysign(1, skew), func(u []float64) float64 { return math.Abs(stat.Skew(u, nil)) })
	return best
}

// bestBend returns the warp of z's long tail, whose sign is given, that leaves the least of some fault.
func bestBend(z []float64, sign float64, fault func(u []float64) float64) (best *model.Warp, least float64) {
	low, high := slices.Min(z), slices.Max(z)
	if sign < 0 {
		low, high = -high, -low
	}
	least, u := math.Inf(1), make([]float64, len(z))
	for _, bend := range bends {
		w := &model.Warp{Sign: sign, Power: bend.power, Shift: bend.least - low, Low: bend.least, High: bend.least + high - low, Scale: 1}
		for i, v := range z {
			u[i] = w.Apply(v)
		}
		if left := fault(u); left < least {
			w.Centre, w.Scale = stat.MeanStdDev(u, nil)
			best = w
			least = left
		}
	}
	return best, least
}
