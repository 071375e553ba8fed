package delimited

import "unicode/utf8"

// Extents returns where each cell of the current record stands in its line, in characters.
func (r *Records) Extents() []Span {
	extents := make([]Span, len(r.Cells))
	at := 0           // in characters
	offset := r.Start // and in bytes
	for i, cell := range r.Cells {
		lo := at + utf8.RuneCount(r.Text[offset:cell.Lo])
		at = lo + utf8.RuneCount(r.Raw(i))
		offset = cell.Hi
		extents[i] = Span{lo, at}
	}
	return extents
}

// Align makes one cell of all those that stand below each field, given in characters, and an empty
// cell where none does.
func (r *Records) Align(fields []Span) {
	aligned := make([]Span, len(fields))
	j := 0
	for i, extent := range r.Extents() {
		for j+1 < len(fields) && extent.Lo+extent.Hi > fields[j].Hi+fields[j+1].Lo {
			j++
		}
		if aligned[j].Hi == 0 {
			aligned[j].Lo = r.Cells[i].Lo
		}
		aligned[j].Hi = r.Cells[i].Hi
	}
	r.Cells = aligned
}
