package solve

import (
	"cmp"
	"math/rand/v2"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
)

// signs returns white noise of ±1.
func signs(random *rand.Rand, count, length int) rows {
	z := linalg.NewRows[float64](count, length)
	for i := range z.Data {
		z.Data[i] = float64(2*random.IntN(2) - 1)
	}
	return z
}

// probe sets the dimension to the mean of zᵀSz, which estimates tr S, from solved = A⁻¹z.
// Since S = I − noise·A⁻¹, it turns solved into Sz.
func (solution *Solution) probe(z, solved rows, noises []float64) {
	for r := range z.Count {
		row := solved.Row(r)
		for i, v := range z.Row(r) {
			row[i] = v - noises[i]*row[i]
		}
		solution.Dimension += linalg.Dot(z.Row(r), row) / float64(z.Count)
	}
	solution.Smoothed = solved
	solution.Dimension = max(0, solution.Dimension)
}

// How many vectors of white noise each solver probes with. An iteration pays for each in full.
const (
	factorProbes    = 16
	centreProbes    = 8
	iterationProbes = 2
)

// exactTraceRows is the most rows at which the trace is worth an inverse.
const exactTraceRows = 1500

// probeFactor probes with the factor l of the whole system, which it may overwrite.
func probeFactor[T linalg.Float](solution *Solution, o Options, w device.Workspace, l device.Matrix[T], noises []float64) error {
	n := len(noises)
	z := signs(o.random(forProbes), factorProbes, n)
	solved := linalg.NewRows[float64](factorProbes, n)
	if err := solveWith(o.Team, l, solved, z); err != nil {
		return err
	}
	solution.probe(z, solved, noises)
	if n > exactTraceRows || o.Averaged { // of which only the leader's is told
		return nil
	}
	if err := l.Invert(o.Team, l, empty[T](w), linalg.Count(n), 0); err != nil {
		return err
	}
	inverse, err := l.Diagonal()
	solution.Dimension = 0
	for i, v := range inverse {
		solution.Dimension += max(0, 1-noises[i]*float64(v))
	}
	return err
}

// smoothedRows is the most rows on which centres draw smooth noise: enough to show its correlations.
const smoothedRows = 4096

// probe sets the dimension, tr H⁻¹ΦᵀΦ for H = LLᵀ, and draws smooth noise ΦL⁻ᵀz.
func (s *Sums) probe(solution *Solution, system System, o Options, l device.Matrix[float64], scale float64) (err error) {
	m := s.count
	z := signs(o.random(forProbes), centreProbes, linalg.Padded[float64](m))
	for r := range z.Count {
		clear(z.Row(r)[m:])
	}
	if err := cmp.Or(l.SolveUpper(z), s.basis.onCentres(z)); err != nil {
		return err
	}
	solution.Smoothed, err = s.centres.Predict(o.Team, z, system.X.Slice(0, min(system.X.Count, smoothedRows)))
	if err != nil {
		return err
	}
	trace, err := l.SolvedTrace(o.Team, scale, s.parts[0].gram)
	solution.Dimension = min(max(trace, 0), float64(m))
	return err
}
