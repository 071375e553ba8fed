package model

import (
	"math"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
)

// A Predictor is an ensemble made ready to predict. It is safe for concurrent use.
type Predictor struct {
	*Ensemble
	members  []member
	timeline *drift.Timeline // of the labels
	gauge    gauge
	constant []constancy
	settled  int     // the labels from which a series' own level is known
	warm     float64 // the age from which a row is no longer warming up
}

type member struct {
	*Member
	rest         *Member // without its linear terms
	centres      *cpu.Points[float64]
	coefficients cpu.Coefficients[float64]
	slopes       rows          // for each target, of the linear terms that centres leaves out
	curves       []drift.Curve // for each target
	unwarp       Unwarp
}

// A series is settled from mostToSettle labels, or from a quarter of the usual number if that is less.
const mostToSettle = 12

// NewPredictor compiles an ensemble for rows whose columns have the given names.
func NewPredictor(e *Ensemble, names []string) (_ *Predictor, err error) {
	p := &Predictor{Ensemble: e, timeline: drift.NewTimeline(e.Store.Set().Places())}
	p.constant = e.constancies()
	p.settled = min(mostToSettle, 1+p.timeline.MeanCount()/4)
	for i := range e.Members {
		rest, slopes := e.foldLinear(e.Members[i], names)
		m := member{
			Member: &e.Members[i], rest: rest, centres: e.Points(rest, names), coefficients: cpu.NewCoefficients(rest.Coefficients),
			slopes: slopes, unwarp: rest.Warp.Inverse(),
		}
		for t := 0; len(m.Drift) > 0 && t < len(e.Targets); t++ {
			m.curves = append(m.curves, p.timeline.Curve(m.Drift, m.DriftCoefficients.Row(t)))
		}
		p.members = append(p.members, m)
		p.warm += m.Reach * m.Weight() / 2
	}
	if e.Novelty != nil {
		p.gauge, err = e.newGauge(names, e.Novelty.Noise)
	}
	return p, err
}

// A Result is one target's predictions for some rows. Without intervals only Value is set.
type Result struct {
	Value, Low, High []float64
	Status           []Status
	// These are set only if the caller makes room for them.
	Variance      []float64 // standardised
	Distributions []Distribution
}

// NewResult returns room for n rows.
func NewResult(n int, intervals bool) Result {
	if !intervals {
		return Result{Value: make([]float64, n)}
	}
	return Result{Value: make([]float64, n), Low: make([]float64, n), High: make([]float64, n), Status: make([]Status, n)}
}

// Slice returns the rows lo to hi−1.
func (r Result) Slice(lo, hi int) Result {
	return Result{part(r.Value, lo, hi), part(r.Low, lo, hi), part(r.High, lo, hi), part(r.Status, lo, hi), part(r.Variance, lo, hi), part(r.Distributions, lo, hi)}
}

func part[T any](all []T, lo, hi int) []T {
	if all == nil {
		return nil
	}
	return all[lo:hi]
}

// Rows are features to be predicted from. The lists, which only intervals read, may be nil if they have nothing to say.
type Rows struct {
	X       rows
	Flags   []features.Flags
	Unknown [][]float64 // see [features.Reader.Unknown]
}

// Slice returns the rows lo to hi−1.
func (r Rows) Slice(lo, hi int) Rows {
	return Rows{r.X.Slice(lo, hi), part(r.Flags, lo, hi), part(r.Unknown, lo, hi)}
}

// itemOf returns an item of a list, or the zero value if there is no list.
func itemOf[T any](list []T, i int) (item T) {
	if list != nil {
		item = list[i]
	}
	return item
}

// Scratch is one goroutine's working memory. The zero value is ready.
type Scratch struct {
	blocks          cpu.Scratch[float64]
	values, novelty rows
	weights         []float64
}

// A situation is where a row lies among the labels.
type situation struct {
	drift.Neighbours
	later  float64 // from 0 in a gap to 1 far beyond the labels
	placed bool
}

// Predict fills in a result for each target, for a few rows of features. Intervals have the given
// level, and are left out where a result has no Status.
func (p *Predictor) Predict(results []Result, in Rows, level float64, s *Scratch) {
	x, targets := in.X, len(p.Targets)
	s.values.Resize(len(p.members)*targets, x.Count)
	for k, m := range p.members {
		m.centres.Evaluate(s.values.Slice(k*targets, (k+1)*targets), m.coefficients, x, &s.blocks)
	}
	p.Finish(results, s.values, in, level, s)
}

// Finish is Predict, given the values of the kernels: a row for each member and target.
func (p *Predictor) Finish(results []Result, values rows, in Rows, level float64, s *Scratch) {
	x, intervals := in.X, results[0].Status != nil
	s.novelty.Resize(1, x.Count)
	if intervals && p.Novelty != nil {
		p.gauge.measure(s.novelty.Data, x, &s.blocks)
	}
	for i := range x.Count {
		row := x.Row(i)
		var at situation
		if intervals || p.Estimator.Process { // otherwise nothing depends on it
			at = p.situate(row)
		}
		p.weigh(s, at.later, row[features.AgeColumn])
		for t, r := range results {
			target := &p.Targets[t]
			mean, dissent := p.average(s.weights, values, t, i, row, &at)
			r.Value[i] = target.Value(mean)
			if intervals {
				signs := Signs{Novelty: s.novelty.Data[i], Dissent: dissent, Unknown: itemOf(in.Unknown, i)}
				status := p.status(itemOf(in.Flags, i)|p.unseen(row), row[features.AgeColumn], signs.Novelty)
				p.interval(r, i, target, &forecast{signs, at, row, target.Held(mean), status}, level)
			}
		}
	}
}

func (p *Predictor) situate(row []float64) situation {
	at := situation{Neighbours: p.timeline.Around(row), placed: features.IsPlaced(row[drift.TimeColumn])}
	if math.IsInf(at.Since+at.Until, 1) {
		at.later = -math.Expm1(-at.Distance() / p.GapScale)
	}
	return at
}

// weigh sets the members' weights. While a row has less history than a member needs, that member
// keeps (age/reach)² of its weight, and hands the rest to those that need less.
func (p *Predictor) weigh(s *Scratch, later, age float64) {
	const moment = 0.01 // steps, so that some weight is left at the age 0
	s.weights = s.weights[:0]
	var whole, kept float64
	for k := range p.members {
		m := &p.members[k]
		w := m.Gaps + later*(m.Later-m.Gaps)
		whole += w
		if age < m.Reach {
			w *= (age + moment) / (m.Reach + moment) * (age + moment) / (m.Reach + moment)
		}
		s.weights = append(s.weights, w)
		kept += w
	}
	if kept < whole {
		linalg.Scale(s.weights, whole/kept)
	}
}

// average returns the members' weighted mean for target t on row i, and their variance about it.
func (p *Predictor) average(weights []float64, values rows, t, i int, row []float64, at *situation) (mean, dissent float64) {
	var square float64
	for k := range p.members {
		m := &p.members[k]
		z := values.Row(k*len(p.Targets) + t)[i]
		if m.slopes.Count > 0 {
			z += linalg.Dot(m.slopes.Row(t), row)
		}
		if m.curves != nil {
			z += m.curves[t].At(at.Neighbours)
		}
		z = m.unwarp.Mean(z, at.later)
		mean += weights[k] * z
		square += weights[k] * z * z
	}
	return p.Targets[t].Tempered(mean), max(0, square-mean*mean)
}
