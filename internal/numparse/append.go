package numparse

import (
	"bytes"
	"math"
	"strconv"
)

// Beyond these sizes the zeros are too many to count.
const (
	leastPlain = 1e-5
	mostPlain  = 1e21
)

// Append writes the shortest text that reads back as x, with an exponent only far from 1.
func Append(text []byte, x float64, comma bool) []byte {
	start := len(text)
	format := byte('f')
	if size := math.Abs(x); size != 0 && size < leastPlain || size >= mostPlain {
		format = 'e'
	}
	text = strconv.AppendFloat(text, x, format, -1, 64)
	if comma {
		if i := bytes.IndexByte(text[start:], '.'); i >= 0 {
			text[start+i] = ','
		}
	}
	return text
}
