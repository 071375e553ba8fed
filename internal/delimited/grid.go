package delimited

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// A Grid is a fast [Records] for the usual chunk: whole lines that all have the same number of
// cells, with no delimiter or line break between quotes.
type Grid struct {
	Text []byte
	Rows int

	width int
	ends  []int32 // a -1, then the offset of the byte after each cell
}

// blockSize is how many bytes have a bit each in one word.
const blockSize = 64

// Cut finds the cells, and reports whether the text is such a chunk. It reuses the grid's memory.
func (g *Grid) Cut(text []byte, delimiter byte, width int) bool {
	if delimiter == Blanks || !bytes.HasSuffix(text, newline) {
		return false
	}
	g.Text = text
	g.Rows = bytes.Count(text, newline)
	g.width = width
	cells := g.Rows * width
	if cells > len(text) {
		return false
	}
	room := 1 + cells + blockSize // a surplus shows only after a whole block
	g.ends = slices.Grow(g.ends[:0], room)[:room]
	ends := g.ends
	ends[0] = -1
	n := 1
	hasQuotes := bytes.IndexByte(text, '"') >= 0
	var quoted uint64
	for at := 0; at < len(text); at += blockSize {
		var block *[blockSize]byte
		if len(text)-at >= blockSize {
			block = (*[blockSize]byte)(text[at:])
		} else {
			block = new([blockSize]byte)
			copy(block[:], text[at:])
		}
		cuts := matches(block, delimiter, '\n')
		if hasQuotes {
			quoted = betweenQuotes(matches(block, '"', '"'), quoted)
			if quoted&cuts != 0 {
				return false
			}
		}
		for ; cuts != 0; cuts &= cuts - 1 {
			ends[n] = int32(at + bits.TrailingZeros64(cuts))
			n++
		}
		if n > cells+1 {
			return false
		}
	}
	for k := width; k < n; k += width {
		if int(ends[k]) >= len(text) || text[ends[k]] != '\n' {
			return false
		}
	}
	return n == cells+1
}

// matches sets a bit for each byte that is a or b.
func matches(block *[blockSize]byte, a, b byte) uint64 {
	const gather = 0x0002040810204081 // multiplies the high bit of each byte into the top byte
	as, bs := ones*uint64(a), ones*uint64(b)
	eight := func(at int) uint64 {
		word := binary.LittleEndian.Uint64(block[at:])
		x, y := word^as, word^bs
		equal := ^((x&low+low|x)&(y&low+low|y) | low)
		return equal * gather >> 56 << at
	}
	return eight(0) | eight(8) | eight(16) | eight(24) | eight(32) | eight(40) | eight(48) | eight(56)
}

// betweenQuotes sets the bits that follow an odd number of quotes, given those of the block before.
func betweenQuotes(quotes, before uint64) uint64 {
	for shift := 1; shift < 64; shift *= 2 {
		quotes ^= quotes << shift
	}
	return quotes ^ uint64(int64(before)>>63)
}

// Span returns where a cell lies.
func (g *Grid) Span(row, column int) Span {
	k := row*g.width + column
	cell := Span{int(g.ends[k]) + 1, int(g.ends[k+1])}
	for column == g.width-1 && cell.Hi > cell.Lo && g.Text[cell.Hi-1] == '\r' {
		cell.Hi--
	}
	return cell
}

// Raw returns a cell as it is written.
func (g *Grid) Raw(row, column int) []byte {
	cell := g.Span(row, column)
	return g.Text[cell.Lo:cell.Hi]
}
