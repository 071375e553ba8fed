package estimate

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/mercer/mercer/internal/oracle"
	"github.com/mercer/mercer/internal/summary"
)

func TestScoresMatchTheirDefinitionsAtAnySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]float64{1, 1e-300, 1e300}).Draw(t, "unit")
		predictions := rapid.SliceOfN(rapid.Float64Range(-9, 9), 2, 30).Draw(t, "predictions")
		n := float64(len(predictions))
		labels := floats.Span(make([]float64, len(predictions)), -3, 5)
		var sums scoreSums
		var covered float64
		for i, p := range predictions {
			sums.add(unit*labels[i], Estimate{Value: unit * p, Low: -4 * unit, High: 0.01 * unit})
			if labels[i] <= 0.01 {
				covered++
			}
		}
		s := sums.score(summary.Target{})
		got := []float64{s.RMSE / unit, s.MAE / unit, s.Bias / unit, *s.R2, *s.Coverage}
		want := []float64{
			floats.Distance(predictions, labels, 2) / math.Sqrt(n), floats.Distance(predictions, labels, 1) / n,
			stat.Mean(predictions, nil) - 1, stat.RSquaredFrom(predictions, labels, nil), covered / n,
		}
		if !floats.EqualApprox(got, want, 1e-9) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAModelIsStaleOnlyBeyondChance(t *testing.T) {
	for _, test := range []struct {
		labels int
		miss   float64
		stale  bool
	}{{1000, 1.4, false}, {1000, 1.6, true}, {2, 2.4, false}, {2, 2.6, true}} {
		var sums scoreSums
		for range test.labels {
			sums.add(0, Estimate{Value: test.miss})
		}
		if got := sums.score(summary.Target{Error: summary.Errors{Later: new(1.0)}}).Stale; got != test.stale {
			t.Errorf("%+v: stale is %v", test, got)
		}
	}
}

func TestAShapeSpansTheUsualReadings(t *testing.T) {
	got := span(floats.Span(make([]float64, 101), 100, 0), false)
	oracle.Close(t, "many readings", got, floats.Span(make([]float64, shapePoints), 5, 95), 1e-12)
	if got := span([]float64{3, 1, 3, 2}, false); !slices.Equal(got, []float64{1, 2, 3}) {
		t.Errorf("a few readings give %v", got)
	}
}

func TestAModelThatLosesToTheMeanIsStale(t *testing.T) {
	stated := summary.Target{Error: summary.Errors{Later: new(2.0), Baseline: new(1.0)}}
	for _, test := range []struct {
		labels       int
		spread, miss float64
		stale        bool
	}{{20, 1, 1.1, true}, {20, 1, 0.9, false}, {4, 1, 1.1, false}, {20, 0.2, 0.3, false}} {
		var sums scoreSums
		for i := range test.labels {
			label := test.spread * float64(1-2*(i%2))
			sums.add(label, Estimate{Value: label + test.miss})
		}
		if got := sums.score(stated).Stale; got != test.stale {
			t.Errorf("%+v: stale is %v", test, got)
		}
	}
}
