package lab

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/dsp/fourier"
)

// A grid carries Fourier series to scattered points of the circle and back, in a time per
// point that does not depend on the number of frequencies. It blurs with a Gaussian onto
// evenly spaced nodes and divides the blur out of the spectrum (Greengard and Lee, 2004).
// The relative error is about 1e-11.
type grid struct {
	nodes []float64 // the circle's nodes, then gridTaps more that wrap round
}

const (
	gridOversampling = 8  // nodes to a period of the highest frequency
	gridTaps         = 18 // nodes that a point touches
	// gridSharpness is the a of the blur exp(−a·d²), d in nodes. It balances the error of cutting
	// the blur short against that of aliasing.
	gridSharpness = math.Pi * (1 - 1.0/gridOversampling) / (gridTaps / 2)
)

var gridBell = func() (bell [gridTaps]float64) {
	for i := range bell {
		bell[i] = math.Exp(-gridSharpness * float64(i*i))
	}
	return bell
}()

func newGrid(maxFrequency int) grid {
	size := 1 << bits.Len(uint(max(gridOversampling*maxFrequency, 2*gridTaps)-1))
	return grid{make([]float64, size+gridTaps)}
}

func (g grid) size() int { return len(g.nodes) - gridTaps }

// touch returns the nodes near x, where node i of the blur has the weight first·ratioⁱ·gridBell[i].
func (g grid) touch(x float64) (nodes *[gridTaps]float64, first, ratio float64) {
	position := (x - math.Floor(x)) * float64(g.size())
	cell := math.Floor(position)
	distance := position - cell + (gridTaps/2 - 1)
	start := (int(cell) - (gridTaps/2 - 1)) & (g.size() - 1)
	return (*[gridTaps]float64)(g.nodes[start:]),
		math.Exp(-gridSharpness * distance * distance), math.Exp(2 * gridSharpness * distance)
}

// unblur returns the reciprocal of the blur's Fourier transform at a frequency.
func (g grid) unblur(frequency int) complex128 {
	angle := math.Pi * float64(frequency) / float64(g.size())
	return complex(math.Sqrt(gridSharpness/math.Pi)*math.Exp(angle*angle/gridSharpness), 0)
}

// add puts a mass at x.
func (g grid) add(x, mass float64) {
	nodes, weight, ratio := g.touch(x)
	weight *= mass
	for i := range nodes {
		nodes[i] += weight * gridBell[i]
		weight *= ratio
	}
}

// spectrum returns scale·Σ mass·exp(−2πikx) for k = 0 … maxFrequency, over the masses added so far.
func (g grid) spectrum(maxFrequency int, scale float64) []complex128 {
	for i, wrapped := range g.nodes[g.size():] {
		g.nodes[i] += wrapped
	}
	clear(g.nodes[g.size():])
	spectrum := fourier.NewFFT(g.size()).Coefficients(nil, g.nodes[:g.size()])[:maxFrequency+1]
	for k := range spectrum {
		spectrum[k] *= g.unblur(k) * complex(scale, 0)
	}
	return spectrum
}

// series returns the function Σ cₖ·exp(2πikx) over |k| < len(c), with c₋ₖ = cₖ.
func series(c []float64) func(x float64) float64 {
	g := newGrid(len(c) - 1)
	spectrum := make([]complex128, g.size()/2+1)
	for k, value := range c {
		spectrum[k] = complex(value, 0) * g.unblur(k)
	}
	fourier.NewFFT(g.size()).Sequence(g.nodes[:g.size()], spectrum)
	copy(g.nodes[g.size():], g.nodes)
	return func(x float64) float64 {
		nodes, weight, ratio := g.touch(x)
		var sum float64
		for i, node := range nodes {
			sum += node * weight * gridBell[i]
			weight *= ratio
		}
		return sum
	}
}
