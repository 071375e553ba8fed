package lab

import (
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"

	"github.com/mercer/mercer/note"
)

// With a kernel of J terms, an estimate is a Fourier series w₀ … w_J, and both estimators solve
//
//	(T + λ·kˢ)·w = b,  Tₖₖ′ = mean over all rows of exp(−2πi(k−k′)x),  bₖ = mean over labels of y·exp(−2πikx)
//
// T is Toeplitz, so it is applied by Fourier transforms, and the rows are seen once and not kept.

// A spectral is that system for one set of inputs.
type spectral struct {
	kernel  circle
	fft     *fourier.FFT
	density []float64 // the inputs' distribution, to frequency 2J, on nodes too fine to alias

	values []float64
	padded []complex128
}

var errNotConverged = note.Fail(note.Unsolvable, "the solver did not converge; λ is too small for these rows")

// newSpectral takes the inputs x and then as many more as asked from next.
func newSpectral(kernel circle, x []float64, more int, next func() float64) *spectral {
	g := newGrid(2 * kernel.terms)
	for _, point := range x {
		g.add(point, 1)
	}
	for range more {
		g.add(next(), 1)
	}
	nodes := 9 * ((kernel.terms + 1) / 2) // over 4J, with small prime factors
	s := &spectral{kernel: kernel, fft: fourier.NewFFT(nodes), padded: make([]complex128, nodes/2+1)}
	copy(s.padded, g.spectrum(2*kernel.terms, 1/float64(len(x)+more)/float64(nodes)))
	s.density = s.fft.Sequence(nil, s.padded)
	s.values = make([]float64, nodes)
	return s
}

// labelSpectrum returns b.
func labelSpectrum(kernel circle, x, y []float64) []complex128 {
	g := newGrid(kernel.terms)
	for i, point := range x {
		g.add(point, y[i])
	}
	return g.spectrum(kernel.terms, 1/float64(len(x)))
}

// sample returns T·w, in a slice that the next call overwrites.
func (s *spectral) sample(w []complex128) []complex128 {
	clear(s.padded[copy(s.padded, w):])
	floats.Mul(s.fft.Sequence(s.values, s.padded), s.density)
	return s.fft.Coefficients(s.padded, s.values)[:len(w)]
}

// solve returns w by conjugate gradients, preconditioned with the system for infinite data, T = I.
func (s *spectral) solve(b []complex128, lambda float64) ([]complex128, error) {
	const tolerance = 1e-9 // of the residual: far below any error that is measured
	const patience = 10    // times the n steps that exact arithmetic would need
	n := len(b)
	w, direction, scaled := make([]complex128, n), make([]complex128, n), make([]complex128, n)
	residual := append([]complex128(nil), b...)
	penalty := make([]float64, n)
	for k := range penalty {
		penalty[k] = lambda / s.kernel.eigenvalue(k)
	}
	var first, previous float64
	for iteration := range patience * n {
		for k, r := range residual {
			scaled[k] = times(1/(1+penalty[k]), r)
		}
		size := seriesProduct(residual, scaled)
		if iteration == 0 {
			first, previous = size, size
		}
		if size <= tolerance*tolerance*first {
			return w, nil
		}
		for k := range direction {
			direction[k] = scaled[k] + times(size/previous, direction[k])
		}
		image := s.sample(direction)
		for k := range image {
			image[k] += times(penalty[k], direction[k])
		}
		step := size / seriesProduct(direction, image)
		for k := range w {
			w[k] += times(step, direction[k])
			residual[k] -= times(step, image[k])
		}
		previous = size
	}
	return nil, errNotConverged
}

func times(a float64, z complex128) complex128 { return complex(a*real(z), a*imag(z)) }

// seriesProduct returns the integral of the product of two real functions, given their series.
func seriesProduct(u, v []complex128) float64 {
	var sum float64
	for k := range u {
		sum += real(cmplx.Conj(u[k]) * v[k])
	}
	return 2*sum - real(u[0])*real(v[0])
}

// seriesError2 returns ‖f̂ − f‖² by Parseval's identity, for a series at least as long as the target's.
func (t *target) seriesError2(w []complex128) float64 {
	difference := make([]complex128, len(w))
	for k := range w {
		difference[k] = w[k] - complex(t.coefficient(k), 0)
	}
	return seriesProduct(difference, difference)
}

// fourierFit returns a method's estimate from labels y at x and from further, unlabelled inputs.
func fourierFit(method Method, kernel circle, x, y []float64, unlabelled int, next func() float64, lambda float64) ([]complex128, error) {
	b := labelSpectrum(kernel, x, y)
	all := newSpectral(kernel, x, unlabelled, next)
	if method != Residual {
		return all.solve(b, lambda)
	}
	labelled := newSpectral(kernel, x, 0, nil)
	ridge, err := labelled.solve(b, lambda)
	if err != nil {
		return nil, err
	}
	for k, fitted := range labelled.sample(ridge) {
		b[k] -= fitted
	}
	w, err := all.solve(b, lambda)
	for k := range w {
		w[k] += ridge[k]
	}
	return w, err
}
