package cpu

import (
	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
)

// Points are rows as each leaf of one kernel sees them.
type Points[T linalg.Float] struct {
	Count  int
	kernel *Kernel[T]
	leaves []leafPoints[T]
}

type leafPoints[T linalg.Float] struct {
	rows   linalg.Rows[T] // each point x; where distances may be expanded, after ‖x‖²
	packed linalg.Matrix[T]
	// If expanded, packed holds ‖a‖² and −2a, so that its offset products with the rows are the squared
	// distances, at half the cost.
	expanded bool
	plain    linalg.Rows[float64] // for a kernel.Func
}

// Kernel is the one that the points are bound to.
func (p *Points[T]) Kernel() *device.Kernel { return p.kernel.Kernel }

// Embed sets p to the points of the rows x, in p's memory where it can. They serve as the second
// side of a block.
func (k *Kernel[T]) Embed(p *Points[T], x linalg.Rows[float64]) {
	p.Count, p.kernel = x.Count, k
	p.leaves = atLeast(p.leaves, len(k.leaves))
	for i := range k.leaves {
		l, to := &k.leaves[i], &p.leaves[i]
		if l.Own != nil {
			to.plain = x.PickColumns(l.Places)
			continue
		}
		lead := l.lead
		to.rows.Resize(x.Count, lead+l.Width())
		for r := range x.Count {
			point := to.rows.Row(r)
			device.Embed(l.Leaf, point[lead:], x.Row(r))
			if lead > 0 {
				point[0] = linalg.Dot(point[1:], point[1:])
			}
		}
	}
}

// Pack is Embed for points that serve as either side of a block. A nil p is allocated.
func (k *Kernel[T]) Pack(p *Points[T], x linalg.Rows[float64]) *Points[T] {
	if p == nil {
		p = new(Points[T])
	}
	k.Embed(p, x)
	for i := range k.leaves {
		p.leaves[i].pack(k.leaves[i].Width())
	}
	return p
}

// pack expands the points only if they lie near the origin, where little cancels.
func (p *leafPoints[T]) pack(width int) {
	reach := device.Reach[T]()
	p.expanded = p.rows.Length > width
	for r := 0; p.expanded && r < p.rows.Count; r++ {
		p.expanded = p.rows.Row(r)[0] < reach
	}
	p.packed.Reshape(linalg.Full, p.rows.Count, p.rows.Length)
	clear(p.packed.Data())
	point := make([]T, p.rows.Length)
	for r := range p.rows.Count {
		copy(point, p.rows.Row(r))
		if p.expanded {
			linalg.Scale(point[1:], -2)
		}
		p.packed.SetRow(r, point)
	}
}

// Scratch is one goroutine's working memory. The zero value is ready.
type Scratch[T linalg.Float] struct {
	term, factor, base, block, sums linalg.Rows[T]
	lower, full                     linalg.Matrix[T]
	own                             []float64
	queries                         Points[T]
}

// stage is the most values computed at once, so that they stay in the first-level cache.
const stage = 3072

// block sets dst[j][i] to the kernel at p's point first+i and q's point from+j. The rows of dst
// are whole panels with no gaps between them, and values beyond p's last point are arbitrary.
func (p *Points[T]) block(dst linalg.Rows[T], first int, q *Points[T], from int, s *Scratch[T]) {
	k := p.kernel
	step := max(1, stage/dst.Length)
	for lo := 0; lo < dst.Count; lo += step {
		out := dst.Slice(lo, min(lo+step, dst.Count))
		sum := flat(out)
		if len(k.Terms) == 0 {
			clear(sum)
		}
		for t, term := range k.Terms {
			product := out
			if t > 0 {
				s.term.Resize(out.Count, out.Length)
				product = s.term
			}
			p.leafBlock(term.First, product, first, q, from+lo, s)
			for l := term.First + 1; l < term.End; l++ {
				s.factor.Resize(out.Count, out.Length)
				p.leafBlock(l, s.factor, first, q, from+lo, s)
				linalg.Multiply(flat(product), flat(product), s.factor.Data)
			}
			if t > 0 {
				linalg.Axpy(sum, 1, s.term.Data)
			}
		}
		addConstant(sum, T(k.Constant))
	}
}

func flat[T linalg.Float](r linalg.Rows[T]) []T { return r.Data[:r.Count*r.Length] }

var ones32, ones64 = linalg.Filled[float32](stage, 1), linalg.Filled[float64](stage, 1)

func ones[T linalg.Float]() []T {
	if values, ok := any(&ones32).(*[]T); ok {
		return *values
	}
	return *any(&ones64).(*[]T)
}

func addConstant[T linalg.Float](values []T, constant T) {
	for ; constant != 0 && len(values) > 0; values = values[min(stage, len(values)):] {
		linalg.Axpy(values, constant, ones[T]()[:min(stage, len(values))])
	}
}

func (p *Points[T]) leafBlock(index int, dst linalg.Rows[T], first int, q *Points[T], from int, s *Scratch[T]) {
	l, a, b := &p.kernel.leaves[index], &p.leaves[index], &q.leaves[index]
	switch {
	case l.Own != nil:
		count := min(dst.Length, p.Count-first)
		s.own = append(s.own[:0], make([]float64, count)...)
		for j := range dst.Count {
			l.Own.Fill(s.own, b.plain.Row(from+j), flat(a.plain.Slice(first, first+count)))
			row := dst.Row(j)
			for i, v := range s.own {
				row[i] = T(l.Scale * v)
			}
			clear(row[count:])
		}
	case l.TakesDots():
		a.packed.Dots(dst, first, b.rows.Slice(from, from+dst.Count))
		if l.Kind == kernel.KindPolynomial {
			s.base.Resize(dst.Count, dst.Length)
			copy(s.base.Data, flat(dst))
			for range l.Degree - 1 {
				linalg.Multiply(flat(dst), flat(dst), s.base.Data)
			}
		}
	case l.Kind == kernel.KindCircle:
		a.circleBlock(l, dst, first, b.rows.Slice(from, from+dst.Count), s)
	case a.expanded:
		a.packed.OffsetDots(dst, first, b.rows.Slice(from, from+dst.Count))
		l.decay.Apply(flat(dst))
	default:
		a.packed.Distances(dst, first, l.lead, b.rows.Slice(from, from+dst.Count).Columns(l.lead, b.rows.Length))
		l.decay.Apply(flat(dst))
	}
}

// circleBlock multiplies, over the columns, a polynomial in the distance between places on [0, 1).
func (p *leafPoints[T]) circleBlock(l *leaf[T], dst linalg.Rows[T], first int, x linalg.Rows[T], s *Scratch[T]) {
	s.base.Resize(2*dst.Count, dst.Length)
	product := flat(dst)
	distances := s.base.Slice(0, dst.Count)
	sum := flat(s.base.Slice(dst.Count, 2*dst.Count))
	clear(product)
	addConstant(product, T(l.Scale))
	for j := range x.Length {
		p.packed.Distances(distances, first, j, x.Columns(j, j+1))
		linalg.Root(flat(distances))
		clear(sum)
		linalg.Axpy(sum, T(l.Polynomial[0]), flat(distances))
		for _, coefficient := range l.Polynomial[1:l.Degree] {
			addConstant(sum, T(coefficient))
			linalg.Multiply(sum, sum, flat(distances))
		}
		addConstant(sum, T(l.Polynomial[l.Degree]))
		linalg.Multiply(product, product, sum)
	}
}

// FillPanel sets the columns lo to hi−1 of a panel of m, with m[i][j] the kernel at p's point i and
// q's point j, and zeros in the padding.
func (p *Points[T]) FillPanel(m *linalg.Matrix[T], index, lo, hi int, q *Points[T], s *Scratch[T]) {
	end := max(lo, min(hi, q.Count))
	p.block(m.PanelRows(index, lo, end), index*linalg.Height[T](), q, lo, s)
	clear(m.Panel(index, end, hi))
	m.ClearPadding(index, lo, end)
}

// Fill sets the full or lower matrix m to the kernel between p's points and q's.
func (p *Points[T]) Fill(team parallel.Team, m *linalg.Matrix[T], q *Points[T]) error {
	scratch := make([]Scratch[T], team.Size())
	return team.For(m.Panels(), func(worker, index int) {
		p.FillPanel(m, index, 0, m.Width(index), q, &scratch[worker])
	})
}

// Diagonal returns the kernel at point i and itself.
func (p *Points[T]) Diagonal(i int) float64 {
	return p.kernel.Combine(func(index int) float64 {
		l, points := &p.kernel.leaves[index], &p.leaves[index]
		switch {
		case l.Own != nil:
			return l.OwnAtItself(points.plain.Row(i))
		case l.TakesDots():
			return l.OfDot(float64(linalg.Dot(points.rows.Row(i), points.rows.Row(i))))
		}
		return l.AtNoDistance()
	})
}

// Factor sets l to the Cholesky factor of K + diag(noise), which it never builds whole.
func (p *Points[T]) Factor(team parallel.Team, l *linalg.Matrix[T], noise []float64) error {
	l.Reshape(linalg.Lower, p.Count, p.Count)
	scratch := make([]Scratch[T], team.Size())
	return linalg.Cholesky(team, l, func(worker, index, lo, hi int) {
		p.FillPanel(l, index, lo, hi, p, &scratch[worker])
		addDiagonal(l, index, hi, noise)
		if index == l.Panels()-1 {
			x := float64(lo) / float64(p.Count)
			team.Report(x * x * (3 - 2*x))
		}
	})
}

// addDiagonal adds values to the diagonal of a panel, if that lies before column hi.
func addDiagonal[T linalg.Float](m *linalg.Matrix[T], index, hi int, values []float64) {
	for i := index * linalg.Height[T](); i < min(hi, m.Rows); i++ {
		*m.At(i, i) += T(values[i])
	}
}
