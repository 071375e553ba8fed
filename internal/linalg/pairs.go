package linalg

// Dots sets dst[j][i] to the product of row j of x with row first+i of m. Both first and the length
// of dst's rows are whole panels, and m is full unless they cover just one.
func (m *Matrix[T]) Dots(dst Rows[T], first int, x Rows[T]) {
	m.pair(m.k.dots4, 4, m.k.dots1, dst, first, 0, x, fromZero)
}

// AddDots is Dots, but adds to dst and reads m's rows from column col on.
func (m *Matrix[T]) AddDots(dst Rows[T], first, col int, x Rows[T]) {
	m.pair(m.k.dots4, 4, m.k.dots1, dst, first, col, x, fromDst)
}

// OffsetDots is Dots, but adds the first columns of the two sides where it would multiply them.
func (m *Matrix[T]) OffsetDots(dst Rows[T], first int, x Rows[T]) {
	m.pair(m.k.dots4, 4, m.k.dots1, dst, first, 0, x, fromFirstColumns)
}

// Distances is Dots with squared distances, from m's column col on. It squares differences, so
// nothing cancels however far the points are from the origin.
func (m *Matrix[T]) Distances(dst Rows[T], first, col int, x Rows[T]) {
	m.pair(m.k.distances3, 3, m.k.distances1, dst, first, col, x, fromZero)
}

func (m *Matrix[T]) pair(wide pairing[T], width int, single pairing[T], dst Rows[T], first, col int, x Rows[T], start int) {
	h := m.k.height
	p, panels := first/h, dst.Length/h
	if x.Count == 0 || x.Length == 0 {
		for j := 0; j < x.Count && start != fromDst; j++ {
			clear(dst.Row(j))
		}
		return
	}
	// Assembly checks no bounds.
	_, _, _ = dst.Row(x.Count-1), x.Row(x.Count-1), m.Panel(p+panels-1, col, col+x.Length)
	a := m.pointer(p, col)
	aStride := m.start[min(p+1, len(m.start)-1)] - m.start[p]
	strips := x.Count / width
	depth := x.Length
	if start == fromFirstColumns {
		depth--
	}
	if strips > 0 {
		wide(&dst.Data[0], a, &x.Data[0], dst.Stride, aStride, x.Stride, panels, strips, depth, start)
	}
	if done := strips * width; done < x.Count {
		single(&dst.Data[done*dst.Stride], a, &x.Data[done*x.Stride], dst.Stride, aStride, x.Stride, panels, x.Count-done, depth, start)
	}
}

// AddColumnDots adds Aᵀx to dst, where A is the first len(dst) columns of panel p.
func (m *Matrix[T]) AddColumnDots(dst []T, p int, x []T) {
	if len(dst) > 0 {
		m.k.columnDots(&dst[0], &m.Panel(p, 0, len(dst))[0], &x[:m.k.height][0], len(dst))
	}
}
