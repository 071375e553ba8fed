package lab

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/theory"
)

// A Method is an estimator.
type Method string

// The estimators.
const (
	Ridge Method = "ridge" // Sun and Wu's, on the labelled rows
	Semi  Method = "semi"  // Tong and Ng's: labels times n/m, and zeros in the unlabelled rows
	// Residual is Ridge, plus Semi applied to Ridge's residuals. No theorem covers it.
	// Without unlabelled rows it is ridge applied twice.
	Residual Method = "residual"
)

// An Experiment measures how an estimator's error falls as labels are added, on a theorem's schedule.
type Experiment struct {
	Problem
	Theorem    theory.Theorem `json:"theorem"`
	Method     Method         `json:"method"`     // "" for the theorem's own
	Unlabelled *Pool          `json:"unlabelled"` // nil for what the schedule asks
	// Tuned replaces the schedule's λ by the one with the least measured error, for each
	// method apart, so that methods can be compared at their best.
	Tuned      bool   `json:"tuned"`
	Labels     []int  `json:"-"`          // the values of m; nil for 128, 256, … 131,072, as far as the rows in all allow
	Replicates int    `json:"replicates"` // 0 for 32
	Seed       uint64 `json:"seed"`
}

// An experiment's defaults.
const (
	defaultReplicates       = 32
	firstLabels, lastLabels = 128, 1 << 17
	// boundEta is the chance that a point's bound fails.
	boundEta = 0.1
)

// Limits on an experiment. The upper ones bound its time and memory.
const (
	minReplicates = 2 // for a standard error
	minPoints     = 3 // for a slope's standard error
	minLabels     = 3 // for the schedules that use 1/ln m
	maxLabels     = 1 << 22
	maxRows       = 1 << 28
	defaultRows   = 1 << 24
	maxTerms      = 1 << 16
	maxReplicates = 10_000
	maxChainRows  = 1 << 21 // for memory: a chain takes about 200 bytes a row
	maxDenseRows  = 256
	maxOverlaps   = 1 << 25 // pairs of labels in the exact risk under dependent noise
)

// String describes what sets the experiment apart.
func (e Experiment) String() string {
	text := fmt.Sprintf("%s, r=%g", e.Process, e.Smoothness)
	if e.Theorem.UsesCapacity() {
		text += fmt.Sprintf(", β=%.3g", e.Capacity)
	}
	if e.Unlabelled != nil {
		text += fmt.Sprintf(", l=%s", e.Unlabelled)
	}
	if e.Method == Residual || e.Tuned {
		return fmt.Sprintf("%s: %s", e.method(), text)
	}
	return fmt.Sprintf("%s: %s", e.Theorem, text)
}

func (e Experiment) method() Method {
	if e.Theorem.UsesCapacity() {
		return cmp.Or(e.Method, Semi)
	}
	return cmp.Or(e.Method, Ridge)
}

// covered reports whether the theorem speaks of this estimator and this λ.
func (e Experiment) covered() bool { return e.Method != Residual && !e.Tuned }

// Check reports what is wrong with the experiment, if anything, without running it.
func (e Experiment) Check() error {
	_, err := e.plan()
	return err
}

// A plan is an experiment with its defaults filled in, and all that is known before any row is drawn.
type plan struct {
	Experiment
	target *target
	points []Point
	rate   float64
	proved bool // a theorem promises the rate
}

func (e Experiment) plan() (*plan, error) {
	e.Method = e.method()
	e.Replicates = cmp.Or(e.Replicates, defaultReplicates)
	if err := e.check(); err != nil {
		return nil, err
	}
	mixing, err := e.mixing(e.Theorem)
	if err != nil {
		return nil, err
	}
	query := theory.Query{
		Theorem:     e.Theorem,
		Assumptions: theory.Assumptions{Smoothness: e.Smoothness, Capacity: e.Capacity, Eta: boundEta, Mixing: mixing},
	}
	p := &plan{Experiment: e}
	if err := p.placePoints(query); err != nil {
		return nil, err
	}
	if err := p.chooseTarget(); err != nil {
		return nil, err
	}
	return p, p.addBounds(query)
}

func (e Experiment) check() error {
	distinct := slices.Compact(slices.Sorted(slices.Values(e.Labels)))
	switch {
	case !slices.Contains([]Method{Ridge, Semi, Residual}, e.Method):
		return note.Fail(note.BadOption, "there is no method {method:quoted}; choose ridge, semi or residual", e.Method)
	case (e.Method == Ridge) == e.Theorem.UsesCapacity():
		return note.Fail(note.BadOption, "the method {method} does not go with {theorem}: ridge takes Sun and Wu's theorems, and the others Tong and Ng's",
			e.Method, e.Theorem)
	case e.Method == Ridge && e.Unlabelled != nil:
		return note.Fail(note.BadOption, "ridge uses no unlabelled rows; choose the theorem {theorem}", theory.TongNgGeneral)
	case e.Replicates < minReplicates || e.Replicates > maxReplicates:
		return note.Fail(note.BadOption, "the number of replicates is {replicates}; it must be from {least} to {most}", e.Replicates, minReplicates, maxReplicates)
	case e.Labels != nil && (len(distinct) < minPoints || distinct[0] < minLabels || distinct[len(distinct)-1] > maxLabels):
		return note.Fail(note.BadOption, "a slope needs three or more different numbers of labels, each from {least} to {most}", minLabels, maxLabels)
	}
	return e.Problem.check()
}

// placePoints finds λ and l for each m.
func (p *plan) placePoints(query theory.Query) error {
	labels := slices.Compact(slices.Sorted(slices.Values(p.Labels)))
	for m := firstLabels; p.Labels == nil && m <= lastLabels; m *= 2 {
		labels = append(labels, m)
	}
	p.proved = p.covered() && (!p.Theorem.UsesCapacity() || query.Mixing.Law != theory.Polynomial)
	for _, m := range labels {
		query.Labels = float64(m)
		schedule, err := query.Schedule()
		if err != nil {
			return err
		}
		asked := float64(schedule.Unlabelled)
		if schedule.Overflow {
			asked = math.Pow(10, schedule.Log10Rows)
		}
		unlabelled := asked
		if p.Unlabelled != nil {
			unlabelled = p.Unlabelled.rows(m)
		}
		if p.Labels == nil && len(p.points) >= minPoints && unlabelled > defaultRows {
			break
		}
		if !(unlabelled <= maxRows) {
			return note.Fail(note.BadOption, "{labels} labels need {unlabelled:figure} unlabelled rows, and the limit is {most}; take fewer of either", m, unlabelled, maxRows)
		}
		p.rate = schedule.Rate
		p.proved = p.proved && unlabelled >= asked
		p.points = append(p.points, Point{Labels: m, Unlabelled: int(unlabelled), Lambda: schedule.Lambda})
	}
	return nil
}

// chooseTarget gives the target enough terms to stay rough at the least λ. The kernel is the
// endless series where a chain can solve it, and is otherwise cut at the same frequency.
func (p *plan) chooseTarget() error {
	last := p.points[len(p.points)-1]
	needed := termsPerFrequency * math.Pow(last.Lambda, -p.Capacity)
	if needed > maxTerms {
		return note.Fail(note.BadOption, "{labels} labels need a target of {terms:figure} terms, and the limit is {most}; take fewer labels or a smoother target",
			last.Labels, needed, maxTerms)
	}
	terms := max(defaultTerms, 1<<bits.Len(uint(needed)))
	kernel := circle{decay: 1 / p.Capacity, terms: terms}
	if kernel.decay == 2 && p.Method != Residual && last.Labels+last.Unlabelled <= maxChainRows {
		kernel.terms = 0
	}
	p.target = newTarget(kernel, p.Smoothness, 0, terms)
	return nil
}

// addBounds gives the theorem the problem's true constants.
func (p *plan) addBounds(query theory.Query) error {
	kernel := p.target.kernel
	query.Kappa = math.Sqrt(kernel.kappa2())
	query.CapacityConstant = kernel.capacityConstant()
	query.SourceNorm = math.Sqrt(p.target.powerNorm2(p.Smoothness))
	query.LabelBound = p.target.labelBound(p.Noise)
	for i := range p.points {
		point := &p.points[i]
		query.Labels = float64(point.Labels)
		if p.covered() && p.Theorem.UsesCapacity() {
			query.Unlabelled = new(float64(point.Unlabelled))
		}
		if p.Theorem == theory.TongNgGeneral {
			query.Dimension, _ = kernel.dimensions(point.Lambda)
		}
		bound, err := query.Bound()
		if err != nil {
			return err
		}
		if p.covered() {
			point.Bound, point.Vacuous = bound.Value, bound.Vacuous
		}
	}
	return nil
}
