package numparse

import (
	"math"
	"strconv"
)

// Widen returns the number that was meant by x: the shortest decimal that rounds to it. So −999.9
// is still a missing-value code after it has been stored in 32 bits.
func Widen(x float32) float64 {
	const (
		fractionBits = 23
		exponentBias = 127
		mostDecimals = 12 // with which each product below is exact
		leastDigits  = 5  // fewer would be found too, with zeros after them
	)
	exact := float64(x)
	if size := math.Abs(exact); size < 2<<fractionBits && exact == math.Trunc(exact) || !(size <= math.MaxFloat32) {
		return exact
	}
	exponent := int(math.Float32bits(x)>>fractionBits&0xff) - exponentBias
	magnitude := exponent * 1233 >> 12 // times log₁₀ 2
	// A power of two is nearer to one neighbour than to the other, which is left to strconv.
	isPower := math.Float32bits(x)&(1<<fractionBits-1) == 0
	for decimals := leastDigits - 1 - magnitude; 0 <= decimals && decimals <= mostDecimals && !isPower; decimals++ {
		if rounded := math.RoundToEven(exact*powersOfTen[decimals]) / powersOfTen[decimals]; float32(rounded) == x {
			return rounded
		}
	}
	var digits [24]byte
	meant, _, _ := Plain(strconv.AppendFloat(digits[:0], exact, 'e', -1, 32), false)
	return meant
}
