package table

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/internal/timeparse"
)

// A tally is what reading has seen. Tallies of chunks add up to that of a file.
type tally struct {
	rows    int64
	columns []columnTally
	dates   map[timeparse.Date]bool // that left their order open
	asides  []aside                 // of one chunk, if cells are kept as written

	blankRows, shortRows, comments, headers, untimed sighting
}

// A sighting counts occurrences and keeps the first.
type sighting struct {
	count  int64
	place  place
	column int
	cell   string
}

func (s *sighting) add(other sighting) {
	if s.count == 0 {
		*s = other
	} else {
		s.count += other.count
	}
}

// mostWords is how many distinct words a column's tally remembers. One with more is text.
const mostWords = 10_000

type columnTally struct {
	senses   [senses]int64
	marks    [numparse.Marks]int64
	min, max float64           // of the numbers that could not be codes
	codes    map[float64]int64 // the numbers that could
	words    []*word           // in order of appearance
	byText   map[string]*word
	unsure   sighting // the first number like 1,234

	respelled bool // a value that is neither a word nor a code would not be written as its cell was
}

// A word is a distinct cell, other than a number among numbers.
type word struct {
	sighting
	meaning sense
	value   float64
	mark    numparse.Mark
}

func newTally(columns int) *tally {
	t := &tally{columns: make([]columnTally, columns), dates: map[timeparse.Date]bool{}}
	for j := range t.columns {
		t.columns[j].min, t.columns[j].max = math.Inf(1), math.Inf(-1)
	}
	return t
}

func (t *tally) add(other *tally) {
	t.rows += other.rows
	maps.Copy(t.dates, other.dates)
	t.blankRows.add(other.blankRows)
	t.shortRows.add(other.shortRows)
	t.comments.add(other.comments)
	t.headers.add(other.headers)
	t.untimed.add(other.untimed)
	for j := range t.columns {
		t.columns[j].add(&other.columns[j])
	}
}

func (c *columnTally) add(other *columnTally) {
	for i, n := range other.senses {
		c.senses[i] += n
	}
	for i, n := range other.marks {
		c.marks[i] += n
	}
	c.min, c.max = min(c.min, other.min), max(c.max, other.max)
	c.unsure.add(other.unsure)
	c.respelled = c.respelled || other.respelled
	for code, n := range other.codes {
		c.addCode(code, n)
	}
	for _, w := range other.words {
		if known := c.byText[w.cell]; known != nil {
			known.count += w.count
		} else if len(c.words) < mostWords {
			c.addWord(new(*w))
		}
	}
}

func (c *columnTally) addCode(code float64, n int64) {
	if c.codes == nil {
		c.codes = map[float64]int64{}
	}
	c.codes[code] += n
}

func (c *columnTally) addWord(w *word) {
	if c.byText == nil {
		c.byText = map[string]*word{}
	}
	c.words, c.byText[w.cell] = append(c.words, w), w
}

// wordsOf returns the distinct words that have the given meaning.
func (c *columnTally) wordsOf(meaning sense) []*word {
	var found []*word
	for _, w := range c.words {
		if w.meaning == meaning {
			found = append(found, w)
		}
	}
	return found
}

// holdsFlags reports whether the column says only true and false.
func (c *columnTally) holdsFlags() bool {
	return len(c.words) > 0 && !slices.ContainsFunc(c.words, func(w *word) bool {
		return w.meaning != senseAbsent && !strings.EqualFold(w.cell, "true") && !strings.EqualFold(w.cell, "false")
	})
}

// holdsPlainNumbers reports whether every word is a number that would be written as it is.
func (c *columnTally) holdsPlainNumbers() bool {
	return len(c.words) > 0 && len(c.words) < mostWords && !slices.ContainsFunc(c.words, func(w *word) bool {
		return w.meaning != senseAbsent && (w.meaning != senseNumber || string(numparse.Append(nil, w.value, false)) != asWhole(w.cell))
	})
}

// inferType lets the majority decide, so that stray cells cannot. Measurements also outvote any
// number of cells that repeat a few words, such as "Off".
func (c *columnTally) inferType() Type {
	numbers, words := c.senses[senseNumber]+c.senses[senseLimit], c.senses[senseWord]
	measured := numbers >= 10 && c.marks[numparse.NoMark] < numbers
	switch distinct := int64(len(c.words)); {
	case numbers == 0 && words == 0:
		return Empty
	case numbers >= words || measured && len(c.wordsOf(senseWord)) <= 3:
		return Number
	case distinct == mostWords || distinct > max(12, (numbers+words)/2):
		return Text
	}
	return Category
}
