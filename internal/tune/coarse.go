package tune

import (
	"math"
	"slices"
)

// grain is what standardised values are rounded to. Its error, with the variance grain²/12, is far under leastNoise.
const grain = 0x1p-12

// coarsened returns blocks without their last bits. A change in one of those would change all of
// float32's rounding, and with it where tuning ends. The same data in other units now gives the same blocks.
func coarsened(blocks []Block) (coarse []Block) {
	round := func(v float64) float64 { return math.Round(v/grain) * grain }
	for _, b := range blocks {
		b = Block{X: b.X.Clone(), Y: slices.Clone(b.Y), Weights: slices.Clone(b.Weights)}
		for i, v := range b.X.Data {
			b.X.Data[i] = round(v)
		}
		for i, v := range b.Y {
			b.Y[i] = round(v)
		}
		for i, w := range b.Weights {
			fraction, exponent := math.Frexp(w)
			b.Weights[i] = math.Ldexp(round(fraction), exponent)
		}
		coarse = append(coarse, b)
	}
	return coarse
}
