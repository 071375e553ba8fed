package diagnose

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer"
)

// A level is the validated errors of fits to disjoint parts of the labels, all of one size.
type level struct {
	labels int64
	parts  int // that the labels were cut into, of which only some may have been fitted
	errors []mercer.Errors
	tested *tested // nil unless the fits were also scored on the other labels
}

// How a curve is carried on. They were chosen on the logs of docs/diagnose.md.
const (
	fittedLevels = 3    // those with the most labels, which say most about more
	flattens     = 0.45 // curves level off towards the noise, so the slope ahead is less than that behind
	// Even a curve that has been flat tends to fall again, the more so in a log with events that its labels have missed.
	leastSlope, leastWithEvents = -0.03, -0.08
	// The true slope is likely to lie between 0 and steeper times the forecast.
	steeper = 4
)

// forecastFactors multiply the labels.
var forecastFactors = []int64{2, 4}

// newCurve fits a power law to one of the errors at the last levels, and may carry it on.
// doubt is a further spread of the errors' logarithm, for a log that is not stationary.
// The curve is nil unless there are two levels, and every error is known and above 0.
func newCurve(levels []level, pick func(mercer.Errors) *float64, optimism, doubt float64, forecasts bool) *Curve {
	if len(levels) < 2 {
		return nil
	}
	var logLabels, logErrors []float64
	var scatter, freedom float64
	for _, l := range levels {
		var logSquares []float64
		for _, e := range l.errors {
			if pick(e) == nil || !(*pick(e) > 0) {
				return nil
			}
			logSquares = append(logSquares, 2*(math.Log(optimism)+logOf(*pick(e))))
		}
		count := float64(len(logSquares))
		logLabels = append(logLabels, math.Log(float64(l.labels)))
		logErrors = append(logErrors, (floats.LogSumExp(logSquares)-math.Log(count))/2)
		if count > 1 { // the logarithm of an error from 1/k of the labels has k times the variance of that from all
			scatter += (count - 1) * stat.Variance(logSquares, nil) / 4 / float64(l.parts)
			freedom += count - 1
		}
	}
	last := len(levels) - 1
	variance := max(scatter/freedom, 1/(2*float64(levels[last].labels))) // no less than of normal errors

	c := &Curve{Optimism: optimism, Forecast: []Point{}}
	for i, l := range levels {
		own := variance * float64(l.parts) / float64(len(l.errors))
		c.Measured = append(c.Measured, newPoint(l.labels, logErrors[i], own+doubt*doubt))
	}
	if forecasts {
		from := max(0, len(levels)-fittedLevels)
		_, slope := stat.LinearRegression(logLabels[from:], logErrors[from:], nil, false)
		least := leastSlope
		if doubt > 0 {
			least = leastWithEvents
		}
		c.carryOn(least + flattens*min(0, withTested(slope, levels)))
	}
	return c
}

// withTested averages the slope of the fits' own errors with that from quarters to halves on labels that they have not seen.
func withTested(slope float64, levels []level) float64 {
	if len(levels) < fittedLevels {
		return slope
	}
	quarters, halves := levels[len(levels)-3].tested, levels[len(levels)-2].tested
	if quarters == nil || halves == nil {
		return slope
	}
	return (slope + math.Log2(halves.size/quarters.size)) / 2
}

// carryOn adds the forecast, given its slope. Its range joins that of the present error and that of the slope.
func (c *Curve) carryOn(slope float64) {
	c.Slope = slope
	c.Gain, c.GainHigh = 1-math.Exp2(slope), 1-math.Exp2(steeper*slope)
	now := c.Measured[len(c.Measured)-1]
	level := logOf(now.Error) - logOf(now.Low)
	for _, factor := range forecastFactors {
		fall := c.Slope * math.Log(float64(factor))
		middle := now.Error * math.Exp(fall)
		low, high := middle*math.Exp(-math.Hypot(level, (steeper-1)*fall)), middle*math.Exp(math.Hypot(level, fall))
		c.Forecast = append(c.Forecast, Point{factor * now.Labels, middle, low, min(high, math.MaxFloat64)})
	}
}

func newPoint(labels int64, logError, variance float64) Point {
	const quantile = 1.645 // of the normal distribution, for a range of 90%
	reach := quantile * math.Sqrt(variance)
	finite := func(logarithm float64) float64 { return min(math.Exp(logarithm), math.MaxFloat64) }
	return Point{labels, finite(logError), finite(logError - reach), finite(logError + reach)}
}

// logOf is math.Log, which on amd64 takes every denormal for about 1e-308.
func logOf(v float64) float64 {
	fraction, exponent := math.Frexp(v)
	return math.Log(fraction) + float64(exponent)*math.Ln2
}
