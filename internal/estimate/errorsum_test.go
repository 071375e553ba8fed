package estimate

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// After the last label, the filter's errors are those of kriging from all labels.
func TestASumsSpreadIsThatOfKriging(t *testing.T) {
	p := &persistence{scales: []float64{2, 30}, shares: []float64{0.3, 0.5}, white: 0.2, followed: true, worth: math.Inf(1)}
	labels, times, spreads := []float64{0, 3, 11}, []float64{12, 13, 17.5, 40}, []float64{1, 2, -0.5, 3}
	covariance := func(a, b []float64) *mat.Dense {
		c := mat.NewDense(len(a), len(b), nil)
		c.Apply(func(i, j int, _ float64) float64 {
			if h := math.Abs(a[i] - b[j]); h > 0 {
				return 0.3*math.Exp(-h/2) + 0.5*math.Exp(-h/30)
			}
			return 1
		}, c)
		return c
	}
	var solved, left mat.Dense
	if err := solved.Solve(covariance(labels, labels), covariance(labels, times)); err != nil {
		t.Fatal(err)
	}
	left.Mul(covariance(times, labels), &solved)
	left.Sub(covariance(times, times), &left)
	sum, want := p.newSum(), 0.0
	for _, time := range labels {
		sum.label(time)
	}
	for i, time := range times {
		sum.add(time, spreads[i])
		for j := range times {
			want += spreads[i] * spreads[j] * left.At(i, j) / math.Sqrt(left.At(i, i)*left.At(j, j))
		}
	}
	if got := sum.close(); math.Abs(got*got-want) > 1e-9 {
		t.Errorf("the variance is %g, want %g", got*got, want)
	}
}
