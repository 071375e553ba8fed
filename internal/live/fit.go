package live

import (
	"cmp"
	"slices"
	"sync"

	"github.com/mercer/mercer/internal/adapt"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/table"
)

// A fit is a stream's model as it was last fitted, made ready to answer one row at a time.
type fit struct {
	predictors []*model.Predictor
	results    [][]model.Result // for each predictor and its targets, of one row
	targets    []*fitTarget     // in the order of estimates

	x       linalg.Rows[float64]
	flags   [1]features.Flags
	unknown [1][]float64
	scratch model.Scratch
}

// A fitTarget is one target of a fit.
type fitTarget struct {
	*model.Target
	ensemble, place int  // the ensemble's index in the model, and the target's in the ensemble
	isCopied        bool // the log holds each lab value until the next
	prior           adapt.Prior
	firstRecord     func() *adapt.Record  // what a lane starts from; see [rehearse]
	labels          map[int][]fittedLabel // of each series, in time order; those that are set aside too
}

// A fittedLabel is one that a fit holds, in the target's units.
type fittedLabel struct {
	x             []float64
	value, weight float64
	side          labels.Side
}

func (l fittedLabel) time() float64 { return features.PlaceOf(l.x).Time }

// newFit makes a model ready to answer rows, with or without intervals.
func newFit(m *model.Model, intervals bool) (f *fit, err error) {
	c := m.Content()
	f = &fit{targets: make([]*fitTarget, len(c.Summary.Targets)), x: linalg.NewRows[float64](1, c.Plan.Width())}
	if f.predictors, err = m.Predictors(); err != nil {
		return nil, err
	}
	for k, p := range f.predictors {
		f.results = append(f.results, make([]model.Result, len(p.Targets)))
		for t := range p.Targets {
			target := &fitTarget{Target: &p.Targets[t], ensemble: k, place: t, prior: priorOf(c, p.Ensemble, t), labels: labelsOf(p.Ensemble, t)}
			target.firstRecord = sync.OnceValue(func() *adapt.Record { return new(rehearse(target.Target, target.prior, nil)) })
			target.isCopied = slices.ContainsFunc(c.Schema.Columns, func(column table.Column) bool { return column.Name == target.Name && column.Copied != 0 })
			f.targets[c.Index(target.Name)] = target
			f.results[k][t] = model.NewResult(1, intervals)
			f.results[k][t].Variance = make([]float64, 1)
			f.results[k][t].Distributions = make([]model.Distribution, 1)
		}
	}
	return f, nil
}

// unvalidatedVariance is what is expected of the misses of a model that states no error. It was set by judgement.
const unvalidatedVariance = 0.25

func priorOf(c model.Content, e *model.Ensemble, t int) adapt.Prior {
	prior := adapt.Prior{
		Variance: unvalidatedVariance, Turnaround: c.Turnaround.Steps(c.Plan),
		Spacing: float64(c.Summary.Rows) / float64(max(1, e.Store.Totals().Labels)),
		Steady:  c.Plan.Independent || e.Estimator.Process && len(e.Leader().Drift) == 0,
	}
	if set := e.Store.Set(); e.Store.Whole() && set.Len() > 1 {
		prior.Spacing = spacingOf(set)
	}
	if calibration := e.Targets[t].Calibration; calibration != nil {
		prior.Variance = calibration.Typical
	}
	return prior
}

// spacingOf returns the median time from a label to the next of its series.
func spacingOf(set *labels.Set) float64 {
	gaps, last := []float64{1}, map[int]float64{}
	for _, i := range set.Labelled() {
		place := set.Slip(i).Place
		if before, ok := last[place.Series]; ok {
			gaps = append(gaps, place.Time-before)
		}
		last[place.Series] = place.Time
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

// labelsOf returns a target's labels by series, in time order, with those that are set aside.
func labelsOf(e *model.Ensemble, t int) map[int][]fittedLabel {
	found, sets := map[int][]fittedLabel{}, []*labels.Set{e.Store.Set()}
	if e.Learning.Aside != nil {
		sets = append(sets, e.Learning.Aside.Set())
	}
	for _, set := range sets {
		if set.Len() == 0 {
			continue
		}
		for _, i := range set.Labelled() {
			label := labelOf(e, set, t, i)
			series := features.PlaceOf(label.x).Series
			found[series] = append(found[series], label)
		}
	}
	for _, own := range found {
		slices.SortStableFunc(own, func(a, b fittedLabel) int { return cmp.Compare(a.time(), b.time()) })
	}
	return found
}

// labelOf returns a target's label on a row of one of an ensemble's sets.
func labelOf(e *model.Ensemble, set *labels.Set, t, i int) fittedLabel {
	label := fittedLabel{x: set.X.Row(i), value: e.Targets[t].Original(set.Y.Row(t)[i]), weight: set.Weights[i]}
	if set.IsBound(i) {
		label.value, label.side = e.Targets[t].Original(set.Bounds[i].Limit), set.Bounds[i].Side
	}
	return label
}

// evaluate fills in an ensemble's results for a row. Without drift, the row is taken to lie far from all labels in time.
func (f *fit) evaluate(ensemble int, x []float64, flags features.Flags, unknown []float64, level float64, drifts bool) []model.Result {
	copy(f.x.Data, x)
	if !drifts {
		f.x.Data[drift.TimeColumn] = features.Unplaced
	}
	f.flags[0], f.unknown[0] = flags, unknown
	f.predictors[ensemble].Predict(f.results[ensemble], model.Rows{X: f.x, Flags: f.flags[:], Unknown: f.unknown[:]}, level, &f.scratch)
	return f.results[ensemble]
}

// point returns a target's prediction without drift, for a row at some time.
func (f *fit) point(target int, time float64, x []float64, flags features.Flags, unknown []float64) adapt.Point {
	const anyLevel = 0.5
	t := f.targets[target]
	return t.pointOf(time, f.evaluate(t.ensemble, x, flags, unknown, anyLevel, false)[t.place], f.unknownVariance(target, unknown))
}

// unknownVariance returns what a row's failed inputs add to the variance of a target's prediction.
func (f *fit) unknownVariance(target int, unknown []float64) float64 {
	t := f.targets[target]
	if unknown == nil || t.Calibration == nil {
		return 0
	}
	return f.predictors[t.ensemble].Doubt(t.Target, model.Signs{Unknown: unknown})
}

func (t *fitTarget) pointOf(time float64, r model.Result, unknown float64) adapt.Point {
	point := adapt.Point{Time: time, Base: t.Standard(r.Value[0]), Variance: t.prior.Variance, Unknown: unknown}
	if t.Calibration != nil && r.Status != nil {
		point.Variance = max(0, r.Variance[0]-unknown)
	}
	return point
}

// rehearse runs a bank over the last labels that validation predicted from earlier ones, and returns its record.
// Before the bank takes a label, a visitor that is not nil is shown it.
func rehearse(t *model.Target, prior adapt.Prior, visit func(*adapt.Bank, adapt.Point, float64)) adapt.Record {
	const mostLabels = 128 // a record has all but forgotten older ones
	trials := forwardTrials(t.HeldOut)
	var bank *adapt.Bank
	record := adapt.NewRecord(prior)
	for _, trial := range trials[max(0, len(trials)-mostLabels):] {
		point, value := adapt.Point{Time: trial.Time, Base: t.Standard(trial.Prediction), Variance: prior.Variance}, t.Standard(trial.Label)
		if bank == nil || trial.begins {
			bank = adapt.New(prior, record)
			bank.Recall(point, value)
			continue
		}
		if visit != nil {
			visit(bank, point, value)
		}
		bank.Learn(point, value)
		record = bank.Record()
	}
	return record
}

// A trial is a held-out label. It begins a run of them that one fit predicted in one series.
type trial struct {
	model.HeldOut
	begins bool
}

// forwardTrials returns the labels that were predicted from earlier ones, series by series. Folds overlap, so
// each gives only those that the last did not reach, after one that it did.
func forwardTrials(heldOut []model.HeldOut) (trials []trial) {
	forward := slices.DeleteFunc(slices.Clone(heldOut), func(h model.HeldOut) bool { return !h.Forward })
	slices.SortStableFunc(forward, func(a, b model.HeldOut) int { return cmp.Compare(a.Series, b.Series) })
	for _, h := range forward {
		if len(trials) == 0 {
			trials = append(trials, trial{h, true})
			continue
		}
		switch last := &trials[len(trials)-1]; {
		case h.Series != last.Series:
			trials = append(trials, trial{h, true})
		case h.Time > last.Time:
			trials = append(trials, trial{h, false})
		case h.Time == last.Time && !last.begins:
			trials = append(trials, trial{h, true})
		}
	}
	return trials
}
