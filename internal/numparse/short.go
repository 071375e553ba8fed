package numparse

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A Cell is where a number lies in a text.
type Cell struct{ Start, Length uint32 }

// In returns the cell's bytes.
func (c Cell) In(text []byte) []byte { return text[c.Start:][:c.Length] }

// LongestShort is the longest cell that [Shorts] reads: a sign and one word.
const LongestShort = 9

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

// shapes are listed by length less one, and by the point's byte, or noPoint.
var shapes = func() (all [8][16]shape) {
	for last := range all {
		for at := range noPoint + 1 {
			all[last][at] = newShape(last, at)
		}
	}
	return all
}()

const noPoint = 8

func newShape(last, at int) shape {
	s := shape{bias: overNine, divisor: [2]float64{1, -1}, grouping: math.MaxUint64}
	if at == noPoint {
		return s
	}
	decimals := 7 - at
	s.point = ('.' ^ '0') << (8 * at)
	s.bias |= 0x7f << (8 * at)
	s.whole = 1<<(8*at) - 1
	s.pointed = 1
	s.divisor = [2]float64{powersOfTen[decimals], -powersOfTen[decimals]}
	if places := last - decimals; decimals == groupDigits && 1 <= places && places <= groupDigits {
		s.grouping = uint64(powersOfTen[last-1])
	} else if last == 0 { // a point alone
		s.bias = 0x80
	}
	return s
}

// lastBytes masks the last one to eight bytes of a word.
var lastBytes = [8]uint64{0xff << 56, 0xffff << 48, 0xffffff << 40, 0xffffffff << 32, 0xffffffffff << 24, 0xffffffffffff << 16, 0xffffffffffffff << 8, math.MaxUint64}

// Shorts is [Plain], without comma, for cells of a minus sign and up to eight digits or a point. It
// reads into dst and counts the marks until it meets another cell, and returns how many it has read.
// The lengths of logged numbers vary at random, so they decide no branch.
func Shorts(dst []float64, text []byte, cells []Cell, marks *[Marks]int64) (count int) {
	var tally uint64 // of points, and in its upper half of those that might group
	dst = dst[:len(cells)]
	for ; count < len(cells); count++ {
		start, length := int(cells[count].Start), int(cells[count].Length)
		if start+length < 8 || start >= len(text) {
			break
		}
		negative := flag(text[start] == '-')
		last := uint(length - negative - 1)
		if last >= 8 {
			break
		}
		word := (binary.LittleEndian.Uint64(text[start+length-8:start+length]) ^ zeros) & lastBytes[last]
		s := &shapes[last][bits.TrailingZeros64(word&pointBits)/8&15]
		word ^= s.point
		if (word|(word+s.bias))&highBits != 0 {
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
