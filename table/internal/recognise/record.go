package recognise

import (
	"bytes"
	"slices"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/table/internal/sense"
)

// A Record is a line from the start of a file, cut into cells as they are written.
type Record struct {
	Cells     [][]byte
	Text      []byte // without its line end
	IsComment bool

	line, next int64
}

// Cell returns cell i cleaned, or nil if there is none.
func (r Record) Cell(i int) []byte {
	if i >= len(r.Cells) {
		return nil
	}
	return delimited.Clean(r.Cells[i])
}

// NamesDelimiter reports whether the line is Excel's "sep=;".
func (r Record) NamesDelimiter() bool {
	return bytes.Contains(r.Text, []byte("sep=")) && len(r.Text) <= len(`"sep=;"`)
}

func (r Record) hasValue() bool {
	return slices.ContainsFunc(r.Cells, func(cell []byte) bool { return sense.LookOf(delimited.Clean(cell)).IsValue() })
}

// consistsOf reports whether the cells have no other characters than the given ones.
func (r Record) consistsOf(characters string) bool {
	return len(bytes.Trim(bytes.Join(r.Cells, nil), characters)) == 0
}

// recordsOf returns the records of head that hold something.
func recordsOf(head delimited.Chunk, delimiter byte, aligned Alignment) []Record {
	var all []Record
	for r := delimited.NewRecords(head, delimiter); r.Next(); {
		if r.IsBlank() {
			continue
		}
		aligned.Apply(r)
		cells := make([][]byte, len(r.Cells))
		for i := range cells {
			cells[i] = r.Raw(i)
		}
		all = append(all, Record{
			Cells:     cells,
			Text:      bytes.TrimRight(r.Text[r.Start:r.End], "\r\n"),
			IsComment: sense.StartsComment(cells[0]),
			line:      r.Line,
			next:      r.NextLine(),
		})
	}
	return all
}

// bodyRecords is how many of a head's last records show what a row is like.
const bodyRecords = 24

// bodyOf returns the last few records, which lie below any title, and their usual number of cells.
func bodyOf(records []Record) (body []Record, width int) {
	most := min(bodyRecords, (len(records)+1)/2)
	for _, r := range slices.Backward(records) {
		if !r.IsComment && len(body) < most {
			body = append(body, r)
		}
	}
	// In a short file they may reach up into names and units, which hold no values.
	if slices.ContainsFunc(body, Record.hasValue) {
		for !body[len(body)-1].hasValue() {
			body = body[:len(body)-1]
		}
	}
	counts := map[int]int{}
	for _, r := range body {
		n := len(r.Cells)
		counts[n]++
		if counts[n] > counts[width] || counts[n] == counts[width] && n > width {
			width = n
		}
	}
	return body, width
}
