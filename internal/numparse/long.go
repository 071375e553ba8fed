package numparse

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A fraction is all that depends on how many decimals a long number has.
type fraction struct {
	masks [3]uint64 // of its digits in the 24 bytes that end with it, from the last word on
	scale uint64
}

var fractions = func() (all [20]fraction) {
	for decimals := range all {
		all[decimals].scale = uint64(powersOfTen[decimals])
		for k := 0; 8*k < decimals; k++ {
			all[decimals].masks[k] = lastBytes[min(8, decimals-8*k)-1]
		}
	}
	return all
}()

// Longs is [Shorts] for the cells that programs write in full: a minus sign, one to seven digits, a
// point and decimals, with 8 to 19 digits in all, not counting a lone zero before the point.
func Longs(dst []float64, text []byte, cells []Cell, marks *[Marks]int64) (count int) {
	const zeros, bias = 0x3030303030303030, 0x7676767676767676
	for dst = dst[:len(cells)]; count < len(cells); count++ {
		start, end := int(cells[count].Start), int(cells[count].Start+cells[count].Length)
		if end < 24 || end-start < 9 {
			break
		}
		negative := flag(text[start] == '-')
		start += negative
		head := binary.LittleEndian.Uint64(text[start:end]) ^ zeros
		places := bits.TrailingZeros64(head&0x1010101010101010) / 8
		decimals := end - start - places - 1
		head <<= 64 - 8*places
		if uint(places-1) >= 7 || text[start+places] != '.' || uint(places+decimals-8) > uint(11+flag(head == 0)&flag(places == 1)) {
			break
		}
		f, tail := &fractions[decimals], (*[24]byte)(text[end-24:])
		low := (binary.LittleEndian.Uint64(tail[16:]) ^ zeros) & f.masks[0]
		middle := (binary.LittleEndian.Uint64(tail[8:]) ^ zeros) & f.masks[1]
		high := (binary.LittleEndian.Uint64(tail[:]) ^ zeros) & f.masks[2]
		if (head|low|middle|high|(head+bias)|(low+bias)|(middle+bias)|(high+bias))&0x8080808080808080 != 0 {
			break
		}
		mantissa := joinDigits(head)*f.scale + joinDigits(high)*1e16 + joinDigits(middle)*1e8 + joinDigits(low)
		dst[count] = math.Float64frombits(math.Float64bits(overPowerOfTen(mantissa, decimals)) | uint64(negative)<<63)
	}
	marks[Point] += int64(count)
	return count
}
