package diagnose

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/mixing"
	"github.com/mercer/mercer/note"
)

// studyDependence fills in the series and the spacing.
func (d *Diagnosis) studyDependence(f *fit, inputs *recording) error {
	residuals, err := f.residuals()
	if err != nil {
		return err
	}
	d.Inputs = make([]Series, len(f.plan.Inputs))
	err = f.team.For(len(d.Inputs), func(_, j int) {
		input := f.plan.Inputs[j]
		d.Inputs[j], _ = inputs.describe(j, input.Name)
		if input.Levels == nil { // the mean of a category's codes says nothing
			d.Inputs[j].Changes = inputs.changes(j, inputs)
		}
	})
	if err != nil {
		return err
	}
	noise, spacing := residuals.describe(0, "residuals")
	noise.Changes = residuals.changes(0, inputs)
	d.Residuals = &noise
	d.Stationary = !slices.ContainsFunc(append(d.Inputs, noise), func(s Series) bool { return len(s.Changes) > 0 })
	even := float64(d.Labelled+d.Unlabelled) / float64(d.Labelled)
	d.Spacing = &Spacing{Now: spacing, Even: even, Doubled: even / 2, Distance: f.meanDistance(inputs)}
	if int64(len(inputs.head)) < inputs.seen {
		d.Notes.Add(note.Approximation, "The inputs' correlations are from the first {count} rows.", len(inputs.head))
	}
	return nil
}

// The correlations to plot, chosen by eye.
const (
	leastLags      = 24
	plottedLengths = 8  // of correlation
	gridsPerLag    = 4  // longer lags have too few pairs
	lagsPerStride  = 12 // so that they are about even on a logarithmic axis
)

// describe measures a column's correlations, and also returns the median spacing of its values.
func (r *recording) describe(column int, name string) (Series, float64) {
	grid, cell := r.onGrid(column)
	length := mixing.CorrelationLength(grid)
	s := Series{Name: name, CorrelationLength: cell * length, Decay: mixing.FitDecay(grid), Changes: []Change{}, Correlations: []Correlation{}}
	if s.Decay.Law == mixing.Polynomial {
		s.Decay.Scale *= math.Pow(cell, s.Decay.Rate)
	} else {
		s.Decay.Rate /= cell
	}
	longest := min(len(grid)/gridsPerLag, int(max(leastLags, plottedLengths*length)))
	rho := mixing.Autocorrelation(grid, longest)
	for lag := 1; lag < len(rho); lag += 1 + lag/lagsPerStride {
		if !math.IsNaN(rho[lag]) {
			s.Correlations = append(s.Correlations, Correlation{cell * float64(lag), rho[lag]})
		}
	}
	return s, cell
}

// changes finds those of a column, and places them within the span of the log.
func (r *recording) changes(column int, log *recording) []Change {
	values, shares := r.inTimeOrder(column, log.first, log.last)
	changes := []Change{}
	for _, c := range mixing.Changes(values) {
		changes = append(changes, Change{c, shares[c.Row]})
	}
	return changes
}

// meanDistance is that of the recorded rows from their nearest labels.
func (f *fit) meanDistance(r *recording) float64 {
	var distance meanDistance
	timeline, place := drift.NewTimeline(f.Store.Set().Places()), make([]float64, f.plan.Width())
	for _, row := range r.whole {
		features.Place{Time: row.time, Series: int(row.series)}.Put(place)
		distance.add(timeline.Around(place).Distance())
	}
	return distance.mean
}

// isBunched reports labels that leave rows far from any, and could as well be spread out. Labels at
// random times leave them twice as far as even ones, and four campaigns some hundred times.
func (d *Diagnosis) isBunched() bool {
	const bunched = 8
	return d.Spacing != nil && d.Unlabelled >= d.Labelled && d.Spacing.Distance > bunched*d.Spacing.Even/4
}
