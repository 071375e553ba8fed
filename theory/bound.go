package theory

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer/mercer/note"
)

// A Theorem names a bound.
type Theorem string

// The bounds of the two papers.
const (
	SunWuAlpha    Theorem = "sw-alpha"   // Theorem 2.2: ridge, α-mixing
	SunWuPhi      Theorem = "sw-phi"     // Theorem 2.3: ridge, φ-mixing
	SunWuIID      Theorem = "sw-iid"     // Corollary 2.4: ridge, independent rows
	TongNg        Theorem = "tn"         // Theorem 3.1: semi-supervised, on its schedule
	TongNgGeneral Theorem = "tn-general" // Proposition 3.1: semi-supervised, any λ, l and α
)

// UsesCapacity reports whether the theorem is Tong and Ng's, and so depends on the
// capacity and on unlabelled rows.
func (t Theorem) UsesCapacity() bool { return t == TongNg || t == TongNgGeneral }

func (t Theorem) hasFreeExponent() bool { return t == SunWuAlpha || t == TongNgGeneral }

// A Query asks for a theorem's bound on a problem.
type Query struct {
	Theorem Theorem
	Assumptions
	Labels     float64  // m
	Unlabelled *float64 // l; nil for what the schedule asks
	Lambda     float64  // 0 for the schedule's
	Exponent   float64  // the free p in (0, 1]; 0 for the one that gives the least bound
	Dimension  float64  // for TongNgGeneral, any N ≥ N(λ); 0 for min(C₀·λ^(−β), κ²/λ)
}

// A Bound exceeds the error with probability 1 − η.
type Bound struct {
	Labels        float64
	Lambda        float64
	Schedule      *Schedule // nil when the query set λ
	Exponent      float64   // the p used, or 0 where the theorem has none to choose
	Value         float64
	Approximation float64 // the share of Value that the penalty causes, λʳG
	Vacuous       bool    // Value ≥ M, which predicting 0 achieves
	Parts         []Part
}

// A Part is an intermediate quantity of a bound.
type Part struct {
	Symbol  string
	Value   float64
	Meaning string
}

var errOverflow = note.Fail(note.Unsolvable, "the bound is too large for floating point, and so vacuous")

// Bound evaluates the theorem. It fails if the query breaks one of the theorem's conditions.
func (q Query) Bound() (Bound, error) {
	if err := q.check(); err != nil {
		return Bound{}, err
	}
	b := Bound{Labels: q.Labels, Lambda: q.Lambda, Value: math.Inf(1)}
	if q.Lambda == 0 {
		schedule, err := q.Schedule()
		if err != nil {
			return Bound{}, err
		}
		q.Lambda = schedule.Lambda
		b.Lambda = schedule.Lambda
		b.Schedule = &schedule
	}
	rows, err := q.rows()
	if err != nil {
		return Bound{}, err
	}
	b.Approximation = q.approximation(q.Lambda)
	for _, p := range q.exponents(b.Schedule) {
		var value float64
		var parts []Part
		switch q.Theorem {
		case TongNg:
			value, parts = q.tongNgTheorem(*b.Schedule)
		case TongNgGeneral:
			value, parts = q.tongNgGeneral(rows, p)
			value += b.Approximation
		default:
			value, parts = q.sunWu(p)
			value += b.Approximation
		}
		if value < b.Value && !slices.ContainsFunc(parts, func(part Part) bool { return !finite(part.Value) }) {
			b.Value, b.Parts, b.Exponent = value, parts, p
		}
	}
	if b.Parts == nil {
		return Bound{}, errOverflow
	}
	b.Vacuous = b.Value >= q.LabelBound
	b.Parts = append(b.Parts,
		Part{"D", q.sourceConstant(), "source constant"},
		Part{"F", q.fitNorm(q.Lambda), "kernel norm of f_λ, the fit to infinite data"})
	return b, nil
}

// Schedule returns the theorem's schedule for the query's labels.
func (q Query) Schedule() (Schedule, error) {
	mixing := q.Mixing
	switch q.Theorem {
	case TongNg, TongNgGeneral:
		s, err := TongNgSchedule(q.Labels, q.Smoothness, q.Capacity)
		if mixing.Law == Geometric {
			s.Exponent = min(1, 1/math.Log(q.Labels))
			s.LogPower = 1.5 / mixing.T // from Λ^(3/2), with Λ = (ln m)^(1/t)
		}
		return s, err
	case SunWuPhi:
		if mixing.Law == Polynomial && mixing.T <= 2 {
			return Schedule{}, note.Fail(note.BadOption, "{theorem} has no schedule for {mixing}, as Σ√φᵢ is infinite when t ≤ 2; set λ, or use {other}",
				q.Theorem, mixing, SunWuAlpha)
		}
		mixing = Mixing{}
	}
	return SunWuSchedule(q.Labels, q.Smoothness, mixing)
}

func (q Query) check() error {
	if err := cmp.Or(q.checkTheorem(), q.Assumptions.check(), checkLabels(q.Labels), atLeast("λ", q.Lambda, 0),
		atLeast("the effective dimension N", q.Dimension, 0)); err != nil {
		return err
	}
	if q.Exponent != 0 {
		if err := checkExponent(q.Exponent); err != nil {
			return err
		}
	}
	if q.Theorem.UsesCapacity() && q.Dimension == 0 {
		return cmp.Or(exponent("the capacity β", q.Capacity), positive("the capacity constant C₀", q.CapacityConstant))
	}
	return nil
}

// checkTheorem refuses what the chosen theorem does not cover.
func (q Query) checkTheorem() error {
	t, law := q.Theorem, q.Mixing.Law
	switch {
	case !slices.Contains([]Theorem{SunWuAlpha, SunWuPhi, SunWuIID, TongNg, TongNgGeneral}, t):
		return note.Fail(note.BadOption, "there is no theorem {theorem:quoted}; choose sw-alpha, sw-phi, sw-iid, tn or tn-general", t)
	case t == SunWuIID && law != IID:
		return note.Fail(note.BadOption, "{theorem} is for independent rows; for {mixing} use sw-alpha or sw-phi", t, q.Mixing)
	case t == TongNg && law != IID && law != Geometric:
		return note.Fail(note.BadOption, "{theorem} needs geometric mixing or independent rows; for {mixing} use tn-general", t, q.Mixing)
	case t == TongNg && q.Lambda != 0:
		return note.Fail(note.BadOption, "{theorem} holds only for its schedule's λ; for another use tn-general", t)
	case !t.UsesCapacity() && q.Unlabelled != nil:
		return note.Fail(note.BadOption, "{theorem} does not use unlabelled rows; tn and tn-general do", t)
	case !t.hasFreeExponent() && q.Exponent != 0:
		return note.Fail(note.BadOption, "{theorem} has no free exponent p; sw-alpha and tn-general do", t)
	case t != TongNgGeneral && q.Dimension != 0:
		return note.Fail(note.BadOption, "{theorem} does not use the effective dimension; tn-general does", t)
	case t == TongNg:
		return checkLogLabels(q.Labels)
	}
	return nil
}

// rows returns the number of rows in all, n = m + l.
func (q Query) rows() (float64, error) {
	if !q.Theorem.UsesCapacity() {
		return q.Labels, nil
	}
	if q.Unlabelled != nil {
		err := atLeast("the number of unlabelled rows", *q.Unlabelled, 0)
		if err != nil || q.Theorem == TongNgGeneral {
			return q.Labels + *q.Unlabelled, err
		}
	}
	s, err := q.Schedule()
	asked := q.Labels + float64(s.Unlabelled)
	if s.Overflow {
		asked = math.Pow(10, s.Log10Rows)
	}
	if err == nil && q.Unlabelled != nil && q.Labels+*q.Unlabelled < asked {
		err = note.Fail(note.BadOption, "{theorem} needs {needed} unlabelled rows for {labels} labels, not {unlabelled}; tn-general takes any number",
			q.Theorem, asked-q.Labels, q.Labels, *q.Unlabelled)
	}
	return asked, err
}

// exponents returns the values of p to try. Each gives a valid bound, so the least is valid too.
func (q Query) exponents(s *Schedule) []float64 {
	if q.Exponent != 0 || !q.Theorem.hasFreeExponent() {
		return []float64{q.Exponent}
	}
	const steps = 20 // by judgement; a finer grid could only lower the bound
	var grid []float64
	for k := steps; k > 0; k-- {
		grid = append(grid, float64(k)/steps)
	}
	if s != nil {
		grid = append(grid, s.Exponent)
	}
	return grid
}
