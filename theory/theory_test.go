package theory

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
)

// The reference vectors for what this package exports are run with the laboratory's, in lab/vectors_test.go.

// forRandomQueries calls check with valid queries on geometrically mixing rows.
func forRandomQueries(check func(q Query)) {
	random := rand.New(rand.NewPCG(1, 2))
	between := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	for range 100 {
		check(Query{Labels: math.Round(between(3, 1e8)), Assumptions: Assumptions{
			Smoothness: between(0.1, 1), SourceNorm: between(0.1, 10), Capacity: between(0.1, 1), CapacityConstant: between(0.1, 10),
			Kappa: between(0.2, 5), LabelBound: between(0.1, 10), Eta: between(0.01, 0.9),
			Mixing: Mixing{Law: Geometric, A: between(0.1, 3), B: between(0.05, 3), T: between(0.7, 2)},
		}})
	}
}

func valueOf(t *testing.T, q Query, theorem Theorem) float64 {
	t.Helper()
	q.Theorem = theorem
	b, err := q.Bound()
	if err != nil {
		t.Fatalf("%+v: %v", q, err)
	}
	return b.Value
}

func TestMixingBoundsReduceToTheIndependentOne(t *testing.T) {
	forRandomQueries(func(q Query) {
		q.Mixing = Mixing{}
		want := valueOf(t, q, SunWuIID)
		for _, theorem := range []Theorem{SunWuAlpha, SunWuPhi} {
			if got := valueOf(t, q, theorem); !scalar.EqualWithinRel(got, want, 1e-12) {
				t.Errorf("%s = %g, want %g for %+v", theorem, got, want, q)
			}
		}
	})
}

func TestTongNgTheoremIsLooserThanItsGeneralForm(t *testing.T) {
	forRandomQueries(func(q Query) {
		theorem, best := valueOf(t, q, TongNg), valueOf(t, q, TongNgGeneral)
		q.Exponent = 1 / math.Log(q.Labels)
		q.Dimension = q.CapacityConstant * math.Pow(q.Labels, q.Capacity/(2*q.Smoothness+q.Capacity))
		if general := valueOf(t, q, TongNgGeneral); !(best <= general*(1+1e-12) && general <= theorem) {
			t.Errorf("want best p %g ≤ the proof's p %g ≤ the theorem %g for %+v", best, general, theorem, q)
		}
	})
}

func TestSumsMatchPlainAdditionAndStayUnderTheirEnvelopes(t *testing.T) {
	for _, text := range []string{"geometric:0.25,0.2,1", "geometric:5,0.01,0.5", "polynomial:0.5,2", "polynomial:100,0.7", "polynomial:1,1", "list:1,0,0.1"} {
		m, err := ParseMixing(text)
		if err != nil || m.String() != text {
			t.Fatalf("%s read as %v, error %v", text, m, err)
		}
		for _, n := range []float64{1, 2, 1000, 1001, 1002, 30_000} {
			for _, p := range []float64{0.05, 0.5, 1} {
				var want float64
				for lag := int(n) - 1; lag > 0; lag-- {
					want += math.Pow(min(0.25, m.At(lag)), p)
				}
				if got := m.sum(n, p, maxAlpha); !scalar.EqualWithinRel(got, want, 1e-11) || got > m.envelope(n, p) {
					t.Errorf("%s, n = %g, p = %g: sum %g, want %g, envelope %g", text, n, p, got, want, m.envelope(n, p))
				}
			}
		}
	}
}

// The figures were computed apart from this code.
func TestSumsAndTheVarianceOfAMeanMatchTheReference(t *testing.T) {
	quick, slow := Mixing{Law: Geometric, A: 0.25, B: 0.2, T: 1}, Mixing{Law: Geometric, A: 2, B: 0.5, T: 0.5}
	square, root := Mixing{Law: Polynomial, A: 0.5, T: 2}, Mixing{Law: Polynomial, A: 0.5, T: 0.5}
	for i, pair := range [][2]float64{
		{quick.sum(100, 1, maxAlpha), 1.1291638886891}, {quick.envelope(100, 1), 1.25},
		{slow.sum(1000, 0.25, maxAlpha), 134.952065325}, {slow.envelope(1000, 0.25), 152.21851072035},
		{square.sum(200, 0.5, maxAlpha), 3.9457532283486}, {square.envelope(200, 0.5), 4.4500385176367},
		{root.sum(1e9, 1, maxAlpha), 31622.276585872}, {root.envelope(1e9, 1), 31622.276585872},
		{moments{exponent: 0.5, norm2: 1.5, normU: 2}.meanVariance(quick, 100), 5.7272129203457},
	} {
		if !scalar.EqualWithinRel(pair[0], pair[1], 1e-9) {
			t.Errorf("figure %d is %.14g, want %.14g", i, pair[0], pair[1])
		}
	}
}

func TestParseMixingRefusesWhatItCannotMean(t *testing.T) {
	for _, text := range []string{"", "iid:1", "geometric", "geometric:1,1", "geometric:1,0,1", "polynomial:-1,1", "polynomial:1,NaN", "list:", "list:Inf", "markov:1"} {
		if m, err := ParseMixing(text); err == nil {
			t.Errorf("%q read as %v, want an error", text, m)
		}
	}
}

var plain = Assumptions{Smoothness: 0.5, SourceNorm: 1, Capacity: 0.5, CapacityConstant: 1, Kappa: 1, LabelBound: 1, Eta: 0.1}

func TestLabelsForFindsWhereTheBoundCrosses(t *testing.T) {
	for _, theorem := range []Theorem{SunWuAlpha, SunWuPhi, SunWuIID, TongNg, TongNgGeneral} {
		for _, target := range []float64{20, 0.5} {
			q := Query{Theorem: theorem, Assumptions: plain}
			if theorem != SunWuIID {
				q.Mixing = Mixing{Law: Geometric, A: 0.25, B: 1, T: 1}
			}
			b, err := q.LabelsFor(target)
			if err != nil || b.Value > target {
				t.Fatalf("%s: bound %g for the target %g, error %v", theorem, b.Value, target, err)
			}
			if q.Labels = min(b.Labels-1, b.Labels*(1-1e-9)); b.Labels > 3 && valueOf(t, q, theorem) <= target {
				t.Errorf("%s: fewer than %g labels reach %g", theorem, b.Labels, target)
			}
		}
	}
}

func TestBrokenConditionsAreErrors(t *testing.T) {
	slow := Mixing{Law: Polynomial, A: 1, T: 1}
	for want, change := range map[string]func(*Query){
		"smoothness":            func(q *Query) { q.Smoothness = 1.5 },
		"capacity β":            func(q *Query) { q.Capacity = 0 },
		"capacity constant":     func(q *Query) { q.CapacityConstant = -1 },
		"source norm":           func(q *Query) { q.SourceNorm = math.NaN() },
		"κ":                     func(q *Query) { q.Kappa = 0 },
		"label bound":           func(q *Query) { q.LabelBound = math.Inf(1) },
		"η":                     func(q *Query) { q.Eta = 1 },
		"λ is":                  func(q *Query) { q.Lambda = -1 },
		"exponent p is":         func(q *Query) { q.Exponent = 2 },
		"number of labels":      func(q *Query) { q.Labels = 0 },
		"unlabelled rows is":    func(q *Query) { q.Unlabelled = new(-1.0) },
		"too large":             func(q *Query) { q.Lambda = 1e-300 },
		"no theorem":            func(q *Query) { q.Theorem = "fermat" },
		"independent rows; for": func(q *Query) { q.Theorem, q.Mixing = SunWuIID, slow },
		"needs geometric":       func(q *Query) { q.Theorem, q.Mixing = TongNg, slow },
		"no schedule":           func(q *Query) { q.Theorem, q.Mixing = SunWuPhi, slow },
		"needs 900 unlabelled":  func(q *Query) { q.Theorem, q.Smoothness, q.Unlabelled = TongNg, 0.25, new(899.0) },
	} {
		q := Query{Theorem: TongNgGeneral, Assumptions: plain, Labels: 100}
		change(&q)
		if _, err := q.Bound(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want one about %q", err, want)
		}
	}
	if b, err := (Query{Theorem: SunWuIID, Assumptions: plain, Lambda: 0.25}).LabelsFor(0.4); err == nil {
		t.Errorf("%g labels beat the approximation error of 0.5", b.Labels)
	}
}

func ExampleTongNgSchedule() {
	s, _ := TongNgSchedule(100, 0.25, 0.5)
	fmt.Printf("λ = %.3g, rate %.3g, %d unlabelled rows\n", s.Lambda, s.Rate, s.Unlabelled)
	// Output: λ = 0.01, rate 0.25, 900 unlabelled rows
}
