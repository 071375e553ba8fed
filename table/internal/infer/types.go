package infer

import (
	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/sense"
	"github.com/mercer/mercer/table/internal/tally"
)

const (
	// leastMeasurements is how many numbers, some with decimals, outvote any count of a few words.
	leastMeasurements = 10
	// fewWords are such as "Off" among measurements. More are not stray.
	fewWords = 3
	// surelyCategories is how many distinct words make a category even if they hardly repeat.
	surelyCategories = 12
)

// typeOf lets the majority decide, so that stray cells cannot.
func typeOf(c *tally.Column) frame.Type {
	numbers, words := c.Numbers(), c.Senses[sense.Word]
	isMeasured := numbers >= leastMeasurements && c.Marks[numparse.NoMark] < numbers
	switch {
	case numbers == 0 && words == 0:
		return frame.Empty
	case numbers >= words || isMeasured && len(c.WordsOf(sense.Word)) <= fewWords:
		return frame.Number
	case c.IsCrowded() || int64(len(c.Words)) > max(surelyCategories, (numbers+words)/2):
		return frame.Text
	}
	return frame.Category
}

// reviseTypes reports whether a column was read as numbers and should have been as words, or the reverse.
func (p *Plan) reviseTypes(seen *tally.Tally) (changed bool) {
	for j := range p.Schema.Columns {
		if p.fixedType[j] {
			continue
		}
		column := &p.Schema.Columns[j]
		inferred := typeOf(&seen.Columns[j])
		changed = changed || inferred.HoldsNumbers() != column.Type.HoldsNumbers()
		column.Type = inferred
	}
	return p.reviseFlags(seen) || changed
}

// markEmpty finds the columns that hold nothing but codes.
func (p *Plan) markEmpty(seen *tally.Tally) {
	for j := range p.Schema.Columns {
		column := &p.Schema.Columns[j]
		if _, n := seen.Columns[j].Values(column.Missing); n == 0 && column.Type == frame.Number && !p.fixedType[j] {
			column.Type = frame.Empty
		}
	}
}

// checkNumbers refuses a column of words where the model had numbers.
func (p *Plan) checkNumbers(seen *tally.Tally) error {
	for j, c := range seen.Columns {
		if p.Schema.Columns[j].Type != frame.Number || c.Senses[sense.Number] > 0 {
			continue
		}
		if strays := c.WordsOf(sense.Word); len(strays) > fewWords {
			at := strays[0].Sighting
			at.Column = j
			return p.cellError(at, "a number", "the model was trained on numbers in this column")
		}
	}
	return nil
}
