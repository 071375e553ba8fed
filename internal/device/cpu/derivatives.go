package cpu

import (
	"math"

	"github.com/mercer/mercer/internal/device"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
	"github.com/mercer/mercer/kernel"
)

// derivatives keep each leaf's values and slopes as they fill in the kernel's matrix.
type derivatives[T linalg.Float] struct {
	points     Points[T]
	leaves     []leafMemory[T]
	workers    []Scratch[T]
	directions linalg.Rows[T]
	unscaled   map[*float64][]unscaled[T] // for each table of rows, by its first value, and each leaf
}

type leafMemory[T linalg.Float] struct {
	values, slopes linalg.Matrix[T]
	decay          linalg.Decay[T]
	coordinates    linalg.Rows[T] // one row for each, and then a row of ones
	slopeFactor    float64        // with the slopes, it makes −2·∂k/∂r²
}

// unscaled holds a leaf's columns less their origin, by row and by column.
type unscaled[T linalg.Float] struct{ rows, columns linalg.Rows[T] }

func (g *derivatives[T]) Factor(team parallel.Team, l device.Matrix[T], k *device.Kernel, x linalg.Rows[float64], noise []float64) error {
	g.prepare(team, CompileBound[T](k), x)
	factor := packed(l)
	factor.Reshape(linalg.Lower, x.Count, x.Count)
	return linalg.Cholesky(team, factor, func(worker, p, lo, hi int) {
		g.fill(factor, p, lo, hi, &g.workers[worker])
		addDiagonal(factor, p, hi, noise)
	})
}

func (g *derivatives[T]) Gradient(team parallel.Team, b device.Matrix[T], c []T) ([]float64, error) {
	parts := make([][]float64, packed(b).Panels())
	err := team.For(len(parts), func(worker, task int) {
		p := len(parts) - 1 - task // the longest first
		parts[p] = g.panelGradient(packed(b), p, c, &g.workers[worker])
	})
	if err != nil {
		return nil, err
	}
	for _, part := range parts[1:] {
		linalg.Axpy(parts[0], 1, part)
	}
	return parts[0], nil
}

func (g *derivatives[T]) prepare(team parallel.Team, k *Kernel[T], x linalg.Rows[float64]) {
	n := x.Count
	if g.unscaled[&x.Data[0]] == nil {
		g.remember(k, x)
	}
	g.points.Count, g.points.kernel = n, k
	g.points.leaves = atLeast(g.points.leaves, len(k.leaves))
	g.workers = atLeast(g.workers, team.Size())
	g.leaves = atLeast(g.leaves, len(k.leaves))
	for i := range k.leaves {
		l, m := &k.leaves[i], &g.leaves[i]
		m.scale(&g.points.leaves[i], l, g.unscaled[&x.Data[0]][i])
		m.values.Reshape(linalg.Lower, n, n)
		m.slopes.Reshape(linalg.Lower, n, n)
		m.slopeFactor = 1
		switch l.Kind {
		case kernel.KindLaplacian: // (1+r)·e⁻ʳ, to go beside e⁻ʳ
			m.decay = linalg.NewDecay[T](l.Scale, 1, true, 1, 0)
		case kernel.KindMatern32:
			m.slopeFactor = 3
		case kernel.KindMatern52:
			m.decay = linalg.NewDecay[T](l.Scale, math.Sqrt(5), true, math.Sqrt(5), 0)
			m.slopeFactor = 5.0 / 3
		}
	}
}

func (g *derivatives[T]) remember(k *Kernel[T], x linalg.Rows[float64]) {
	leaves := make([]unscaled[T], len(k.leaves))
	for i, l := range k.Leaves {
		l.Inverse = linalg.Filled(len(l.Places), 1.0)
		l.Scale = 1
		leaves[i].rows = linalg.NewRows[T](x.Count, len(l.Places))
		for r := range x.Count {
			device.Embed(&l, leaves[i].rows.Row(r), x.Row(r))
		}
		leaves[i].columns = leaves[i].rows.Transposed()
	}
	if g.unscaled == nil {
		g.unscaled = map[*float64][]unscaled[T]{}
	}
	g.unscaled[&x.Data[0]] = leaves
}

// scale sets a leaf's points, and their coordinates, for its current lengthscales.
func (m *leafMemory[T]) scale(points *leafPoints[T], l *leaf[T], from unscaled[T]) {
	n, width := from.rows.Count, from.rows.Length
	scales := make([]T, width)
	linalg.Convert(scales, l.Inverse)
	if l.TakesDots() {
		linalg.Scale(scales, T(math.Sqrt(l.Scale)))
	}
	points.rows.Resize(n, width)
	for r := range n {
		linalg.Multiply(points.rows.Row(r), from.rows.Row(r), scales)
	}
	m.coordinates.Resize(width+1, linalg.Padded[T](n))
	clear(m.coordinates.Data)
	points.packed.Reshape(linalg.Full, n, width)
	for j, scale := range scales {
		linalg.Axpy(m.coordinates.Row(j), scale, from.columns.Row(j))
		points.packed.SetColumn(j, m.coordinates.Row(j))
	}
	addConstant(m.coordinates.Row(width)[:n], 1)
}

// fill writes part of a panel of K, and keeps each leaf's values and slopes for the gradient.
func (g *derivatives[T]) fill(m *linalg.Matrix[T], p, lo, hi int, s *Scratch[T]) {
	k, h := g.points.kernel, linalg.Height[T]()
	end := min(hi, g.points.Count)
	clear(m.Panel(p, lo, hi))
	for from := lo; from < end; from += stage / h {
		to := min(from+stage/h, end)
		sum := m.Panel(p, from, to)
		for _, term := range k.Terms {
			s.term.Resize(to-from, h)
			product := g.fillLeaf(term.First, p, from, to)
			for l := term.First + 1; l < term.End; l++ {
				linalg.Multiply(s.term.Data, product, g.fillLeaf(l, p, from, to))
				product = s.term.Data
			}
			linalg.Axpy(sum, 1, product)
		}
		addConstant(sum, T(k.Constant))
	}
	m.ClearPadding(p, lo, hi)
	for l := range k.leaves { // what an earlier size left in the padding could be anything
		clear(g.leaves[l].values.Panel(p, max(lo, end), hi))
		clear(g.leaves[l].slopes.Panel(p, max(lo, end), hi))
	}
}

func (g *derivatives[T]) fillLeaf(index, p, lo, hi int) []T {
	l, m, points := &g.points.kernel.leaves[index], &g.leaves[index], &g.points.leaves[index]
	values, slopes := m.values.PanelRows(p, lo, hi), m.slopes.PanelRows(p, lo, hi)
	first, rows := p*values.Length, points.rows.Slice(lo, hi)
	switch l.Kind {
	case kernel.KindLinear:
		points.packed.Dots(values, first, rows)
	case kernel.KindLaplacian:
		points.packed.Distances(slopes, first, 0, rows)
		m.decay.ApplyWithExponential(slopes.Data, values.Data)
		linalg.Axpy(slopes.Data, -1, values.Data)
	case kernel.KindMatern32:
		points.packed.Distances(values, first, 0, rows)
		l.decay.ApplyWithExponential(values.Data, slopes.Data)
	case kernel.KindMatern52:
		points.packed.Distances(values, first, 0, rows)
		copy(slopes.Data, values.Data)
		l.decay.Apply(values.Data)
		m.decay.Apply(slopes.Data)
	default:
		points.packed.Distances(values, first, 0, rows)
		l.decay.Apply(values.Data)
		copy(slopes.Data, values.Data)
	}
	return values.Data
}

// panelGradient returns one panel's share of the gradient. It overwrites the panel's slopes.
func (g *derivatives[T]) panelGradient(b *linalg.Matrix[T], p int, c []T, s *Scratch[T]) (gradient []float64) {
	k, h := g.points.kernel, linalg.Height[T]()
	end := min((p+1)*h, g.points.Count)
	w := b.PanelRows(p, 0, end)
	for j := range end {
		linalg.Axpy(w.Row(j), -c[j], c[p*h:][:h])
	}
	// The lower triangle is half of the sum, but the diagonal tile is stored whole.
	linalg.Scale(w.Data[p*h*h:], 0.5)
	s.term.Resize(end, h)
	for _, term := range k.Terms {
		for l := term.First; l < term.End; l++ {
			weights := w.Data // times the term's other leaves
			for other := term.First; other < term.End; other++ {
				if other != l {
					linalg.Multiply(s.term.Data, weights, g.leaves[other].values.Panel(p, 0, end))
					weights = s.term.Data
				}
			}
			if l == term.First {
				gradient = append(gradient, float64(linalg.Dot(weights, g.leaves[l].values.Panel(p, 0, end))))
			}
			at := len(gradient)
			gradient = append(gradient, make([]float64, len(k.leaves[l].Lengthscales))...)
			g.lengthscaleGradient(gradient[at:], l, p, weights, s)
		}
	}
	return gradient
}

// lengthscaleGradient adds Σᵢⱼ weightᵢⱼ·∂kᵢⱼ/∂ln ℓ. For a coordinate a, and G = weight∘slope,
//
//	Σ Gᵢⱼ(aᵢ − aⱼ)² = Σᵢ aᵢ²(G1)ᵢ − 2Σᵢ aᵢ(Ga)ᵢ + Σⱼ aⱼ²(Gᵀ1)ⱼ,
//
// so one product with G serves all coordinates.
func (g *derivatives[T]) lengthscaleGradient(gradient []float64, index, p int, weights []T, s *Scratch[T]) {
	l, m, h := &g.points.kernel.leaves[index], &g.leaves[index], linalg.Height[T]()
	end, width := len(weights)/h, len(l.Places)
	slopes := m.slopes.Panel(p, 0, end)
	switch {
	case len(gradient) == 0:
		return
	case l.Kind == kernel.KindLaplacian:
		gradient[0] += float64(linalg.Dot(weights, slopes))
		return
	case l.Kind == kernel.KindLinear:
		copy(slopes, weights)
	default:
		linalg.Multiply(slopes, slopes, weights)
	}
	s.block.Resize(width+1, h)
	m.slopes.Dots(s.block, p*h, m.coordinates.Columns(0, end))
	if l.Kind == kernel.KindLinear {
		for j, slot := range l.Slots {
			gradient[slot] -= 2 * float64(linalg.Dot(s.block.Row(j), m.coordinates.Row(j)[p*h:]))
		}
		return
	}
	s.factor.Resize(2, (p+1)*h)
	sums, weighted := s.factor.Row(0), s.factor.Row(1)
	clear(sums)
	m.slopes.AddColumnDots(sums[:end], p, ones[T]())
	linalg.Axpy(sums[p*h:], 1, s.block.Row(width))
	for j, slot := range l.Slots {
		a := m.coordinates.Row(j)
		linalg.Multiply(weighted, sums, a)
		linalg.Axpy(weighted[p*h:], -2, s.block.Row(j))
		gradient[slot] += m.slopeFactor * float64(linalg.Dot(weighted, a))
	}
}
