package sense

import (
	"math"
	"slices"
	"strconv"
)

// conventionalCodes are the numbers that loggers and archives write for a missing value.
var conventionalCodes = append(runsOfNines(),
	-99, -99.9, -99.99, -200, -6999, -7777, -7999, -8888, -32767, -32768, -2147483648, -1e30, -9.9e37, -3.4028235e38,
	99, 99.9, 99.99, 999, 999.9, 999.99, 6999, 7999, 32767, 65535, 2147483647, 4294967295,
	1e20, 1e30, 1e35, 9.96921e36, 9.9e37, 9.91e37, 1.70141e38, 3.4028235e38,
)

// runsOfNines lists -999.25, 99999.9 and their kin.
func runsOfNines() (codes []float64) {
	for nines := "999"; len(nines) <= len("999999999"); nines += "9" {
		for _, fraction := range []string{"", ".25", ".9", ".99", ".999", ".9999"} {
			code, _ := strconv.ParseFloat(nines+fraction, 64) // which is a number
			codes = append(codes, -code)
			if nines != "999" {
				codes = append(codes, code)
			}
		}
	}
	return codes
}

// hashBits lets about one ordinary number in a hundred through the filter.
const hashBits = 14

// codeFilter has the bit of each conventional code set, so that most numbers need no search.
var codeFilter = func() (filter [1 << hashBits / 64]uint64) {
	for _, code := range conventionalCodes {
		bit := codeHash(code)
		filter[bit/64] |= 1 << (bit % 64)
	}
	return filter
}()

func codeHash(x float64) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return math.Float64bits(x) * goldenRatio >> (64 - hashBits)
}

// MayBeCode is a fast [IsCode] that errs only towards true.
func MayBeCode(x float64) bool {
	bit := codeHash(x)
	return codeFilter[bit/64]>>(bit%64)&1 != 0
}

// IsCode reports whether x is conventionally written for a missing value.
func IsCode(x float64) bool { return slices.Contains(conventionalCodes, x) }
