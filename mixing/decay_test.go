package mixing

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestFitDecayRecoversAR1(t *testing.T) {
	for _, share := range []float64{1, 0.5} {
		for _, q := range []float64{0.5, -0.8, 0.95} {
			got, want := FitDecay(ar1(3, 20000, q, share)), -math.Log(math.Abs(q))
			if got.Law != Geometric || got.Rough || !(math.Abs(got.Rate/want-1) < 0.25) || !(math.Abs(got.At(1)-math.Abs(q)) < 0.05) {
				t.Errorf("q %g, share %g: got %+v, want the rate %g", q, share, got, want)
			}
		}
	}
}

func TestFitDecayOwnsUpToACycle(t *testing.T) {
	series := ar1(4, 20000, 0, 1)
	for i := range series {
		series[i] += 3 * math.Sin(float64(i)/10)
	}
	if got := FitDecay(series); !got.Rough {
		t.Errorf("got %+v, want a rough fit", got)
	}
}

func TestFitDecayFindsNoLawWhereThereIsNone(t *testing.T) {
	for want, all := range map[Law][][]float64{
		Unknown:     {nil, ar1(5, 20, 0.9, 1), ar1(5, 1000, 0.9, 0.01)},
		Independent: {ar1(5, 20000, 0, 1), make([]float64, 500)},
	} {
		for _, series := range all {
			if got := FitDecay(series); got != (Decay{Law: want}) {
				t.Errorf("%d rows: got %+v, want %s", len(series), got, want)
			}
		}
	}
}

func TestEstimatesAreFiniteAndUnitFree(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 0))
	for seed := range uint64(60) {
		series := ar1(seed, 1+random.IntN(600), 2*random.Float64()-1, random.Float64())
		scaled := make([]float64, len(series))
		for i, v := range series {
			scaled[i] = (v - 1e6) * -1024
		}
		a, b := FitDecay(series), FitDecay(scaled)
		if a.Law != b.Law || !(math.Abs(a.Rate-b.Rate) <= 0.01*a.Rate) || !(a.At(1) >= 0 && a.At(1) < 1+1e-9) {
			t.Errorf("seed %d: %+v, and rescaled %+v", seed, a, b)
		}
		if a, b := Changes(series), Changes(scaled); len(a) != len(b) {
			t.Errorf("seed %d: %+v, and rescaled %+v", seed, a, b)
		}
	}
}
