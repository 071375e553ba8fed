package diagnose

import (
	"context"
	"fmt"
	"slices"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/table"
)

const (
	fewestLabels    = 12 // in a part
	fewestParts     = 2  // whose scatter gives a range
	mostParts       = 8
	mostTestedParts = 4 // whose fits are also scored on the other labels
	// Over the parts of one size, each of which reads every row; more would only cost time.
	enoughLabels, enoughRows = 2000, 400_000
	// A log that is not stationary has events that its labels missed, and more after its end. No split
	// of the labels shows them; these spreads of the errors' logarithms are those of public logs.
	gapsDoubt, laterDoubt = 0.12, 0.35
)

// A learner repeats a fit on fewer labels.
type learner struct {
	data    table.Source
	options mercer.Options
	whole   *fit
	summary mercer.Summary
	column  int // of the target
}

// curves fits halves, quarters and eighths of the labels. Each level then scores much the same
// labels, so that luck with them moves the whole curve and hardly its slope.
func (l *learner) curves(ctx context.Context, stationary, bunched bool) (gaps, later *Curve, err error) {
	target := l.summary.Targets[0]
	if l.column, err = l.data.Schema().Find(target.Name); err != nil {
		return nil, nil, err
	}
	levels := []level{{labels: target.Labelled, parts: 1, errors: []mercer.Errors{target.Error}}}
	hasRoom := target.Unlabelled >= target.Labelled
	for parts := 2; parts <= mostParts && target.Labelled/int64(parts) >= fewestLabels; parts *= 2 {
		next := level{labels: target.Labelled / int64(parts), parts: parts}
		models, err := l.fitParts(ctx, next)
		if err == nil && parts <= mostTestedParts {
			next.tested, err = l.test(ctx, models, parts)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("on one label in %d: %w", parts, err)
		}
		for _, model := range models {
			next.errors = append(next.errors, model.Summary().Targets[0].Error)
		}
		levels = slices.Insert(levels, 0, next)
	}
	doubt := 1.0
	if stationary {
		doubt = 0
	}
	inGaps, onLater := func(e mercer.Errors) *float64 { return e.Gaps }, func(e mercer.Errors) *float64 { return e.Later }
	optimism := optimismOf(levels)
	if hasRoom {
		gaps = newCurve(levels, inGaps, optimism, doubt*gapsDoubt, !bunched)
	}
	return gaps, newCurve(levels, onLater, optimism, doubt*laterDoubt, l.options.Independent), nil
}

func (l *learner) fitParts(ctx context.Context, size level) (models []*mercer.Model, err error) {
	o := l.options
	o.Progress = nil
	if len(l.summary.Features) > 0 { // fewer labels must not change which inputs can serve
		o.Features, o.Ignore = l.summary.Features, nil
	}
	enough := int(min(enoughLabels/size.labels, enoughRows/l.summary.Rows))
	models = make([]*mercer.Model, min(size.parts, max(fewestParts, enough)))
	for part := 0; part < len(models) && err == nil; part++ {
		if l.options.Progress != nil {
			l.options.Progress(fmt.Sprintf("fitting %d labels", size.labels), float64(part)/float64(len(models)))
		}
		models[part], err = mercer.Fit(ctx, thinned{l.data, l.column, part, size.parts, false}, o)
	}
	return models, err
}
