package tune

import (
	"math"
	"slices"

	"github.com/mercer/mercer/kernel"
)

// A Process is a Gaussian process with a prior on its parameters. The logarithm of each is its
// centre plus some shifts. The shifts are independent and normal, and parameters may share them.
type Process struct {
	// Loss is the negative log posterior that the last tuning reached.
	Loss float64

	terms  [][]kernel.Kernel
	params []Param // in the order of Evidence's gradient, without the noise
	noise  Param
	shifts []shift
}

// A Param is a positive parameter.
type Param struct {
	Centre float64
	Shifts []int
}

type shift struct{ width, value float64 }

// Shift adds a shift with the given prior width.
func (p *Process) Shift(width float64) int {
	p.shifts = append(p.shifts, shift{width: width})
	return len(p.shifts) - 1
}

// Free returns a parameter with a shift of its own.
func (p *Process) Free(centre, width float64) Param { return Param{centre, []int{p.Shift(width)}} }

// A Factor is a kernel whose lengthscales are parameters.
type Factor struct {
	Kernel       kernel.Kernel
	Lengthscales []Param
}

// Add adds the product of the factors to the covariance, and returns the term's number.
func (p *Process) Add(variance Param, factors ...Factor) int {
	var term []kernel.Kernel
	p.params = append(p.params, variance)
	for _, f := range factors {
		f.Kernel.Lengthscales = make([]float64, len(f.Lengthscales))
		term = append(term, f.Kernel)
		p.params = append(p.params, f.Lengthscales...)
	}
	p.terms = append(p.terms, term)
	return len(p.terms) - 1
}

// SetNoise sets the variance of the noise on a label of weight 1.
func (p *Process) SetNoise(noise Param) { p.noise = noise }

// widest bounds how far a parameter's logarithm goes from its centre.
const widest = 14

func (p *Process) value(param Param) float64 {
	var sum float64
	for _, s := range param.Shifts {
		sum += p.shifts[s].value
	}
	return param.Centre * math.Exp(min(max(sum, -widest), widest))
}

// leastNoise keeps the covariance of a noiseless target well away from singular.
const leastNoise = 1e-6

// Noise is the variance of the noise at the current parameters.
func (p *Process) Noise() float64 { return leastNoise + p.value(p.noise) }

// Terms returns each term, as a product, at the current parameters.
func (p *Process) Terms() (terms []kernel.Kernel) {
	params := p.params
	next := func() float64 {
		v := p.value(params[0])
		params = params[1:]
		return v
	}
	for _, factors := range p.terms {
		term := kernel.Product(slices.Clone(factors)...).Scaled(next())
		for i := range term.Parts {
			scales := make([]float64, len(term.Parts[i].Lengthscales))
			for j := range scales {
				scales[j] = next()
			}
			term.Parts[i].Lengthscales = scales
		}
		terms = append(terms, term)
	}
	return terms
}

// Freedom estimates how many parameters the data have determined, as Σ(shift/width)² (MacKay 1992).
func (p *Process) Freedom() (sum float64) {
	const mostEach = 2 // a shift far out in its prior is still only one parameter
	for _, s := range p.shifts {
		sum += min(mostEach, s.value*s.value/(s.width*s.width))
	}
	return sum
}
