package recognise

import (
	"bytes"
	"slices"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/table/internal/sense"
)

// An Alignment is where the columns stand in text that lines them up with spaces. It shows what
// counting cells cannot: a blank cell, and a name or a value with a space in it.
type Alignment struct {
	fields []delimited.Span // nil if the columns do not line up
	always bool             // even a row with the right number of cells may have them elsewhere
}

// Apply cuts the current record by the columns, if it needs that.
func (a Alignment) Apply(r *delimited.Records) {
	if a.fields != nil && (a.always || len(r.Cells) != len(a.fields)) && !sense.StartsComment(r.Raw(0)) {
		r.Align(a.fields)
	}
}

// inHead leaves titles as they are, unless the header itself may need aligning.
func (a Alignment) inHead() Alignment {
	if !a.always {
		return Alignment{}
	}
	return a
}

// withPlainGaps makes spaces of the no-break spaces in lines of names that are short of cells without
// them. Elsewhere they hold a name or a number together.
func withPlainGaps(head delimited.Chunk) delimited.Chunk {
	noBreak := []byte("\u00a0")
	if !bytes.Contains(head.Text, noBreak) {
		return head
	}
	records := recordsOf(head, delimited.Blanks, Alignment{})
	_, width := bodyOf(records)
	for i, r := range records {
		if i > 0 && r.hasValue() && records[i-1].hasValue() && len(r.Cells) == width {
			break
		}
		if len(r.Cells) < width && !r.hasValue() {
			head.Text = bytes.Replace(head.Text, r.Text, bytes.ReplaceAll(r.Text, noBreak, []byte(" ")), 1)
		}
	}
	return head
}

// These bound the search, which tries each line of names against all the lines below it.
const (
	mostAlignedLines = 500
	mostNameLines    = 20
)

// A spacedLine is a line's runs of characters between blanks.
type spacedLine struct {
	number  int64
	extents []delimited.Span
	looks   []sense.Look
}

func spacedLines(head delimited.Chunk) (lines []spacedLine) {
	for r := delimited.NewRecords(head, delimited.Blanks); r.Next() && len(lines) < mostAlignedLines; {
		if r.IsBlank() || sense.StartsComment(r.Raw(0)) {
			continue
		}
		line := spacedLine{number: r.Line, extents: r.Extents()}
		for i := range r.Cells {
			line.looks = append(line.looks, sense.LookOf(r.Raw(i)))
		}
		lines = append(lines, line)
	}
	return lines
}

// findAlignment looks for a line of names with whose words all later lines line up.
func findAlignment(head delimited.Chunk) (best Alignment, headerLine int64) {
	lines := spacedLines(head)
	for at := range min(mostNameLines, len(lines)-1) {
		names := lines[at]
		if slices.ContainsFunc(names.looks, sense.Look.IsValue) {
			continue
		}
		ink := inkOf(lines[at:])
		for _, leftward := range []bool{true, false} {
			fields := fieldsOf(ink, leftward)
			// Between lines more names win, and for one line fewer cells without a name.
			isBetter := len(fields) > len(best.fields)
			if headerLine == names.number {
				isBetter = len(fields) < len(best.fields)
			}
			if isBetter && len(fields) > 1 && separate(fields, lines[at+1:]) {
				isRagged := slices.ContainsFunc(lines[at:], func(l spacedLine) bool { return len(l.extents) != len(fields) })
				best = Alignment{fields: fields, always: isRagged}
				headerLine = names.number
			}
		}
	}
	return best, headerLine
}

// An ink says which lines have a character at one position.
type ink byte

const (
	inName ink = 1 << iota
	inRow
)

// inkOf lays a line of names and its rows over each other. The result ends with a blank.
func inkOf(lines []spacedLine) (positions []ink) {
	mark := inName
	for _, line := range lines {
		for _, cell := range line.extents {
			positions = append(positions, make([]ink, max(0, cell.Hi+1-len(positions)))...)
			for at := cell.Lo; at < cell.Hi; at++ {
				positions[at] |= mark
			}
		}
		mark = inRow
	}
	return positions
}

// fieldsOf cuts at the gutters that run through all lines, and joins what cannot stand alone: a word
// of a name with no cells below it, and cells with no name above them, to the left or the right.
func fieldsOf(positions []ink, leftward bool) (fields []delimited.Span) {
	var last ink // of the last field
	for at := 0; at < len(positions); at++ {
		lo := at
		var has ink
		for ; positions[at] != 0; at++ {
			has |= positions[at]
		}
		if has == 0 {
			continue
		}
		var before ink // beyond one blank
		if len(fields) > 0 {
			before = positions[lo-2]
		}
		continuesName := before&positions[lo]&inName != 0 && (has == inName || last == inName)
		lacksName := leftward && has == inRow || !leftward && last == inRow
		if before != 0 && (continuesName || lacksName) {
			fields[len(fields)-1].Hi = at
			last |= has
		} else {
			fields = append(fields, delimited.Span{Lo: lo, Hi: at})
			last = has
		}
	}
	return fields
}

// separate reports whether no field holds two values.
func separate(fields []delimited.Span, rows []spacedLine) bool {
	for _, row := range rows {
		j := 0
		for i := 1; i < len(row.extents); i++ {
			for fields[j].Hi < row.extents[i].Hi {
				j++
			}
			shareField := row.extents[i-1].Lo >= fields[j].Lo
			if shareField && !belongTogether(row.looks[i-1], row.looks[i]) {
				return false
			}
		}
	}
	return true
}

// belongTogether reports whether neighbours can be one cell: a date and its time, or a phrase.
func belongTogether(left, right sense.Look) bool {
	if right == sense.LooksTime {
		return left == sense.LooksTime
	}
	return left == sense.LooksWord || right == sense.LooksWord
}
