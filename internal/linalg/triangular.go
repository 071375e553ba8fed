package linalg

import "github.com/mercer/mercer/internal/parallel"

// The functions of this file take a factor l as Cholesky leaves it.

// SolveRight replaces the full or upper b by B·L⁻ᵀ: each row x becomes L⁻¹x.
func SolveRight[T Float](team parallel.Team, b, l *Matrix[T]) error {
	side := b.k.blockPanels(max(b.Panels(), l.Panels()))
	return team.Chunks(b.Panels(), max(1, min(side, b.Panels()/4)), func(_, top, bottom int) {
		from, _ := b.span(top)
		for left := from / b.k.height; left < l.Panels() && team.Err() == nil; left += side {
			at := block{top, bottom, left, min(left+side, l.Panels())}
			b.addProducts(at, -1, b, l, from, left*b.k.height)
			b.eliminate(at, l)
		}
	})
}

// Invert sets inverse to the lower triangle of (LLᵀ)⁻¹ on the given rows and columns, which ascend,
// at least within band of its diagonal. It reshapes inverse and scratch, and inverse may be l.
func Invert[T Float](team parallel.Team, inverse, scratch, l *Matrix[T], rows []int, band int) error {
	scratch.reshape(Upper, len(rows), l.Rows, rows)
	clear(scratch.data)
	for i, row := range rows {
		*scratch.At(i, row) = 1
	}
	if err := SolveRight(team, scratch, l); err != nil {
		return err
	}
	inverse.Reshape(Lower, len(rows), len(rows))
	clear(inverse.data)
	return productWithin(team, inverse, 1, scratch, scratch, band)
}

// SolveLower replaces each row x, padded with zeros to whole panels, by L⁻¹x.
func SolveLower[T Float](l *Matrix[T], x Rows[T]) {
	h := l.k.height
	for p := range l.Panels() {
		own, tile := x.Columns(p*h, (p+1)*h), l.Panel(p, p*h, (p+1)*h)
		// The solved part is kept negated, so that adding its products subtracts them.
		l.AddDots(own, p*h, 0, x.Columns(0, p*h))
		for r := range x.Count {
			v := own.Row(r)
			for j := range v {
				solved := -v[j] / tile[j*h+j]
				Axpy(v, solved, tile[j*h:][:h])
				v[j] = solved
			}
		}
	}
	negate(x)
}

// SolveUpper replaces each row x, padded with zeros to whole panels, by L⁻ᵀx.
func SolveUpper[T Float](l *Matrix[T], x Rows[T]) {
	h := l.k.height
	for p := l.Panels() - 1; p >= 0; p-- {
		tile := l.Panel(p, p*h, (p+1)*h)
		for r := range x.Count {
			v := x.Row(r)[p*h:][:h]
			for j := h - 1; j >= 0; j-- { // negated, as in SolveLower
				own := v[j]
				v[j] = 0
				v[j] = -(own + Dot(tile[j*h:][:h], v)) / tile[j*h+j]
			}
			l.AddColumnDots(x.Row(r)[:p*h], p, v)
		}
	}
	negate(x)
}

// Solve replaces each row x, padded with zeros to whole panels, by (LLᵀ)⁻¹x.
func Solve[T Float](team parallel.Team, l *Matrix[T], x Rows[T]) error {
	if FillsPanel[T](x.Count) {
		return solvePacked(team, l, x)
	}
	const together = 8 // rows that share one pass over the factor
	return team.Chunks(x.Count, together, func(_, lo, hi int) {
		SolveLower(l, x.Slice(lo, hi))
		SolveUpper(l, x.Slice(lo, hi))
	})
}

// solvePacked is Solve for many rows, by products with a panel of them at a time.
func solvePacked[T Float](team parallel.Team, l *Matrix[T], x Rows[T]) error {
	h := l.k.height
	b := Pack(x)
	if err := SolveRight(team, b, l); err != nil {
		return err
	}
	return team.For(b.Panels(), func(_, q int) {
		unknowns := b.PanelRows(q, 0, l.Panels()*h)
		for p := l.Panels() - 1; p >= 0; p-- {
			for j := (p+1)*h - 1; j >= p*h; j-- { // negated, as in SolveLower
				b.AddDots(unknowns.Slice(j, j+1), q*h, j+1, l.PanelRows(p, j, j+1).Columns(j+1-p*h, h))
				Scale(unknowns.Row(j), -1 / *l.At(j, j))
			}
			b.AddDots(unknowns.Slice(0, p*h), q*h, p*h, l.PanelRows(p, 0, p*h))
		}
		Scale(unknowns.Data, -1)
		for r := q * h; r < min(x.Count, (q+1)*h); r++ {
			b.Row(x.Row(r), r, 0)
		}
	})
}

func negate[T Float](x Rows[T]) {
	for r := range x.Count {
		Scale(x.Row(r), -1)
	}
}
