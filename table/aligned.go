package table

import (
	"bytes"
	"slices"

	"github.com/mercer/mercer/internal/delimited"
)

// An alignment is where the columns stand in text that lines them up with spaces. It shows what
// counting cells cannot: a blank cell, and a name or a value with a space in it.
type alignment struct {
	fields []delimited.Span // nil if the columns do not line up
	always bool             // even a row with the right number of cells may have them elsewhere
}

func (a alignment) apply(r *delimited.Records) {
	if a.fields != nil && (a.always || len(r.Cells) != len(a.fields)) && !isComment(r.Raw(0)) {
		r.Align(a.fields)
	}
}

// inHead leaves titles as they are, unless the header itself may need aligning.
func (a alignment) inHead() alignment {
	if !a.always {
		return alignment{}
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
	records := recordsOf(head, delimited.Blanks, alignment{})
	_, width := bodyOf(records)
	for i, r := range records {
		if i > 0 && r.hasValue() && records[i-1].hasValue() && len(r.cells) == width {
			break
		}
		if len(r.cells) < width && !r.hasValue() {
			head.Text = bytes.Replace(head.Text, r.text, bytes.ReplaceAll(r.text, noBreak, []byte(" ")), 1)
		}
	}
	return head
}

// findAlignment looks for a line of names with whose words all later lines line up.
func findAlignment(head delimited.Chunk) (a alignment, headerLine int64) {
	var lines [][]delimited.Span
	var kinds [][]look
	var numbers []int64
	for r := delimited.NewRecords(head, delimited.Blanks); r.Next() && len(lines) < 500; {
		if !isBlank(r) && !isComment(r.Raw(0)) {
			seems := make([]look, len(r.Cells))
			for i := range seems {
				seems[i] = lookOf(r.Raw(i))
			}
			lines, kinds, numbers = append(lines, r.Extents()), append(kinds, seems), append(numbers, r.Line)
		}
	}
	for at := 0; at < min(20, len(lines)-1); at++ {
		if slices.Contains(kinds[at], looksNumber) || slices.Contains(kinds[at], looksTime) {
			continue
		}
		for _, leftward := range []bool{true, false} {
			fields := fieldsOf(lines[at], lines[at+1:], leftward)
			// Between lines more names win, and for one line fewer cells without a name.
			better := len(fields) > len(a.fields)
			if headerLine == numbers[at] {
				better = len(fields) < len(a.fields)
			}
			if better && len(fields) > 1 && separate(fields, lines[at+1:], kinds[at+1:]) {
				ragged := slices.ContainsFunc(lines[at:], func(line []delimited.Span) bool { return len(line) != len(fields) })
				a, headerLine = alignment{fields, ragged}, numbers[at]
			}
		}
	}
	return a, headerLine
}

// fieldsOf cuts at the gutters that run through all lines, and joins what cannot stand alone: a word
// of a name with no cells below it, and cells with no name above them, to the left or the right.
func fieldsOf(names []delimited.Span, rows [][]delimited.Span, leftward bool) (fields []delimited.Span) {
	const named, filled = 1, 2
	var ink []byte
	for k, line := range slices.Concat([][]delimited.Span{names}, rows) {
		for _, cell := range line {
			ink = append(ink, make([]byte, max(0, cell.Hi+1-len(ink)))...)
			for at := cell.Lo; at < cell.Hi; at++ {
				ink[at] |= byte(min(k+1, filled))
			}
		}
	}
	var last byte
	for at := 0; at < len(ink); at++ {
		lo, has := at, byte(0)
		for ; ink[at] != 0; at++ {
			has |= ink[at]
		}
		switch oneName := lo > 1 && ink[lo-2]&ink[lo]&named != 0 && (has == named || last == named); {
		case has == 0:
		case len(fields) > 0 && ink[lo-2] != 0 && (oneName || leftward && has == filled || !leftward && last == filled):
			fields[len(fields)-1].Hi, last = at, last|has
		default:
			fields, last = append(fields, delimited.Span{Lo: lo, Hi: at}), has
		}
	}
	return fields
}

// separate reports whether no field holds two values.
func separate(fields []delimited.Span, rows [][]delimited.Span, kinds [][]look) bool {
	for k, row := range rows {
		j := 0
		for i := 1; i < len(row); i++ {
			for fields[j].Hi < row[i].Hi {
				j++
			}
			left, right := kinds[k][i-1], kinds[k][i]
			belong := right == looksWord || right == looksTime && left == looksTime || right != looksTime && left == looksWord
			if row[i-1].Lo >= fields[j].Lo && !belong {
				return false
			}
		}
	}
	return true
}
