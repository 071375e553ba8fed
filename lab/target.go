package lab

import "math"

// A target is the function f(x) = a₀ + √2·Σ aₖ·cos 2πkx over k = 1 … T, with aₖ = k^(−rs−½).
// For its kernel it has smoothness r, and no better, while λ^(−β) ≤ T/termsPerFrequency.
type target struct {
	kernel     circle
	smoothness float64
	amplitudes []float64 // a₀ … a_T
	norm2      float64   // ‖f‖²

	at       func(x float64) float64 // f
	smoothed func(x float64) float64 // Lf, for which ⟨f, K(x, ·)⟩ = Lf(x)
}

const (
	defaultTerms = 1024
	// termsPerFrequency is a margin, set by judgement, over the frequencies that a fit keeps.
	termsPerFrequency = 10
)

func newTarget(kernel circle, smoothness, mean float64, terms int) *target {
	t := &target{kernel: kernel, smoothness: smoothness, amplitudes: make([]float64, terms+1)}
	t.amplitudes[0] = mean
	for k := 1; k <= terms; k++ {
		t.amplitudes[k] = math.Pow(float64(k), -smoothness*kernel.decay-0.5)
	}
	t.norm2 = t.energy(func(int) float64 { return 1 })
	plain, smoothed := make([]float64, terms+1), make([]float64, terms+1)
	for k := range plain {
		plain[k] = t.coefficient(k)
		smoothed[k] = plain[k] * kernel.eigenvalue(k)
	}
	t.at, t.smoothed = series(plain), series(smoothed)
	return t
}

func (t *target) atEach(x []float64) []float64 {
	values := make([]float64, len(x))
	for i, point := range x {
		values[i] = t.at(point)
	}
	return values
}

// coefficient returns the weight of exp(2πikx) in f.
func (t *target) coefficient(k int) float64 {
	switch {
	case k == 0:
		return t.amplitudes[0]
	case k < len(t.amplitudes):
		return t.amplitudes[k] / math.Sqrt2
	}
	return 0
}

// energy returns the squared norm of f once each frequency is multiplied by its gain.
func (t *target) energy(gain func(k int) float64) float64 {
	var sum float64
	for k, amplitude := range t.amplitudes {
		scaled := gain(k) * amplitude
		sum += scaled * scaled
	}
	return sum
}

// powerNorm2 returns ‖L^(−power)·f‖²: G² for the power r, and the squared kernel norm for ½.
func (t *target) powerNorm2(power float64) float64 {
	return t.energy(func(k int) float64 { return math.Pow(t.kernel.eigenvalue(k), -power) })
}

// labelBound returns M, the largest size of a label with uniform noise of the given standard deviation.
func (t *target) labelBound(noise float64) float64 {
	bound := math.Abs(t.amplitudes[0]) + math.Sqrt(3)*noise
	for _, amplitude := range t.amplitudes[1:] {
		bound += math.Sqrt2 * amplitude
	}
	return bound
}

// approximation2 returns ‖f_λ − f‖², the squared error of a fit to infinite data.
func (t *target) approximation2(lambda float64) float64 {
	return t.energy(func(k int) float64 { return 1 - t.kernel.shrinkage(k, lambda) })
}

// semiLimitRisk returns the semi-supervised estimator's expected squared error on independent
// rows when the unlabelled ones are endless:
//
//	‖f_λ − f‖² + ((σ² + ‖f‖²)·N₂ − ‖f_λ‖²)/m
//
// Where this has ‖f‖², ridge has ‖f_λ − f‖²: the estimator turns the signal into noise.
func (t *target) semiLimitRisk(labels int, lambda, noise float64) float64 {
	_, n2 := t.kernel.dimensions(lambda)
	fitNorm2 := t.energy(func(k int) float64 { return t.kernel.shrinkage(k, lambda) })
	return t.approximation2(lambda) + ((noise*noise+t.norm2)*n2-fitNorm2)/float64(labels)
}
