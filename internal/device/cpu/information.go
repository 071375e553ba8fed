package cpu

import (
	"errors"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
)

// information returns the average information ½·vᵢᵀA⁻¹vⱼ, with vᵢ = (∂A/∂θᵢ)c, in the order of the
// gradient. It stands in for the loss's Hessian (Gilmour, Thompson and Cullis 1995), is never
// indefinite, and needs no matrix for each parameter. The factor must still be L.
func (g *Likelihood[T]) information(team parallel.Team, c []T, noise []float64) (*linalg.Matrix[T], error) {
	k, n := g.points.kernel, g.points.Count
	terms := make([]linalg.Rows[T], len(k.leaves))
	err := team.For(len(k.terms), func(worker, t int) {
		for l := k.terms[t].first; l < k.terms[t].end; l++ {
			if l == k.terms[t].first {
				terms[l].Append(g.times(g.weighted(k.terms[t], l, &g.leaves[l].values, &g.workers[worker]), c))
			}
			g.addDirections(&terms[l], k.terms[t], l, c, &g.workers[worker])
		}
	})
	count := 1
	for _, directions := range terms {
		count += directions.Count
	}
	g.scratch.Reshape(linalg.Full, count, n)
	clear(g.scratch.Data())
	at := 0
	for _, directions := range terms {
		for i := range directions.Count {
			g.scratch.SetRow(at+i, directions.Row(i)[:n])
		}
		at += directions.Count
	}
	for i, v := range noise {
		*g.scratch.At(at, i) = T(v) * c[i]
	}
	information := linalg.New[T](linalg.Lower, count, count)
	return information, errors.Join(err, linalg.SolveRight(team, &g.scratch, &g.factor), linalg.Product(team, information, 0.5, &g.scratch, &g.scratch))
}

// weighted returns one of a leaf's matrices, times the values of its term's other leaves.
func (g *Likelihood[T]) weighted(t term, leaf int, own *linalg.Matrix[T], s *Scratch[T]) *linalg.Matrix[T] {
	for other := t.first; other < t.end; other++ {
		if other != leaf {
			s.lower.Reshape(linalg.Lower, own.Rows, own.Rows)
			linalg.Multiply(s.lower.Data(), own.Data(), g.leaves[other].values.Data())
			own = &s.lower
		}
	}
	return own
}

// times returns the product of a symmetric matrix, given by its lower triangle, with c.
func (g *Likelihood[T]) times(m *linalg.Matrix[T], c []T) []T {
	h, product := linalg.Height[T](), linalg.NewRows[T](1, len(c))
	for p := range m.Panels() {
		m.Dots(product.Columns(p*h, (p+1)*h), p*h, linalg.Rows[T]{Data: c, Count: 1, Length: min((p+1)*h, m.Rows)})
		m.AddColumnDots(product.Data[:p*h], p, c[p*h:])
	}
	return product.Data
}

// addDirections appends (∂K/∂ln ℓ)c for each of a leaf's lengthscales. With S the slopes and a a
// coordinate, that is a²∘Sc − 2a∘S(a∘c) + S(a²∘c).
func (g *Likelihood[T]) addDirections(dst *linalg.Rows[T], t term, index int, c []T, s *Scratch[T]) {
	l, m, first := &g.points.kernel.leaves[index], &g.leaves[index], dst.Count
	for range l.Lengthscales {
		dst.Append(make([]T, len(c)))
	}
	switch {
	case len(l.Lengthscales) == 0:
		return
	case l.Kind == kernel.KindLaplacian:
		copy(dst.Row(first), g.times(g.weighted(t, index, &m.slopes, s), c))
		return
	case l.Kind == kernel.KindLinear:
		for j, slot := range l.slots {
			linalg.Axpy(dst.Row(first+slot), -2*linalg.Dot(c, m.coordinates.Row(j)), m.coordinates.Row(j))
		}
		return
	}
	width := len(l.slots)
	s.term.Resize(2*width+1, len(c))
	s.block.Resize(2*width+1, len(c))
	copy(s.term.Row(2*width), c)
	for j := range width {
		linalg.Multiply(s.term.Row(2*j), c, m.coordinates.Row(j))
		linalg.Multiply(s.term.Row(2*j+1), s.term.Row(2*j), m.coordinates.Row(j))
	}
	slopes, h := g.weighted(t, index, &m.slopes, s), linalg.Height[T]()
	for p := range slopes.Panels() {
		s.full.Mirror(slopes, p)
		s.full.Dots(s.block.Columns(p*h, (p+1)*h), 0, s.term.Columns(0, slopes.Rows))
	}
	for j, slot := range l.slots {
		v := s.term.Row(0)
		linalg.Multiply(v, s.block.Row(2*width), m.coordinates.Row(j))
		linalg.Axpy(v, -2, s.block.Row(2*j))
		linalg.Multiply(v, v, m.coordinates.Row(j))
		linalg.Axpy(v, 1, s.block.Row(2*j+1))
		linalg.Axpy(dst.Row(first+slot), T(m.slopeFactor), v)
	}
}
