package diagnose

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/device/cpu"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/theory"
)

// sampleRows is how many rows N(λ) is measured on. Their eigenvalues cost its cube.
const sampleRows = 800

// capacity measures N(λ) for the leading kernel, from its largest eigenvalue down to where the
// sample runs out of dimensions or of precision, and fits β to the last two decades.
func (f *fit) capacity(sample rows, target mercer.TargetSummary) (Capacity, error) {
	const perDecade, decades, fitted = 4, 11, 2
	c := Capacity{Kernel: target.Kernel, Rows: sample.Count, Curve: []Dimension{}, Fit: Dimension{target.Lambda, target.EffectiveDimension}}
	eigenvalues, distinct, err := f.spectrum(sample)
	if err != nil || !(slices.Max(eigenvalues) > 0) {
		return c, err
	}
	var logLambdas, logDimensions []float64
	for step := range perDecade*decades + 1 {
		lambda := slices.Max(eigenvalues) * math.Pow(10, -float64(step)/perDecade)
		dimension := theory.EffectiveDimension(eigenvalues, lambda)
		if step > perDecade && dimension > max(20, float64(distinct)/5) {
			break
		}
		c.Curve = append(c.Curve, Dimension{lambda, dimension})
		logLambdas, logDimensions = append(logLambdas, math.Log(lambda)), append(logDimensions, math.Log(dimension))
	}
	from := max(0, len(c.Curve)-perDecade*fitted-1)
	intercept, slope := stat.LinearRegression(logLambdas[from:], logDimensions[from:], nil, false)
	c.Beta, c.Constant = max(0, min(1, -slope)), math.Exp(intercept)
	return c, nil
}

// spectrum returns the eigenvalues of K/n on n rows, and how many of the rows the kernel tells apart.
func (f *fit) spectrum(sample rows) (eigenvalues []float64, distinct int, err error) {
	e, n := f.Ensembles[0], sample.Count
	points := cpu.Compile[float64](e.Members[e.Leader()].Kernel, f.Plan.Names(), sample.Row(n/2)).Pack(nil, sample)
	packed := linalg.New[float64](linalg.Full, n, n)
	if err := points.Fill(f.team, packed, points); err != nil {
		return nil, 0, err
	}
	gram, seen := make([]float64, n*n), map[float64]bool{}
	for i := range n {
		row := gram[i*n : (i+1)*n]
		packed.Row(row, i, 0)
		linalg.Scale(row, 1/float64(n))
		total := floats.Sum(row) // the same for rows that repeat
		if math.IsNaN(total - total) {
			return nil, 0, errors.New("the kernel overflows on an unlabelled row; check the largest inputs, or leave out --raw")
		}
		seen[total] = true
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, gram), false) {
		return nil, 0, errors.New("the kernel's eigenvalues did not converge; try another --kernel")
	}
	eigenvalues = eigen.Values(nil)
	for i, v := range eigenvalues {
		eigenvalues[i] = max(v, 0)
	}
	return eigenvalues, len(seen), nil
}
