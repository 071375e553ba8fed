package ensemble

import (
	"math"

	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/linalg"
)

// A Status says how far a prediction can be trusted.
type Status uint8

// The statuses. Where several hold, the last one counts.
const (
	OK Status = iota
	WarmUp
	Outside
	Stale
	Excluded
)

// A Predictor is an ensemble made ready to predict. It is safe for concurrent use.
type Predictor struct {
	*Ensemble
	members  []member
	timeline *drift.Timeline // of the labels
	novelty  noveltyGauge
	settled  int     // the labels from which a series' own level is known
	warm     float64 // the age from which a row is no longer warming up
}

type member struct {
	*Member
	centres      *cpu.Points[float64]
	coefficients cpu.Coefficients[float64]
	slopes       rows          // for each target, of the linear terms that centres leaves out
	curves       []drift.Curve // for each target
	unwarp       unwarp
}

func (e *Ensemble) compile(m *Member, names []string) *cpu.Points[float64] {
	centres := e.centres(m)
	return cpu.Compile[float64](m.Kernel, names, centres.Row(centres.Count/2)).Pack(nil, centres)
}

// Predictor compiles the ensemble for rows whose columns have the given names.
func (e *Ensemble) Predictor(names []string) (_ *Predictor, err error) {
	p := &Predictor{Ensemble: e, timeline: drift.NewTimeline(e.Places())}
	p.settled = min(12, 1+p.timeline.MeanCount()/4)
	for i := range e.Members {
		rest, slopes := e.foldLinear(e.Members[i], names)
		m := member{Member: &e.Members[i], centres: e.compile(rest, names), coefficients: cpu.NewCoefficients(rest.Coefficients), slopes: slopes, unwarp: e.Members[i].Warp.inverse()}
		for target := 0; len(m.Drift) > 0 && target < len(e.Targets); target++ {
			m.curves = append(m.curves, p.timeline.Curve(m.Drift, m.DriftCoefficients.Row(target)))
		}
		p.members, p.warm = append(p.members, m), p.warm+m.Reach*(m.Gaps+m.Later)/2
	}
	if e.Novelty != nil {
		p.novelty, err = e.gauge(names)
	}
	return p, err
}

// A Result is one target's predictions for some rows. Without a calibration only Value is set.
type Result struct {
	Value, Low, High []float64
	Status           []Status
}

// NewResult returns room for n rows.
func NewResult(n int, intervals bool) Result {
	if !intervals {
		return Result{Value: make([]float64, n)}
	}
	return Result{make([]float64, n), make([]float64, n), make([]float64, n), make([]Status, n)}
}

// Slice returns the rows lo to hi−1.
func (r Result) Slice(lo, hi int) Result {
	if r.Status == nil {
		return Result{Value: r.Value[lo:hi]}
	}
	return Result{r.Value[lo:hi], r.Low[lo:hi], r.High[lo:hi], r.Status[lo:hi]}
}

// Scratch is one goroutine's working memory. The zero value is ready.
type Scratch struct {
	blocks          cpu.Scratch[float64]
	values, novelty rows
	weights         []float64
}

// Predict fills in a result for each target, for a few rows of features. Intervals have the given
// level, and are left out where a result has no Status.
func (p *Predictor) Predict(results []Result, x rows, flags []features.Flags, level float64, s *Scratch) {
	targets, intervals := len(p.Targets), results[0].Status != nil
	s.values.Resize(len(p.members)*targets, x.Count)
	for k, m := range p.members {
		m.centres.Evaluate(s.values.Slice(k*targets, (k+1)*targets), m.coefficients, x, &s.blocks)
	}
	if s.novelty.Resize(1, x.Count); intervals && p.Novelty != nil {
		p.novelty.anchors.Unexplained(s.novelty.Data, p.novelty.whiten, x, &s.blocks)
	}
	timed := intervals || p.Method == Auto
	for i := range x.Count {
		var around drift.Neighbours
		var later float64
		if timed {
			around = p.timeline.Around(x.Row(i))
			if math.IsInf(around.Since+around.Until, 1) {
				later = -math.Expm1(-around.Distance() / p.GapScale)
			}
		}
		age := x.Row(i)[features.AgeColumn]
		p.weigh(s, later, age)
		for t := range p.Targets {
			var mean, square float64
			for k := range p.members {
				m, z := &p.members[k], s.values.Row(k*targets + t)[i]
				if m.slopes.Count > 0 {
					z += linalg.Dot(m.slopes.Row(t), x.Row(i))
				}
				if m.curves != nil {
					z += m.curves[t].At(around)
				}
				z = m.unwarp.mean(z, later)
				mean, square = mean+s.weights[k]*z, square+s.weights[k]*z*z
			}
			target, r := &p.Targets[t], results[t]
			dissent := max(0, square-mean*mean)
			mean = target.Tempered(mean)
			if r.Value[i] = target.Value(mean); !intervals {
				continue
			}
			var extra float64
			r.Status[i], extra = p.judge(flags[i], age, s.novelty.Data[i])
			r.Low[i], r.High[i] = math.NaN(), math.NaN()
			if c := target.Calibration; c != nil {
				distance := around.Distance()
				if around.Count < p.settled && c.Unseen < 0.1 { // validation met hardly any series with so few labels
					r.Status[i], extra = max(r.Status[i], Outside), extra+0.5
				}
				if !features.IsPlaced(x.Row(i)[drift.TimeColumn]) {
					distance = math.Inf(1)
				}
				variance := c.Variance(target.Held(mean), distance, later) + dissent + extra*target.Baseline
				if r.Status[i] != OK {
					variance *= 1.5
				}
				below, above := c.Reach(level, later)
				r.Low[i] = target.Value(target.Held(mean) - below*math.Sqrt(variance))
				r.High[i] = target.Value(target.Held(mean) + above*math.Sqrt(variance))
			}
		}
	}
}

// weigh sets the members' weights. While a row has less history than a member needs, that member
// hands weight to those that need less.
func (p *Predictor) weigh(s *Scratch, later, age float64) {
	s.weights = s.weights[:0]
	var whole, kept float64
	for k := range p.members {
		m := &p.members[k]
		w := m.Gaps + later*(m.Later-m.Gaps)
		if whole += w; age < m.Reach {
			w *= (age + 0.01) / (m.Reach + 0.01) * (age + 0.01) / (m.Reach + 0.01)
		}
		s.weights, kept = append(s.weights, w), kept+w
	}
	if kept < whole {
		linalg.Scale(s.weights, whole/kept)
	}
}

// judge returns a row's status, and the share of the baseline's variance that it adds.
func (p *Predictor) judge(flags features.Flags, age, novelty float64) (status Status, extra float64) {
	if age < p.warm {
		status, extra = WarmUp, 0.3*(1-age/p.warm)
	}
	if n := p.Novelty; n != nil {
		extra += min(4, max(0, novelty-n.Usual)/n.Unit/2)
		if novelty > 2*n.Most+0.1*n.Unit {
			status = Outside
		}
	}
	switch {
	case flags&features.Excluded != 0:
		return Excluded, extra + 1
	case flags&features.Stale != 0:
		return Stale, extra + 0.5
	case flags&features.Outside != 0:
		return Outside, extra
	}
	return status, extra
}
