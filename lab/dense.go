package lab

import (
	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/mixing"
	"github.com/mercer/mercer/note"
)

// A risk is a fit's expected squared error over the noise, for given inputs.
type risk struct {
	bias2    float64 // the squared error from labels without noise
	variance float64
	tau      float64 // the factor by which the noise's dependence multiplies the variance
}

// newRisk takes the noise's standard deviation σ, and the overlaps dₕ and autocorrelations
// of mixing.VarianceFactor. The variance is σ²·d₀·τ.
func newRisk(bias2 float64, overlap func(lag int) float64, noise float64, rho []float64) risk {
	tau := mixing.VarianceFactor(rho, overlap)
	return risk{bias2: bias2, variance: noise * noise * overlap(0) * tau, tau: tau}
}

func (r risk) total() float64 { return r.bias2 + r.variance }

var errSingular = note.Fail(note.Unsolvable, "λ is too small to make the kernel matrix invertible")

func gram(kernel circle, x []float64) *mat.SymDense {
	k := kernel.function()
	return symmetric(len(x), func(i, j int) float64 { return k(x[i] - x[j]) })
}

func symmetric(n int, entry func(i, j int) float64) *mat.SymDense {
	matrix := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			matrix.SetSym(i, j, entry(i, j))
		}
	}
	return matrix
}

// labelMap returns the P for which both estimators' coefficients are c = Py: n/m times the
// first m columns of (K + nλI)⁻¹. It overwrites K.
func labelMap(k *mat.SymDense, labels int, lambda float64) (*mat.Dense, error) {
	if !(lambda > 0) {
		return nil, errSingular
	}
	n := k.SymmetricDim()
	p := mat.NewDense(n, labels, nil)
	for i := range n {
		k.SetSym(i, i, k.At(i, i)+float64(n)*lambda)
		if i < labels {
			p.Set(i, i, float64(n)/float64(labels))
		}
	}
	var factor mat.Cholesky
	if !factor.Factorize(k) || factor.SolveTo(p, p) != nil {
		return nil, errSingular
	}
	return p, nil
}

// error2 returns ‖f̂ − f‖² = ‖f̂‖² − 2·Σ cᵢ·Lf(xᵢ) + ‖f‖² for f̂ = Σ cᵢK(xᵢ, ·).
func (t *target) error2(x, c []float64, fitNorm2 float64) float64 {
	sum := fitNorm2 + t.norm2
	for i, point := range x {
		sum -= 2 * c[i] * t.smoothed(point)
	}
	return max(sum, 0)
}

// denseRisk returns the risk for any kernel, at a cost of n³. The first rows of x are the labelled ones.
func denseRisk(t *target, x []float64, labels int, lambda, noise float64, rho []float64) (risk, error) {
	p, err := labelMap(gram(t.kernel, x), labels, lambda)
	if err != nil {
		return risk{}, err
	}
	k2 := gram(t.kernel.squared(), x)
	var c mat.VecDense
	c.MulVec(p, mat.NewVecDense(labels, t.atEach(x[:labels])))
	var b mat.Dense
	b.Product(p.T(), k2, p)
	return newRisk(t.error2(x, c.RawVector().Data, mat.Inner(&c, k2, &c)), diagonalSums(&b), noise, rho), nil
}

// diagonalSums returns the overlaps dₕ = Σᵢ B[i, i+h].
func diagonalSums(b *mat.Dense) func(lag int) float64 {
	size, _ := b.Dims()
	return func(lag int) (sum float64) {
		for i := lag; i < size; i++ {
			sum += b.At(i-lag, i)
		}
		return sum
	}
}
