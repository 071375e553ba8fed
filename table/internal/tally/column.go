package tally

import (
	"slices"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
)

// mostWords is how many distinct words a column's tally remembers.
const mostWords = 10_000

// A Column describes the cells of one column.
type Column struct {
	Senses [sense.Count]int64
	Marks  [numparse.Marks]int64
	Range  Interval          // of the numbers that could not be codes
	Codes  map[float64]int64 // the numbers that could
	Words  []*Word           // in order of appearance
	Unsure frame.Sighting    // the first number like 1,234

	// Respelled says that a value that is neither a word nor a code would not be written as its cell was.
	Respelled bool

	byText map[string]*Word
}

// A Word is a distinct cell, other than a number among numbers.
type Word struct {
	frame.Sighting
	Meaning sense.Sense
	Value   float64
	Mark    numparse.Mark
}

func (c *Column) add(later *Column) {
	for i, n := range later.Senses {
		c.Senses[i] += n
	}
	for i, n := range later.Marks {
		c.Marks[i] += n
	}
	c.Range = Interval{min(c.Range.Lo, later.Range.Lo), max(c.Range.Hi, later.Range.Hi)}
	c.Unsure.Add(later.Unsure)
	c.Respelled = c.Respelled || later.Respelled
	for code, n := range later.Codes {
		c.AddCode(code, n)
	}
	for _, w := range later.Words {
		if known := c.byText[w.Cell]; known != nil {
			known.Count += w.Count
		} else if !c.IsCrowded() {
			c.AddWord(new(*w))
		}
	}
}

// AddCode counts n cells of a number that could be a code.
func (c *Column) AddCode(code float64, n int64) {
	if c.Codes == nil {
		c.Codes = map[float64]int64{}
	}
	c.Codes[code] += n
}

// AddWord remembers a new word.
func (c *Column) AddWord(w *Word) {
	if c.byText == nil {
		c.byText = map[string]*Word{}
	}
	c.Words = append(c.Words, w)
	c.byText[w.Cell] = w
}

// Word returns the word with this text, or nil.
func (c *Column) Word(cell []byte) *Word { return c.byText[string(cell)] }

// IsCrowded reports whether a sum of tallies has all the words that it remembers.
func (c *Column) IsCrowded() bool { return len(c.Words) == mostWords }

// WordsOf returns the distinct words that have the given meaning.
func (c *Column) WordsOf(meaning sense.Sense) []*Word {
	var found []*Word
	for _, w := range c.Words {
		if w.Meaning == meaning {
			found = append(found, w)
		}
	}
	return found
}

// Numbers counts the cells that give a number, codes included.
func (c *Column) Numbers() int64 { return c.Senses[sense.Number] + c.Senses[sense.Limit] }

// Values returns the span and the count of the numbers, without the given codes.
func (c *Column) Values(codes []float64) (span Interval, n int64) {
	span = c.Range
	n = c.Numbers()
	for code, count := range c.Codes {
		if slices.Contains(codes, code) {
			n -= count
		} else {
			span = span.With(code)
		}
	}
	return span, n
}
