package measured

import (
	"math"
	"strings"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/word"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
)

// cells returns a copy of the target's, as numbers and without estimates. It counts those, and the
// words that are no numbers.
func (t target) cells(b *frame.Batch) (v frame.Values, estimates, words int) {
	v = b.Columns[t.index]
	if t.spelled {
		v, words = Parsed(v)
	} else {
		frame.Own(&v)
	}
	for i := 0; t.mark >= 0 && i < b.Len; i++ {
		if isTrue(&b.Columns[t.mark], i) && !v.IsMissing(i) && v.Qualifier(i) == 0 {
			blank(&v, i)
			estimates++
		}
	}
	return v, estimates, words
}

func isTrue(v *frame.Values, i int) bool {
	if v.Numbers != nil {
		return v.Numbers[i] == 1
	}
	return strings.EqualFold(v.Strings[i], "true")
}

// Parsed reads words as a file's cells would be read, and counts those that say nothing of a number.
func Parsed(from frame.Values) (v frame.Values, words int) {
	v.Numbers = make([]float64, len(from.Strings))
	written := frame.Written(&from)
	for i, cell := range from.Strings {
		cell = strings.TrimSpace(cell)
		meaning, x, _ := sense.Of([]byte(word.AsNumber(cell)), false)
		if !meaning.HasValue() {
			x = math.NaN()
		}
		if meaning == sense.Word {
			words++
		}
		v.Numbers[i] = x
		frame.Qualify(&v, i, meaning.Qualifier(cell))
		if len(written) == i {
			written = append(written, string(delimited.AppendCell(nil, cell, ',')))
		}
	}
	frame.SetWritten(&v, written)
	return v, words
}
