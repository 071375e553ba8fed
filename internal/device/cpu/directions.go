package cpu

import (
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
)

func (g *derivatives[T]) Directions(team parallel.Team, c []T) (linalg.Rows[T], error) {
	k := g.points.kernel
	starts := []int{0} // of each term's directions
	for t, term := range k.Terms {
		starts = append(starts, starts[t]+1)
		for l := term.First; l < term.End; l++ {
			starts[t+1] += len(k.leaves[l].Lengthscales)
		}
	}
	g.directions.Resize(starts[len(k.Terms)], len(c))
	clear(g.directions.Data)
	return g.directions, team.For(len(k.Terms), func(worker, t int) {
		term, s, at := k.Terms[t], &g.workers[worker], starts[t]+1
		copy(g.directions.Row(starts[t]), g.times(g.weighted(term, term.First, &g.leaves[term.First].values, s), c))
		for l := term.First; l < term.End; l++ {
			count := len(k.leaves[l].Lengthscales)
			if count > 0 {
				g.addDirections(g.directions.Slice(at, at+count), term, l, c, s)
			}
			at += count
		}
	})
}

// weighted returns one of a leaf's matrices, times the values of its term's other leaves.
func (g *derivatives[T]) weighted(t device.Term, leaf int, own *linalg.Matrix[T], s *Scratch[T]) *linalg.Matrix[T] {
	for other := t.First; other < t.End; other++ {
		if other != leaf {
			s.lower.Reshape(linalg.Lower, own.Rows, own.Rows)
			linalg.Multiply(s.lower.Data(), own.Data(), g.leaves[other].values.Data())
			own = &s.lower
		}
	}
	return own
}

// times returns the product of a symmetric matrix, given by its lower triangle, with c.
func (g *derivatives[T]) times(m *linalg.Matrix[T], c []T) []T {
	h := linalg.Height[T]()
	product := linalg.NewRows[T](1, len(c))
	for p := range m.Panels() {
		m.Dots(product.Columns(p*h, (p+1)*h), p*h, linalg.Rows[T]{Data: c, Count: 1, Length: min((p+1)*h, m.Rows)})
		m.AddColumnDots(product.Data[:p*h], p, c[p*h:])
	}
	return product.Data
}

// addDirections adds (∂K/∂ln ℓ)c to a row of dst for each of a leaf's lengthscales. With S the slopes and a a
// coordinate, that is a²∘Sc − 2a∘S(a∘c) + S(a²∘c).
func (g *derivatives[T]) addDirections(dst linalg.Rows[T], t device.Term, index int, c []T, s *Scratch[T]) {
	l, m := &g.points.kernel.leaves[index], &g.leaves[index]
	switch l.Kind {
	case kernel.KindLaplacian:
		copy(dst.Row(0), g.times(g.weighted(t, index, &m.slopes, s), c))
		return
	case kernel.KindLinear:
		for j, slot := range l.Slots {
			linalg.Axpy(dst.Row(slot), -2*linalg.Dot(c, m.coordinates.Row(j)), m.coordinates.Row(j))
		}
		return
	}
	width := len(l.Slots)
	s.term.Resize(2*width+1, len(c))
	s.block.Resize(2*width+1, len(c))
	copy(s.term.Row(2*width), c)
	for j := range width {
		linalg.Multiply(s.term.Row(2*j), c, m.coordinates.Row(j))
		linalg.Multiply(s.term.Row(2*j+1), s.term.Row(2*j), m.coordinates.Row(j))
	}
	slopes := g.weighted(t, index, &m.slopes, s)
	h := linalg.Height[T]()
	for p := range slopes.Panels() {
		s.full.Mirror(slopes, p)
		s.full.Dots(s.block.Columns(p*h, (p+1)*h), 0, s.term.Columns(0, slopes.Rows))
	}
	for j, slot := range l.Slots {
		v := s.term.Row(0)
		linalg.Multiply(v, s.block.Row(2*width), m.coordinates.Row(j))
		linalg.Axpy(v, -2, s.block.Row(2*j))
		linalg.Multiply(v, v, m.coordinates.Row(j))
		linalg.Axpy(v, 1, s.block.Row(2*j+1))
		linalg.Axpy(dst.Row(slot), T(m.slopeFactor), v)
	}
}
