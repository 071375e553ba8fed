package numparse

import (
	"bytes"
	"math"
	"strconv"
)

// Append writes the shortest text that reads back as x, with an exponent only far from 1.
func Append(text []byte, x float64, comma bool) []byte {
	format, start := byte('f'), len(text)
	if size := math.Abs(x); size != 0 && size < 1e-5 || size >= 1e21 {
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
