// Package oracle is for tests: the textbook formulas, a pair at a time and on gonum, sharing no code
// with the product.
package oracle

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/kernel"
)

// circleTerms is where the circle kernel's series is cut. Its degree s leaves an error of about 2·circleTerms^(1−s)/(s−1).
const circleTerms = 300

// Value returns a kernel at two rows whose columns have the given names.
func Value(k kernel.Kernel, names []string, a, b []float64) float64 {
	var square, dot, sines float64
	for i, column := range k.Columns {
		scale := 1.0
		if len(k.Lengthscales) > 0 {
			scale = k.Lengthscales[min(i, len(k.Lengthscales)-1)]
		}
		for j, name := range names {
			if name == column {
				square += (a[j] - b[j]) * (a[j] - b[j]) / (scale * scale)
				dot += a[j] * b[j] / (scale * scale)
				sines += math.Pow(math.Sin(math.Pi*(a[j]-b[j])/k.Period)/scale, 2)
			}
		}
	}
	r := math.Sqrt(square)
	value := 1.0
	switch k.Kind {
	case kernel.KindGaussian:
		value = math.Exp(-square / 2)
	case kernel.KindLaplacian:
		value = math.Exp(-r)
	case kernel.KindMatern32:
		value = (1 + math.Sqrt(3)*r) * math.Exp(-math.Sqrt(3)*r)
	case kernel.KindMatern52:
		value = (1 + math.Sqrt(5)*r + 5*square/3) * math.Exp(-math.Sqrt(5)*r)
	case kernel.KindLinear:
		value = dot
	case kernel.KindPolynomial:
		value = math.Pow(1+dot, float64(k.Degree))
	case kernel.KindPeriodic:
		value = math.Exp(-2 * sines)
	case kernel.KindCircle:
		for _, column := range k.Columns {
			j := slices.Index(names, column)
			series := 1.0
			for f := 1.0; f < circleTerms; f++ {
				series += 2 * math.Pow(f, -float64(k.Degree)) * math.Cos(2*math.Pi*f*(a[j]-b[j]))
			}
			value *= series
		}
	case kernel.KindSum:
		value = 0
		for _, part := range k.Parts {
			value += Value(part, names, a, b)
		}
	case kernel.KindProduct:
		for _, part := range k.Parts {
			value *= Value(part, names, a, b)
		}
	}
	return k.Factor() * value
}

// Gram returns the kernel between the rows of a and those of b.
func Gram(k kernel.Kernel, names []string, a, b [][]float64) *mat.Dense {
	gram := mat.NewDense(len(a), len(b), nil)
	gram.Apply(func(i, j int, _ float64) float64 { return Value(k, names, a[i], b[j]) }, gram)
	return gram
}

// Ridge returns the predictions at the rows of the fit (K + diag(noise))c = y on the rows x.
func Ridge(k kernel.Kernel, names []string, x [][]float64, y, noise []float64, at [][]float64) []float64 {
	a := Gram(k, names, x, x)
	for i, v := range noise {
		a.Set(i, i, a.At(i, i)+v)
	}
	var c, predicted mat.VecDense
	if err := c.SolveVec(a, mat.NewVecDense(len(y), y)); err != nil {
		panic(err)
	}
	predicted.MulVec(Gram(k, names, at, x), &c)
	return predicted.RawVector().Data
}

// Normal returns n rows of standard normal values.
func Normal(random *rand.Rand, n, columns int) [][]float64 {
	x := make([][]float64, n)
	for i := range x {
		for range columns {
			x[i] = append(x[i], random.NormFloat64())
		}
	}
	return x
}

// Close fails the test unless the values agree within a tolerance, of their size where that exceeds 1.
func Close(t testing.TB, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*max(1, math.Abs(want[i]))) {
			t.Fatalf("%s: value %d is %.12g, want %.12g", what, i, got[i], want[i])
		}
	}
}

// Must returns the value, and panics on the error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
