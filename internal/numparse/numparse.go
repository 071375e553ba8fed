// Package numparse reads numbers as loggers, spreadsheets and people write them.
package numparse

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// A Mark is what a number shows about the decimal mark of its file.
type Mark uint8

// The marks.
const (
	NoMark       Mark = iota // 12
	Point                    // 1.5 and 1,234,567
	Comma                    // 1,5 and 1.234.567
	PointOrGroup             // 1.234
	CommaOrGroup             // 1,234
	Marks                    // how many there are
)

const (
	// mostDigits always fit in 64 bits.
	mostDigits = 19
	// exactBits is the longest whole number that a float64 holds exactly.
	exactBits = 53
	// groupDigits is what a mark of thousands sets apart.
	groupDigits = 3
)

// These let eight characters be handled as one word.
const (
	zeros     = 0x3030303030303030 // '0' in each byte
	overNine  = 0x7676767676767676 // carries a byte above 9 into its high bit
	highBits  = 0x8080808080808080
	pointBits = 0x1010101010101010 // set in a point less '0', and in no digit
)

// Plain reads a signed decimal number with an optional exponent, correctly rounded and finite.
// Either a point or a comma may mark the decimals. Only where the mark could also group
// thousands, as in 1,234, does the argument comma decide.
func Plain(cell []byte, comma bool) (x float64, mark Mark, ok bool) {
	if len(cell) == 0 {
		return 0, NoMark, false
	}
	// Signs and leading digits are as good as random in measurements, so they decide no branch.
	negative := flag(cell[0] == '-')
	start := negative | flag(cell[0] == '+')
	i := start
	var mantissa uint64
	for ; i < len(cell) && cell[i]-'0' <= 9; i++ {
		mantissa = mantissa*10 + uint64(cell[i]-'0')
	}
	whole := i - start
	decimals := 0
	if i < len(cell) && (cell[i] == '.' || cell[i] == ',') {
		mark = Point
		if cell[i] == ',' {
			mark = Comma
		}
		i++
		first := i
		for ; i+8 <= len(cell); i += 8 {
			eight, all := eightDigits(binary.LittleEndian.Uint64(cell[i:]))
			if !all {
				break
			}
			mantissa = mantissa*1e8 + eight
		}
		for ; i < len(cell) && cell[i]-'0' <= 9; i++ {
			mantissa = mantissa*10 + uint64(cell[i]-'0')
		}
		decimals = i - first
	}
	if whole+decimals == 0 {
		return 0, NoMark, false
	}
	exponent := -decimals
	if i < len(cell) {
		power, valid := exponentOf(cell[i:])
		if !valid {
			return 0, NoMark, false
		}
		exponent += power
	} else if decimals == groupDigits && 1 <= whole && whole <= groupDigits {
		groups := flag(cell[start] != '0')
		exponent *= 1 - groups&flag(comma != (mark == Comma))
		mark += (PointOrGroup - Point) * Mark(groups)
	}
	if exponent > 0 || exponent <= -len(powersOfFive) || whole+decimals > mostDigits && overflows(cell[start:i]) {
		x, err := strconv.ParseFloat(string(bytes.Replace(cell, []byte(","), []byte("."), 1)), 64)
		return x, mark, err == nil
	}
	if mantissa>>exactBits == 0 && -exponent < len(powersOfTen) { // both are exact, so the quotient rounds once
		x = float64(int64(mantissa)) / powersOfTen[-exponent]
	} else {
		x = overPowerOfTen(mantissa, -exponent)
	}
	return math.Float64frombits(math.Float64bits(x) | uint64(negative)<<63), mark, true
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

// eightDigits converts eight bytes at once.
func eightDigits(word uint64) (value uint64, all bool) {
	digits := word - zeros
	return joinDigits(digits), (digits|(word+(overNine-zeros)))&highBits == 0
}

// joinDigits adds neighbours in pairs, fours and eights.
func joinDigits(digits uint64) uint64 {
	digits = digits * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	digits = digits * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return digits * (10000<<32 + 1) >> 32
}

func exponentOf(tail []byte) (power int, ok bool) {
	if tail[0]|0x20 != 'e' || len(tail) > len("e+000308") {
		return 0, false
	}
	power, err := strconv.Atoi(string(tail[1:]))
	return power, err == nil
}

// overflows reports whether the digits, less their leading zeros, may not fit in 64 bits.
func overflows(digits []byte) bool { return len(bytes.TrimLeft(digits, "0.,")) > mostDigits }

var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// overPowerOfTen returns m/10ᵏ, correctly rounded. It divides by 5ᵏ in integers to 62 or 63 bits,
// folds the remainder into the last bit so that the conversion rounds once, and scales by 2⁻ᵏ.
func overPowerOfTen(m uint64, k int) float64 {
	up, down := bits.LeadingZeros64(m), bits.LeadingZeros64(powersOfFive[k])
	m <<= up
	q, remainder := bits.Div64(m>>2, m<<62, powersOfFive[k]<<down)
	const exponentBias = 1023
	scale := math.Float64frombits(uint64(exponentBias-k+down-up-62) << (exactBits - 1))
	return float64(int64(q|uint64(flag(remainder != 0)))) * scale
}
