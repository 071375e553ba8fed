package diagnose

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

const (
	fewestLabels = 12 // in a part
	mostParts    = 8
	enoughLabels = 2000 // over the parts of one size; more would only cost time
)

// A level is the validated errors of fits to disjoint parts of the labels, all of one size.
type level struct {
	labels int64
	parts  int // that the labels were cut into, of which only some may have been fitted
	errors []mercer.Errors
}

// learningCurves fits halves, quarters and eighths of the labels. Each level then scores much the
// same labels, so that luck with them moves the whole curve and hardly its slope.
func learningCurves(ctx context.Context, data table.Source, o mercer.Options, whole mercer.Summary) (gaps, later *Curve, err error) {
	target := whole.Targets[0]
	column, err := data.Schema().Find(target.Name)
	if err != nil {
		return nil, nil, err
	}
	if len(whole.Features) > 0 { // fewer labels must not change which inputs can serve
		o.Features, o.Ignore = whole.Features, nil
	}
	progress := o.Progress
	o.Progress = nil
	levels := []level{{target.Labelled, 1, []mercer.Errors{target.Error}}}
	for parts := 2; parts <= mostParts && target.Labelled/int64(parts) >= fewestLabels; parts *= 2 {
		l := level{labels: target.Labelled / int64(parts), parts: parts}
		count := min(parts, max(2, int(enoughLabels/l.labels)))
		for part := range count {
			if progress != nil {
				progress(fmt.Sprintf("fitting %d labels", l.labels), float64(part)/float64(count))
			}
			model, err := mercer.Fit(ctx, thinned{data, column, part, parts}, o)
			if err != nil {
				return nil, nil, fmt.Errorf("on one label in %d: %w", parts, err)
			}
			l.errors = append(l.errors, model.Summary().Targets[0].Error)
		}
		levels = slices.Insert(levels, 0, l)
	}
	if target.Unlabelled >= target.Labelled {
		gaps = newCurve(levels, func(e mercer.Errors) *float64 { return e.Gaps })
	}
	return gaps, newCurve(levels, func(e mercer.Errors) *float64 { return e.Later }), nil
}

// newCurve fits a power law to one of the errors, and carries it on from the last level. It returns
// nil unless there are two levels, and every error is known and above 0.
func newCurve(levels []level, pick func(mercer.Errors) *float64) *Curve {
	const (
		steepest  = -0.5 // no estimator of a noisy target learns faster
		flattens  = 0.75 // curves level off towards the noise, so the slope ahead is less than that behind
		leastBend = 0.05 // how far the slope ahead may differ, however straight the curve has been
	)
	if len(levels) < 2 {
		return nil
	}
	var logLabels, logErrors, weights []float64
	var scatter, freedom float64
	for _, l := range levels {
		var logs []float64
		for _, e := range l.errors {
			if pick(e) == nil || !(*pick(e) > 0) {
				return nil
			}
			logs = append(logs, 2*math.Log(*pick(e)))
		}
		logLabels, weights = append(logLabels, math.Log(float64(l.labels))), append(weights, 1/math.Sqrt(float64(l.parts)))
		logErrors = append(logErrors, (floats.LogSumExp(logs)-math.Log(float64(len(logs))))/2)
		// The logarithm of an error from 1/k of the labels has k times the variance of that from all.
		if count := float64(len(logs)); count > 1 {
			scatter, freedom = scatter+(count-1)*stat.Variance(logs, nil)/4/float64(l.parts), freedom+count-1
		}
	}
	last := len(levels) - 1
	variance := max(scatter/freedom, 1/(2*float64(levels[last].labels))) // no less than of normal errors
	intercept, slope := stat.LinearRegression(logLabels, logErrors, weights, false)
	c, bend := &Curve{Slope: flattens * max(steepest, min(0, slope))}, 0.0
	for i, l := range levels {
		c.Measured = append(c.Measured, newPoint(l.labels, logErrors[i], variance*float64(l.parts)/float64(len(l.errors))))
		bend += math.Pow(logErrors[i]-intercept-slope*logLabels[i], 2) / float64(max(1, last-1))
	}
	// Each level knows something of the last one's error, so the line counts as much as the point.
	start := (logErrors[last] + intercept + slope*logLabels[last]) / 2
	for _, factor := range []int64{2, 4} {
		reach := math.Log(float64(factor))
		doubt := bend + reach*reach*(leastBend*leastBend+c.Slope*c.Slope/4)
		c.Forecast = append(c.Forecast, newPoint(factor*levels[last].labels, start+c.Slope*reach, variance+doubt))
	}
	return c
}

func newPoint(labels int64, logError, variance float64) Point {
	const quantile = 1.645
	reach := quantile * math.Sqrt(variance)
	return Point{labels, math.Exp(logError), math.Exp(logError - reach), math.Exp(logError + reach)}
}
