package linalg

import "slices"

// Rows is a plain matrix: Count rows of Length values, Stride apart.
type Rows[T Float] struct {
	Data                  []T
	Count, Length, Stride int
}

// NewRows returns count rows of zeros.
func NewRows[T Float](count, length int) Rows[T] {
	return Rows[T]{Allocate[T](count * length), count, length, length}
}

// Row returns row i.
func (r Rows[T]) Row(i int) []T { return r.Data[i*r.Stride:][:r.Length] }

// Slice returns the rows lo to hi−1.
func (r Rows[T]) Slice(lo, hi int) Rows[T] {
	return Rows[T]{r.Data[min(lo*r.Stride, len(r.Data)):], hi - lo, r.Length, r.Stride}
}

// Columns returns the columns lo to hi−1.
func (r Rows[T]) Columns(lo, hi int) Rows[T] { return Rows[T]{r.Data[lo:], r.Count, hi - lo, r.Stride} }

// Pick returns a copy of the given rows.
func (r Rows[T]) Pick(rows []int) Rows[T] {
	picked := NewRows[T](len(rows), r.Length)
	for i, row := range rows {
		copy(picked.Row(i), r.Row(row))
	}
	return picked
}

// Clone returns a copy without gaps between the rows.
func (r Rows[T]) Clone() Rows[T] { return r.Pick(Count(r.Count)) }

// PickColumns returns a copy of the given columns.
func (r Rows[T]) PickColumns(columns []int) Rows[T] {
	picked := NewRows[T](r.Count, len(columns))
	for i := range r.Count {
		from, to := r.Row(i), picked.Row(i)
		for j, column := range columns {
			to[j] = from[column]
		}
	}
	return picked
}

// Transposed returns a copy whose rows are r's columns.
func (r Rows[T]) Transposed() Rows[T] {
	t := NewRows[T](r.Length, r.Count)
	const band = 64 // rows that stay in cache
	for lo := 0; lo < r.Count; lo += band {
		for j := range r.Length {
			from, to := r.Data[lo*r.Stride+j:], t.Row(j)[lo:min(lo+band, r.Count)]
			for i := range to {
				to[i] = from[i*r.Stride]
			}
		}
	}
	return t
}

// Column returns a copy of column j.
func (r Rows[T]) Column(j int) []T { return r.PickColumns([]int{j}).Data }

// mostSpare bounds the elements by which Append doubles its room.
const mostSpare = 1 << 22

// Append adds a row to rows that have no gaps between them.
func (r *Rows[T]) Append(row []T) {
	if cap(r.Data)-len(r.Data) < len(row) { // append would grow a long slice by only a quarter, and copy it over and over
		r.Data = slices.Grow(r.Data, max(len(row), min(len(r.Data), mostSpare)))
	}
	r.Data = append(r.Data, row...)
	r.Count++
	r.Length, r.Stride = len(row), len(row)
}

// Resize gives r another size, in the same memory if that suffices. The contents are then arbitrary.
func (r *Rows[T]) Resize(count, length int) {
	if count*length > cap(r.Data) {
		r.Data = Allocate[T](count * length)
	}
	*r = Rows[T]{r.Data[:count*length], count, length, length}
}

// Stack returns a copy of the rows, which are of one length.
func Stack[T Float](rows ...[]T) (r Rows[T]) {
	for _, row := range rows {
		r.Append(row)
	}
	return r
}
