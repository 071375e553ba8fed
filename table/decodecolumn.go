package table

import (
	"math"
	"slices"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/slab"
)

// A columnDecoder turns the cells of one column into values, and tallies them.
type columnDecoder struct {
	Values
	*columnTally
	column   *Column
	places   []place // of the rows
	keeps    bool    // the cells as written too
	comma    bool
	crowded  bool // its words need no more counting
	declared bool // it has codes that are not conventional
}

// allocate makes the slices that the column needs and lacks.
func (c *columnDecoder) allocate(memory *slab.Slab, rows int) {
	if c.column.Type.HoldsStrings() && c.Strings == nil {
		c.Strings = make([]string, rows)
	} else if c.column.Type.HoldsNumbers() && c.Numbers == nil {
		c.Numbers = slab.Make[float64](memory, rows)
	}
	if c.keeps {
		c.written = make([]string, rows)
	}
}

func (c *columnDecoder) readNumber(row int, cell []byte) {
	x, mark, ok := numparse.Plain(cell, c.comma)
	if !ok && len(cell) > 0 {
		cell = delimited.Clean(cell)
		x, mark, ok = numparse.Parse(cell, c.comma)
	}
	if !ok {
		c.Numbers[row] = math.NaN()
		c.readWord(row, cell)
		return
	}
	c.senses[senseNumber]++
	c.marks[mark]++
	if c.Numbers[row] = x; mark == numparse.CommaOrGroup && c.unsure.count == 0 {
		c.unsure = sighting{count: 1, place: c.places[row], cell: string(cell)}
	}
}

// noteRange tallies the numbers that could be codes, and the range of the others. It reads an
// infinity as the word that it would be in text, and returns how many are no numbers.
func (c *columnDecoder) noteRange(numbers []float64) (blanks, infinities int64) {
	for row := 0; ; row++ {
		if !c.declared {
			row += ordinary(numbers[row:], c.min, c.max)
		}
		if row == len(numbers) {
			return blanks, infinities
		}
		switch x := numbers[row]; {
		case math.IsNaN(x):
			for blanks++; row+1 < len(numbers) && math.IsNaN(numbers[row+1]); row++ {
				blanks++
			}
		case math.IsInf(x, 0):
			c.readWord(row, numparse.Append(nil, x, false))
			numbers[row] = math.NaN()
			infinities++
		case mayBeConventional(x) && isConventional(x) || c.declared && slices.Contains(c.column.Missing, x):
			c.addCode(x, 1)
		default:
			c.min, c.max = min(c.min, x), max(c.max, x)
		}
	}
}

// ordinary counts the numbers at the start that lie in the range and cannot be conventional codes.
func ordinary(numbers []float64, low, high float64) int {
	for i, x := range numbers {
		if !(low <= x && x <= high) || mayBeConventional(x) {
			return i
		}
	}
	return len(numbers)
}

func (c *columnDecoder) readWord(row int, cell []byte) {
	if len(cell) == 0 {
		c.senses[senseBlank]++
		return
	}
	w := c.byText[string(cell)]
	if w == nil {
		met := word{sighting: sighting{place: c.places[row], cell: string(cell)}}
		if met.meaning, met.value, met.mark = interpret(cell, c.comma); c.column.declares(&met) {
			met.meaning = senseAbsent
		}
		if c.crowded && met.meaning != senseAbsent {
			c.useWord(row, &met)
			return
		}
		w = new(met)
		c.addWord(w)
	}
	c.useWord(row, w)
}

func (c *columnDecoder) useWord(row int, w *word) {
	w.count++
	c.senses[w.meaning]++
	if w.meaning == senseNumber || w.meaning == senseLimit {
		c.marks[w.mark]++
	}
	if c.Strings != nil && w.meaning != senseAbsent {
		if c.Strings[row] = w.cell; c.column.IsGroup {
			c.Strings[row] = asWhole(w.cell)
			c.respelled = c.respelled || len(c.Strings[row]) != len(w.cell)
		}
	} else if c.Numbers != nil && w.meaning == senseLimit {
		c.Numbers[row] = w.value
	}
}
