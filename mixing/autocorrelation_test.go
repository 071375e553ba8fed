package mixing

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"
)

// ar1 returns a Gaussian series whose autocorrelation is qʰ, observed in a share of its rows.
func ar1(seed uint64, n int, q, share float64) []float64 {
	random := rand.New(rand.NewPCG(seed, 0))
	series := make([]float64, n)
	z := random.NormFloat64()
	for i := range series {
		z = q*z + math.Sqrt(1-q*q)*random.NormFloat64()
		series[i] = 1e6 + z
		if random.Float64() > share {
			series[i] = math.NaN()
		}
	}
	return series
}

func TestAutocorrelationMatchesPairwiseSums(t *testing.T) {
	for _, share := range []float64{1, 0.7, 0.05} {
		for _, maxLag := range []int{0, directLags - 1, directLags, 700} {
			series := ar1(1, 600, 0.9, share)
			var seen []float64
			for _, v := range series {
				if !math.IsNaN(v) {
					seen = append(seen, v)
				}
			}
			mean, variance := stat.PopMeanVariance(seen, nil)
			for lag, got := range Autocorrelation(series, maxLag) {
				var sum, pairs float64
				for i := lag; i < len(series); i++ {
					if product := (series[i] - mean) * (series[i-lag] - mean); !math.IsNaN(product) {
						sum += product
						pairs++
					}
				}
				want := max(-1, min(1, (1-float64(lag)/600)*sum/pairs/variance))
				if !scalar.Same(got, want) && !scalar.EqualWithinAbs(got, want, 1e-7) {
					t.Fatalf("share %g, lag %d of %d: got %g, want %g", share, lag, maxLag, got, want)
				}
			}
		}
	}
}

func TestCorrelationLengthRecoversAR1(t *testing.T) {
	for _, share := range []float64{1, 0.8, 0.2} {
		for _, want := range []float64{0, 0.7, 5, 60} {
			got := CorrelationLength(ar1(2, 60000, math.Exp(-1/want), share))
			if !(math.Abs(got-want) <= 0.2*want) {
				t.Errorf("share %g: length = %g, want %g", share, got, want)
			}
		}
	}
}

func TestCorrelationLengthOfDegenerateSeriesIsZero(t *testing.T) {
	nan := math.NaN()
	for _, series := range [][]float64{nil, {1}, {1, 2}, {nan, nan}, {0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, math.Inf(1)}} {
		if got := CorrelationLength(series); got != 0 {
			t.Errorf("CorrelationLength(%v) = %g, want 0", series, got)
		}
	}
}

func BenchmarkCorrelationLength(b *testing.B) {
	for name, series := range map[string][]float64{"independent": ar1(1, 3000, 0, 1), "slow": ar1(1, 65000, 0.999, 0.95)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				CorrelationLength(series)
			}
		})
	}
}
