package table

import (
	"bytes"
	"slices"

	"github.com/mercer/mercer/internal/delimited"
)

// A dialect is how a text file writes its table.
type dialect struct {
	delimiter byte
	comma     bool // marks decimals
	crlf      bool
	bom       bool
}

// A record is a line from the start of a file, cut into cells as they are written.
type record struct {
	cells      [][]byte
	line, next int64
	comment    bool
	text       []byte // without its line end
}

func (r record) cell(i int) []byte {
	if i >= len(r.cells) {
		return nil
	}
	return delimited.Clean(r.cells[i])
}

// namesDelimiter reports whether the line is Excel's "sep=;".
func (r record) namesDelimiter() bool {
	return bytes.Contains(r.text, []byte("sep=")) && len(r.text) < 8
}

func (r record) hasValue() bool {
	return slices.ContainsFunc(r.cells, func(cell []byte) bool {
		seems := lookOf(delimited.Clean(cell))
		return seems == looksNumber || seems == looksTime
	})
}

// recordsOf returns the records of head that hold something.
func recordsOf(head delimited.Chunk, delimiter byte, aligned alignment) []record {
	var all []record
	for r := delimited.NewRecords(head, delimiter); r.Next(); {
		if !isBlank(r) {
			aligned.apply(r)
			cells := make([][]byte, len(r.Cells))
			for i := range cells {
				cells[i] = r.Raw(i)
			}
			all = append(all, record{cells, r.Line, r.NextLine(), isComment(cells[0]), bytes.TrimRight(r.Text[r.Start:r.End], "\r\n")})
		}
	}
	return all
}

func isBlank(r *delimited.Records) bool {
	for i := range r.Cells {
		if len(delimited.Clean(r.Raw(i))) > 0 {
			return false
		}
	}
	return true
}

// isComment reports whether a line with this first cell is a comment or a code fence.
func isComment(first []byte) bool {
	return len(first) > 0 && (first[0] == '#' && lookOf(first) != looksMissing || bytes.HasPrefix(first, []byte("```")))
}

// bodyOf returns the last few records, which lie below any title, and their usual number of cells.
func bodyOf(records []record) (body []record, width int) {
	for _, r := range slices.Backward(records) {
		if !r.comment && len(body) < min(24, (len(records)+1)/2) {
			body = append(body, r)
		}
	}
	// In a short file they may reach up into names and units, which hold no values.
	if slices.ContainsFunc(body, record.hasValue) {
		for !body[len(body)-1].hasValue() {
			body = body[:len(body)-1]
		}
	}
	counts := map[int]int{}
	for _, r := range body {
		n := len(r.cells)
		if counts[n]++; counts[n] > counts[width] || counts[n] == counts[width] && n > width {
			width = n
		}
	}
	return body, width
}

// findDelimiter takes the delimiter that cuts the most lines into the same number of cells, and
// the most of their text into numbers and times.
func findDelimiter(head delimited.Chunk) byte {
	if rest, found := bytes.CutPrefix(bytes.TrimPrefix(head.Text, []byte(`"`)), []byte("sep=")); found && len(rest) > 0 {
		return rest[0]
	}
	if isOneColumn(head) {
		return ';' // a comma could mark decimals
	}
	head = head.From(int64(bytes.Count(head.Text, []byte("\n"))) - 60)
	best, highest := byte(','), 0.0
	for _, delimiter := range []byte{'\t', ';', '|', ',', delimited.Blanks} {
		if bytes.IndexByte(head.Text, delimiter) >= 0 {
			if score := delimiterScore(recordsOf(head, delimiter, alignment{})); score > highest+0.05 {
				best, highest = delimiter, score
			}
		}
	}
	return best
}

// isOneColumn reports whether each whole line is a value, below a name that no comma divides.
func isOneColumn(head delimited.Chunk) bool {
	values, commas, named := 0, false, false
	for line := range bytes.Lines(head.Text) {
		switch cell := delimited.Clean(line); {
		case isComment(cell):
		case lookOf(cell) != looksWord:
			values++
			commas = commas || bytes.ContainsAny(cell, ", ")
		case values > 0 || bytes.ContainsAny(cell, ",;|\t"):
			return false
		default:
			named = true
		}
	}
	return values > 0 && (named || !commas)
}

func delimiterScore(records []record) float64 {
	body, width := bodyOf(records)
	if width < 2 {
		return 0
	}
	var lines, cut, even, text, values float64
	for _, r := range records {
		if r.comment {
			continue
		}
		if lines++; len(r.cells) > 1 {
			cut++
		}
		if len(r.cells) == width {
			even++
		}
	}
	if cut < lines/3 {
		return 0
	}
	for _, r := range body {
		for i := range r.cells {
			cell := r.cell(i)
			if text += float64(len(cell)); lookOf(cell) != looksWord {
				values += float64(len(cell))
			}
		}
	}
	return (cut+even/2)/lines + values/text
}
