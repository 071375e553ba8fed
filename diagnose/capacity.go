package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/theory"
)

// sampleRows is how many rows N(λ) is measured on. Their eigenvalues cost its cube.
const sampleRows = 800

// The curve of N(λ). All were set by judgement.
const (
	pointsPerDecade = 4
	mostDecades     = 11 // below that, rounding decides the eigenvalues
	fittedDecades   = 2
	// A sample understates N(λ) once that nears its number of rows. The curve stops at one dimension
	// for rowsPerDimension of them, but not before leastDimensions.
	rowsPerDimension, leastDimensions = 5, 20
)

// capacity measures N(λ) for the leading kernel, from its largest eigenvalue down to where the
// sample runs out of dimensions or of precision, and fits N = C·λ^(−β) to the last decades.
func (f *fit) capacity(sample rows, target mercer.TargetSummary) (Capacity, error) {
	c := Capacity{Kernel: target.Kernel, Rows: sample.Count, Curve: []Dimension{}, Fit: Dimension{target.Lambda, target.EffectiveDimension}}
	eigenvalues, distinct, err := f.spectrum(sample)
	if err != nil || !(slices.Max(eigenvalues) > 0) {
		return c, err
	}
	mostDimensions := max(leastDimensions, float64(distinct)/rowsPerDimension)
	var logLambdas, logDimensions []float64
	for step := range pointsPerDecade*mostDecades + 1 {
		lambda := slices.Max(eigenvalues) * math.Pow(10, -float64(step)/pointsPerDecade)
		dimension := theory.EffectiveDimension(eigenvalues, lambda)
		if step > pointsPerDecade && dimension > mostDimensions {
			break
		}
		c.Curve = append(c.Curve, Dimension{lambda, dimension})
		logLambdas = append(logLambdas, math.Log(lambda))
		logDimensions = append(logDimensions, math.Log(dimension))
	}
	from := max(0, len(c.Curve)-pointsPerDecade*fittedDecades-1)
	intercept, slope := stat.LinearRegression(logLambdas[from:], logDimensions[from:], nil, false)
	c.Beta = max(0, min(1, -slope))
	c.Constant = math.Exp(intercept)
	return c, nil
}

// spectrum returns the eigenvalues of K/n on n rows, and how many of the rows the kernel tells apart.
func (f *fit) spectrum(sample rows) (eigenvalues []float64, distinct int, err error) {
	n := sample.Count
	points := cpu.Compile[float64](f.Leader().Kernel, f.plan.Names(), sample.Row(n/2)).Pack(nil, sample)
	packed := linalg.New[float64](linalg.Full, n, n)
	if err := points.Fill(f.team, packed, points); err != nil {
		return nil, 0, err
	}
	gram := make([]float64, n*n)
	seen := map[float64]bool{}
	for i := range n {
		row := gram[i*n : (i+1)*n]
		packed.Row(row, i, 0)
		linalg.Scale(row, 1/float64(n))
		total := floats.Sum(row) // the same for rows that repeat
		if math.IsNaN(total - total) {
			return nil, 0, note.Fail(note.Unsolvable, "the kernel overflows on an unlabelled row; check the largest inputs, or leave out {@Raw}")
		}
		seen[total] = true
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, gram), false) {
		return nil, 0, note.Fail(note.Unsolvable, "the kernel's eigenvalues did not converge; try another {@Kernel}")
	}
	eigenvalues = eigen.Values(nil)
	for i, v := range eigenvalues {
		eigenvalues[i] = max(v, 0)
	}
	return eigenvalues, len(seen), nil
}
