package decode

import (
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/slab"
	"github.com/mercer/mercer/internal/word"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
	"github.com/mercer/mercer/table/internal/tally"
)

// A columnDecoder turns the cells of one column into values, and tallies them.
type columnDecoder struct {
	numbers          []float64
	strings, written []string
	qualifiers       []frame.Qualifier

	seen     *tally.Column
	column   *frame.Column
	places   []frame.Place // of the rows
	keeps    bool          // the cells as written too
	comma    bool
	flags    bool // true and false are 1 and 0
	crowded  bool // its words need no more counting
	declared bool // it has codes that are not conventional
}

// allocate makes the slices that the column needs and lacks.
func (c *columnDecoder) allocate(memory *slab.Slab, rows int) {
	if c.column.Type.HoldsStrings() && c.strings == nil {
		c.strings = make([]string, rows)
	} else if c.column.Type.HoldsNumbers() && c.numbers == nil {
		c.numbers = slab.Make[float64](memory, rows)
	}
	if c.keeps {
		c.written = make([]string, rows)
	}
}

func (c *columnDecoder) values() frame.Values {
	v := frame.Values{Numbers: c.numbers, Strings: c.strings, Qualifiers: c.qualifiers}
	frame.SetWritten(&v, c.written)
	return v
}

func (c *columnDecoder) readNumber(row int, cell []byte) {
	x, mark, ok := numparse.Plain(cell, c.comma)
	if !ok && len(cell) > 0 {
		cell = delimited.Clean(cell)
		if c.flags {
			cell = []byte(word.AsNumber(string(cell)))
			c.seen.Respelled = true
		}
		x, mark, ok = numparse.Parse(cell, c.comma)
	}
	if !ok {
		c.numbers[row] = math.NaN()
		c.readWord(row, cell)
		return
	}
	c.numbers[row] = x
	c.seen.Senses[sense.Number]++
	c.seen.Marks[mark]++
	if mark == numparse.CommaOrGroup && c.seen.Unsure.Count == 0 {
		c.seen.Unsure = frame.Sighting{Count: 1, Place: c.places[row], Cell: string(cell)}
	}
}

// noteRange tallies the numbers that could be codes, and the range of the others. It reads an
// infinity as the word that it would be in text, and returns how many are no numbers.
func (c *columnDecoder) noteRange() (blanks, infinities int64) {
	numbers := c.numbers
	for row := 0; ; row++ {
		if !c.declared {
			row += ordinary(numbers[row:], c.seen.Range)
		}
		if row == len(numbers) {
			return blanks, infinities
		}
		switch x := numbers[row]; {
		case math.IsNaN(x):
			blanks++
			for ; row+1 < len(numbers) && math.IsNaN(numbers[row+1]); row++ {
				blanks++
			}
		case math.IsInf(x, 0):
			c.readWord(row, numparse.Append(nil, x, false))
			numbers[row] = math.NaN()
			infinities++
		case sense.MayBeCode(x) && sense.IsCode(x) || c.declared && slices.Contains(c.column.Missing, x):
			c.seen.AddCode(x, 1)
		default:
			c.seen.Range = c.seen.Range.With(x)
		}
	}
}

// ordinary counts the numbers at the start that lie in the range and cannot be conventional codes.
func ordinary(numbers []float64, within tally.Interval) int {
	for i, x := range numbers {
		if !(within.Lo <= x && x <= within.Hi) || sense.MayBeCode(x) {
			return i
		}
	}
	return len(numbers)
}

func (c *columnDecoder) readWord(row int, cell []byte) {
	if len(cell) == 0 {
		c.seen.Senses[sense.Blank]++
		return
	}
	w := c.seen.Word(cell)
	if w == nil {
		met := tally.Word{Sighting: frame.Sighting{Place: c.places[row], Cell: string(cell)}}
		met.Meaning, met.Value, met.Mark = sense.Of(cell, c.comma)
		if c.isDeclared(&met) {
			met.Meaning = sense.Absent
		}
		if c.crowded && met.Meaning != sense.Absent {
			c.useWord(row, &met)
			return
		}
		w = new(met)
		c.seen.AddWord(w)
	}
	c.useWord(row, w)
}

// isDeclared reports whether a word is one of the column's codes.
func (c *columnDecoder) isDeclared(w *tally.Word) bool {
	return w.Meaning == sense.Number && slices.Contains(c.column.Missing, w.Value) ||
		slices.ContainsFunc(c.column.MissingWords, func(code string) bool { return strings.EqualFold(code, w.Cell) })
}

func (c *columnDecoder) useWord(row int, w *tally.Word) {
	w.Count++
	c.seen.Senses[w.Meaning]++
	if w.Meaning.HasValue() {
		c.seen.Marks[w.Mark]++
	}
	switch {
	case w.Meaning == sense.Absent:
	case c.strings != nil:
		c.strings[row] = word.Plain(w.Cell)
		c.seen.Respelled = c.seen.Respelled || c.strings[row] != w.Cell
	case c.numbers != nil && w.Meaning == sense.Limit:
		c.numbers[row] = w.Value
		c.qualify(row, w)
	case c.numbers != nil && w.Meaning == sense.Undetected:
		c.qualify(row, w)
	}
}

func (c *columnDecoder) qualify(row int, w *tally.Word) {
	if c.qualifiers == nil {
		c.qualifiers = make([]frame.Qualifier, len(c.numbers))
	}
	c.qualifiers[row] = w.Meaning.Qualifier(w.Cell)
}
