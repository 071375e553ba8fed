package recognise

import (
	"bytes"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/table/internal/sense"
)

// delimiters are in the order in which they are believed, since a comma or a space is often in a cell.
var delimiters = []byte{'\t', ';', '|', ',', delimited.Blanks}

const (
	// clearLead is how much higher a later delimiter must score.
	clearLead = 0.05
	// linesPerCut: a delimiter cuts at least one line in so many, and the others may be titles.
	linesPerCut = 3
)

// findDelimiter takes the delimiter that cuts the most lines into the same number of cells, and
// the most of their text into numbers and times.
func findDelimiter(head delimited.Chunk) byte {
	if rest, found := bytes.CutPrefix(bytes.TrimPrefix(head.Text, []byte(`"`)), []byte("sep=")); found && len(rest) > 0 {
		return rest[0]
	}
	if isOneColumn(head) {
		return ';' // a comma could mark decimals
	}
	head = head.From(int64(bytes.Count(head.Text, newline)) - headLines)
	best := byte(',')
	highest := 0.0
	for _, delimiter := range delimiters {
		if bytes.IndexByte(head.Text, delimiter) < 0 {
			continue
		}
		if score := delimiterScore(recordsOf(head, delimiter, Alignment{})); score > highest+clearLead {
			best = delimiter
			highest = score
		}
	}
	return best
}

// isOneColumn reports whether each whole line is a value, below a name that no comma divides.
func isOneColumn(head delimited.Chunk) bool {
	var hasValues, hasCommas, isNamed bool
	for line := range bytes.Lines(head.Text) {
		switch cell := delimited.Clean(line); {
		case sense.StartsComment(cell):
		case sense.LookOf(cell) != sense.LooksWord:
			hasValues = true
			hasCommas = hasCommas || bytes.ContainsAny(cell, ", ")
		case hasValues || bytes.ContainsAny(cell, ",;|\t"):
			return false
		default:
			isNamed = true
		}
	}
	return hasValues && (isNamed || !hasCommas)
}

func delimiterScore(records []Record) float64 {
	body, width := bodyOf(records)
	if width < 2 {
		return 0
	}
	var lines, cut, even float64
	for _, r := range records {
		if r.IsComment {
			continue
		}
		lines++
		if len(r.Cells) > 1 {
			cut++
		}
		if len(r.Cells) == width {
			even++
		}
	}
	if cut < lines/linesPerCut {
		return 0
	}
	return (cut+even/2)/lines + shareOfValues(body)
}

// shareOfValues is the share of the records' text that lies in cells other than words.
func shareOfValues(records []Record) float64 {
	var text, values float64
	for _, r := range records {
		for i := range r.Cells {
			cell := r.Cell(i)
			text += float64(len(cell))
			if sense.LookOf(cell) != sense.LooksWord {
				values += float64(len(cell))
			}
		}
	}
	return values / text
}
