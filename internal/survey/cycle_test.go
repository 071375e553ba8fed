package survey

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"
)

func TestStepPowerIsThatOfThePlainTransform(t *testing.T) {
	var meter spectrometer
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{128, 101, 129} { // the second uses the first's memory
		series := make([]float64, n)
		for i := range series {
			series[i] = random.NormFloat64()
		}
		series[40] = math.NaN()
		power := meter.stepPower(series)
		for k, got := range power {
			var sum complex128
			for i := 1; i < n; i++ {
				if i != 40 && i != 41 {
					sum += cmplx.Rect(series[i]-series[i-1], -math.Pi*float64(i*k)/float64(len(power)))
				}
			}
			if want := cmplx.Abs(sum) * cmplx.Abs(sum); !(math.Abs(got-want) < 1e-8) {
				t.Fatalf("%d rows: the power at %d is %g, want %g", n, k, got, want)
			}
		}
	}
}
