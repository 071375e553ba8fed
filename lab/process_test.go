package lab

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Each process must have its law from the first row on, so paths are compared at row 0 and at a later row.
func TestProcessesAreStationaryWithTheirStatedDependence(t *testing.T) {
	const paths, later = 6000, 20
	for _, process := range testProcesses {
		rows := make([][]float64, later+4)
		for seed := range uint64(paths) {
			for i, x := range take(process.path(randomDraws(newRandom(seed, 0))), len(rows)) {
				rows[i] = append(rows[i], x)
			}
		}
		rho := append(process.autocorrelation(3), 0, 0, 0)
		for _, row := range []int{0, later} {
			within := func(name string, values []float64, want float64) {
				if mean, spread := stat.MeanStdDev(values, nil); !(math.Abs(mean-want) <= 4*spread/math.Sqrt(paths)) {
					t.Errorf("%v, row %d: %s = %g, want %g", process, row, name, mean, want)
				}
			}
			within("mean", rows[row], 0.5)
			within("mean square", floats.MulTo(make([]float64, paths), rows[row], rows[row]), 1.0/3)
			for _, lag := range []int{1, 3} {
				products, repeats := make([]float64, paths), make([]float64, paths)
				for i, x := range rows[row] {
					products[i] = 12 * (x - 0.5) * (rows[row+lag][i] - 0.5)
					if x == rows[row+lag][i] {
						repeats[i] = 1
					}
				}
				within("autocorrelation", products, rho[lag-1])
				if process.Kind == Sticky || process.Kind == Renewal {
					within("share of repeats", repeats, rho[lag-1])
				}
			}
		}
	}
}
