package numparse

import (
	"math"
	"strconv"
)

// Widen returns the number that was meant by x: the shortest decimal that rounds to it. So −999.9
// is still a missing-value code after it has been stored in 32 bits.
func Widen(x float32) float64 {
	exact := float64(x)
	if size := math.Abs(exact); size < 1<<24 && exact == math.Trunc(exact) || !(size <= math.MaxFloat32) {
		return exact
	}
	// From five or six digits on. With twelve decimals at most, each product is exact. A power
	// of two is nearer to one neighbour than to the other, which is left to strconv.
	exponent, isPower := int(math.Float32bits(x)>>23&0xff)-127, math.Float32bits(x)<<9 == 0
	for decimals := 4 - exponent*1233>>12; 0 <= decimals && decimals <= 12 && !isPower; decimals++ {
		if rounded := math.RoundToEven(exact*powersOfTen[decimals]) / powersOfTen[decimals]; float32(rounded) == x {
			return rounded
		}
	}
	var digits [24]byte
	meant, _, _ := Plain(strconv.AppendFloat(digits[:0], exact, 'e', -1, 32), false)
	return meant
}
