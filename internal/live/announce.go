package live

import (
	"maps"
	"math"
	"slices"

	"github.com/mercer/mercer/internal/adapt"
	"github.com/mercer/mercer/internal/model"
)

// Announce returns the content with each target's errors in live use: that of a stream, and that of repeating the last label.
func Announce(c model.Content) model.Content {
	c.Summary.Targets = slices.Clone(c.Summary.Targets)
	for k := range c.Ensembles {
		e := &c.Ensembles[k]
		for t := range e.Targets {
			target, stated := &e.Targets[t], &c.Summary.Targets[c.Index(e.Targets[t].Name)].Error
			stated.Live, stated.Hold = nil, nil
			isForward := func(h model.HeldOut) bool { return h.Forward }
			if stated.Later == nil || !slices.ContainsFunc(target.HeldOut, isForward) { // as among independent rows
				continue
			}
			prior := priorOf(c, e, t)
			stated.Live = new(*stated.Later * liveShare(target, prior))
			if e.Store.Whole() {
				stated.Hold = holdError(labelsOf(e, t), prior.Turnaround)
			}
			// A stream can fall back on the last label. Dense labels are rehearsed too thinly to show that.
			if stated.Hold != nil && len(target.HeldOut) == model.MostHeldOut {
				stated.Live = new(min(*stated.Live, *stated.Hold))
			}
		}
	}
	return c
}

// liveShare is the error of a stream over that of the frozen model, on the labels that validation predicted
// from earlier ones. Each label counts by the time for which the one before it was the latest.
func liveShare(target *model.Target, prior adapt.Prior) float64 {
	var corrected, plain float64
	rehearse(target, prior, func(bank *adapt.Bank, point adapt.Point, label float64) {
		mean, _ := bank.Known(point)
		weight := point.Time - bank.Time()
		corrected += weight * (label - mean) * (label - mean)
		plain += weight * (label - point.Base) * (label - point.Base)
	})
	if !(plain > 0) {
		return 1
	}
	return math.Sqrt(min(1, corrected/plain))
}

// holdError is the RMSE of repeating the last known label. Each label counts by the time since the one before.
func holdError(bySeries map[int][]fittedLabel, turnaround float64) *float64 {
	const leastWeight = 1e-6 // below which a label was doubted
	var root, total float64
	for _, series := range slices.Sorted(maps.Keys(bySeries)) {
		own := slices.DeleteFunc(bySeries[series], func(l fittedLabel) bool { return l.weight < leastWeight })
		known := -1
		for i, label := range own {
			for known+1 < i && own[known+1].time()+turnaround <= label.time() {
				known++
			}
			if known >= 0 {
				weight := label.time() - own[i-1].time()
				root = math.Hypot(root, math.Sqrt(weight)*(label.value/2-own[known].value/2))
				total += weight
			}
		}
	}
	if total == 0 {
		return nil
	}
	return new(min(2*root/math.Sqrt(total), math.MaxFloat64))
}
