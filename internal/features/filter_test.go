package features

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/mercer/mercer/internal/oracle"
)

// convolved applies an impulse response to a series whose first value stands for all of its past.
func convolved(x []float64, response func(lag int) float64) []float64 {
	y := make([]float64, len(x))
	for i := range x {
		y[i] = x[0]
		for lag := range i {
			y[i] += response(lag) * (x[i-lag] - x[0])
		}
	}
	return y
}

// responseOf is a filter's in closed form: a negative binomial, or a damped wave.
func responseOf(f Filter) func(lag int) float64 {
	kept := math.Exp2(-1 / f.HalfLife)
	return func(lag int) float64 {
		k := float64(lag - f.Delay)
		if k < 0 {
			return 0
		}
		if f.Period == 0 {
			ways := math.Gamma(k+float64(f.Repeats)+1) / math.Gamma(k+1) / math.Gamma(float64(f.Repeats)+1)
			return ways * math.Pow(1-kept, float64(f.Repeats+1)) * math.Pow(kept, k)
		}
		pole := cmplx.Rect(kept, 2*math.Pi/f.Period)
		z := (1 - pole) * cmplx.Pow(pole, complex(k, 0))
		if f.Turned {
			return real(z) + imag(z)
		}
		return real(z)
	}
}

func TestLagsInSeriesAndRingsFollowTheirClosedForms(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		x := someValues.Draw(rt, "x")
		f := rapid.SampledFrom([]Filter{{Repeats: 1}, {Repeats: 3}, {Period: 7.5}, {Period: 12, Turned: true}}).Draw(rt, "kind")
		f.Delay, f.HalfLife = rapid.IntRange(0, 5).Draw(rt, "delay"), rapid.Float64Range(1, 9).Draw(rt, "half-life")
		plan := planOf(Input{}, f, Filter{Delay: f.Delay, HalfLife: f.HalfLife})
		if err := plan.Check(); err != nil {
			rt.Fatal(err)
		}
		got, _ := readNext(fresh(plan), "", x...)
		oracle.Close(t, "the reader", got, convolved(x, responseOf(f)), 1e-9)
		taps := f.Taps(100)
		oracle.Close(t, "the taps", convolved(x, func(lag int) float64 { return append(taps, make([]float64, len(x))...)[lag] }), got, 1e-3)
	})
}

func TestAFilterOutOfItsChainIsRefused(t *testing.T) {
	for _, f := range []Filter{{HalfLife: 2, Repeats: 1}, {HalfLife: 2, Period: 9, Turned: true}} {
		plan := planOf(Input{}, f)
		slices.Reverse(plan.Filters)
		if plan.Check() == nil {
			t.Errorf("%+v passes", plan.Filters)
		}
	}
}

// loopPlan has the one feature s(t) = 0.6·s(t−1) − 0.2·s(t−2) + x(t−1) − 0.1·s(t−1)², with that last s within ±1.
func loopPlan() *Plan {
	p := planOf(Input{StaleAfter: 1})
	l := Loop{Order: 2, Drives: []int{p.Signal(Filter{Delay: 1})}, Bounds: [][2]float64{{-1, 1}, {-9, 9}}, Low: -12, High: 12, Memory: 200}
	l.Terms = []Term{{0.6, [3]int{1}}, {-0.2, [3]int{2}}, {1, [3]int{3}}, {-0.1, [3]int{l.Bounded(1), l.Bounded(1)}}}
	l.Witnesses = []Witness{{p.Signal(Filter{Delay: 1, HalfLife: 2}), 1}}
	p.Loops, p.Features = []Loop{l}, []Feature{{Kind: Fed, Scale: 1}}
	return p
}

func TestALoopStartsAtRestAndFollowsItsRecursion(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		x := someValues.Draw(rt, "x")
		var want []float64
		var last, before float64
		for i := -300; i < len(x); i++ {
			last, before = min(12, max(-12, 0.6*last-0.2*before+x[max(0, i-1)]-0.1*min(1, last*last))), last
			want = append(want, last)
		}
		got, _ := readNext(fresh(loopPlan()), "", x...)
		oracle.Close(t, "the loop", got, want[300:], 1e-9)
	})
}

func TestALoopRunsThroughAbsentSteps(t *testing.T) {
	whole, gapped := fresh(loopPlan()), fresh(loopPlan())
	var want, got seen
	for step, x := range []float64{0, 1, 1, 1, 1, 1} {
		want = readAt(whole, int64(step), x)
		if step != 3 && step != 4 {
			got = readAt(gapped, int64(step), x)
		}
	}
	oracle.Close(t, "after the gap", got.features, want.features, 1e-12)
}

func TestAFailedReadingLeavesALoopUnknownForAWhile(t *testing.T) {
	r := fresh(loopPlan())
	if _, flags := readNext(r, "", 1, 2, nan, nan, nan, nan, nan, nan, 1); flags[8]&Stale == 0 || r.Unknown()[0] < 0.1 {
		t.Errorf("just after the failure: %v, unknown by %v", flags, r.Unknown())
	}
	if readNext(r, "", make([]float64, 40)...); r.Unknown() != nil {
		t.Errorf("long after it: unknown by %v", r.Unknown())
	}
}

func TestTheFutureIsAveragesOfTheRowsThatFollow(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		x, plan := someValues.Draw(rt, "x"), planOf(Input{})
		future := NewFuture(plan, len(x))
		r := fresh(plan)
		for step, v := range x {
			readAt(r, int64(step), v)
			future.Add(r)
		}
		future.Close(plan.Pause)
		plan.Future = future
		for band := range Bands {
			plan.Features = append(plan.Features, Feature{Kind: Ahead, B: band, Scale: 1})
		}
		backwards := append(slices.Clone(x[1:]), x[len(x)-1])
		slices.Reverse(backwards)
		r = fresh(plan)
		for step, sum := range x {
			for band, value := range readAt(r, int64(step), x[step]).features {
				sum += value
				want := convolved(backwards, responseOf(Filter{HalfLife: max(leads[band], 1e-3)}))[len(x)-1-step]
				oracle.Close(t, "an average ahead", []float64{sum}, []float64{want}, 1e-9)
			}
		}
		if r.Unknown()[0] != 1 || plan.Check() == nil {
			rt.Fatalf("the last row is unknown by %v, and a file with this plan would pass: %v", r.Unknown(), plan.Check() == nil)
		}
	})
}
