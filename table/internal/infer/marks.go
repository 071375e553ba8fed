package infer

import (
	"slices"

	"github.com/mercer/mercer/internal/numparse"
	"github.com/mercer/mercer/table/internal/decode"
	"github.com/mercer/mercer/table/internal/tally"
)

// commaLead is how many more of a column's numbers surely have a decimal comma than a point.
func commaLead(c *tally.Column) int64 { return c.Marks[numparse.Comma] - c.Marks[numparse.Point] }

// reviseMarks settles whether 1,234 and 1.234 are fractions: by the other numbers of their column,
// or else of their file. It reports whether any was read the wrong way.
func (p *Plan) reviseMarks(part *decode.Part, seen *tally.Tally) (changed bool) {
	if part.Format.Columnar() {
		return false
	}
	usual := p.usesComma(part, seen)
	part.Comma = usual && part.IsText()
	for j := range seen.Columns {
		c := &seen.Columns[j]
		comma := usual
		if p.Settings.Decimal == "" && commaLead(c) != 0 {
			comma = commaLead(c) > 0
		}
		if !part.IsText() && c.Marks[numparse.PointOrGroup] > 0 { // a stored number, whatever was typed beside it
			comma = false
		}
		matters := c.Marks[numparse.PointOrGroup]+c.Marks[numparse.CommaOrGroup] > 0
		changed = changed || matters && comma != part.Commas[j]
		part.Commas[j] = comma
	}
	p.Schema.Decimal = ""
	if p.Parts[0].Comma {
		p.Schema.Decimal = ","
	}
	return changed
}

// usesComma judges the file as a whole.
func (p *Plan) usesComma(part *decode.Part, seen *tally.Tally) bool {
	var lead, points int64
	for j := range seen.Columns {
		lead += commaLead(&seen.Columns[j])
		points += seen.Columns[j].Marks[numparse.Point]
	}
	switch s := p.Settings; {
	case !part.IsText(): // only numbers stored as text can have a comma
		return lead > 0 && points == 0
	case s.Decimal != "":
		return s.Decimal == ","
	case lead == 0:
		return s.Like != nil && s.Like.Decimal == "," && part.Delimiter != ','
	}
	return lead > 0
}

// checkMarks refuses a file whose only clue to its decimal mark is numbers like 1,234.
func (p *Plan) checkMarks(part *decode.Part, seen *tally.Tally) error {
	hasClue := slices.ContainsFunc(seen.Columns, func(c tally.Column) bool { return c.Marks[numparse.Comma]+c.Marks[numparse.Point] > 0 })
	if hasClue || p.Settings.Decimal != "" || p.Settings.Like != nil || part.Delimiter == ',' {
		return nil
	}
	for j, c := range seen.Columns {
		if at := c.Unsure; at.Count > 0 {
			at.Column = j
			return p.cellError(at, "clearly a fraction or thousands", "pass {@Decimal=,} if the comma marks decimals, or else {@Decimal=.}")
		}
	}
	return nil
}
