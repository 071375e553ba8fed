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
}

// How a curve is carried on. All but the first were set by judgement.
const (
	steepest     = -0.5 // no estimator of a noisy target learns faster
	fittedLevels = 3    // those with the most labels, which say most about more
	flattens     = 0.67 // curves level off towards the noise, so the slope ahead is less than that behind
	leastBend    = 0.05 // how far the slope ahead may differ, however flat the curve has been
	bendShare    = 0.5  // and by how much more, as a share of the slope
)

// forecastFactors multiply the labels.
var forecastFactors = []int64{2, 4}

// newCurve fits a power law to one of the errors at the last levels, and carries it on.
// doubt is a further spread of the errors' logarithm. The curve is nil unless there are two levels,
// and every error is known and above 0.
func newCurve(levels []level, pick func(mercer.Errors) *float64, optimism, doubt float64) *Curve {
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

	from := max(0, len(levels)-fittedLevels)
	intercept, slope := stat.LinearRegression(logLabels[from:], logErrors[from:], nil, false)
	c := &Curve{Optimism: optimism, Slope: flattens * max(steepest, min(0, slope))}
	for i, l := range levels {
		own := variance * float64(l.parts) / float64(len(l.errors))
		c.Measured = append(c.Measured, newPoint(l.labels, logErrors[i], own+doubt*doubt))
	}

	offLine := logErrors[last] - intercept - slope*logLabels[last]
	slopeVariance := leastBend*leastBend + c.Slope*c.Slope*(bendShare*bendShare)
	for _, factor := range forecastFactors {
		reach := math.Log(float64(factor))
		bend := offLine*offLine + reach*reach*slopeVariance
		c.Forecast = append(c.Forecast, newPoint(factor*levels[last].labels, logErrors[last]+c.Slope*reach, variance+bend+doubt*doubt))
	}
	return c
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
