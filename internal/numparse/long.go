package numparse

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A fraction is all that depends on how many decimals a long number has.
type fraction struct {
	masks [tailBytes / 8]uint64 // of its digits in the tail, from the last word on
	scale uint64
}

// tailBytes is the three words that end with a long number, and hold all its decimals.
const tailBytes = 24

var fractions = func() (all [mostDigits + 1]fraction) {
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
	const leastDigits, mostPlaces = 8, 7
	dst = dst[:len(cells)]
	for ; count < len(cells); count++ {
		start, end := int(cells[count].Start), int(cells[count].Start+cells[count].Length)
		if end < tailBytes || end-start <= leastDigits {
			break
		}
		negative := flag(text[start] == '-')
		start += negative
		head := binary.LittleEndian.Uint64(text[start:end]) ^ zeros
		places := bits.TrailingZeros64(head&pointBits) / 8
		decimals := end - start - places - 1
		head <<= 64 - 8*places
		loneZero := flag(head == 0) & flag(places == 1)
		if uint(places-1) >= mostPlaces || text[start+places] != '.' || uint(places+decimals-leastDigits) > uint(mostDigits-leastDigits+loneZero) {
			break
		}
		f := &fractions[decimals]
		tail := (*[tailBytes]byte)(text[end-tailBytes:])
		low := (binary.LittleEndian.Uint64(tail[16:]) ^ zeros) & f.masks[0]
		middle := (binary.LittleEndian.Uint64(tail[8:]) ^ zeros) & f.masks[1]
		high := (binary.LittleEndian.Uint64(tail[:]) ^ zeros) & f.masks[2]
		if (head|low|middle|high|(head+overNine)|(low+overNine)|(middle+overNine)|(high+overNine))&highBits != 0 {
			break
		}
		mantissa := joinDigits(head)*f.scale + joinDigits(high)*1e16 + joinDigits(middle)*1e8 + joinDigits(low)
		dst[count] = math.Float64frombits(math.Float64bits(overPowerOfTen(mantissa, decimals)) | uint64(negative)<<63)
	}
	marks[Point] += int64(count)
	return count
}
