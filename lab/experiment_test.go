package lab

import (
	"context"
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/mercer/mercer/theory"
)

func run(t *testing.T, e Experiment) *Result {
	t.Helper()
	result, err := e.Run(t.Context(), 0)
	must(t, err)
	return result
}

func TestRidgeLearnsAtTheMinimaxRate(t *testing.T) {
	for _, process := range []Process{{Kind: IID}, {Sticky, 0.8}} {
		for _, r := range regimes {
			result := run(t, Experiment{
				Problem: Problem{Process: process, Smoothness: r, Capacity: 0.5, Noise: 0.5},
				Theorem: theory.TongNgGeneral, Unlabelled: &Pool{}, Labels: []int{64, 128, 256, 512},
			})
			rate := r / (2*r + 0.5)
			if !(result.Slope <= -rate+0.1) || process.Kind == IID && result.Slope < -rate-0.15 {
				t.Errorf("%s: slope %g, exponent %g", result.Name, result.Slope, -rate)
			}
		}
	}
}

func TestEveryBoundHoldsInEveryReplicate(t *testing.T) {
	for _, e := range Theorems() {
		must(t, e.Check())
		e.Labels, e.Replicates = []int{8, 16, 32}, 4
		for _, p := range run(t, e).Points {
			if !(p.Error > 0 && p.Error <= p.LargestError && p.LargestError < p.Bound) {
				t.Errorf("%v: %+v", e, p)
			}
		}
	}
}

func TestSemiApproachesItsLimit(t *testing.T) {
	e := Experiment{
		Problem: standardProblem(Process{Kind: IID}, 1, 0.5), Theorem: theory.TongNgGeneral,
		Unlabelled: &Pool{5000, 0}, Labels: []int{20, 30, 40}, Replicates: 150,
	}
	for _, p := range run(t, e).Points {
		if !(math.Abs(p.Error-p.Limit) <= 4*p.StandardError && p.RidgeError < p.Error) {
			t.Errorf("want the error near the limit and above ridge's: %+v", p)
		}
	}
}

func TestTuningImprovesOnTheSchedule(t *testing.T) {
	e := Experiment{Problem: standardProblem(Process{Kind: IID}, 0.25, 0.5), Theorem: theory.SunWuIID, Labels: []int{500, 1000, 2000}, Replicates: 4}
	scheduled := run(t, e)
	e.Tuned = true
	tuned := run(t, e)
	for i, p := range tuned.Points {
		if !(p.Error < scheduled.Points[i].Error) || p.Bound != 0 || tuned.Proved {
			t.Errorf("tuned %+v, scheduled %+v", p, scheduled.Points[i])
		}
	}
}

func TestResultsDoNotDependOnThreads(t *testing.T) {
	e := Contest()[1]
	e.Labels, e.Replicates, e.Tuned = []int{10, 20, 30}, 5, false
	one, err := e.Run(t.Context(), 1)
	must(t, err)
	three, err := e.Run(t.Context(), 3)
	must(t, err)
	if !reflect.DeepEqual(one, three) {
		t.Errorf("one thread gave %+v, three gave %+v", one, three)
	}
}

func TestRunStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Theorems()[0].Run(ctx, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want cancellation", err)
	}
}

func TestSlopeHasTheTextbookStandardError(t *testing.T) {
	// The residuals of (0, 0), (1, 2), (2, 1) are −½, 1 and −½, and Σ(x − x̄)² is 2.
	slope, standardError := logLogSlope(each([]float64{0, 1, 2}, math.Exp), each([]float64{0, 2, 1}, math.Exp))
	wantClose(t, "slope", slope, 0.5, 1e-12)
	wantClose(t, "standard error", standardError, math.Sqrt(1.5/2), 1e-12)
}

func TestPoolsReadBack(t *testing.T) {
	for text, want := range map[string]float64{"0": 0, "500": 500, "m": 16, "9m": 144, "m^1.25": 32, "2m^1.5": 128} {
		pool, err := ParsePool(text)
		if err != nil || pool.rows(16) != want || pool.String() != text {
			t.Errorf("%q gave %v, %g rows for 16 labels, error %v", text, pool, pool.rows(16), err)
		}
	}
	for _, text := range []string{"", "-1", "m2", "m^", "many", "NaN", "Inf"} {
		if pool, err := ParsePool(text); err == nil {
			t.Errorf("%q gave %v, want an error", text, pool)
		}
	}
}
