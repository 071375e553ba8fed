package frame

// Slice returns the rows from lo up to hi, without copying them.
func (b *Batch) Slice(lo, hi int) *Batch {
	part := &Batch{}
	part.add(b, selection{lo: lo, hi: hi})
	return part
}

// Take returns a copy of the given rows.
func Take(b *Batch, rows []int32) *Batch {
	part := &Batch{}
	part.add(b, selection{rows: rows, hi: len(rows)})
	return part
}

// Pick is [Take] for one slice, which may be nil.
func Pick[T any](values []T, rows []int32) []T {
	return appendSelected(nil, values, selection{rows: rows, hi: len(rows)})
}

// Concat joins batches that have the same columns.
func Concat(parts []*Batch) *Batch {
	if len(parts) == 1 {
		return parts[0]
	}
	rows := 0
	for _, part := range parts {
		rows += part.Len
	}
	whole := &Batch{}
	for _, part := range parts {
		whole.add(part, selection{hi: part.Len, room: rows})
	}
	return whole
}

// A selection is the rows lo to hi of a batch, or of a list of its rows.
type selection struct {
	rows   []int32
	lo, hi int
	room   int // the capacity to give an empty batch; if 0, a plain range is shared and not copied
}

// add appends the selected rows of from.
func (b *Batch) add(from *Batch, s selection) {
	origin := &b.origin
	if b.Columns == nil {
		b.Columns = make([]Values, len(from.Columns))
		origin.Files = from.origin.Files
	}
	if origin.Walls != nil || from.origin.Walls != nil {
		// Walls that were the times until now must not grow into the times' memory.
		walls := b.walls()[:b.Len:max(b.Len, cap(origin.Walls))]
		origin.Walls = appendSelected(walls, from.walls(), s)
	}
	b.Time = appendSelected(b.Time, from.Time, s)
	origin.Rows = appendSelected(origin.Rows, from.origin.Rows, s)
	origin.Places = appendSelected(origin.Places, from.origin.Places, s)
	for j, column := range from.Columns {
		to := &b.Columns[j]
		to.Numbers = appendSelected(to.Numbers, column.Numbers, s)
		if to.Qualifiers != nil || column.Qualifiers != nil {
			to.Qualifiers = append(padded(to.Qualifiers, b.Len), padded(appendSelected(nil, column.Qualifiers, s), s.hi-s.lo)...)
		}
		to.Strings = appendSelected(to.Strings, column.Strings, s)
		to.written = appendSelected(to.written, column.written, s)
	}
	b.Len += s.hi - s.lo
}

// padded returns the qualifiers of so many rows, which may have had none.
func padded(qualifiers []Qualifier, rows int) []Qualifier {
	if qualifiers == nil {
		return make([]Qualifier, rows)
	}
	return qualifiers
}

func appendSelected[T any](to, from []T, s selection) []T {
	if from == nil {
		return to
	}
	if to == nil {
		if s.rows == nil && s.room == 0 {
			return from[s.lo:s.hi:s.hi]
		}
		to = make([]T, 0, max(s.room, s.hi-s.lo))
	}
	if s.rows == nil {
		return append(to, from[s.lo:s.hi]...)
	}
	for _, i := range s.rows[s.lo:s.hi] {
		to = append(to, from[i])
	}
	return to
}
