package numparse

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A Cell is where a number lies in a text.
type Cell struct{ Start, Length uint32 }

// A shape is all that depends on how long a short number is and where its point stands. It applies
// to the eight bytes that end with the number, each less '0'.
type shape struct {
	point    uint64     // the point, in its byte
	bias     uint64     // carries a byte that is no digit, or not the point, into its high bit
	whole    uint64     // masks the digits before the point
	divisor  [2]float64 // for a positive and a negative number
	grouping uint64     // from this many units of the last digit on, the point might group thousands
	pointed  uint64
	_        uint64 // fills a cache line
}

// shapes are listed by length less one, and by the point's byte, which is 8 for none.
var shapes = func() (all [8][16]shape) {
	for last := range all {
		for at := range 9 {
			s := shape{bias: 0x7676767676767676, divisor: [2]float64{1, -1}, grouping: math.MaxUint64}
			if at < 8 {
				s.point, s.bias, s.whole, s.pointed = ('.'^'0')<<(8*at), s.bias|0x7f<<(8*at), 1<<(8*at)-1, 1
				s.divisor = [2]float64{powersOfTen[7-at], -powersOfTen[7-at]}
			}
			if at == 4 && 4 <= last && last <= 6 {
				s.grouping = uint64(powersOfTen[last-1])
			} else if at < 8 && last == 0 { // a point alone
				s.bias = 0x80
			}
			all[last][at] = s
		}
	}
	return all
}()

// lastBytes masks the last one to eight bytes of a word.
var lastBytes = [8]uint64{0xff << 56, 0xffff << 48, 0xffffff << 40, 0xffffffff << 32, 0xffffffffff << 24, 0xffffffffffff << 16, 0xffffffffffffff << 8, math.MaxUint64}

// Shorts is [Plain], without comma, for cells of a minus sign and up to eight digits or a point. It
// reads into dst and counts the marks until it meets another cell, and returns how many it has read.
// The lengths of logged numbers vary at random, so they decide no branch.
func Shorts(dst []float64, text []byte, cells []Cell, marks *[Marks]int64) (count int) {
	var tally uint64 // of points, and in its upper half of those that might group
	for dst = dst[:len(cells)]; count < len(cells); count++ {
		start, length := int(cells[count].Start), int(cells[count].Length)
		if start+length < 8 || start >= len(text) {
			break
		}
		negative := flag(text[start] == '-')
		last := uint(length - negative - 1)
		if last >= 8 {
			break
		}
		word := (binary.LittleEndian.Uint64(text[start+length-8:start+length]) ^ 0x3030303030303030) & lastBytes[last]
		s := &shapes[last][bits.TrailingZeros64(word&0x1010101010101010)/8&15]
		if word ^= s.point; (word|(word+s.bias))&0x8080808080808080 != 0 {
			break
		}
		mantissa := joinDigits(word + word&s.whole*255)
		dst[count] = float64(int64(mantissa)) / s.divisor[negative&1]
		tally += s.pointed + uint64(flag(mantissa >= s.grouping))<<32
	}
	pointed, grouping := int64(uint32(tally)), int64(tally>>32)
	marks[NoMark] += int64(count) - pointed
	marks[Point] += pointed - grouping
	marks[PointOrGroup] += grouping
	return count
}
